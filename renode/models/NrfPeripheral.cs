// SPDX-License-Identifier: Apache-2.0

namespace Antmicro.Renode.Peripherals.Hopseal
{
    using System;
    using System.Collections.Generic;
    using System.Linq;
    using Antmicro.Renode.Core;
    using Antmicro.Renode.Peripherals.Bus;

    /// <summary>
    /// What all nRF52 peripherals share: tasks from 0x000, events from 0x100, a level interrupt
    /// whose enable bits follow the events' order, and registers that read back as written.
    /// </summary>
    public abstract class NrfPeripheral : IDoubleWordPeripheral, IKnownSize
    {
        public GPIO IRQ { get; } = new GPIO();

        public long Size => 0x1000;

        public uint ReadDoubleWord(long offset) =>
            offset == IntEnSet || offset == IntEnClr ? this[IntEn] : Read(offset);

        public void WriteDoubleWord(long offset, uint value)
        {
            if(offset < FirstEvent)
            {
                if((value & 1) != 0)
                {
                    Trigger(offset);
                }
            }
            else if(offset == IntEnSet || offset == IntEnClr)
            {
                Write(IntEn, offset == IntEnSet ? this[IntEn] | value : this[IntEn] & ~value);
            }
            else
            {
                Write(offset, value);
            }
            UpdateInterrupt();
        }

        public virtual void Reset()
        {
            Array.Clear(registers, 0, registers.Length);
            alarms.ForEach(alarm => alarm.Cancel());
            IRQ.Unset();
        }

        protected NrfPeripheral(Chip chip)
        {
            Chip = chip;
        }

        protected static uint EventBit(long offset) => 1u << (int)((offset - FirstEvent) / 4);

        protected Chip Chip { get; }

        protected uint this[long offset]
        {
            get => registers[offset / 4];
            set => registers[offset / 4] = value;
        }

        protected abstract void Trigger(long task);

        protected virtual uint Read(long offset) => this[offset];

        protected virtual void Write(long offset, uint value) => this[offset] = value;

        protected bool HasShort(int bit) => (this[Shorts] >> bit & 1) != 0;

        protected void Raise(long offset, bool publish = true)
        {
            this[offset] = 1;
            UpdateInterrupt();
            if(publish)
            {
                address ??= (long)Chip.Bus.GetRegistrationPoints(this).First().Range.StartAddress;
                Chip.Ppi.Publish((uint)(address.Value + offset));
            }
        }

        /// <summary>Make a timeout that a reset cancels.</summary>
        protected Timeout NewTimeout(Action action)
        {
            var timeout = new Timeout(Chip, action);
            alarms.Add(timeout);
            return timeout;
        }

        protected const long Microsecond = Scheduler.Microsecond;
        protected const long FirstEvent = 0x100;
        protected const long Shorts = 0x200;
        protected const long IntEn = 0x300;

        private void UpdateInterrupt()
        {
            var level = false;
            var offset = FirstEvent;
            for(var enabled = this[IntEn]; enabled != 0 && !level; enabled >>= 1, offset += 4)
            {
                level = (enabled & 1) != 0 && this[offset] != 0;
            }
            if(level != IRQ.IsSet)
            {
                IRQ.Set(level);
                Chip.Wake();
            }
        }

        private long? address;

        private readonly uint[] registers = new uint[0x400];
        private readonly List<Timeout> alarms = new List<Timeout>();

        private const long IntEnSet = 0x304;
        private const long IntEnClr = 0x308;

        /// <summary>An alarm that can be made before its chip has joined a scheduler.</summary>
        protected sealed class Timeout
        {
            public Timeout(Chip chip, Action action)
            {
                this.chip = chip;
                this.action = action;
            }

            public bool IsSet => alarm?.IsSet ?? false;

            /// <summary>Its time has come, and it rings as soon as the processor's turn ends.</summary>
            public bool IsDue => IsSet && alarm.Time <= chip.Now;

            public void At(long time) => (alarm ??= new Scheduler.Alarm(chip.Scheduler, action)).Set(time);

            public void After(long cycles) => At(chip.Now + cycles);

            public void Cancel() => alarm?.Cancel();

            private Scheduler.Alarm alarm;

            private readonly Chip chip;
            private readonly Action action;
        }
    }
}
