# SPDX-License-Identifier: Apache-2.0
"""A serial port that may come and go."""

import contextlib
import errno
import logging
import math
import os
import selectors
import termios
from collections.abc import Callable

from hopseal.fleet import ports
from hopseal.gateway.privileges import Opener

REOPEN_S = 0.5

log = logging.getLogger(__name__)


def open_port(name: str) -> int:
    """Give a non-blocking descriptor that holds the port's lock. Raises OSError."""
    try:
        with ports.Port(name, ports.BAUD, exclusive=True) as port:
            return os.dup(port.fileno())
    except termios.error as error:
        raise OSError(*error.args) from None
    except OSError as error:
        # pyserial gives no number for a file that is not a terminal.
        raise OSError(error.errno or errno.ENOTTY, str(error)) from None


class Port:
    """What finds no room in the driver is lost, and the link sends it again."""

    def __init__(
        self,
        name: str,
        opener: Opener,
        selector: selectors.BaseSelector,
        take: Callable[[bytes], None],
    ) -> None:
        self.deadline = -math.inf
        self._name, self._opener, self._selector, self._take = name, opener, selector, take
        self._descriptor: int | None = None
        self._complaint: str | None = None
        self._opened_at = -math.inf

    def keep_open(self, now: float) -> None:
        if now < self.deadline:
            return
        try:
            self._descriptor = self._opener()
        except OSError as error:
            self.deadline = now + REOPEN_S
            self._complain(ports.cause(self._name, error))
            return
        self._selector.register(self._descriptor, selectors.EVENT_READ, self._read)
        if self._complaint:
            log.info("%s is open", self._name)
        self.deadline, self._complaint, self._opened_at = math.inf, None, now

    def write(self, data: bytes) -> None:
        # A port that has gone is readable too, and is closed then.
        if self._descriptor is not None:
            with contextlib.suppress(OSError):
                os.write(self._descriptor, data)

    def close(self) -> None:
        if self._descriptor is not None:
            self._selector.unregister(self._descriptor)
            with contextlib.suppress(OSError):
                os.close(self._descriptor)
            self._descriptor, self.deadline = None, self._opened_at + REOPEN_S

    def _read(self) -> None:
        assert self._descriptor is not None
        try:
            data = os.read(self._descriptor, 4096)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if data:
            self._take(data)
        else:
            self.close()
            self._complain("it has gone")

    def _complain(self, cause: str) -> None:
        if cause != self._complaint:
            log.warning("waiting for %s: %s", self._name, cause)
        self._complaint = cause
