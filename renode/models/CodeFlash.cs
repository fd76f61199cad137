// SPDX-License-Identifier: Apache-2.0

namespace Antmicro.Renode.Peripherals.Hopseal
{
    using System;
    using System.Runtime.InteropServices;
    using Antmicro.Renode.Peripherals.Memory;

    /// <summary>
    /// NOR rules for the flash that holds code. Renode executes only from plain memory, which takes
    /// any store. So when writing is turned off again, each changed word is found by a copy, and
    /// keeps only the bits that it had.
    /// </summary>
    public sealed class CodeFlash
    {
        public CodeFlash(Chip chip)
        {
            this.chip = chip;
            memory = (MappedMemory)chip.Bus.WhatPeripheralIsAt(0);
            before = chip.Bus.ReadBytes(0, (int)memory.Size);
        }

        public void Load(uint address, byte[] data)
        {
            chip.Bus.WriteBytes(data, address);
            data.CopyTo(before, address);
        }

        /// <summary>Gives the number of words that were written.</summary>
        public int Settle()
        {
            // A driver turns writing on for each word, and nearly always goes on where it was.
            var words = SettlePage(next / PageSize * PageSize);
            for(int page = 0, end = words == 0 ? before.Length : 0; page < end; page += PageSize)
            {
                words += SettlePage(page);
            }
            return words;
        }

        private int SettlePage(int page)
        {
            Marshal.Copy(memory.GetSegment(page / memory.SegmentSize) + page % memory.SegmentSize, now, 0, PageSize);
            int words = 0, at = 0;
            while((at += now.AsSpan(at).CommonPrefixLength(before.AsSpan(page + at, PageSize - at))) < PageSize)
            {
                at -= at % 4;
                uint stored = BitConverter.ToUInt32(now, at), kept = stored & BitConverter.ToUInt32(before, page + at);
                BitConverter.GetBytes(kept).CopyTo(before, page + at);
                if(kept != stored)
                {
                    chip.Bus.WriteDoubleWord((ulong)(page + at), kept);
                }
                at += 4;
                next = (page + at) % before.Length;
                words++;
            }
            return words;
        }

        private int next;

        private readonly Chip chip;
        private readonly MappedMemory memory;
        private readonly byte[] before;
        private readonly byte[] now = new byte[PageSize];

        private const int PageSize = 0x1000;
    }
}
