// SPDX-License-Identifier: Apache-2.0

namespace Antmicro.Renode.Peripherals.Hopseal
{
    using System;
    using System.Collections.Generic;
    using System.IO;
    using System.Linq;
    using System.Text;
    using System.Text.RegularExpressions;

    /// <summary>Writes air.pcap, and air.csv with a row for each of its records.</summary>
    public sealed class Capture : IDisposable
    {
        public Capture(string folder)
        {
            pcap = new BinaryWriter(File.Create(Path.Combine(folder, "air.pcap")));
            WriteWords(0xA1B2C3D4, Version, 0, 0, SnapLength, Ieee802154WithFcs);
            csv = File.CreateText(Path.Combine(folder, "air.csv"));
            csv.Write("time_us,node,dbm\n");
        }

        public void Add(Frame frame)
        {
            var time = frame.Start / Scheduler.Microsecond;
            WriteWords(time / 1000000, time % 1000000, frame.Psdu.Length, frame.Psdu.Length);
            pcap.Write(frame.Psdu);
            csv.Write(FormattableString.Invariant($"{time},{frame.Node},{frame.Dbm}\n"));
        }

        public void Flush()
        {
            pcap.Flush();
            csv.Flush();
        }

        public void Dispose()
        {
            pcap.Dispose();
            csv.Dispose();
        }

        private void WriteWords(params long[] words) => Array.ForEach(words, word => pcap.Write((uint)word));

        private readonly BinaryWriter pcap;
        private readonly StreamWriter csv;

        private const long Version = 4 << 16 | 2, SnapLength = 65535, Ieee802154WithFcs = 195;
    }

    /// <summary>Writes totals.csv: what each chip has drawn up to certain times.</summary>
    public sealed class Totals
    {
        public Totals(string folder)
        {
            path = Path.Combine(folder, "totals.csv");
            File.WriteAllText(path, "version,time_us,node,powered_us,radio_us,microcoulombs\n");
        }

        public void Add(long now, IEnumerable<Chip> chips) => File.AppendAllLines(path, chips.Select(chip =>
        {
            var (powered, radio, charge) = chip.Parts<Supply>().Single().Read();
            return FormattableString.Invariant(
                $"{Version},{now / Microsecond},{chip.Index},{powered / Microsecond},{radio / Microsecond},{charge:F6}");
        }));

        private readonly string path;

        private const long Version = 1, Microsecond = Scheduler.Microsecond;
    }

    /// <summary>Writes a console's lines, each with the time of its end and no terminal codes.</summary>
    public sealed class ConsoleLog : IDisposable
    {
        public ConsoleLog(string path, Chip chip, Uart uart)
        {
            this.chip = chip;
            file = File.CreateText(path);
            uart.Sent += bytes => Array.ForEach(bytes, Add);
            uart.WasReset += EndLine;
        }

        public void Flush() => file.Flush();

        public void Dispose() => file.Dispose();

        private void Add(byte value)
        {
            if(value == FrameFlag)
            {
                // A gateway's frames are no text.
                line.Clear();
            }
            else if(value != '\n')
            {
                line.Append((char)value);
            }
            if(value == '\n' || line.Length == LongestLine)
            {
                EndLine();
            }
        }

        private void EndLine()
        {
            var text = Unprintable.Replace(line.ToString(), "");
            line.Clear();
            if(text.Length > 0)
            {
                file.Write(FormattableString.Invariant($"[{chip.Now / Scheduler.Microsecond / 1e6,14:F6}] {text}\n"));
            }
        }

        private readonly Chip chip;
        private readonly StreamWriter file;
        private readonly StringBuilder line = new StringBuilder();

        private static readonly Regex Unprintable = new Regex(@"\x1b\[[0-9;?]*[A-Za-z]|[^ -~]");

        private const int LongestLine = 16384, FrameFlag = 0x1C;
    }
}
