# SPDX-License-Identifier: Apache-2.0
"""Virtual time along a chart, cut into columns so that a long run draws no more marks."""

from collections.abc import Iterable
from dataclasses import dataclass

from hopseal.units import SECOND

_UNITS = {"d": 86_400 * SECOND, "h": 3600 * SECOND, "min": 60 * SECOND, "s": SECOND, "ms": 1000}
_STEPS = (1, 2, 5, 10, 20, 50, 100, 200, 500)
_MOST_TICKS = 10


@dataclass(frozen=True)
class TimeAxis:
    duration_us: int
    columns: int

    @classmethod
    def shared(cls, duration_us: int, budget: int, rows: int, most: int) -> "TimeAxis":
        """Share `budget` columns among `rows` series, with at most `most` for each."""
        return cls(duration_us, max(12, min(most, budget // max(1, rows))))

    def column(self, time_us: int) -> int:
        return max(0, min(self.columns - 1, time_us * self.columns // self.duration_us))

    def ticks(self) -> list[tuple[float, str]]:
        """Give round times, each as its share of the run and its label."""
        unit = next((u for u, size in _UNITS.items() if self.duration_us >= 4 * size), "ms")
        size = _UNITS[unit]
        step = next(s for s in _STEPS if self.duration_us <= _MOST_TICKS * s * size)
        counts = range(0, self.duration_us // size + 1, step)
        return [(count * size / self.duration_us, f"{count} {unit}") for count in counts]


def dashes(columns: Iterable[int]) -> str:
    """Give an SVG path along y = 0 that covers these columns, with neighbours joined."""
    runs: list[list[int]] = []
    for column in sorted(set(columns)):
        if runs and runs[-1][1] == column:
            runs[-1][1] += 1
        else:
            runs.append([column, column + 1])
    return "".join(f"M{start} 0H{end}" for start, end in runs)
