# SPDX-License-Identifier: Apache-2.0
"""The gateway's end of its control socket. fleet/remote.py is the other.

The gateway begins with `{"event":"gateway","format":1,"ports":[...],"up":[...]}`. The program
answers `use N`, naming a port by its place. From then on the socket behaves as that sink's
console, as console.py says. The gateway hangs up when no sink is left, or nobody reads.

In place of `use N` a program may send commands for nodes, each a line of JSON such as
`{"request":"set","node":EUI64,"values":{"led":true},"expires_s":null}`, or `get` with a `key`.
Each draws one `outcome` line. update/client.py describes the requests for an update, and
census_client.py those for a census.
"""

import contextlib
import dataclasses
import json
import os
import selectors
import socket
from pathlib import Path

from hopseal.errors import HopsealError
from hopseal.events import Event, address_in
from hopseal.fleet import remote
from hopseal.gateway import orders
from hopseal.gateway.census_client import CensusClient
from hopseal.gateway.console import Console
from hopseal.gateway.core import Gateway
from hopseal.gateway.model import Outcome
from hopseal.gateway.update.client import UpdateClient

MAX_CLIENTS = 16
MAX_UNREAD = 1_000_000

_MAX_LINE = 4096
_MAX_REQUEST = 1 << 18


def listen(path: Path) -> socket.socket:
    """The caller has claimed the folder, so a socket that is there was left behind."""
    listener = socket.socket(socket.AF_UNIX)
    before = os.umask(0o177)
    try:
        path.unlink(missing_ok=True)
        with remote.short_name(path) as name:
            listener.bind(name)
    except OSError as error:
        listener.close()
        raise HopsealError(f"cannot make {path}: {error.strerror}") from None
    finally:
        os.umask(before)
    listener.listen()
    listener.setblocking(False)
    return listener


class _Client:
    def __init__(self, connection: socket.socket, gateway: Gateway) -> None:
        self.connection, self._gateway = connection, gateway
        self.console: Console | None = None
        self.ended = False
        self.unsent = bytearray()
        self.update = UpdateClient(gateway.updates, self.write)
        self.census = CensusClient(gateway, self.write)
        self._unfinished = b""

    def write(self, event: Event) -> None:
        self.ended |= len(self.unsent) > MAX_UNREAD
        if not self.ended:
            self.unsent += json.dumps(event, separators=(",", ":")).encode() + b"\n"

    def read(self) -> None:
        try:
            data = self.connection.recv(4096)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        *lines, self._unfinished = (self._unfinished + data).split(b"\n")
        is_request = self._unfinished.startswith(b"{") and not self.console
        self.ended |= not data or len(self._unfinished) > (
            _MAX_REQUEST if is_request else _MAX_LINE
        )
        choices = [b"use %d" % port for port in range(len(self._gateway.sinks))]
        for line in lines:
            if self.console:
                self.console.type(line.decode(errors="replace"))
            elif line.strip() in choices:
                self.console = self._gateway.open_console(self.write, choices.index(line.strip()))
            elif not self._order(line):
                self.ended = True
                return

    def _order(self, line: bytes) -> bool:
        """Give False if the line is no command."""
        try:
            request = json.loads(line)
        except (ValueError, RecursionError):
            return False
        if isinstance(request, dict) and request.get("request") in ("image", "update"):
            return self.update.take(request)
        if request == {"request": "census"}:
            self.census.take()
            return True
        if not (isinstance(request, dict) and (node := address_in(request, "node"))):
            return False
        expires_s = request.get("expires_s")
        if expires_s is not None and not (
            isinstance(expires_s, int | float) and 1 <= expires_s <= remote.LONGEST_EXPIRY_S
        ):
            return False

        def done(outcome: Outcome) -> None:
            known = [value.name for value in self._gateway.values.description(node)]
            self.write({"event": "outcome", **dataclasses.asdict(outcome), "known": known})

        if request.get("request") == "get":
            orders.get(self._gateway, node, request.get("key"), done, expires_s)
        elif request.get("request") == "set":
            orders.put(self._gateway, node, request.get("values"), done, expires_s)
        else:
            return False
        return True

    def flush(self) -> None:
        try:
            del self.unsent[: self.connection.send(self.unsent) if self.unsent else 0]
        except BlockingIOError:
            return
        except OSError:
            self.ended = True


class Control:
    """Each key's `data` in the selector is what to call when it is ready."""

    def __init__(
        self, listener: socket.socket, gateway: Gateway, selector: selectors.BaseSelector
    ) -> None:
        self._listener, self._gateway, self._selector = listener, gateway, selector
        self._clients: list[_Client] = []
        selector.register(listener, selectors.EVENT_READ, self._accept)

    def flush(self) -> None:
        for client in list(self._clients):
            client.update.tell()
            client.census.tell()
            client.flush()
            if client.ended or (client.console and not client.console.sink):
                self._hang_up(client)
            else:
                events = selectors.EVENT_READ | (selectors.EVENT_WRITE if client.unsent else 0)
                self._selector.modify(client.connection, events, client.read)

    def close(self) -> None:
        for client in list(self._clients):
            client.flush()
            self._hang_up(client)

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            connection, _ = self._listener.accept()
            if len(self._clients) == MAX_CLIENTS:
                connection.close()
                return
            connection.setblocking(False)
            client, sinks = _Client(connection, self._gateway), self._gateway.sinks
            ports = [str(Path(sink.port).absolute()) for sink in sinks]
            up = [sink.up for sink in sinks]
            client.write({"event": "gateway", "format": remote.FORMAT, "ports": ports, "up": up})
            self._clients.append(client)
            self._selector.register(connection, selectors.EVENT_READ, client.read)

    def _hang_up(self, client: _Client) -> None:
        self._clients.remove(client)
        self._selector.unregister(client.connection)
        client.connection.close()
        client.update.close()
        if client.console:
            self._gateway.close_console(client.console)
