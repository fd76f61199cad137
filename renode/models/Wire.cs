// SPDX-License-Identifier: Apache-2.0

namespace Antmicro.Renode.Peripherals.Hopseal
{
    using System;
    using System.Collections.Generic;
    using System.Globalization;
    using System.IO;
    using System.Linq;
    using System.Net.Sockets;
    using Antmicro.Renode.Exceptions;

    /// <summary>
    /// Joins consoles to another program, which takes turns with the network on virtual time.
    /// tools/hopseal/sim/wire.py describes the lines that the two exchange.
    /// </summary>
    public sealed class Wire
    {
        public Wire(Scheduler scheduler, int descriptor, Action flush)
        {
            this.scheduler = scheduler;
            this.flush = flush;
            var stream = new NetworkStream(new Socket(new SafeSocketHandle((IntPtr)descriptor, true)));
            reader = new StreamReader(stream);
            writer = new StreamWriter(stream);
            turn = new Scheduler.Alarm(scheduler, Turn);
            turn.Set(scheduler.Now);
        }

        public void Tap(Chip chip)
        {
            var uart = uarts[chip.Index] = chip.Parts<Uart>().Single();
            var gathered = sent[chip.Index] = new List<byte>();
            uart.Plug();
            uart.Sent += bytes =>
            {
                gathered.AddRange(bytes);
                DueBy(scheduler.Now + Gather);
            };
        }

        private void DueBy(long time)
        {
            if(!turn.IsSet || time < turn.Time)
            {
                turn.Set(time);
            }
        }

        private void Turn()
        {
            foreach(var pair in sent.Where(pair => pair.Value.Count > 0))
            {
                writer.Write($"serial {pair.Key} x{Convert.ToHexString(pair.Value.ToArray())}\n");
                pair.Value.Clear();
            }
            writer.Write($"at {scheduler.Now / Scheduler.Microsecond}\n");
            writer.Flush();
            while(true)
            {
                var words = reader.ReadLine()?.Split(' ') ?? throw new RecoverableException("the wire is closed");
                switch(words[0])
                {
                case "serial": uarts[(int)Number(words[1])].Type(Convert.FromHexString(words[2].Substring(1))); break;
                case "flush": flush(); break;
                case "until": DueBy(Number(words[1]) * Scheduler.Microsecond); return;
                default: throw new RecoverableException("the wire brought an unknown line");
                }
            }
        }

        private static long Number(string word) => long.Parse(word, CultureInfo.InvariantCulture);

        private readonly Scheduler scheduler;
        private readonly Scheduler.Alarm turn;
        private readonly Action flush;
        private readonly StreamReader reader;
        private readonly StreamWriter writer;
        private readonly Dictionary<int, Uart> uarts = new Dictionary<int, Uart>();
        private readonly SortedDictionary<int, List<byte>> sent = new SortedDictionary<int, List<byte>>();

        private const long Gather = 2000 * Scheduler.Microsecond;
    }
}
