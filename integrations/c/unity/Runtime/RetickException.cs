#nullable enable
using System;
using System.Text;
using Retick.Native;

namespace Retick
{
    /// <summary>A call that failed, with the library's reason.</summary>
    public sealed class RetickException : Exception
    {
        internal RetickException(RetickResult result, string message) : base(message) => Result = result;

        /// <summary>What kind of failure it was.</summary>
        public RetickResult Result { get; }

        /// <summary>Throws on an error, and otherwise says whether there was anything.</summary>
        internal static unsafe bool Check(RetickResult result)
        {
            if (result == RetickResult.Ok || result == RetickResult.Absent) return result == RetickResult.Ok;
            byte* message = Api.retick_error_message();
            int length = 0;
            while (message[length] != 0) length++;
            throw new RetickException(result, Encoding.UTF8.GetString(message, length));
        }

        /// <summary>A struct that does not match the game's type is most often one that has padding.</summary>
        internal static unsafe void CheckSize<T>(uint bytes) where T : unmanaged
        {
            // No struct of C#'s is empty.
            if (sizeof(T) == Math.Max(bytes, 1)) return;
            throw new RetickException(
                RetickResult.Invalid,
                $"{typeof(T).Name} takes {sizeof(T)} bytes and the game's type {bytes}: match its fields, with Pack = 1");
        }
    }
}
