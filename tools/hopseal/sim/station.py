# SPDX-License-Identifier: Apache-2.0
"""A scenario's gateway: the real logic and store, at the sinks' ports, on virtual time.

What the scenario types at a sink goes through the gateway while that runs. A sink's log holds what
it printed in plain and what a program would have seen of it through the gateway.
"""

import contextlib
import dataclasses
import functools
import json
import logging
import math
import re
import shutil
import sqlite3
import tempfile
from collections import deque
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TextIO

from hopseal.errors import HopsealError
from hopseal.events import Event, events_in
from hopseal.gateway import core, files
from hopseal.gateway.console import Console
from hopseal.gateway.link import SinkLink
from hopseal.gateway.link_framing import FLAG
from hopseal.gateway.store import Store
from hopseal.sim import folder, plan, wire
from hopseal.sim.scenario import Scenario
from hopseal.sim.timeline import Timeline
from hopseal.units import SECOND

GATEWAY_LOG = "gateway.txt"
"""No node's log can have this name."""

# A line that is typed while the link comes up waits this long for it.
_TYPING_PATIENCE_US = 2 * SECOND
_LONGEST_LINE = 16_384
_UNPRINTABLE = re.compile(rb"\x1b\[[0-9;?]*[A-Za-z]|[^ -~]")


@dataclasses.dataclass(frozen=True)
class Outcome:
    stored: list[tuple[int, str, int, int]]
    """Time, sender, boot and sequence number of each reading in the store."""
    failures: list[str]


@dataclasses.dataclass
class _Port:
    node: int
    name: str
    typing: deque[plan.Console]
    log: TextIO
    console: Console | None = None
    unfinished: bytes = b""
    was_up: bool = False
    refusal: str | None = None


class _Recorder(logging.Handler):
    def __init__(self, station: "Station", file: TextIO) -> None:
        super().__init__()
        self._station, self._file = station, file

    def emit(self, record: logging.LogRecord) -> None:
        self._file.write(f"[{self._station.now:14.6f}] {record.getMessage()}\n")


class Station:
    def __init__(self, scenario: Scenario, timeline: Timeline, run: plan.Plan, out: Path) -> None:
        self.nodes = [index for index, node in enumerate(scenario.nodes) if node.collects]
        self.now = 0.0
        self.gateway: core.Gateway | None = None
        self.prefix = folder.prefix_of(scenario.values.seed)
        self._scenario, self._plan, self._out = scenario, run, out
        self._store_path = out / folder.NAME / files.STORE
        self._store: Store | None = None
        self._changes = deque([(0, True), *timeline.gateway_changes])
        self._ports: list[_Port] = []
        self._starts = 0

    @contextlib.contextmanager
    def attached(self) -> Iterator[plan.Plan]:
        """Give the plan to run within the context."""
        network = folder.write(self._scenario, self._out)
        self.inventory = network.read()
        typed = [a for a in self._plan.actions if isinstance(a, plan.Console)]
        others = tuple(
            action
            for action in self._plan.actions
            if not (isinstance(action, plan.Console) and action.node in self.nodes)
        )
        with contextlib.ExitStack() as stack:
            stack.enter_context(files.claimed(network.path))
            stack.enter_context(self._logging())
            for node in self.nodes:
                log = stack.enter_context(tempfile.TemporaryFile("w+"))
                stack.callback(self._replace_log, node, log)
                typing = deque(line for line in typed if line.node == node)
                self._ports.append(_Port(node, self._scenario.nodes[node].name, typing, log))
            stack.callback(self.stop)
            with wire.joined(dataclasses.replace(self._plan, actions=others), self) as joined:
                yield joined

    def outcome(self) -> Outcome:
        with contextlib.closing(sqlite3.connect(self._store_path)) as database:
            rows = database.execute("SELECT time, node, boot, seq FROM readings")
            stored = [(round(time * SECOND), node, boot, seq) for time, node, boot, seq in rows]
        failures = [
            f"the gateway could not use {port.name!r}: {port.refusal}"
            for port in self._ports
            if port.refusal and not port.was_up
        ]
        return Outcome(stored, failures)

    def to_host(self, packet: bytes) -> None:
        """A scenario has no Linux, so what is sent there ends here."""

    def start(self) -> None:
        if self.gateway:
            return
        self._starts += 1
        self._store = Store(self._store_path, lambda: self.now, keep_s=math.inf)
        links = {port.name: SinkLink(identity=self._starts) for port in self._ports}
        self.gateway = core.Gateway(links, self.prefix, self.inventory, self._store, self.to_host)
        for index, port in enumerate(self._ports):
            output = functools.partial(self._log_event, port)
            port.console = self.gateway.open_console(output, index, alone=True)

    def stop(self) -> list[tuple[int, bytes]]:
        """Give the gateway's last writes."""
        if not (self.gateway and self._store):
            return []
        writes = self.gateway.stop()
        store, self.gateway, self._store = self._store, None, None
        for port in self._ports:
            port.console = None
        store.close()
        if store.failure or store.lost:
            raise HopsealError(f"cannot write to {store.path}: {store.failure or 'rows were lost'}")
        return writes

    def turn(self, now_us: int, received: Mapping[int, bytes]) -> wire.Turn:
        self.now = now_us / SECOND
        writes = []
        for index, port in enumerate(self._ports):
            if data := received.get(port.node):
                self._log_plain(port, data)
                if self.gateway:
                    self.gateway.receive(index, data, self.now)
        while self._changes and self._changes[0][0] <= now_us:
            if self._changes.popleft()[1]:
                self.start()
            else:
                writes += self.stop()
        due_us = [self._changes[0][0] if self._changes else self._plan.duration_us]
        for index, port in enumerate(self._ports):
            writes += [(index, line) for line in self._type(port, now_us)]
            if port.typing:
                first_us = port.typing[0].time_us
                due_us.append(first_us if first_us > now_us else first_us + _TYPING_PATIENCE_US)
        if gateway := self.gateway:
            writes += gateway.poll(self.now)
            due_us.append(math.ceil(max(gateway.deadline, self.now) * SECOND))
            for port, sink in zip(self._ports, gateway.sinks, strict=True):
                port.was_up |= sink.up
                port.refusal = gateway.refusals.get(port.name, port.refusal)
        written: dict[int, bytes] = {}
        for index, data in writes:
            written[self.nodes[index]] = written.get(self.nodes[index], b"") + data
        return wire.Turn(min(due_us), written)

    def _type(self, port: _Port, now_us: int) -> Iterator[bytes]:
        """Type the lines that are due, and give those that go straight to the port."""
        while port.typing and (late_us := now_us - port.typing[0].time_us) >= 0:
            if port.console is None:
                yield f"{port.typing.popleft().line}\n".encode()
            elif port.console.sink:
                port.console.type(port.typing.popleft().line)
            elif late_us >= _TYPING_PATIENCE_US:
                port.typing.popleft()
            else:
                return

    def _log_event(self, port: _Port, event: Event) -> None:
        port.log.write(f"[{self.now:14.6f}] {json.dumps(event, separators=(',', ':'))}\n")

    def _log_plain(self, port: _Port, data: bytes) -> None:
        *lines, rest = (port.unfinished + data).split(b"\n")
        port.unfinished = rest.rpartition(FLAG)[2][-_LONGEST_LINE:]
        for line in lines:
            text = _UNPRINTABLE.sub(b"", line.rpartition(FLAG)[2])
            # While a gateway runs, only its own greetings are answered in plain.
            answers = any(event["event"] in ("ok", "error") for event in events_in(text))
            if text and not (answers and self.gateway):
                port.log.write(f"[{self.now:14.6f}] {text.decode()}\n")

    def _replace_log(self, node: int, log: TextIO) -> None:
        log.seek(0)
        with (self._out / self._plan.nodes[node].log_name).open("w") as file:
            shutil.copyfileobj(log, file)

    @contextlib.contextmanager
    def _logging(self) -> Iterator[None]:
        logger = logging.getLogger("hopseal.gateway")
        with (self._out / GATEWAY_LOG).open("w", encoding="utf-8") as file:
            logger.addHandler(recorder := _Recorder(self, file))
            logger.setLevel(logging.INFO)
            try:
                yield
            finally:
                logger.removeHandler(recorder)
