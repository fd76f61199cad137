# SPDX-License-Identifier: Apache-2.0
"""Sums up the noise that the nodes have sampled on each channel, and picks a channel."""

import statistics
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from hopseal.gateway.census import CHANNELS

WORTH_DB = 3
"""A move is suggested only if it gains this much."""

_CLEAR_OF_WIFI = (15, 20, 25, 26)


class Level(NamedTuple):
    worst_dbm: int
    median_dbm: int
    nodes: int


def levels(surveys: Iterable[Mapping[int, int]]) -> dict[int, Level]:
    found: dict[int, list[int]] = {channel: [] for channel in CHANNELS}
    for survey in surveys:
        for channel, dbm in survey.items():
            found[channel].append(dbm)
    return {
        channel: Level(max(each), statistics.median_high(each), len(each))
        for channel, each in found.items()
        if each
    }


def suggest(found: Mapping[int, Level], present: int) -> int | None:
    """The noisiest place decides, since that is where nodes are cut off.

    A channel that few nodes have sampled may only seem quiet, so it is passed over.
    """
    most = max((level.nodes for level in found.values()), default=0)
    fair = [channel for channel, level in found.items() if 2 * level.nodes >= most]
    best = min(fair, key=lambda c: (found[c][:2], c not in _CLEAR_OF_WIFI), default=None)
    if best and present in found and found[present].worst_dbm - found[best].worst_dbm < WORTH_DB:
        return present
    return best
