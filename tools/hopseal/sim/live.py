# SPDX-License-Identifier: Apache-2.0
"""A run at the wall clock's speed, with each node's serial port as a pseudo-terminal."""

import contextlib
import os
import selectors
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from hopseal.errors import HopsealError
from hopseal.gateway.link_framing import FLAG
from hopseal.sim import plan, wire
from hopseal.units import MILLISECOND, SECOND

MAX_NODES = 256

_STEP_US = 5 * MILLISECOND
# 115,200 baud. What the line cannot take yet waits in the terminal, as in a port's driver.
_BYTES_PER_US = 11_520 / SECOND
_MOST_AT_ONCE = 256
# An engine that falls further behind than this does not race to catch up.
_LAG_S = 0.25


def port_name(log_name: str) -> str:
    return log_name.removesuffix(".log") + ".pty"


class Terminals:
    """Output that finds no room is lost, as on a cable that nobody reads."""

    def __init__(
        self, masters: Sequence[int], selector: selectors.BaseSelector, started: Callable[[], None]
    ) -> None:
        self.nodes = range(len(masters))
        self.linked: set[int] = set()
        """Those to which a gateway has been attached."""
        self._masters, self._selector, self._started = masters, selector, started
        self._origin: float | None = None
        self._free_us = [0.0] * len(masters)
        """When each line has carried all that was written to it."""
        self._flushed_us = 0

    def turn(self, now_us: int, received: Mapping[int, bytes]) -> wire.Turn:
        self._keep_pace(now_us)
        for node, data in received.items():
            if FLAG in data:
                self.linked.add(node)
            with contextlib.suppress(BlockingIOError):
                os.write(self._masters[node], data)
        written = {}
        for key, _ in self._selector.select(0):
            node = key.data
            if self._free_us[node] <= now_us + _STEP_US:
                with contextlib.suppress(BlockingIOError):
                    written[node] = data = os.read(key.fd, _MOST_AT_ONCE)
                    start_us = max(self._free_us[node], now_us)
                    self._free_us[node] = start_us + len(data) / _BYTES_PER_US
        if flush := now_us >= self._flushed_us + SECOND:
            self._flushed_us = now_us
        return wire.Turn(now_us + _STEP_US, written, flush)

    def _keep_pace(self, now_us: int) -> None:
        if self._origin is None:
            self._started()
        origin = time.monotonic() - now_us / SECOND
        self._origin = origin if self._origin is None else max(self._origin, origin - _LAG_S)
        time.sleep(max(0, self._origin - origin))


def check(count: int) -> None:
    if os.name != "posix":
        raise HopsealError("--live needs pseudo-terminals, which this system lacks")
    if count > MAX_NODES:
        raise HopsealError(f"--live runs at most {MAX_NODES} nodes, and this has {count:,}")


@contextlib.contextmanager
def terminals(
    nodes: Sequence[plan.Node], out_dir: Path, started: Callable[[], None]
) -> Iterator[Terminals]:
    """Each node's link in `out_dir` lasts as long as the context."""
    import tty  # Windows has none.

    with contextlib.ExitStack() as stack:
        selector = stack.enter_context(selectors.DefaultSelector())
        masters = []
        for node in nodes:
            # The far end stays open here too, so the terminal outlasts the programs that use it.
            master, far = os.openpty()
            stack.callback(os.close, master)
            stack.callback(os.close, far)
            tty.setraw(far)
            os.set_blocking(master, False)
            selector.register(master, selectors.EVENT_READ, node.index)
            masters.append(master)
            link = out_dir / port_name(node.log_name)
            link.unlink(missing_ok=True)
            link.symlink_to(os.ttyname(far))
            stack.callback(link.unlink, missing_ok=True)
        yield Terminals(masters, selector, started)
