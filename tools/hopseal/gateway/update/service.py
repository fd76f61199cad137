# SPDX-License-Identifier: Apache-2.0
"""The gateway's side of updates: one rollout at a time, and its pages for nodes that ask."""

import math

from hopseal.gateway.bucket import Bucket
from hopseal.gateway.router import Router
from hopseal.gateway.sealed.values import Values
from hopseal.gateway.update import pages
from hopseal.gateway.update.rollout import Rollout, Wish
from hopseal.gateway.window import Window

_BACKLOG = 1_000
"""Pages wait while more bytes than this do, so that a command never queues behind many."""
_ANSWERS_PER_S = 2.5
"""With parts, to nodes other than a sink. Nothing else paces them, and they cross many hops."""
_FAR_NODES, _FAR_NODE_S = 2, 20.0


class Updates:
    def __init__(self, router: Router, values: Values) -> None:
        self.rollout: Rollout | None = None
        self._router, self._values = router, values
        self._parents: dict[str, str] = {}
        self._turns = Bucket(_ANSWERS_PER_S, 2)
        self._far = Window(_FAR_NODES, _FAR_NODE_S)

    @property
    def deadline(self) -> float:
        return self.rollout.deadline if self.rollout else math.inf

    def begin(self, wish: Wish, now: float) -> Rollout:
        """This takes the place of any other."""
        if self.rollout:
            self.rollout.end("stopped")
        self.rollout = Rollout(wish, lambda: self._router.members, self._values, self._parents, now)
        return self.rollout

    def note_parent(self, node: str, parent: str | None) -> None:
        if parent and node in self._router.members:
            self._parents[node] = parent

    def serve(self, now: float) -> None:
        if self.rollout:
            self.rollout.serve(now)

    def receive(self, node: str, request: bytes, now: float) -> None:
        sink = self._router.sink_of(node)
        if not (sink and node in self._router.members):
            self._router.dropped["own_port"] += 1
            return
        held = self.rollout.pages if self.rollout and not self.rollout.result else None
        on_air = node != sink.eui64
        busy = sink.backlog > _BACKLOG or (on_air and not self._far.admits(node, now))
        busy |= on_air and self._turns.ready_at(1) > now
        if on_air and not busy:
            self._far.enter(node, now)
            self._turns.spend(1, now)
        datagrams = pages.answer(held, request, busy=busy)
        if datagrams is None:
            self._router.dropped["malformed"] += 1
        for datagram in datagrams or ():
            self._router.send_own(node, datagram, now, pages.PORT)
