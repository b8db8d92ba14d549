#nullable enable
using System;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;
using Retick.Native;
using static Retick.RetickException;

namespace Retick
{
    /// <summary>One node of a match. Once its buffers have grown, a frame's calls allocate nothing.</summary>
    public sealed unsafe class Session : IDisposable
    {
        // RETICK_NO_SEAT. The generator leaves out negative constants.
        internal const int NoSeat = -1;

        private static readonly Api.retick_session_update_read_input_delegate ReadInputThunk = OnReadInput;

        private readonly RetickSizes sizes;
        private readonly Action<int, uint, IntPtr> writeInput;
        private RetickSession handle;
        private GCHandle self;
        private ExceptionDispatchInfo? thrown;
        private RetickEntity[] rawEntities = new RetickEntity[64];
        private Entity[] entities = new Entity[64];
        private byte[] eventData = new byte[1024];

        internal Session(RetickSession handle, RetickSizes sizes, Action<int, uint, IntPtr> writeInput)
        {
            (this.handle, this.sizes, this.writeInput) = (handle, sizes, writeInput);
            self = GCHandle.Alloc(this);
        }

        /// <summary>Where it stands.</summary>
        public RetickInfo Info
        {
            get
            {
                RetickInfo info;
                Check(Api.retick_session_info(handle, &info));
                return info;
            }
        }

        /// <summary>
        /// Receives, rolls back if need be, runs the ticks that are due, and sends. Call it once a frame, with the
        /// time since any fixed moment. If reading an input throws, the default one is played, and this throws after.
        /// </summary>
        public void Update(TimeSpan now)
        {
            RetickResult result = Api.retick_session_update(handle, Microseconds(now), ReadInputThunk, (void*)(IntPtr)self);
            ExceptionDispatchInfo? first = thrown;
            thrown = null;
            first?.Throw();
            Check(result);
        }

        /// <summary>Like <see cref="Update"/>, but runs no new tick: for a loading screen.</summary>
        public void Poll(TimeSpan now) => Check(Api.retick_session_poll(handle, Microseconds(now)));

        /// <summary>Takes the oldest event, if there is one.</summary>
        public bool TryNextEvent(out SessionEvent next)
        {
            RetickEvent raw = default;
            RetickResult result;
            while (true)
            {
                fixed (byte* data = eventData) result = Api.retick_session_next_event(handle, &raw, data, (UIntPtr)eventData.Length);
                if (result != RetickResult.ShortBuffer) break;
                eventData = new byte[raw.data_bytes];
            }
            next = new SessionEvent(raw, new ReadOnlySpan<byte>(eventData, 0, (int)raw.data_bytes));
            return Check(result);
        }

        /// <summary>The entities to draw. They last until the next call.</summary>
        public ReadOnlySpan<Entity> Entities()
        {
            while (true)
            {
                fixed (RetickEntity* raw = rawEntities)
                {
                    UIntPtr needed;
                    RetickResult result = Api.retick_session_entities(handle, raw, (UIntPtr)rawEntities.Length, &needed);
                    if (result == RetickResult.ShortBuffer)
                    {
                        (rawEntities, entities) = (new RetickEntity[2 * needed.ToUInt32()], new Entity[2 * needed.ToUInt32()]);
                        continue;
                    }
                    Check(result);
                    int count = (int)needed.ToUInt32();
                    for (int index = 0; index < count; index++) entities[index] = new Entity(raw + index);
                    return new ReadOnlySpan<Entity>(entities, 0, count);
                }
            }
        }

        /// <summary>An entity's component, if it has one. For a resource, leave the entity out.</summary>
        public T? Read<T>(Value<T> value, ulong entity = 0, RetickMoment moment = RetickMoment.Drawn) where T : unmanaged
        {
            T read = default;
            return Check(Api.retick_session_read(handle, value.Raw, entity, (uint)moment, &read, (UIntPtr)sizeof(T))) ? read : (T?)null;
        }

        /// <summary>Who has a seat.</summary>
        public RetickSeat Seat(int seat)
        {
            RetickSeat info;
            Check(Api.retick_session_seat(handle, seat, &info));
            return info;
        }

        /// <summary>The hash of a verified tick of the last two seconds or so.</summary>
        public ulong? HashAt(uint tick)
        {
            ulong hash = 0;
            return Check(Api.retick_session_hash(handle, tick, &hash)) ? hash : (ulong?)null;
        }

        /// <summary>Issues a local seat's one-shot action, and returns its number.</summary>
        public uint Command<T>(int seat, T command) where T : unmanaged
        {
            CheckSize<T>(sizes.command_bytes);
            uint number;
            Check(Api.retick_session_command(handle, seat, &command, (UIntPtr)sizes.command_bytes, &number));
            return number;
        }

        /// <summary>Starts a new match on the same links, once the last is finished.</summary>
        public void Restart<T>(T config) where T : unmanaged
        {
            CheckSize<T>(sizes.config_bytes);
            Check(Api.retick_session_restart(handle, &config, (UIntPtr)sizes.config_bytes));
        }

        /// <summary>Sends bytes to one seat, or to every other node.</summary>
        public void Send(ReadOnlySpan<byte> message, int? seat = null)
        {
            fixed (byte* bytes = &MemoryMarshal.GetReference(message)) Check(Api.retick_session_send(handle, seat ?? NoSeat, bytes, (UIntPtr)message.Length));
        }

        /// <summary>Readies this node's players up in a lobby, or takes that back.</summary>
        public void SetReady(bool isReady) => Check(Api.retick_session_set_ready(handle, isReady));

        /// <summary>Pauses the match, or ends this node's pause.</summary>
        public void SetPaused(bool isPaused) => Check(Api.retick_session_set_paused(handle, isPaused));

        /// <summary>Removes a remote player.</summary>
        public void Kick(int seat) => Check(Api.retick_session_kick(handle, seat));

        /// <summary>Begins to end the session. Keep updating until it has ended.</summary>
        public void Leave() => Check(Api.retick_session_leave(handle));

        /// <summary>Takes a replay to a tick.</summary>
        public void Seek(uint tick) => Check(Api.retick_session_seek(handle, tick));

        /// <summary>Sets how fast time passes offline or in a replay, from 0 to 16.</summary>
        public void SetSpeed(float speed) => Check(Api.retick_session_set_speed(handle, speed));

        /// <summary>Overrides how this node predicts an entity.</summary>
        public void SetPolicy(ulong entity, RetickPolicy policy) => Check(Api.retick_session_set_policy(handle, entity, (uint)policy));

        /// <summary>Predicts only what is within a radius of an anchor. A radius of 0 takes the area away.</summary>
        public void SetArea(int seat, ulong anchor, float radius) => Check(Api.retick_session_set_area(handle, seat, anchor, radius));

        /// <summary>Closes it, and completes its recording.</summary>
        public void Dispose()
        {
            if (handle.id == 0) return;
            RetickResult result = Api.retick_session_close(handle);
            if (result != RetickResult.Busy)
            {
                handle = default;
                self.Free();
            }
            Check(result);
        }

        private static ulong Microseconds(TimeSpan time) => (ulong)Math.Max(time.Ticks, 0) / 10;

        [MonoPInvokeCallback(typeof(Api.retick_session_update_read_input_delegate))]
        private static void OnReadInput(void* user, uint seat, uint tick, void* input, UIntPtr bytes)
        {
            var session = (Session)GCHandle.FromIntPtr((IntPtr)user).Target!;
            try
            {
                session.writeInput((int)seat, tick, (IntPtr)input);
            }
            catch (Exception exception)
            {
                // None may unwind through the library.
                session.thrown ??= ExceptionDispatchInfo.Capture(exception);
            }
        }
    }

    /// <summary>Ahead-of-time compilers know it by its name, and prepare the method to be called from native code.</summary>
    [AttributeUsage(AttributeTargets.Method)]
    internal sealed class MonoPInvokeCallbackAttribute : Attribute
    {
        public MonoPInvokeCallbackAttribute(Type delegateType) => DelegateType = delegateType;

        public Type DelegateType { get; }
    }
}
