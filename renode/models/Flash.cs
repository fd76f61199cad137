// SPDX-License-Identifier: Apache-2.0

namespace Antmicro.Renode.Peripherals.Hopseal
{
    using System;
    using System.Linq;
    using Antmicro.Renode.Peripherals.Bus;

    /// <summary>NVMC. Writing and erasing hold the processor for as long as they take.</summary>
    public sealed class Nvmc : NrfPeripheral
    {
        public Nvmc(Chip chip) : base(chip)
        {
        }

        /// <summary>Whether a word may be written now. If so, its time is spent.</summary>
        public bool BeginWrite() => wroteData = Begin(WriteEnabled, WriteTime);

        public override void Reset()
        {
            if((this[Config] & 3) == WriteEnabled)
            {
                code.Settle();
            }
            base.Reset();
        }

        protected override void Trigger(long task)
        {
        }

        protected override uint Read(long offset) => offset == Ready || offset == ReadyNext ? 1 : this[offset];

        protected override void Write(long offset, uint value)
        {
            if(offset == Config)
            {
                Reconfigure();
            }
            this[offset] = value;
            if(offset == ErasePage && value < FlashSize && Begin(EraseEnabled, EraseTime))
            {
                var page = value / PageSize * PageSize;
                var part = Chip.Bus.WhatIsAt(page);
                if(part.Peripheral is NorFlash flash)
                {
                    flash.Load((long)(page - part.RegistrationPoint.Range.StartAddress), ErasedPage);
                }
                else
                {
                    code.Load(page, ErasedPage);
                }
            }
        }

        private void Reconfigure()
        {
            code ??= new CodeFlash(Chip);
            if((this[Config] & 3) == WriteEnabled && !wroteData)
            {
                Chip.Stall(Math.Max(1, code.Settle()) * WriteTime);
            }
            wroteData = false;
        }

        private bool Begin(uint mode, long cycles)
        {
            var allowed = (this[Config] & 3) == mode;
            if(allowed)
            {
                Chip.Stall(cycles);
            }
            return allowed;
        }

        private CodeFlash code;
        private bool wroteData;

        private static readonly byte[] ErasedPage = Enumerable.Repeat((byte)0xFF, (int)PageSize).ToArray();

        private const uint PageSize = 0x1000, FlashSize = 0x100000, WriteEnabled = 1, EraseEnabled = 2;
        private const long WriteTime = 41 * Microsecond, EraseTime = 85000 * Microsecond;
        private const long Ready = 0x400, ReadyNext = 0x408, Config = 0x504, ErasePage = 0x508;
    }

    /// <summary>Flash for data. It outlives a reset, and takes only whole words, which only clear bits.</summary>
    public sealed class NorFlash : IBytePeripheral, IWordPeripheral, IDoubleWordPeripheral, IKnownSize
    {
        public NorFlash(Nvmc nvmc, int size)
        {
            this.nvmc = nvmc;
            Size = size;
            // The spare bytes serve an unaligned read of the last word.
            bytes = Enumerable.Repeat((byte)0xFF, size + 3).ToArray();
        }

        public long Size { get; }

        /// <summary>Replace contents, as a debug probe would.</summary>
        public void Load(long offset, byte[] data) => data.CopyTo(bytes, offset);

        public byte ReadByte(long offset) => bytes[offset];

        public ushort ReadWord(long offset) => BitConverter.ToUInt16(bytes, (int)offset);

        public uint ReadDoubleWord(long offset) => BitConverter.ToUInt32(bytes, (int)offset);

        public void WriteByte(long offset, byte value)
        {
        }

        public void WriteWord(long offset, ushort value)
        {
        }

        public void WriteDoubleWord(long offset, uint value)
        {
            if(offset % 4 == 0 && nvmc.BeginWrite())
            {
                Load(offset, BitConverter.GetBytes(ReadDoubleWord(offset) & value));
            }
        }

        public void Reset()
        {
        }

        private readonly Nvmc nvmc;
        private readonly byte[] bytes;
    }

    /// <summary>FICR: the part's description, and an identifier that differs from chip to chip.</summary>
    public sealed class Ficr : IDoubleWordPeripheral, IKnownSize
    {
        public Ficr(Chip chip)
        {
            this.chip = chip;
        }

        public long Size => 0x1000;

        public uint ReadDoubleWord(long offset) => offset switch
        {
            CodePageSize => 4096,
            CodeSize => 256,
            DeviceId or DeviceId + 4 => (uint)Draw.Hash(chip.Seed, Draw.DeviceId, chip.Index, offset),
            Part => 0x52840,
            ErrataFamily => 8,
            ErrataRevision => 3,
            _ => uint.MaxValue,
        };

        public void WriteDoubleWord(long offset, uint value)
        {
        }

        public void Reset()
        {
        }

        private readonly Chip chip;

        private const long CodePageSize = 0x010, CodeSize = 0x014, DeviceId = 0x060, Part = 0x100;
        private const long ErrataFamily = 0x130, ErrataRevision = 0x134;
    }
}
