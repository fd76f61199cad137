// SPDX-License-Identifier: Apache-2.0

namespace Antmicro.Renode.Peripherals.Hopseal
{
    using System;
    using System.Collections.Generic;

    /// <summary>
    /// Virtual time for all chips, counted in cycles of their 64 MHz clock. Alarms and processors
    /// take turns on one thread, always the earliest first, so a run repeats exactly.
    /// </summary>
    public sealed class Scheduler
    {
        public const long Microsecond = 64;

        public long Now { get; private set; }

        public void Add(Chip chip) => chips.Add(chip);

        public void At(long time, Action action) => new Alarm(this, action).Set(time);

        /// <summary>Do all that comes before <paramref name="end"/>.</summary>
        public void RunUntil(long end, Action afterEachTurn)
        {
            while(Now < end)
            {
                var alarm = alarms.Min;
                var limit = Math.Min(alarm?.Time ?? end, end);
                var chip = Earliest(null);
                if(chip != null && chip.ReadyAt < limit)
                {
                    Now = chip.ReadyAt;
                    Run(chip, limit);
                }
                else
                {
                    Now = limit;
                    if(Now < end)
                    {
                        alarm.Ring();
                    }
                }
                afterEachTurn();
            }
        }

        // The quantum adapts: a processor runs until the next alarm, or until it leads another
        // by the radio's ramp-up time, within which nothing that the other does reaches the air.
        private void Run(Chip chip, long limit)
        {
            var rival = Earliest(chip);
            var quantum = rival == null ? LongestTurn : rival.ReadyAt - Now + Radio.RampUp;
            turnEnd = Math.Min(limit, Now + Math.Min(quantum, LongestTurn));
            running = chip;
            chip.Execute(turnEnd - Now);
            running = null;
        }

        private Chip Earliest(Chip except)
        {
            Chip earliest = null;
            foreach(var chip in chips)
            {
                if(chip.Awake && chip != except && (earliest == null || chip.ReadyAt < earliest.ReadyAt))
                {
                    earliest = chip;
                }
            }
            return earliest;
        }

        private Chip running;
        private long turnEnd;
        private long alarmsSet;

        private readonly List<Chip> chips = new List<Chip>();
        private readonly SortedSet<Alarm> alarms = new SortedSet<Alarm>();

        private const long LongestTurn = 10000 * Microsecond;

        /// <summary>An action at one time. Alarms of the same time ring in the order they were set.</summary>
        public sealed class Alarm : IComparable<Alarm>
        {
            public Alarm(Scheduler scheduler, Action action)
            {
                this.scheduler = scheduler;
                this.action = action;
            }

            public long Time { get; private set; }

            public bool IsSet { get; private set; }

            public void Set(long time)
            {
                Cancel();
                Time = Math.Max(time, scheduler.Now);
                order = scheduler.alarmsSet++;
                IsSet = scheduler.alarms.Add(this);
                if(Time < scheduler.turnEnd)
                {
                    scheduler.running?.EndTurn();
                }
            }

            public void Cancel()
            {
                if(IsSet)
                {
                    scheduler.alarms.Remove(this);
                    IsSet = false;
                }
            }

            public void Ring()
            {
                Cancel();
                action();
            }

            public int CompareTo(Alarm other) =>
                Time != other.Time ? Time.CompareTo(other.Time) : order.CompareTo(other.order);

            private long order;

            private readonly Scheduler scheduler;
            private readonly Action action;
        }
    }
}
