# SPDX-License-Identifier: Apache-2.0
"""Bounds how many nodes are in the middle of something, so that a slow network sets the pace."""

import math


class Window:
    """A place is free again when its node leaves, or after `lasts_s` if it never does."""

    def __init__(self, size: int, lasts_s: float) -> None:
        self._size, self._lasts_s = size, lasts_s
        self._until: dict[str, float] = {}

    @property
    def free_at(self) -> float:
        return min(self._until.values()) if len(self._until) >= self._size else -math.inf

    def admits(self, node: str, now: float) -> bool:
        return node in self._until or self.free_at <= now

    def enter(self, node: str, now: float) -> None:
        self._until = {each: until for each, until in self._until.items() if until > now}
        self._until[node] = now + self._lasts_s

    def leave(self, node: str) -> None:
        self._until.pop(node, None)
