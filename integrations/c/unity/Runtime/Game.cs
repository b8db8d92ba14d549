#nullable enable
using System;
using System.Runtime.InteropServices;
using System.Text;
using Retick.Native;
using static Retick.RetickException;

namespace Retick
{
    /// <summary>The game that the native library exports.</summary>
    public sealed unsafe class Game : IDisposable
    {
        private RetickGame handle;

        /// <summary>Opens it. The data is the game's own, such as a level.</summary>
        public Game(ReadOnlySpan<byte> data = default)
        {
            if (Api.retick_abi_version() != Api.RETICK_ABI_VERSION)
            {
                throw new RetickException(RetickResult.Invalid, "the library is of another version of Retick");
            }
            RetickGame opened;
            RetickSizes sizes;
            fixed (byte* bytes = &MemoryMarshal.GetReference(data)) Check(Api.retick_game_open(bytes, (UIntPtr)data.Length, &opened));
            Check(Api.retick_game_sizes(opened, &sizes));
            (handle, Sizes) = (opened, sizes);
        }

        internal RetickSizes Sizes { get; }

        /// <summary>A new secret, for the setting <c>secret</c>.</summary>
        public static string GenerateSecret()
        {
            byte* text = stackalloc byte[(int)Api.RETICK_SECRET_BYTES];
            Check(Api.retick_secret_generate(text, (UIntPtr)Api.RETICK_SECRET_BYTES));
            return Encoding.UTF8.GetString(text, (int)Api.RETICK_SECRET_BYTES - 1);
        }

        /// <summary>The id by which entities and events name this prefab.</summary>
        public static ulong PrefabId(string name)
        {
            ulong id;
            fixed (byte* text = Terminated(name)) Check(Api.retick_prefab_id(text, &id));
            return id;
        }

        /// <summary>Finds an exported component or resource, by default under the name of T.</summary>
        public Value<T> Find<T>(string? name = null) where T : unmanaged
        {
            RetickValue value;
            fixed (byte* text = Terminated(name ?? typeof(T).Name)) Check(Api.retick_game_find(handle, text, &value));
            CheckSize<T>(value.bytes);
            return new Value<T>(value);
        }

        /// <summary>Starts a session from settings of the form <c>key=value</c>.</summary>
        public Session Start<TConfig, TInput>(TConfig config, ReadInput<TInput> readInput, params string[] settings)
            where TConfig : unmanaged where TInput : unmanaged
        {
            CheckSize<TConfig>(Sizes.config_bytes);
            CheckSize<TInput>(Sizes.input_bytes);
            byte[][] words = Array.ConvertAll(settings, Terminated);
            byte[] joined = Encoding.UTF8.GetBytes(string.Join("\0", settings) + "\0");
            var starts = new byte*[words.Length];
            RetickSession started;
            fixed (byte* first = joined)
            fixed (byte** list = starts)
            {
                for (int index = 0, at = 0; index < words.Length; at += words[index++].Length) list[index] = first + at;
                Check(Api.retick_session_start(
                    handle, list, (UIntPtr)words.Length, &config, (UIntPtr)Sizes.config_bytes, &started));
            }
            return new Session(started, Sizes, (seat, tick, room) => *(TInput*)room = readInput(seat, tick));
        }

        /// <summary>Plays a replay against its stored hashes, and returns its last tick and hash.</summary>
        public (uint Tick, ulong Hash) Verify(ReadOnlySpan<byte> replay)
        {
            uint tick;
            ulong hash;
            fixed (byte* bytes = &MemoryMarshal.GetReference(replay)) Check(Api.retick_game_verify(handle, bytes, (UIntPtr)replay.Length, &tick, &hash));
            return (tick, hash);
        }

        /// <summary>Closes it. Its sessions go on.</summary>
        public void Dispose()
        {
            if (handle.id != 0) Check(Api.retick_game_close(handle));
            handle = default;
        }

        private static byte[] Terminated(string text) => Encoding.UTF8.GetBytes(text + "\0");
    }

    /// <summary>Gives a local seat's input for a tick. It is called once for each.</summary>
    public delegate TInput ReadInput<TInput>(int seat, uint tick);

    /// <summary>A component or a resource that a session can read.</summary>
    public readonly struct Value<T> where T : unmanaged
    {
        internal readonly RetickValue Raw;

        internal Value(RetickValue raw) => Raw = raw;
    }
}
