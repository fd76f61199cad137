# SPDX-License-Identifier: Apache-2.0
"""What was run, and what each node printed."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from hopseal.sim import plan
from hopseal.sim.console import History
from hopseal.sim.scenario import Scenario
from hopseal.sim.station import Outcome
from hopseal.sim.timeline import Timeline


@dataclass(frozen=True)
class Run:
    engine: str
    scenario: Scenario
    timeline: Timeline
    nodes: Sequence[plan.Node]
    histories: Sequence[History]
    gateway: Outcome | None = None

    @cached_property
    def indexes(self) -> dict[str, int]:
        """Each node's place in the scenario, by its EUI-64 in hexadecimal."""
        return {node.eui64.hex(): index for index, node in enumerate(self.nodes)}

    def resets(self, index: int) -> list[int]:
        """When a node lost what it had in RAM, by the scenario's doing or by its own."""
        history = self.histories[index]
        told = sorted((*self.timeline.resets[index], *(at for at, _ in history.brownouts)))
        # A boot that follows none of those was the node's own, such as one into a new image.
        boots = pairwise(history.boots)
        own = (at for last, at in boots if bisect_left(told, last) == bisect_right(told, at))
        return sorted((*told, *own))
