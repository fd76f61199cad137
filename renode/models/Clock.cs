// SPDX-License-Identifier: Apache-2.0

namespace Antmicro.Renode.Peripherals.Hopseal
{
    /// <summary>CLOCK: the oscillators take time to start, and are then exact.</summary>
    public sealed class Clock : NrfPeripheral
    {
        public Clock(Chip chip) : base(chip)
        {
            highStart = NewTimeout(() => Started(HfStat, Crystal, HfStarted));
            lowStart = NewTimeout(() => Started(LfStat, this[LfSourceCopy], LfStarted));
            calibration = NewTimeout(() => Raise(Done));
        }

        protected override void Trigger(long task)
        {
            switch(task)
            {
            case HfStart:
                this[HfRun] = 1;
                highStart.After(StartTime);
                break;
            case HfStop:
                highStart.Cancel();
                this[HfRun] = this[HfStat] = 0;
                break;
            case LfStart:
                this[LfRun] = 1;
                this[LfSourceCopy] = this[LfSource] & 3;
                lowStart.After(StartTime);
                break;
            case LfStop:
                lowStart.Cancel();
                this[LfRun] = this[LfStat] = 0;
                break;
            case Calibrate: calibration.After(CalibrationTime); break;
            }
        }

        private void Started(long status, uint source, long started)
        {
            this[status] = Running | source;
            Raise(started);
        }

        private readonly Timeout highStart, lowStart, calibration;

        private const long StartTime = 360 * Microsecond, CalibrationTime = 17000 * Microsecond;
        private const long HfStart = 0x000, HfStop = 0x004, LfStart = 0x008, LfStop = 0x00C, Calibrate = 0x010;
        private const long HfStarted = 0x100, LfStarted = 0x104, Done = 0x10C;
        private const long HfRun = 0x408, HfStat = 0x40C, LfRun = 0x414, LfStat = 0x418;
        private const long LfSourceCopy = 0x41C, LfSource = 0x518;
        private const uint Running = 1 << 16, Crystal = 1;
    }
}
