// SPDX-License-Identifier: Apache-2.0

namespace Antmicro.Renode.Peripherals.Hopseal
{
    using System;
    using System.Diagnostics;
    using System.IO;

    /// <summary>Writes what a processor executes, as tools/hopseal/sim/plan.py describes.</summary>
    public sealed class Probe : IDisposable
    {
        public Probe(string folder, Chip chip, bool withBlocks)
        {
            this.chip = chip;
            turns = new BinaryWriter(File.Create(Path.Combine(folder, $"node{chip.Index}.turns")));
            chip.TurnEnded += count => Write(turns, chip.ReadyAt, 0, 0, count);
            if(withBlocks)
            {
                blocks = new BinaryWriter(File.Create(Path.Combine(folder, $"node{chip.Index}.blocks")));
                chip.Cpu.SetHookAtBlockEnd((address, count) => Write(blocks, chip.Now, address, chip.Cpu.LR.RawValue, count));
            }
        }

        /// <summary>Do something, and give the host's time for it as the text of effort.csv.</summary>
        public static string Effort(Action action)
        {
            var wall = Stopwatch.StartNew();
            var before = Process.GetCurrentProcess().TotalProcessorTime;
            action();
            var cpu = Process.GetCurrentProcess().TotalProcessorTime - before;
            return FormattableString.Invariant($"wall_s,cpu_s\n{wall.Elapsed.TotalSeconds},{cpu.TotalSeconds}\n");
        }

        public void Dispose()
        {
            turns.Dispose();
            blocks?.Dispose();
        }

        private static void Write(BinaryWriter file, long time, ulong address, ulong link, ulong count)
        {
            file.Write(time / Scheduler.Microsecond);
            file.Write((uint)address);
            file.Write((uint)link);
            file.Write((uint)count);
        }

        private readonly Chip chip;
        private readonly BinaryWriter turns;
        private readonly BinaryWriter blocks;
    }
}
