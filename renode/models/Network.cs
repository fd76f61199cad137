// SPDX-License-Identifier: Apache-2.0

namespace Antmicro.Renode.Peripherals.Hopseal
{
    using System;
    using System.Collections.Generic;
    using System.Diagnostics;
    using System.Globalization;
    using System.IO;
    using System.Linq;
    using System.Text;
    using Antmicro.Renode.Core;
    using Antmicro.Renode.Exceptions;

    /// <summary>The Monitor command that `hopseal sim` gives, and its answers.</summary>
    public static class Engine
    {
        /// <summary>Run plan.txt of the working folder on the machines node0, node1 and so on.</summary>
        public static void RunHopsealPlan(this Emulation emulation)
        {
            try
            {
                using(var network = new Network(emulation, Directory.GetCurrentDirectory()))
                {
                    network.UsedUnmodelled += (node, part) => Tell($"unmodelled {node} {part}");
                    network.Run();
                }
                Tell("finished");
            }
            catch(Exception error) when(error is RecoverableException || error is IOException)
            {
                Tell($"failed {error.Message}");
            }
        }

        /// <summary>Send a line to the engine. If it is no longer there, Renode ends too.</summary>
        public static void Tell(string text)
        {
            try
            {
                // Unlike Console, this stream reports a broken pipe.
                Output.Write(Encoding.UTF8.GetBytes($"\nhopseal: {text}\n"));
            }
            catch(IOException)
            {
                Process.GetCurrentProcess().Kill();
            }
        }

        private static readonly Stream Output = new FileStream("/dev/stdout", FileMode.Open, FileAccess.Write, FileShare.ReadWrite, 0);
    }

    /// <summary>One run of a plan, whose format tools/hopseal/sim/renode_plan.py describes.</summary>
    public sealed class Network : IDisposable
    {
        public Network(Emulation emulation, string folder)
        {
            this.emulation = emulation;
            this.folder = folder;
            capture = new Capture(folder);
            totals = new Totals(folder);
        }

        /// <summary>Gives a node's number, and the part with no model that its firmware used.</summary>
        public event Action<int, string> UsedUnmodelled;

        public long Now => scheduler.Now;

        public Air Air => air;

        public IReadOnlyList<Chip> Chips => chips;

        public void Load()
        {
            foreach(var line in File.ReadLines(Path.Combine(folder, "plan.txt")))
            {
                Obey(new Words(line));
            }
        }

        /// <summary>Run a loaded plan a little further, even past its end, and bring the files up to date.</summary>
        public void Advance(long cycles)
        {
            chips.ForEach(chip => chip.Parts<Uart>().Single().TakeKeys());
            scheduler.RunUntil(Now + cycles, () => { });
            Flush();
        }

        public void Run()
        {
            Load();
            File.WriteAllText(Path.Combine(folder, "effort.csv"), Probe.Effort(() => scheduler.RunUntil(duration, ReportProgress)));
            debugger?.Finish();
            chips.ForEach(chip => chip.PowerOff());
            var rows = chips.Select(chip => chip.Parts<Radio>().Single()).Select((radio, node) =>
                $"{node},{radio.ListenTime / Scheduler.Microsecond},{radio.TransmitTime / Scheduler.Microsecond}\n");
            File.WriteAllText(Path.Combine(folder, "radio.csv"), "node,listen_us,transmit_us\n" + string.Concat(rows));
        }

        public void Dispose()
        {
            capture.Dispose();
            logs.ForEach(log => log.Dispose());
            probes.ForEach(probe => probe.Dispose());
        }

        private void Obey(Words words)
        {
            switch(words.Text())
            {
            case "run":
                duration = words.Time();
                seed = ulong.Parse(words.Text());
                air = new Air(scheduler, seed, new Channel(words.Real(), words.Real(), words.Real(), words.Real(),
                    words.Real(), words.Real(), words.Real()));
                air.FrameBegan += capture.Add;
                air.FrameBegan += history.Add;
                break;
            case "measured": air.Measured = true; break;
            case "salt": seed ^= (ulong)words.Integer(); break;
            case "node": AddNode(words); break;
            case "terminal": Terminal.Attach(chips[words.Integer()], words.Integer()); break;
            case "wire": wire = new Wire(scheduler, words.Integer(), Flush); break;
            case "tap": wire.Tap(chips[words.Integer()]); break;
            case "gdb": debugger = new Debugger(chips[words.Integer()], new GdbLink(words.Integer())); break;
            case "mips": chips[words.Integer()].Mips = words.Integer(); break;
            case "probe": probes.Add(new Probe(folder, chips[words.Integer()], words.Integer() != 0)); break;
            case "at": scheduler.At(words.Time(), () => Act(words)); break;
            default: throw new RecoverableException("the plan has an unknown line");
            }
        }

        private void AddNode(Words words)
        {
            var index = chips.Count;
            var chip = emulation[$"node{index}"].GetPeripheralsOfType<Chip>().Single();
            chips.Add(chip);
            chip.Join(scheduler, index, seed);
            chip.UsedUnmodelled += part => UsedUnmodelled?.Invoke(index, part);
            air.Add(chip.Parts<Radio>().Single(), words.Position());
            logs.Add(new ConsoleLog(Path.Combine(folder, $"node{index}.log"), chip, chip.Parts<Uart>().Single()));
            long start = words.Time(), uptime = words.Time();
            scheduler.At(start, () => chip.PowerOn(uptime));
            ((NorFlash)chip.Bus.WhatPeripheralIsAt(IdentityAddress)).Load(0, words.Bytes());
        }

        private void Act(Words words)
        {
            switch(words.Text())
            {
            case "power_on": chips[words.Integer()].PowerOn(); break;
            case "power_off": chips[words.Integer()].PowerOff(); break;
            case "reboot": chips[words.Integer()].Reboot(); break;
            case "move": air.Move(words.Integer(), words.Position()); break;
            case "loss": air.SetExtraLoss(words.Integer(), words.Integer(), words.Real()); break;
            case "link": air.SetLink(words.Integer(), words.Integer(), words.Frequency(), new Link(words.Real(), words.Real())); break;
            case "noise": air.Interference.Set(words.Frequency(), words.Real(), words.Real()); break;
            case "drift": Drift(chips[words.Integer()], words.Integer()); break;
            case "climate": chips[words.Integer()].Parts<Sht4x>().Single().Set(words.Real(), words.Real()); break;
            case "voltage": chips[words.Integer()].Parts<Saadc>().Single().SetVolts(words.Integer(), words.Real()); break;
            case "totals": totals.Add(Now, chips); break;
            case "console": chips[words.Integer()].Parts<Uart>().Single().Type(words.Bytes()); break;
            case "inject": Inject(words.Position(), words.Integer(), Frame.WithFcs(words.Bytes())); break;
            case "replay": Replay(words.Position(), words.Integer(), words.Time(), words.Time()); break;
            default: throw new RecoverableException("the plan has an unknown action");
            }
        }

        private static void Drift(Chip chip, int ppm)
        {
            foreach(var rtc in chip.Parts<Rtc>())
            {
                rtc.SetDrift(ppm);
            }
        }

        private void Inject(Position origin, int dbm, byte[] psdu) => air.Send(new Frame { Dbm = dbm, Psdu = psdu }, origin);

        private void Replay(Position origin, int dbm, long from, long to)
        {
            foreach(var frame in history.Where(frame => frame.Start >= from && frame.Start < to))
            {
                scheduler.At(scheduler.Now + frame.Start - from, () => Inject(origin, dbm, frame.Psdu));
            }
        }

        private void Flush()
        {
            logs.ForEach(log => log.Flush());
            capture.Flush();
        }

        private void ReportProgress()
        {
            if(sinceReport.ElapsedMilliseconds >= 100)
            {
                Flush();
                Engine.Tell($"progress {scheduler.Now / Scheduler.Microsecond}");
                debugger?.Poll();
                sinceReport.Restart();
            }
        }

        private long duration;
        private ulong seed;
        private Air air;
        private Debugger debugger;
        private Wire wire;

        private readonly Emulation emulation;
        private readonly string folder;
        private readonly Capture capture;
        private readonly Totals totals;
        private readonly Scheduler scheduler = new Scheduler();
        private readonly List<Chip> chips = new List<Chip>();
        private readonly List<ConsoleLog> logs = new List<ConsoleLog>();
        private readonly List<Probe> probes = new List<Probe>();
        private readonly List<Frame> history = new List<Frame>();
        private readonly Stopwatch sinceReport = Stopwatch.StartNew();

        private const ulong IdentityAddress = 0xF8000;

        private sealed class Words
        {
            public Words(string line)
            {
                words = new Queue<string>(line.Split(' '));
            }

            public string Text() => words.Dequeue();

            public int Integer() => int.Parse(Text(), CultureInfo.InvariantCulture);

            public double Real() => double.Parse(Text(), CultureInfo.InvariantCulture);

            public long Time() => long.Parse(Text(), CultureInfo.InvariantCulture) * Scheduler.Microsecond;

            public uint Frequency() => Air.FrequencyOf(Integer());

            public byte[] Bytes() => Convert.FromHexString(Text());

            public Position Position() => new Position(Real(), Real(), Real());

            private readonly Queue<string> words;
        }
    }
}
