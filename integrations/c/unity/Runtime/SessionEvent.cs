#nullable enable
using System;
using System.Text;
using Retick.Native;

namespace Retick
{
    /// <summary>Something that happened. Its kind says which members count, and its data lasts until the next is taken.</summary>
    public readonly ref struct SessionEvent
    {
        private readonly RetickEvent raw;

        internal SessionEvent(RetickEvent raw, ReadOnlySpan<byte> data)
        {
            this.raw = raw;
            Data = data;
        }

        /// <summary>What it tells of.</summary>
        public EventKind Kind => raw.kind;

        /// <summary>How sure it is.</summary>
        public RetickCertainty Certainty => raw.certainty;

        /// <summary>Whether it is heard of for the first time: the moment to play its sound.</summary>
        public bool IsNews => Certainty == RetickCertainty.Predicted || Certainty == RetickCertainty.Unpredicted;

        /// <summary>The same for a prediction and for what settles it; or a command's number.</summary>
        public ulong Id => raw.id;

        /// <summary>When it happened.</summary>
        public uint Tick => raw.tick;

        /// <summary>Whom it concerns.</summary>
        public int? Seat => raw.seat == Session.NoSeat ? null : (int?)raw.seat;

        /// <summary>The entity that it came from, or 0.</summary>
        public ulong Source => raw.source;

        /// <summary>The entity that it happened to, or 0.</summary>
        public ulong Subject => raw.subject;

        /// <summary>The source's prefab, in news of an entity.</summary>
        public ulong Prefab => raw.prefab;

        /// <summary>The number of this session's command that caused it, or 0.</summary>
        public uint Command => raw.command;

        /// <summary>A reason, a flag or a count.</summary>
        public uint Code => raw.code;

        /// <summary>A game event, a message or text.</summary>
        public ReadOnlySpan<byte> Data { get; }

        /// <summary>The data as the game's event.</summary>
        public unsafe T As<T>() where T : unmanaged
        {
            RetickException.CheckSize<T>((uint)Data.Length);
            T value = default;
            Data.CopyTo(new Span<byte>(&value, sizeof(T)));
            return value;
        }

        /// <summary>The data as text, which allocates.</summary>
        public string Text() => Encoding.UTF8.GetString(Data.ToArray());
    }
}
