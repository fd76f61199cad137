# SPDX-License-Identifier: Apache-2.0
"""Asks each node where it stands with channel and authority, and hands out new credentials."""

import contextlib
import functools
import io
import math
import struct
from dataclasses import dataclass

import cbor2

from hopseal.gateway.router import Router
from hopseal.gateway.sealed.values import Values
from hopseal.gateway.window import Window

CHANNELS = range(11, 27)

_FORMAT = 1
_AT_ONCE, _TURN_S = 4, 10.0
_SOON_S, _LONGEST_WAIT_S = 5.0, 60.0


@dataclass(frozen=True)
class Standing:
    """A node's own word."""

    charter: int
    renewed: bool
    has_recovery: bool
    order: int
    channel: int
    noise_dbm: dict[int, int]
    """By channel, for those that it has sampled."""

    @classmethod
    def of(cls, answer: bytes) -> "Standing | None":
        # Only small numbers and a string are wanted, and the decoders of tags fail in many ways.
        with contextlib.suppress(Exception):
            match cbor2.load(io.BytesIO(b"\x87" + answer), max_depth=2):
                case [1, int(charter), int(new), int(pinned), int(order), int(on), bytes(survey)]:
                    levels = zip(CHANNELS, struct.unpack("16b", survey), strict=True)
                    if on in CHANNELS and 0 <= charter | order < 1 << 32:
                        noise = {channel: dbm for channel, dbm in levels if dbm < 0}
                        return cls(charter, bool(new), bool(pinned), order, on, noise)
        return None


class Census:
    """During a rotation it asks by itself, until each node has its new credential."""

    def __init__(self, router: Router, values: Values) -> None:
        self.standings: dict[str, Standing] = {}
        self._router, self._values = router, values
        self._refusing: set[str] = set()
        self._due: dict[str, float] = {}
        self._asking: set[str] = set()
        self._waits_s: dict[str, float] = {}
        self._turns = Window(_AT_ONCE, _TURN_S)
        self.follow_inventory()

    @property
    def deadline(self) -> float:
        return max(min(self._due.values(), default=math.inf), self._turns.free_at)

    def state(self, node: str) -> str:
        """One of answered, asking, unable and silent."""
        if node in self.standings:
            return "answered"
        plain = self._values.is_online(node) and not self._values.has_had_session(node)
        if plain or node in self._refusing:
            return "unable"
        return "asking" if self._values.has_had_session(node) else "silent"

    def has_moved(self, node: str) -> bool:
        """Whether it has a credential of the inventory's authority."""
        standing, ours = self.standings.get(node), self._router.members.inventory.trust.version
        return bool(standing and standing.renewed and standing.charter >> 8 == ours >> 8)

    def follow_inventory(self) -> None:
        if self._router.members.inventory.trust.former:
            self._plan([node for node in self._router.members.nodes() if not self.has_moved(node)])

    def begin(self) -> None:
        """Ask every node afresh, but keep what a rotation has achieved."""
        rotating = self._router.members.inventory.trust.former
        self.standings = {n: s for n, s in self.standings.items() if rotating and self.has_moved(n)}
        self._refusing.clear()
        self._plan([node for node in self._router.members.nodes() if node not in self.standings])

    def serve(self, now: float) -> None:
        while now >= self.deadline:
            node = min(self._due, key=self._due.__getitem__)
            del self._due[node]
            members = self._router.members
            if members.is_revoked(node):
                continue
            if node not in self._values.sessions:
                if self._values.has_had_session(node):
                    self._values.sessions.wake(node, now)
                self._ask_later(node, now)
                continue
            trust = members.inventory.trust
            renewal = trust.renewals.get(self._values.sessions.serial(node), "")
            request = cbor2.dumps(_FORMAT) + cbor2.dumps(bytes.fromhex(renewal))
            self._asking.add(node)
            self._turns.enter(node, now)
            self._values.commands.post(node, "c", request, functools.partial(self._take, node, now))

    def _plan(self, nodes: list[str]) -> None:
        self._waits_s.clear()
        self._due |= {node: -math.inf for node in nodes if node not in self._asking}

    def _ask_later(self, node: str, now: float) -> None:
        wait_s = self._waits_s.get(node, _SOON_S)
        self._waits_s[node] = min(1.5 * wait_s, _LONGEST_WAIT_S)
        self._due[node] = now + wait_s

    def _take(self, node: str, asked_at: float, answer: bytes | str) -> None:
        self._asking.discard(node)
        self._turns.leave(node)
        if isinstance(answer, bytes) and (standing := Standing.of(answer)):
            self.standings[node] = standing
            self._refusing.discard(node)
        elif isinstance(answer, bytes) or answer == "not_supported":
            self._refusing.add(node)
        rotating = self._router.members.inventory.trust.former
        if self.state(node) == "asking" or (rotating and not self.has_moved(node)):
            self._ask_later(node, asked_at)
