# SPDX-License-Identifier: Apache-2.0
"""Joins the gateway's logic to real ports, a TUN device, the control socket and the clock."""

import contextlib
import functools
import logging
import os
import selectors
import signal
import time
from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import IPv6Network
from pathlib import Path

from hopseal.errors import HopsealError
from hopseal.fleet.folder import Folder
from hopseal.fleet.inventory import Inventory
from hopseal.gateway import control, files, identity, privileges, tun
from hopseal.gateway.core import Gateway
from hopseal.gateway.link import SinkLink
from hopseal.gateway.mqtt.bridge import Bridge
from hopseal.gateway.mqtt.broker import Broker
from hopseal.gateway.mqtt.client import Client
from hopseal.gateway.mqtt.topics import Topics
from hopseal.gateway.port import Port, open_port
from hopseal.gateway.router import host_address
from hopseal.gateway.store import Store

_INVENTORY_S = 1.0
_PACKETS_AT_ONCE = 64

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    ports: Sequence[str]
    prefix: IPv6Network | None
    tun: str | None
    rate: float
    keep_s: float
    broker: Broker | None = None
    discovery: str | None = None


class _InventoryWatch:
    """Gives the gateway each new inventory. One that cannot be used leaves the last in force."""

    def __init__(
        self, folder: Folder, opener: privileges.Opener, gateway: Gateway, first: Inventory
    ) -> None:
        self.deadline = 0.0
        self._folder, self._opener, self._gateway = folder, opener, gateway
        self._last = first
        self._stamp, self._complaint = (0, 0), ""

    def look(self, now: float) -> None:
        if now < self.deadline:
            return
        self.deadline = now + _INVENTORY_S
        try:
            with os.fdopen(self._opener(), "rb") as file:
                status = os.fstat(file.fileno())
                if self._stamp == (status.st_ino, status.st_mtime_ns):
                    return
                self._stamp = (status.st_ino, status.st_mtime_ns)
                inventory = self._folder.parse(file.read())
            last = self._last
            rotated = inventory.trust.number > last.trust.number and inventory.pan_id == last.pan_id
            if inventory.authority != last.authority and not rotated:
                raise HopsealError("it is another authority's; restart the gateway to use it")
            self._gateway.use(inventory)
            self._last, self._complaint = inventory, ""
        except (OSError, HopsealError) as error:
            if str(error) != self._complaint:
                log.warning("cannot follow %s: %s", self._folder.inventory_path, error)
            self._complaint = str(error)


def _to_host(device: int, packet: bytes) -> None:
    # An interface that has been set down takes nothing.
    with contextlib.suppress(OSError):
        os.write(device, packet)


def _from_host(device: int, gateway: Gateway) -> None:
    try:
        for _ in range(_PACKETS_AT_ONCE):
            gateway.router.from_host(os.read(device, 65_535), time.monotonic())
    except BlockingIOError:
        return
    except OSError as error:
        raise HopsealError(f"the TUN interface has gone: {error.strerror}") from None


def _from_port(gateway: Gateway, port: int, data: bytes) -> None:
    gateway.receive(port, data, time.monotonic())


def _identity(folder: Folder) -> identity.Identity | None:
    """The first run makes one, if the authority's key is there. A revoked one is never replaced."""
    cause = ""
    if not (folder.path / identity.FILE).exists():
        cause = (
            identity.issue_apart(folder)
            if folder.key_path.exists()
            else "the authority's key is elsewhere"
        )
    own = identity.load(folder)
    if own and own.serial in folder.read().revoked_serials():
        cause = "its credential is revoked"
    if cause:
        log.warning(
            "this gateway can take only plain readings: %s. Run `hopseal gateway-key` where the "
            "authority is, and bring %s here",
            cause,
            identity.FILE,
        )
    return own


def run(folder: Folder, options: Options) -> None:
    """Serve until SIGINT or SIGTERM."""
    folder.read()
    with contextlib.ExitStack() as stack:
        prefix = options.prefix or files.kept_prefix(folder.path) or files.random_prefix()
        device = None
        if options.tun:
            device = tun.create(options.tun, host_address(prefix))
            stack.callback(os.close, device)
        privileges.become_owner(folder.path, options.ports)
        stack.enter_context(files.claimed(folder.path))
        files.keep_prefix(folder.path, prefix)
        own, inventory = _identity(folder), folder.read()
        store = Store(folder.path / files.STORE, time.time, options.keep_s)
        stack.callback(store.close)
        listener = stack.enter_context(control.listen(folder.path / files.SOCKET))
        stack.callback(_remove, folder.path / files.SOCKET)
        openers = [functools.partial(open_port, name) for name in options.ports]
        open_inventory = functools.partial(os.open, folder.inventory_path, os.O_RDONLY)
        *port_openers, inventory_opener = privileges.drop([*openers, open_inventory])

        host = None if device is None else functools.partial(_to_host, device)
        links = {name: SinkLink() for name in options.ports}
        gateway = Gateway(links, prefix, inventory, store, host, options.rate, own)
        selector = stack.enter_context(selectors.PollSelector())
        if device is not None:
            selector.register(device, selectors.EVENT_READ, lambda: _from_host(device, gateway))
        clients = stack.enter_context(
            contextlib.closing(control.Control(listener, gateway, selector))
        )
        ports = [
            Port(name, opener, selector, functools.partial(_from_port, gateway, index))
            for index, (name, opener) in enumerate(zip(options.ports, port_openers, strict=True))
        ]
        mqtt = None
        if options.broker:
            bridge = Bridge(gateway, Topics(options.broker.base), options.discovery)
            name = f"hopseal{prefix.network_address.packed[:8].hex()}"
            mqtt = stack.enter_context(
                contextlib.closing(Client(options.broker, name, bridge, selector))
            )
        stack.callback(_stop, gateway, ports)
        watch = _InventoryWatch(folder, inventory_opener, gateway, inventory)

        log.info("running as %s, with the prefix %s", privileges.user_name(), prefix)
        if options.tun:
            log.info("this host is %s on %s", host_address(prefix), options.tun)
        _serve(gateway, ports, clients, mqtt, watch, selector)


def _serve(
    gateway: Gateway,
    ports: Sequence[Port],
    clients: control.Control,
    mqtt: Client | None,
    watch: _InventoryWatch,
    selector: selectors.BaseSelector,
) -> None:
    # A signal ends the loop between two turns, so nothing is left half done.
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: signals.append(number))
    while not signals:
        now = time.monotonic()
        watch.look(now)
        for port in ports:
            port.keep_open(now)
        for index, data in gateway.poll(now):
            ports[index].write(data)
        clients.flush()
        deadline = min(gateway.deadline, watch.deadline, *(port.deadline for port in ports))
        if mqtt:
            mqtt.serve(now)
            deadline = min(deadline, mqtt.deadline)
        for key, _ in selector.select(max(0, deadline - time.monotonic())):
            key.data()


def _stop(gateway: Gateway, ports: Sequence[Port]) -> None:
    for index, data in gateway.stop():
        ports[index].write(data)
        ports[index].close()
    log.info("stopped")


def _remove(path: Path) -> None:
    """`nobody` cannot, and a socket that is left behind does no harm."""
    with contextlib.suppress(OSError):
        path.unlink()
