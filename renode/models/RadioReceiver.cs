// SPDX-License-Identifier: Apache-2.0

namespace Antmicro.Renode.Peripherals.Hopseal
{
    using System;

    /// <summary>RADIO's receiver: frames, the bit counter, signal strength and clear channel assessment.</summary>
    public sealed partial class Radio
    {
        /// <summary>A frame begins somewhere.</summary>
        public void Hear(Frame frame)
        {
            if(!IsListening || !frame.IsOn(this[Frequency]))
            {
                return;
            }
            peakPower = Math.Max(peakPower, PowerAt(frame.Start));
            if(locked != null)
            {
                if(frame.Start < locked.End)
                {
                    worstSinr = Math.Min(worstSinr, Sinr(locked, frame.Start));
                }
            }
            else if(state == State.Rx && Air.Decibels(Sinr(frame, frame.Start)) >= LockSinrDb)
            {
                locked = frame;
                worstSinr = Sinr(frame, frame.Start);
                lockedPower = PowerAt(frame.Start);
                Then(AddressAt, ReceiveAddress);
            }
        }

        private void TriggerReceiver(long task)
        {
            switch(task)
            {
            case RssiStart when IsListening:
                var power = locked != null ? lockedPower : PowerAt(Chip.Now);
                this[RssiSample] = (uint)Math.Clamp(-RoundedDbm(power), 0, 127);
                Signal(RssiEnd);
                break;
            case BcStart when locked != null:
                countingSince = Chip.Now;
                PlanBitCounter();
                break;
            case BcStop:
                countingSince = null;
                bitCounter.Cancel();
                break;
            case CcaStart when IsListening:
                Measure(1, () => Signal(Air.Decibels(peakPower) > CcaThresholdDbm ? CcaBusy : CcaIdle));
                break;
            case EdStart when IsListening:
                Measure((this[EdCount] & 0x1FFFFF) + 1, () =>
                {
                    this[EdSample] = EnergyLevel(peakPower);
                    Signal(EdEnd);
                });
                break;
            case CcaStop:
            case EdStop:
                measurement.Cancel();
                Signal(task == CcaStop ? CcaStopped : EdStopped);
                break;
            }
        }

        private void ReceiveAddress()
        {
            Then(AddressAt + Frame.ByteTime, ReceiveLength);
            Signal(Address);
        }

        private void ReceiveLength()
        {
            Then(AddressAt + (1 + locked.Psdu.Length) * Frame.ByteTime, ReceiveEnd);
            Store(0);
            Signal(FrameStart);
        }

        private void ReceiveEnd()
        {
            var good = Air.Survives(locked, Chip.Index, worstSinr);
            Store(locked.Psdu.Length - FcsBytes);
            // The link quality takes the place of the FCS.
            Chip.Bus.WriteByte((ulong)(packet + 1 + locked.Psdu.Length - FcsBytes), EnergyLevel(lockedPower));
            Unlock();
            this[CrcStatus] = good ? 1u : 0u;
            Signal(good ? CrcOk : CrcError);
            EndPacket(State.RxIdle);
        }

        private void PlanBitCounter()
        {
            bitCounter.Cancel();
            var time = countingSince + this[Bcc] * (Frame.ByteTime / 8);
            if(time > Chip.Now)
            {
                bitCounter.At(time.Value);
            }
        }

        private void MatchBits()
        {
            var bytesAfterLength = (int)((Chip.Now - AddressAt) / Frame.ByteTime) - 1;
            Store(Math.Clamp(bytesAfterLength, 0, locked.Psdu.Length - FcsBytes));
            Signal(BcMatch);
        }

        /// <summary>Write the length and the first bytes of the frame to memory.</summary>
        private void Store(int count)
        {
            var bytes = new byte[1 + count];
            bytes[0] = (byte)locked.Psdu.Length;
            Array.Copy(locked.Psdu, 0, bytes, 1, count);
            Chip.Bus.WriteBytes(bytes, packet);
        }

        private void Unlock()
        {
            locked = null;
            countingSince = null;
            bitCounter.Cancel();
        }

        private void Measure(long periods, Action done)
        {
            peakPower = PowerAt(Chip.Now);
            measured = done;
            measurement.After(periods * MeasurementPeriod);
        }

        private double PowerAt(long time) => Air.Power(Chip.Index, this[Frequency], time);

        private double Sinr(Frame frame, long time) =>
            frame.Milliwatts[Chip.Index] / Air.Power(Chip.Index, this[Frequency], time, except: frame);

        private static double RoundedDbm(double power) => Math.Round(Air.Decibels(power), MidpointRounding.AwayFromZero);

        private static byte EnergyLevel(double power) => (byte)Math.Clamp(RoundedDbm(power) - LevelZeroDbm, 0, 127);

        private bool IsListening => state == State.Rx || state == State.RxIdle;

        private long AddressAt => locked.Start + AddressTime + ReceiverDelay;

        private double CcaThresholdDbm => LevelZeroDbm + (this[CcaControl] >> 8 & 0xFF);

        private Frame locked;
        private double lockedPower, worstSinr, peakPower;
        private long? countingSince;
        private Action measured;

        private readonly Timeout bitCounter, measurement;

        private const double LockSinrDb = -4, LevelZeroDbm = -92;
        private const long ReceiverDelay = 23 * Microsecond, MeasurementPeriod = 128 * Microsecond;
    }
}
