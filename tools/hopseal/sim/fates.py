# SPDX-License-Identifier: Apache-2.0
"""What became of each reading, and why if it was lost."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from hopseal.sim import outages
from hopseal.sim.run import Run
from hopseal.sim.station import Stored
from hopseal.units import SECOND

IN_FLIGHT_US = 15 * SECOND
"""Readings made this close to the end are left out: they may be on their way."""
DESTROYED_WITHIN_US = 2 * SECOND
"""A lost reading was destroyed if its own node was reset this soon after making it.

A sample waits in RAM for a gateway, so any later reset destroys it.
"""


@dataclass(frozen=True)
class Fate:
    made_us: int
    copies: list[Stored]
    """As the sinks reported them or the gateway stored them, earliest first."""
    cause: str | None
    """None if it arrived. docs/results.md lists the causes."""


class Fates:
    def __init__(self, run: Run) -> None:
        self.presences = outages.follow(run)
        self.first_us: dict[str, int] = {}
        """When each sender's first reading arrived."""
        self.last_us: dict[str, int] = {}

        self._run = run
        self._stops = outages.gateway_stops(run)
        self._copies: dict[tuple[str, int, bool, int], list[Stored]] = {}
        sinks = (h for h, n in zip(run.histories, run.scenario.nodes, strict=True) if n.collects)
        plain = (
            Stored(at, sender, boot, False, seq, at)
            for sink in sinks
            for at, sender, boot, seq in sink.reported
        )
        for copy in sorted(run.gateway.stored if run.gateway else plain):
            key = copy.sender, copy.boot, copy.sealed, copy.number
            self._copies.setdefault(key, []).append(copy)
            self.first_us.setdefault(copy.sender, copy.received_us)
            self.last_us[copy.sender] = copy.received_us
        self.of_node = [list(self._follow(index)) for index in range(len(run.nodes))]

    def of_members(self) -> Iterator[Fate]:
        """Leave out the readings of foreign nodes, and of revoked ones from then on."""
        run = self._run
        for index, fates in enumerate(self.of_node):
            until_us = run.timeline.revoked_at.get(index, run.scenario.values.duration)
            if not run.scenario.nodes[index].foreign:
                yield from (fate for fate in fates if fate.made_us < until_us)

    def _follow(self, index: int) -> Iterator[Fate]:
        run, values = self._run, self._run.scenario.values
        history, address, resets = (
            run.histories[index],
            run.nodes[index].eui64.hex(),
            run.resets(index),
        )
        for time_us, boot, sequence in history.made:
            if not values.measure_from <= time_us < values.duration - IN_FLIGHT_US:
                continue
            sample = history.samples.get((boot, sequence), -1) if run.gateway else -1
            keys = (address, boot, False, sequence), (address, boot, True, sample)
            copies = sorted(copy for key in keys for copy in self._copies.get(key, ()))
            after = bisect_left(resets, time_us)
            if copies:
                cause = None
            elif after < len(resets) and (
                sample >= 0 or resets[after] - time_us <= DESTROYED_WITHIN_US
            ):
                cause = "destroyed"
            else:
                cause = self._cause(index, time_us, (boot, sequence) in history.unsent)
            yield Fate(time_us, copies, cause)

    def _cause(self, index: int, made_us: int, unsent: bool) -> str:
        run, presence = self._run, self.presences[index]
        if run.scenario.nodes[index].foreign:
            return "foreign"
        if run.timeline.revoked_at.get(index, made_us + IN_FLIGHT_US) < made_us + IN_FLIGHT_US:
            return "revoked"
        if presence.joined_us is None:
            return "never_joined"
        if made_us < presence.joined_us:
            return "not_joined"
        following = bisect_right(presence.outages, made_us, key=lambda outage: outage.end_us)
        breaks_us = [outage.start_us for outage in presence.outages[following : following + 1]]
        if breaks_us and breaks_us[0] <= made_us:
            return "outage"
        if any(start <= made_us + IN_FLIGHT_US and made_us < end for start, end in self._stops):
            return "gateway_stopped"
        if unsent:
            return "queue_full"
        if breaks_us and breaks_us[0] <= made_us + IN_FLIGHT_US:
            return "way_broke"
        return "on_the_way"
