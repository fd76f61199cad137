# SPDX-License-Identifier: Apache-2.0
"""Lets Python take turns with an engine, at the far end of some nodes' serial ports.

The two exchange lines over a socket, while virtual time stands still. The engine has the first turn
at time 0, and another when the time that was asked for has come, or 2 ms after a node sent a byte.

    from the engine    serial NODE xHEX    what a node has sent since the last turn
                       at TIME             ends its turn
    to the engine      serial NODE xHEX    bytes for a node, at most 256 on a line
                       flush               bring the run's files up to date
                       until TIME          ends the turn; TIME is later than the engine's
"""

import contextlib
import dataclasses
import socket
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

from hopseal.sim import plan

_PIECE = 256


@dataclasses.dataclass(frozen=True)
class Turn:
    until_us: int
    written: Mapping[int, bytes]
    flush: bool = False


class Peer(Protocol):
    @property
    def nodes(self) -> Sequence[int]:
        """Those whose ports it holds."""

    def turn(self, now_us: int, received: Mapping[int, bytes]) -> Turn: ...


def _serve(end: socket.socket, peer: Peer) -> None:
    received: dict[int, bytes] = {}
    # An engine that dies tells why by itself.
    with end, end.makefile("rb") as lines, contextlib.suppress(ConnectionError):
        for line in lines:
            if not line.endswith(b"\n"):
                return
            kind, number, *rest = line.split()
            if kind == b"serial":
                node = int(number)
                received[node] = received.get(node, b"") + bytes.fromhex(rest[0][1:].decode())
                continue
            turn, received = peer.turn(int(number), received), {}
            answer = [
                f"serial {node} x{data[start : start + _PIECE].hex()}\n"
                for node, data in turn.written.items()
                for start in range(0, len(data), _PIECE)
            ]
            answer += ["flush\n"] * turn.flush
            answer.append(f"until {max(turn.until_us, int(number) + 1)}\n")
            end.sendall("".join(answer).encode())


@contextlib.contextmanager
def joined(run: plan.Plan, peer: Peer) -> Iterator[plan.Plan]:
    """Give a plan to run within the context. The peer has its turns on another thread."""
    ours, theirs = socket.socketpair()
    with ThreadPoolExecutor(1) as pool, theirs:
        serving = pool.submit(_serve, ours, peer)
        try:
            yield dataclasses.replace(run, wire=plan.Wire(theirs.fileno(), tuple(peer.nodes)))
        finally:
            with contextlib.suppress(OSError):
                theirs.shutdown(socket.SHUT_RDWR)
            # The peer's own error is the cause of any that the engine gave.
            serving.result()
