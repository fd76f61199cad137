# SPDX-License-Identifier: Apache-2.0
"""Keeps every sink on the newest revocation list. It verifies lists, and never signs one."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass

from hopseal.events import Event
from hopseal.gateway.members import Members
from hopseal.gateway.sink import Sink
from hopseal.signed import RevocationList

_RETRY_S = 2.0
_LONGEST_RETRY_S = 600.0

log = logging.getLogger(__name__)


@dataclass
class _Standing:
    held: RevocationList | None = None
    """None until the sink has shown it."""
    busy: bool = False
    due: float = -math.inf
    patience: float = _RETRY_S
    disputed: int | None = None
    """The version of ours about which the user has been told."""


class Revocations:
    """The newest list may come from the inventory, from a command or from any sink."""

    def __init__(self, sinks: Sequence[Sink], members: Members) -> None:
        self.newest = RevocationList()
        self._inventory = members.inventory
        self._standings = {sink: _Standing() for sink in sinks}
        self.waiting: set[Sink] = set()
        """These must have the charter first."""
        self.offer(members.revocations)

    @property
    def deadline(self) -> float:
        waiting = (s.due for sink, s in self._standings.items() if self._needs_work(sink, s))
        return min(waiting, default=math.inf)

    def verified(self, encoded: bytes) -> RevocationList:
        """Raises ValueError."""
        return self._inventory.list_in(encoded)

    def use(self, members: Members) -> None:
        """What was signed before a new charter no longer counts as it did."""
        if members.inventory.trust.version != self._inventory.trust.version:
            self.newest = RevocationList()
            for sink in self._standings:
                self.doubt(sink)
        self._inventory = members.inventory
        self.offer(members.revocations)

    def is_busy(self, sink: Sink) -> bool:
        return self._standings[sink].busy

    def held_by(self, sink: Sink) -> RevocationList | None:
        return self._standings[sink].held

    def offer(self, candidate: RevocationList) -> None:
        if candidate.version > self.newest.version:
            self.newest = candidate
            for standing in self._standings.values():
                standing.due, standing.patience = -math.inf, _RETRY_S

    def doubt(self, sink: Sink) -> None:
        """The sink has come up, or has put another list in force."""
        standing = self._standings[sink]
        standing.held, standing.due = None, -math.inf

    def serve(self, now: float) -> None:
        for sink, standing in self._standings.items():
            if now >= standing.due and self._needs_work(sink, standing):
                standing.due = now + standing.patience
                if standing.held is None:
                    self._ask(sink, standing)
                elif standing.held.version < self.newest.version and (
                    standing.held.serials <= self.newest.serials
                ):
                    standing.patience = min(2 * standing.patience, _LONGEST_RETRY_S)
                    self._give(sink, standing)
                else:
                    self._dispute(sink, standing, standing.held)

    def _needs_work(self, sink: Sink, standing: _Standing) -> bool:
        if not sink.up or standing.busy or sink in self.waiting:
            return False
        return standing.held is None or (
            standing.held != self.newest and standing.disputed != self.newest.version
        )

    def _ask(self, sink: Sink, standing: _Standing) -> None:
        def done(answer: list[Event]) -> None:
            standing.busy = False
            for event in answer:
                if event["event"] == "revocation_list":
                    standing.held = self._shown(event)
                    standing.due, standing.disputed = -math.inf, None
                    self.offer(standing.held)

        standing.busy = True
        sink.ask("hopseal revocation show", done)

    def _shown(self, event: Event) -> RevocationList:
        try:
            return self.verified(bytes.fromhex(event["list"]))
        except (KeyError, TypeError, ValueError):
            # A list that an earlier network left in its flash is not in force.
            return RevocationList()

    def _give(self, sink: Sink, standing: _Standing) -> None:
        given = self.newest

        def done(reason: str | None) -> None:
            standing.busy = False
            if reason:
                log.warning("%s refused revocation list %d: %r", sink.port, given.version, reason)

        standing.busy = True
        sink.upload("revocation", given.encoded, "commit", done)

    def _dispute(self, sink: Sink, standing: _Standing, held: RevocationList) -> None:
        """Passing the newer list on would let a revoked node back in."""
        standing.disputed = self.newest.version
        log.warning(
            "revocation list %d of the sink on %s does not fit list %d, which is not passed on; "
            "run `hopseal push %s` to merge them",
            *(held.version, sink.port, self.newest.version, sink.port),
        )
