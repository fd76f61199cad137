// SPDX-License-Identifier: Apache-2.0

namespace Antmicro.Renode.Peripherals.Hopseal
{
    /// <summary>PPI: 20 programmable channels with forks and groups. Tasks follow events at once.</summary>
    public sealed class Ppi : NrfPeripheral
    {
        public Ppi(Chip chip) : base(chip)
        {
        }

        public void Publish(uint eventAddress)
        {
            // All channels see the event at the same moment, even if one disables another.
            var enabled = this[ChEn];
            for(var channel = 0; channel < Channels; channel++)
            {
                if((enabled >> channel & 1) != 0 && this[Eep + 8 * channel] == eventAddress)
                {
                    Start(this[Tep + 8 * channel]);
                    Start(this[ForkTep + 4 * channel]);
                }
            }
        }

        protected override void Trigger(long task)
        {
            if(task / 8 < Groups)
            {
                Write(task % 8 == 0 ? ChEnSet : ChEnClr, this[Chg + task / 8 * 4]);
            }
        }

        protected override uint Read(long offset) =>
            this[offset == ChEnSet || offset == ChEnClr ? ChEn : offset];

        protected override void Write(long offset, uint value)
        {
            switch(offset)
            {
            case ChEnSet: this[ChEn] |= value; break;
            case ChEnClr: this[ChEn] &= ~value; break;
            default: this[offset] = value; break;
            }
        }

        private void Start(uint taskAddress)
        {
            if(taskAddress != 0)
            {
                Chip.Bus.WriteDoubleWord(taskAddress, 1);
            }
        }

        private const int Channels = 20, Groups = 6;
        private const long ChEn = 0x500, ChEnSet = 0x504, ChEnClr = 0x508;
        private const long Eep = 0x510, Tep = 0x514, Chg = 0x800, ForkTep = 0x910;
    }

    /// <summary>EGU: each task raises the event of the same number.</summary>
    public sealed class Egu : NrfPeripheral
    {
        public Egu(Chip chip) : base(chip)
        {
        }

        protected override void Trigger(long task) => Raise(FirstEvent + task);
    }
}
