# SPDX-License-Identifier: Apache-2.0
"""The running gateway's census, as the commands read it."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, ValidationError

from hopseal import display
from hopseal.errors import HopsealError
from hopseal.fleet import remote
from hopseal.fleet.link import PortError
from hopseal.gateway import files
from hopseal.gateway.members import Members

_RETURN_S, _RETRY_S = 600.0, 2.0
_NAMES_SHOWN = 20


class Node(BaseModel):
    state: str
    moved: bool
    poll_s: float
    has_recovery: bool | None = None
    charter: int | None = None
    channel: int | None = None
    noise_dbm: dict[int, int] = {}


class Roll(BaseModel):
    charter: int
    """The version in the inventory that the gateway has read."""
    nodes: dict[str, Node]

    def in_state(self, *states: str) -> list[str]:
        return [address for address, node in self.nodes.items() if node.state in states]


def follow(folder: Path) -> Iterator[Roll]:
    """Give the census every second, also across a restart of the gateway."""
    heard_at = None
    while heard_at is None or time.monotonic() < heard_at + _RETURN_S:
        with contextlib.suppress(ValidationError, *(() if heard_at is None else (PortError,))):
            for line in remote.follow(folder / files.SOCKET, [{"request": "census"}]):
                heard_at = time.monotonic()
                yield Roll.model_validate(line)
        if heard_at is None:
            raise HopsealError("the gateway takes no census; restart it with this release")
        time.sleep(_RETRY_S)
    raise HopsealError("the gateway has gone; run this again once it is back")


def take(folder: Path, patience_s: float) -> Roll:
    """Wait until every node that has a session has answered, but no longer than that."""
    until = time.monotonic() + patience_s
    return next(r for r in follow(folder) if not r.in_state("asking") or time.monotonic() > until)


def names(members: Members, addresses: list[str]) -> str:
    shown = ", ".join(repr(display.printable(members.name(a))) for a in addresses[:_NAMES_SHOWN])
    more = len(addresses) - _NAMES_SHOWN
    return f"{shown} and {more:,} more" if more > 0 else shown
