# SPDX-License-Identifier: Apache-2.0
"""A sink's console through a running gateway. gateway/control.py describes the socket."""

import contextlib
import json
import os
import select
import socket
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from hopseal.events import Event
from hopseal.fleet.link import READ_S, Link, Listener, PortError, SilenceError
from hopseal.gateway import files

FORMAT = 1
LONGEST_EXPIRY_S = 3600

_LONGEST_NAME = 100
_LONGEST_GREETING = 1 << 20
_GREETING_S = 10.0
_HUNG_UP = "the gateway has stopped, or has no sink that answers"


@contextlib.contextmanager
def short_name(path: Path) -> Iterator[str]:
    """A socket's name has a low limit, which a deep folder would pass."""
    if len(os.fsencode(path)) <= _LONGEST_NAME:
        yield str(path)
        return
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)


@dataclass(frozen=True)
class _Greeting:
    ports: list[str]
    up: list[bool]

    def place_of(self, port: str) -> int | None:
        devices = [os.path.realpath(held) for held in self.ports]
        return devices.index(device) if (device := os.path.realpath(port)) in devices else None


def _connect(path: Path, timeout: float) -> tuple[socket.socket, _Greeting] | None:
    """Give None if no gateway is running."""
    try:
        if not path.exists():
            return None
        with contextlib.ExitStack() as stack, short_name(path) as name:
            connection = stack.enter_context(socket.socket(socket.AF_UNIX))
            connection.settimeout(timeout)
            connection.connect(name)
            with connection.makefile("rb") as lines:
                greeting = json.loads(lines.readline(_LONGEST_GREETING))
            if greeting["format"] != FORMAT:
                raise PortError(f"the gateway on {path} is of another release; restart it")
            found = _Greeting(greeting["ports"], greeting["up"])
            stack.pop_all()
            return connection, found
    except (FileNotFoundError, ConnectionRefusedError):
        return None
    except PermissionError:
        raise PortError(f"only its owner can open {path}") from None
    except (OSError, ValueError, KeyError, TypeError):
        raise PortError(f"the gateway on {path} does not answer, or serves too many") from None


def order(path: Path, request: Event) -> Event:
    """Give the running gateway a command for a node, and wait for its outcome."""
    found = _connect(path, _GREETING_S)
    if found is None:
        raise PortError(f"no gateway is running on {path.parent}; start `hopseal gateway`")
    with found[0] as connection, connection.makefile("rb") as lines:
        try:
            connection.settimeout(LONGEST_EXPIRY_S + 60)
            connection.sendall(json.dumps(request).encode() + b"\n")
            return dict(json.loads(lines.readline(_LONGEST_GREETING)))
        except (OSError, ValueError, TypeError):
            raise PortError(
                "the gateway gave no outcome, and the node may have carried the command out"
            ) from None


def follow(path: Path, requests: Iterable[Event]) -> Iterator[Event]:
    """Give the running gateway requests, and then each line of its own until it hangs up."""
    found = _connect(path, _GREETING_S)
    if found is None:
        raise PortError(f"no gateway is running on {path.parent}; start `hopseal gateway`")
    hung_up = contextlib.suppress(OSError, ValueError, TypeError)
    with found[0] as connection, connection.makefile("rb") as lines, hung_up:
        for request in requests:
            connection.sendall(json.dumps(request).encode() + b"\n")
        connection.settimeout(None)
        while True:
            yield dict(json.loads(lines.readline(_LONGEST_GREETING)))


class _GatewayLink(Link):
    """`port` names a sink that the gateway holds. If that one is down, another stands in for it."""

    def __init__(self, path: Path, port: str | None, timeout: float, *listeners: Listener) -> None:
        self._path, self._wanted = path, port
        super().__init__(port or str(path), timeout, *listeners)

    def _open(self) -> None:
        found = _connect(self._path, self.timeout)
        if found is None:
            raise PortError(f"no gateway is running on {self._path.parent}")
        self._socket, greeting = found
        place = greeting.place_of(self._wanted) if self._wanted else None
        try:
            if not any(greeting.up):
                raise PortError("the gateway has no sink that answers; see its log")
            self._write(b"use %d\n" % (place or 0))
        except PortError:
            self.close()
            raise
        if place is None or not greeting.up[place]:
            self.port = greeting.ports[greeting.up.index(True)]

    def close(self) -> None:
        self._socket.close()

    def silence(self) -> SilenceError:
        return SilenceError(f"no answer through the gateway in {self.timeout:g} s; see its log")

    def _receive(self) -> bytes:
        if not select.select([self._socket], [], [], READ_S)[0]:
            return b""
        with contextlib.suppress(OSError):
            if data := self._socket.recv(65_536):
                return data
        raise PortError(_HUNG_UP)

    def _write(self, data: bytes) -> None:
        try:
            self._socket.sendall(data)
        except OSError:
            raise PortError(_HUNG_UP) from None


@dataclass(frozen=True)
class Way:
    """How a sink is reached. It is chosen once, so nothing takes a restarting gateway's port."""

    port: str | None
    gateway: Path | None
    """Its socket."""

    def __str__(self) -> str:
        return f"the gateway's socket {self.gateway}" if self.gateway else str(self.port)

    def open(self, timeout: float, *listeners: Listener) -> Link:
        if self.gateway:
            return _GatewayLink(self.gateway, self.port, timeout, *listeners)
        if self.port is None:
            raise PortError("name the sink's port, or the --network on which a gateway is running")
        return Link(self.port, timeout, *listeners)


def find_way(folder: Path, port: str | None, timeout: float) -> Way:
    """Choose the folder's gateway if it holds `port`, or if `port` is None or a socket."""
    with contextlib.suppress(OSError):
        if port and Path(port).is_socket():
            return Way(None, Path(port))
    try:
        found = _connect(folder / files.SOCKET, timeout)
    except PortError:
        # The bare port may still be free.
        return Way(port, None if port else folder / files.SOCKET)
    if found is None:
        return Way(port, None)
    found[0].close()
    holds = port is None or found[1].place_of(port) is not None
    return Way(port, folder / files.SOCKET if holds else None)
