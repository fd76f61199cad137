# SPDX-License-Identifier: Apache-2.0
"""How often a node reports, and so how long it may be quiet. Times are seconds.

No line carries a node's intervals, so they are learned from when its lines arrive.
"""

import math
import statistics
from collections import deque

MISSED_REPORTS = 3
LEAST_PATIENCE_S = 10.0
STATUS_INTERVAL_S = 600.0
"""The default of CONFIG_HOPSEAL_STATUS_INTERVAL_S."""

# Readings that waited in a queue arrive together, so a sample spans at least this long.
_LEAST_SPAN_S = 2.0
_SAMPLES = 5


def _usual(samples: deque[float], default: float) -> float:
    """One outage or one burst does not move a median."""
    return statistics.median_high(samples) if len(samples) > 1 else default


class Rhythm:
    def __init__(self) -> None:
        self._reading_gaps: deque[float] = deque(maxlen=_SAMPLES)
        self._status_gaps: deque[float] = deque(maxlen=_SAMPLES)
        self._span_start: tuple[float, int, int] | None = None
        self._status_at: float | None = None

    @property
    def patience(self) -> float:
        """The time in which it would miss MISSED_REPORTS, and the next would fall due."""
        # A change of parent draws extra status reports, which say nothing of the interval.
        status = max(STATUS_INTERVAL_S, _usual(self._status_gaps, 0))
        interval = min(status, _usual(self._reading_gaps, math.inf))
        return max(LEAST_PATIENCE_S, (MISSED_REPORTS + 1) * interval)

    def reading(self, now: float, boot: int, seq: int) -> None:
        if self._span_start:
            then, first_boot, first_seq = self._span_start
            if boot == first_boot and seq > first_seq:
                if now - then < _LEAST_SPAN_S:
                    return
                self._reading_gaps.append((now - then) / (seq - first_seq))
        self._span_start = now, boot, seq

    def status(self, now: float) -> None:
        if self._status_at is not None:
            self._status_gaps.append(now - self._status_at)
        self._status_at = now

    def forget_readings(self) -> None:
        """A node that seemed silent may only have been given a longer interval, or none."""
        self._reading_gaps.clear()
        self._span_start = None
