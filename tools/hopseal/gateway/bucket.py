# SPDX-License-Identifier: Apache-2.0
"""A token bucket."""

import math


class Bucket:
    """It holds `burst` tokens, and gains `rate` of them in a second."""

    def __init__(self, rate: float, burst: float) -> None:
        self._rate, self._burst = rate, burst
        self._full_at = -math.inf

    def ready_at(self, tokens: float) -> float:
        return self._full_at - (self._burst - tokens) / self._rate

    def spend(self, tokens: float, now: float) -> None:
        self._full_at = max(self._full_at, now) + tokens / self._rate
