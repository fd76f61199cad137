// SPDX-License-Identifier: Apache-2.0

namespace Antmicro.Renode.Peripherals.Hopseal
{
    using System;
    using System.Collections.Concurrent;
    using System.Collections.Generic;
    using Antmicro.Renode.Peripherals.UART;

    /// <summary>
    /// UARTE. Output takes no time. Input comes at 115,200 baud and waits while the receiver has
    /// no buffer, as it would with flow control.
    /// </summary>
    public sealed class Uart : NrfPeripheral, IUART
    {
        public Uart(Chip chip) : base(chip)
        {
            nextByte = NewTimeout(Receive);
            Sent += bytes => Array.ForEach(bytes, value => CharReceived?.Invoke(value));
        }

        public event Action<byte[]> Sent;

        public event Action WasReset;

        public event Action<byte> CharReceived;

        public uint BaudRate => 115200;

        public Bits StopBits => Bits.One;

        public Parity ParityBit => Parity.None;

        /// <summary>Renode's terminals call this from their own threads, so the byte waits for TakeKeys.</summary>
        public void WriteChar(byte value) => keys.Enqueue(value);

        public void TakeKeys()
        {
            while(keys.TryDequeue(out var value))
            {
                Type(new[] { value });
            }
        }

        public void Type(byte[] text)
        {
            if(Chip.Powered)
            {
                Array.ForEach(text, input.Enqueue);
                AwaitByte();
            }
        }

        public override void Reset()
        {
            base.Reset();
            input.Clear();
            receiving = false;
            WasReset?.Invoke();
        }

        protected override void Trigger(long task)
        {
            if(this[Enable] != Enabled)
            {
                return;
            }
            switch(task)
            {
            case StartRx:
                receiving = true;
                buffer = this[RxPointer];
                capacity = this[RxMax];
                received = 0;
                Raise(RxStarted);
                AwaitByte();
                break;
            case StopRx:
                if(receiving)
                {
                    EndBuffer();
                }
                Raise(RxTimeout);
                break;
            case StartTx: Send(); break;
            case StopTx: Raise(TxStopped); break;
            case FlushRx:
                received = 0;
                EndBuffer();
                break;
            }
        }

        private void Send()
        {
            this[TxAmount] = this[TxMax] & 0xFFFF;
            if(this[TxAmount] > 0)
            {
                Sent?.Invoke(Chip.Bus.ReadBytes(this[TxPointer], (int)this[TxAmount]));
            }
            Raise(TxStarted);
            Raise(TxReady);
            Raise(EndTx);
        }

        private void AwaitByte()
        {
            if(receiving && input.Count > 0 && !nextByte.IsSet)
            {
                nextByte.After(ByteTime);
            }
        }

        private void Receive()
        {
            if(!receiving || received >= capacity)
            {
                return;
            }
            Chip.Bus.WriteByte(buffer + received++, input.Dequeue());
            Raise(RxReady);
            if(received == capacity)
            {
                EndBuffer();
                if(HasShort(EndRxStartRx))
                {
                    Trigger(StartRx);
                }
            }
            AwaitByte();
        }

        private void EndBuffer()
        {
            receiving = false;
            this[RxAmount] = received;
            Raise(EndRx);
        }

        private bool receiving;
        private uint buffer, capacity, received;

        private readonly Timeout nextByte;
        private readonly Queue<byte> input = new Queue<byte>();
        private readonly ConcurrentQueue<byte> keys = new ConcurrentQueue<byte>();

        private const long ByteTime = 87 * Microsecond;
        private const long StartRx = 0x000, StopRx = 0x004, StartTx = 0x008, StopTx = 0x00C, FlushRx = 0x02C;
        private const long RxReady = 0x108, EndRx = 0x110, TxReady = 0x11C, EndTx = 0x120, RxTimeout = 0x144;
        private const long RxStarted = 0x14C, TxStarted = 0x150, TxStopped = 0x158, Enable = 0x500;
        private const long RxPointer = 0x534, RxMax = 0x538, RxAmount = 0x53C;
        private const long TxPointer = 0x544, TxMax = 0x548, TxAmount = 0x54C;
        private const uint Enabled = 8;
        private const int EndRxStartRx = 5;
    }
}
