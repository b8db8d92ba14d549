#nullable enable
using Retick.Native;

namespace Retick
{
    /// <summary>An entity as it should be drawn, in Retick's axes: right-handed, with y up.</summary>
    public readonly struct Entity
    {
        internal unsafe Entity(RetickEntity* raw)
        {
            (Id, Prefab, HasPose) = (raw->id, raw->prefab, raw->has_pose);
            Owner = raw->owner == Session.NoSeat ? null : (int?)raw->owner;
            Position = (raw->position[0], raw->position[1], raw->position[2]);
            Rotation = (raw->rotation[0], raw->rotation[1], raw->rotation[2], raw->rotation[3]);
        }

        /// <summary>It stays the same through rollbacks, and is the same on every node.</summary>
        public ulong Id { get; }

        /// <summary>What it was spawned as: see <see cref="Game.PrefabId"/>.</summary>
        public ulong Prefab { get; }

        /// <summary>Its owner's seat.</summary>
        public int? Owner { get; }

        /// <summary>Whether it has a position at all.</summary>
        public bool HasPose { get; }

        /// <summary>Smoothed. In 2D, Z is 0.</summary>
        public (float X, float Y, float Z) Position { get; }

        /// <summary>A quaternion, smoothed. In 2D it turns about Z.</summary>
        public (float X, float Y, float Z, float W) Rotation { get; }
    }
}
