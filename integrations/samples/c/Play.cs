// Drives Pucks, whose rules are in Rust, from C#. Its arguments are the match's ticks and the session's settings:
//
//   Play 300 role=offline local=0,1
#nullable enable
using System;
using System.Diagnostics;
using System.Globalization;
using System.Runtime.InteropServices;
using System.Threading;
using Retick;
using Retick.Native;

namespace Pucks
{
    // The game's types, field for field and with no padding.
#pragma warning disable CS0649 // The library writes some of them.
    [StructLayout(LayoutKind.Sequential, Pack = 1)]
    internal struct Rules { public uint Ticks; }

    [StructLayout(LayoutKind.Sequential, Pack = 1)]
    internal struct Pad { public sbyte X, Y; public bool Shoot; }

    [StructLayout(LayoutKind.Sequential, Pack = 1)]
    internal struct Touch { public byte Seat; }

    [StructLayout(LayoutKind.Sequential, Pack = 1)]
    internal struct Score { public ushort First, Second, Third, Fourth; }
#pragma warning restore CS0649

    internal static class Play
    {
        // A game reads its keys here. This is the bot of the rules.
        private static Pad ReadPad(int seat, uint tick)
        {
            long beat = tick / 7 + seat * 5;
            return new Pad { X = (sbyte)(beat / 2 % 3 * 100 - 100), Y = (sbyte)(beat % 3 * 100 - 100), Shoot = beat % 4 == 0 };
        }

        private static int Main(string[] words)
        {
            if (words.Length == 0 || !uint.TryParse(words[0], NumberStyles.None, CultureInfo.InvariantCulture, out uint ticks))
            {
                Console.Error.WriteLine("usage: Play TICKS KEY=VALUE...");
                return 1;
            }
            try
            {
                using var game = new Game();
                using Session session = game.Start<Rules, Pad>(new Rules { Ticks = ticks }, ReadPad, words.AsSpan(1).ToArray());
                return Run(session, game.Find<Score>()) ? 0 : 1;
            }
            catch (RetickException error)
            {
                Console.Error.WriteLine(error.Message);
                return 1;
            }
        }

        private static bool Run(Session session, Value<Score> score)
        {
            var clock = Stopwatch.StartNew();
            bool hasFinished = false;
            while (session.Info.status != RetickStatus.Ended)
            {
                session.Update(clock.Elapsed);
                while (session.TryNextEvent(out SessionEvent next))
                {
                    if (next.Kind == EventKind.Game && next.IsNews) Console.WriteLine($"seat {next.As<Touch>().Seat} scores");
                    if (next.Kind == EventKind.Desync || next.Kind == EventKind.Ended) Console.WriteLine(next.Text());
                    if (next.Kind != EventKind.Finished) continue;
                    Draw(session);
                    Score last = session.Read(score, moment: RetickMoment.Verified).GetValueOrDefault();
                    Console.WriteLine($"finished on tick {next.Tick} at {last.First}:{last.Second} with hash {session.HashAt(next.Tick):x16}");
                    Console.WriteLine($"rollbacks: {session.Info.rollbacks}");
                    session.Leave();
                    hasFinished = true;
                }
                Thread.Sleep(8);
            }
            return hasFinished;
        }

        // A game draws here, on every frame. This prints the ball.
        private static void Draw(Session session)
        {
            ulong ball = Game.PrefabId("ball");
            foreach (Entity entity in session.Entities())
            {
                if (entity.Prefab == ball) Console.WriteLine($"the ball is at {entity.Position.X:F1}, {entity.Position.Y:F1}");
            }
        }
    }
}
