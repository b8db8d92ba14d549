// What the C# wrapper promises. It is compiled beside the sample, whose types it uses.
#nullable enable
using System;
using Retick;
using Retick.Native;

namespace Pucks
{
    internal static class Wrapper
    {
        private static TimeSpan Frame(int number) => TimeSpan.FromTicks(166_667L * number);

        private static void Require(bool holds, string what)
        {
            if (!holds) throw new InvalidOperationException(what);
        }

        private static void Fails(RetickResult result, string text, Action call)
        {
            try { call(); }
            catch (RetickException error) when (error.Result == result && error.Message.Contains(text)) { return; }
            Require(false, $"no {result}");
        }

        private static long AllocatedIn(Session session, Value<Score> score, int from, int to)
        {
            long before = GC.GetAllocatedBytesForCurrentThread(), seen = 0, touches = 0;
            for (int frame = from; frame < to; frame++)
            {
                session.Update(Frame(frame));
                while (session.TryNextEvent(out SessionEvent next))
                {
                    if (next.Kind == EventKind.Game) touches += 1 + next.As<Touch>().Seat;
                }
                foreach (Entity entity in session.Entities()) seen += entity.Owner ?? 0;
                seen += session.Read(score).GetValueOrDefault().First + session.Info.verified_tick;
            }
            long allocated = GC.GetAllocatedBytesForCurrentThread() - before;
            Require(seen > 0 && touches > 0, "nothing happened in the frames that were measured");
            return allocated;
        }

        internal static void Main()
        {
            using var game = new Game();
            bool isBroken = false;
            Pad Read(int seat, uint tick) => isBroken ? throw new FormatException() : new Pad { Shoot = true };
            var rules = new Rules { Ticks = 9999 };
            Fails(RetickResult.Invalid, "Pack = 1", () => game.Start(rules, (seat, tick) => 0L, "local=0"));
            Fails(RetickResult.Invalid, "\"größe\"", () => game.Start<Rules, Pad>(rules, Read, "replay=é", "größe=1"));
            Require(Game.GenerateSecret().Length == 64, "a secret has 64 digits");

            Session session = game.Start<Rules, Pad>(rules, Read, "local=0,1");
            Value<Score> score = game.Find<Score>();
            AllocatedIn(session, score, 0, 30);
            long allocated = AllocatedIn(session, score, 30, 330);
            Require(allocated == 0, $"300 frames allocated {allocated} bytes");

            isBroken = true;
            try { session.Update(Frame(333)); }
            catch (FormatException) { isBroken = false; }
            Require(!isBroken, "the input's exception was lost");
            session.Update(Frame(334));
            session.Dispose();
            session.Dispose();
            Fails(RetickResult.StaleHandle, "not open", () => session.Update(Frame(335)));
            Console.WriteLine("300 frames of the wrapper allocated nothing");
        }
    }
}
