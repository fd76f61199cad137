# SPDX-License-Identifier: Apache-2.0
"""When each node had a way to a sink, and when it had lost it.

A node often learns late that its way is broken, so this follows the whole tree, not what one node
believes.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from hopseal.sim.run import Run
from hopseal.units import SECOND

SHORTEST_US = SECOND
"""A shorter break is a change of parent."""

# In the order in which they count when they fall at one time.
_RESET, _BOOT, _LINK, _PARENT = range(4)


@dataclass(frozen=True)
class Outage:
    start_us: int
    end_us: int
    lasts: bool
    """Whether it had not ended when the run did."""
    culprit: int
    """The node at which the way broke."""
    by_reset: bool
    """Whether that node rebooted or lost power. Otherwise it lost its parent."""


@dataclass
class Presence:
    joined_us: int | None = None
    outages: list[Outage] = field(default_factory=list)


def follow(run: Run) -> list[Presence]:
    tree = _Tree(run)
    for time_us, kind, node, peer in sorted(_events(run), key=lambda event: event[:3]):
        tree.take(time_us, kind, node, peer)
    return tree.finish(run.scenario.values.duration)


def _events(run: Run) -> Iterator[tuple[int, int, int, int | None]]:
    for node, history in enumerate(run.histories):
        if not run.scenario.nodes[node].foreign:
            yield from ((at, _RESET, node, None) for at in run.resets(node))
            yield from ((at, _BOOT, node, None) for at in history.boots)
            yield from ((at, _LINK, node, run.indexes.get(p)) for at, p in history.links_up)
            yield from ((at, _PARENT, node, run.indexes.get(p or "")) for at, p in history.parents)


class _Tree:
    def __init__(self, run: Run) -> None:
        self._sinks = {i for i, node in enumerate(run.scenario.nodes) if node.collects}
        self._presences = [Presence() for _ in run.nodes]
        self._parents: dict[int, int] = {}
        self._children: dict[int, set[int]] = defaultdict(set)
        self._forgotten: dict[int, set[int]] = defaultdict(set)
        """For each node, the children whose keys it lost when it was reset."""
        self._running_sinks: set[int] = set()
        self._broken: dict[int, tuple[int, int, bool]] = {}

    def take(self, time_us: int, kind: int, node: int, peer: int | None) -> None:
        if kind == _RESET:
            self._running_sinks.discard(node)
            self._set_parent(node, None)
        elif kind == _BOOT and node in self._sinks:
            self._running_sinks.add(node)
        elif kind == _PARENT:
            self._set_parent(node, peer)
        elif kind == _LINK and peer is not None and node in self._forgotten[peer]:
            self._forgotten[peer].remove(node)
        else:
            return
        reaches = self._reaches_sink(node)
        for each in self._subtree(node):
            if reaches:
                self._connect(each, time_us)
            elif self._presences[each].joined_us is not None:
                self._broken.setdefault(each, (time_us, node, kind == _RESET))
        if kind == _RESET:
            self._forgotten[node] = set(self._children[node])

    def finish(self, end_us: int) -> list[Presence]:
        for node in list(self._broken):
            self._close(node, end_us, lasts=True)
        return self._presences

    def _set_parent(self, node: int, parent: int | None) -> None:
        if (old := self._parents.pop(node, None)) is not None:
            self._children[old].discard(node)
            self._forgotten[old].discard(node)
        if parent is not None:
            self._parents[node] = parent
            self._children[parent].add(node)

    def _reaches_sink(self, node: int) -> bool:
        passed = set()
        while node in self._parents and node not in passed:
            passed.add(node)
            if node in self._forgotten[self._parents[node]]:
                return False
            node = self._parents[node]
        return node in self._running_sinks

    def _subtree(self, root: int) -> list[int]:
        nodes = [root]
        for node in nodes:
            nodes += self._children[node] - self._forgotten[node] - {root}
        return nodes

    def _connect(self, node: int, time_us: int) -> None:
        if self._presences[node].joined_us is None:
            self._presences[node].joined_us = time_us
        if node in self._broken:
            self._close(node, time_us, lasts=False)

    def _close(self, node: int, time_us: int, *, lasts: bool) -> None:
        start_us, culprit, by_reset = self._broken.pop(node)
        if by_reset or time_us - start_us >= SHORTEST_US:
            self._presences[node].outages.append(
                Outage(start_us, time_us, lasts, culprit, by_reset)
            )


def gateway_stops(run: Run) -> list[tuple[int, int]]:
    """When the scenario's gateway was stopped: from, and until."""
    stops, since = [], None
    for time_us, starts in [*run.timeline.gateway_changes, (run.scenario.values.duration, True)]:
        if starts and since is not None:
            stops.append((since, time_us))
        since = None if starts else time_us if since is None else since
    return stops
