# SPDX-License-Identifier: Apache-2.0
"""Turns the readings of a node's clock into ours. Both are in seconds.

A message states when it was sent, and can only arrive late. So each gives an upper bound on the
offset between the clocks, and the quickest messages give the best. The best of each half hour is an
anchor. Across an outage the offset is interpolated, which takes the crystal's drift out.
"""

import bisect
import statistics
from collections.abc import Iterable

MAX_DRIFT = 100e-6
MAX_ANCHORS = 96

_PERIOD_S = 1800.0
_NEAR = 4
"""Anchors on either side of a time. Further ones may be from another temperature."""
_NEWS_S = 0.2
_DRIFT_SHOWS_S = 7200.0
"""Over this long, drift is as large as the noise in the anchors."""

Anchor = tuple[float, float]
"""The node's time, and the offset then."""


class Clock:
    def __init__(self, anchors: Iterable[Anchor] = ()) -> None:
        self.anchors = sorted(anchors)[-MAX_ANCHORS:]

    def observe(self, sent: float, arrived: float) -> float | None:
        """Give the node's time from which on `place` has changed much, if it has."""
        anchors, offset = self.anchors, arrived - sent
        gain = self._offset(sent) - offset if anchors else 0.0
        if not anchors or sent // _PERIOD_S > anchors[-1][0] // _PERIOD_S:
            anchors.append((sent, offset))
            del anchors[:-MAX_ANCHORS]
        elif sent // _PERIOD_S == anchors[-1][0] // _PERIOD_S and offset < anchors[-1][1]:
            anchors[-1] = (sent, offset)
        if gain <= _NEWS_S:
            return None
        return anchors[-_NEAR - 1][0] if len(anchors) > _NEAR else 0.0

    def place(self, taken: float) -> float:
        """Give our time at a time of the node's. Something must have been observed."""
        first = self.anchors[0][0]
        if taken >= first:
            return taken + self._offset(taken)
        return taken + self._offset(first) + self._drift() * (taken - first)

    def _offset(self, time: float) -> float:
        place = bisect.bisect(self.anchors, time, key=lambda anchor: anchor[0])
        before, after = (
            self.anchors[max(0, place - _NEAR) : place],
            self.anchors[place : place + _NEAR],
        )
        bounds = [offset + MAX_DRIFT * abs(time - at) for at, offset in (*before, *after)]
        bounds += [
            a + (b - a) * (time - start) / (end - start) for start, a in before for end, b in after
        ]
        return min(bounds)

    def _drift(self) -> float:
        """It is taken to be nothing, until the anchors span enough time to show it."""
        span = self.anchors[-1][0] - self.anchors[0][0]
        if span < _PERIOD_S:
            return 0.0
        times = [at for at, _ in self.anchors]
        slope = statistics.linear_regression(times, [self._offset(at) for at in times]).slope
        return max(-MAX_DRIFT, min(slope, MAX_DRIFT)) * span**2 / (span**2 + _DRIFT_SHOWS_S**2)
