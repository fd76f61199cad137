# SPDX-License-Identifier: Apache-2.0
"""One bar for each node that was ever without a way to a sink, and one for a stopped gateway."""

from collections.abc import Iterable
from dataclasses import dataclass

from hopseal.report.axis import TimeAxis, dashes
from hopseal.sim import outages
from hopseal.sim.fates import Fates
from hopseal.sim.run import Run

COLUMNS = 120


@dataclass(frozen=True)
class Bar:
    """Paths on an axis of COLUMNS. The shortest outage still fills one of them."""

    name: str
    joining: str
    out: str


def bars(run: Run, fates: Fates) -> list[Bar]:
    axis = TimeAxis(run.scenario.values.duration, COLUMNS)

    def path(spans: Iterable[tuple[int, int]]) -> str:
        return dashes(c for a, b in spans for c in range(axis.column(a), axis.column(b) + 1))

    stops = outages.gateway_stops(run)
    found = [Bar("(gateway)", "", path(stops))] if stops else []
    for node, presence in zip(run.scenario.nodes, fates.presences, strict=True):
        if presence.outages or (presence.joined_us is None and not node.foreign):
            joined_us = axis.duration_us if presence.joined_us is None else presence.joined_us
            out = ((outage.start_us, outage.end_us) for outage in presence.outages)
            found.append(Bar(node.name, path([(node.start, joined_us)]), path(out)))
    return found
