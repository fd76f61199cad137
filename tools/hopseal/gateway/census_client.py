# SPDX-License-Identifier: Apache-2.0
"""A program's census on the control socket.

After `{"request":"census"}` every node is asked afresh, and the program gets a `census` line each
second.
"""

import dataclasses
import time
from collections.abc import Callable

from hopseal.events import Event
from hopseal.gateway.core import Gateway

_EVERY_S = 1.0


def report(gateway: Gateway) -> Event:
    census, members = gateway.census, gateway.router.members
    move = members.inventory.move
    return {
        "event": "census",
        "charter": members.inventory.trust.version,
        "order": move.version if move else 0,
        "nodes": {
            node: {
                "state": census.state(node),
                "moved": census.has_moved(node),
                "poll_s": gateway.values.poll_s(node),
                **(dataclasses.asdict(census.standings[node]) if node in census.standings else {}),
            }
            for node in members.nodes()
        },
    }


class CensusClient:
    def __init__(self, gateway: Gateway, write: Callable[[Event], None]) -> None:
        self._gateway, self._write = gateway, write
        self._tell_at: float | None = None

    def take(self) -> None:
        self._gateway.census.begin()
        self._tell_at = 0.0

    def tell(self) -> None:
        if self._tell_at is not None and time.monotonic() >= self._tell_at:
            self._tell_at = time.monotonic() + _EVERY_S
            self._write(report(self._gateway))
