# SPDX-License-Identifier: Apache-2.0
"""Keeps every sink on the inventory's charter and channel order, which the sinks then spread."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hopseal.events import Event, number_in
from hopseal.fleet.inventory import Inventory
from hopseal.gateway.revocations import Revocations
from hopseal.gateway.sink import Sink

_RETRY_S, _LONGEST_RETRY_S = 1.0, 600.0

log = logging.getLogger(__name__)


@dataclass
class _Standing:
    held: tuple[int, int] | None = None
    """The versions of its charter and its order, until they may have changed."""
    due: float = math.inf
    patience: float = _RETRY_S
    busy: bool = False


class Announcer:
    """`clock` gives Unix time."""

    def __init__(
        self,
        sinks: Sequence[Sink],
        inventory: Inventory,
        revocations: Revocations,
        clock: Callable[[], float],
    ) -> None:
        self._standings = {sink: _Standing() for sink in sinks}
        self._inventory, self._revocations, self._clock = inventory, revocations, clock

    @property
    def deadline(self) -> float:
        ready = (s.due for sink, s in self._standings.items() if self._is_free(sink, s))
        return min(ready, default=math.inf)

    def use(self, inventory: Inventory) -> None:
        self._inventory = inventory
        for sink in self._standings:
            self.doubt(sink)

    def doubt(self, sink: Sink) -> None:
        """The sink has come up, or has put something in force."""
        if self._inventory.trust.charter or self._inventory.move:
            standing = self._standings[sink]
            standing.held, standing.due, standing.patience = None, -math.inf, _RETRY_S
            self._revocations.waiting.add(sink)

    def serve(self, now: float) -> None:
        for sink, standing in self._standings.items():
            if now >= standing.due and self._is_free(sink, standing):
                standing.due = now + standing.patience
                if standing.held is None:
                    self._ask(sink, standing)
                else:
                    self._give(sink, standing, *standing.held)

    def _is_free(self, sink: Sink, standing: _Standing) -> bool:
        return sink.up and not standing.busy and not self._revocations.is_busy(sink)

    def _rest(self, sink: Sink, standing: _Standing) -> None:
        standing.due = math.inf
        self._revocations.waiting.discard(sink)

    def _ask(self, sink: Sink, standing: _Standing) -> None:
        def done(answer: list[Event]) -> None:
            standing.busy = False
            for event in (event for event in answer if event["event"] == "node"):
                charter, order = number_in(event, "charter"), number_in(event, "channel_order")
                if charter is None or order is None:
                    log.warning("the sink on %s takes no orders; update its firmware", sink.port)
                    self._rest(sink, standing)
                else:
                    standing.held, standing.due = (charter, order), -math.inf

        standing.busy = True
        sink.ask("hopseal status", done)

    def _give(self, sink: Sink, standing: _Standing, charter: int, order: int) -> None:
        trust, move = self._inventory.trust, self._inventory.move
        if charter < trust.version:
            data, last = trust.charter, "charter"
        elif charter == trust.version and move and order < move.version:
            left_s = min(max(0.0, move.at - self._clock()), move.notice_s)
            data, last = move.order, f"channel {round(1000 * left_s)}ms"
        else:
            if (charter, order) > (trust.version, move.version if move else 0):
                log.warning(
                    "the sink on %s has a charter or an order that the inventory lacks: restore a "
                    "later copy, or see whether the authority has been stolen",
                    sink.port,
                )
            self._rest(sink, standing)
            return

        def done(reason: str | None) -> None:
            standing.busy, standing.held = False, None
            self._revocations.waiting.discard(sink)
            if reason:
                log.warning("%s refused the %s: %r", sink.port, last.split()[0], reason)
            if last == "charter":
                self._revocations.waiting.add(sink)

        standing.busy, standing.patience = True, min(2 * standing.patience, _LONGEST_RETRY_S)
        self._revocations.waiting.add(sink)
        sink.upload("order", bytes.fromhex(data), last, done)
