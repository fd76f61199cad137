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
from typing import NamedTuple, TextIO

from hopseal.errors import HopsealError
from hopseal.events import Event, events_in
from hopseal.fleet.folder import Folder
from hopseal.gateway import core, files, identity, model, orders
from hopseal.gateway.console import Console
from hopseal.gateway.link import SinkLink
from hopseal.gateway.link_framing import FLAG
from hopseal.gateway.store import Store
from hopseal.gateway.update.rollout import Rollout, Wish
from hopseal.sim import folder, network, plan, updates, wire
from hopseal.sim.desk import Desk
from hopseal.sim.scenario import Scenario
from hopseal.sim.timeline import Timeline
from hopseal.units import SECOND

GATEWAY_LOG = "gateway.txt"
"""No node's log can have this name."""

# A line that is typed while the link comes up waits this long for it.
_TYPING_PATIENCE_US = 2 * SECOND
_LONGEST_LINE = 16_384
_UNPRINTABLE = re.compile(rb"\x1b\[[0-9;?]*[A-Za-z]|[^ -~]")

log = logging.getLogger("hopseal.gateway")


class Stored(NamedTuple):
    """A sample of `temperature` in the store. A sealed one's number is that of the sample."""

    received_us: int
    sender: str
    boot: int
    sealed: bool
    number: int
    taken_us: int


@dataclasses.dataclass
class Command:
    node: int
    sent_us: int
    ended_us: int | None = None
    reason: str | None = None


@dataclasses.dataclass(frozen=True)
class Outcome:
    stored: list[Stored]
    commands: list[Command]
    failures: list[str]
    updates: list[updates.Result]
    retired_s: list[float]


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
        self._starts, self._ended = 0, False
        self._keys = network.ephemeral_keys(scenario.values.seed)
        self._wishes = deque(timeline.commands)
        self._commands: list[Command] = []
        self._updates = deque(timeline.updates)
        self._rollouts: dict[int, Rollout] = {}
        self._folder = Folder(out / folder.NAME)
        self._desk = Desk(self._folder, scenario.values.seed, timeline.decrees)
        self._has_decrees = bool(timeline.decrees)

    @contextlib.contextmanager
    def attached(self) -> Iterator[plan.Plan]:
        """Give the plan to run within the context."""
        written = folder.write(self._scenario, self._out)
        self.inventory, self.identity = written.read(), identity.load(written)
        typed = [a for a in self._plan.actions if isinstance(a, plan.Console)]
        others = tuple(
            action
            for action in self._plan.actions
            if not (isinstance(action, plan.Console) and action.node in self.nodes)
        )
        with contextlib.ExitStack() as stack:
            stack.enter_context(files.claimed(written.path))
            stack.enter_context(self._logging())
            for node in self.nodes:
                lines = stack.enter_context(tempfile.TemporaryFile("w+"))
                stack.callback(self._replace_log, node, lines)
                typing = deque(line for line in typed if line.node == node)
                self._ports.append(_Port(node, self._scenario.nodes[node].name, typing, lines))
            stack.callback(self.stop)
            stack.callback(setattr, self, "_ended", True)
            with wire.joined(dataclasses.replace(self._plan, actions=others), self) as joined:
                yield joined

    def outcome(self) -> Outcome:
        with contextlib.closing(sqlite3.connect(self._store_path)) as database:
            rows = database.execute(
                "SELECT received, node, boot, verified, seq, time FROM readings"
                " WHERE name = 'temperature'"
            )
            stored = [
                Stored(
                    round(received * SECOND), node, boot, bool(sealed), seq, round(time * SECOND)
                )
                for received, node, boot, sealed, seq, time in rows
            ]
        failures = [
            f"the gateway could not use {port.name!r}: {port.refusal}"
            for port in self._ports
            if port.refusal and not port.was_up
        ]
        results = [updates.Result.of(self._scenario, each) for each in self._rollouts.values()]
        return Outcome(
            stored, self._commands, failures + self._desk.failures, results, self._desk.retired_s
        )

    def to_host(self, packet: bytes) -> None:
        """A scenario has no Linux, so what is sent there ends here."""

    def start(self) -> None:
        if self.gateway:
            return
        self._starts += 1
        if self._has_decrees:
            self.inventory, self.identity = self._folder.read(), identity.load(self._folder)
        self._store = Store(self._store_path, lambda: self.now, keep_s=math.inf, durable=False)
        links = {port.name: SinkLink(identity=self._starts) for port in self._ports}
        self.gateway = core.Gateway(
            links,
            self.prefix,
            self.inventory,
            self._store,
            self.to_host,
            identity=self.identity,
            make_key=self._keys.__next__,
        )
        for index, port in enumerate(self._ports):
            output = functools.partial(self._log_event, port)
            port.console = self.gateway.open_console(output, index, alone=True)
        # `hopseal update` does the same when its gateway comes back.
        for rollout in list(self._rollouts.values())[-1:]:
            if not rollout.result:
                self.roll_out(rollout.wish)

    def roll_out(self, wish: Wish) -> Rollout:
        assert self.gateway
        self._rollouts[wish.number] = self.gateway.updates.begin(wish, self.now)
        return self._rollouts[wish.number]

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
        while self._wishes and self._wishes[0][0] <= now_us:
            self._command(*self._wishes.popleft())
        while self.gateway and self._updates and self._updates[0][0] <= now_us:
            self.roll_out(self._updates.popleft()[1])
        self._desk.serve(self.gateway, self.now)
        due_us = [
            math.ceil(min(self._desk.deadline * SECOND, self._plan.duration_us)),
            *(at_us for at_us, _ in self._updates if at_us > now_us),
            self._plan.duration_us,
            *(queue[0][0] for queue in (self._changes, self._wishes) if queue),
        ]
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

    def _command(self, at_us: int, node: int, wishes: dict[str, str]) -> None:
        self._commands.append(command := Command(node, at_us))

        def done(outcome: model.Outcome) -> None:
            # One that is under way when the run ends has not failed.
            if not self._ended:
                command.ended_us, command.reason = round(self.now * SECOND), outcome.reason
                log.info(
                    "set %s at %r: %s",
                    wishes,
                    self._scenario.nodes[node].name,
                    outcome.reason or "confirmed",
                )

        if self.gateway:
            orders.put(self.gateway, self._scenario.addresses[node].hex(), wishes, done)
        else:
            done(model.Outcome("no_gateway"))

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

    def _replace_log(self, node: int, lines: TextIO) -> None:
        lines.seek(0)
        with (self._out / self._plan.nodes[node].log_name).open("w") as file:
            shutil.copyfileobj(lines, file)

    @contextlib.contextmanager
    def _logging(self) -> Iterator[None]:
        with (self._out / GATEWAY_LOG).open("w", encoding="utf-8") as file:
            log.addHandler(recorder := _Recorder(self, file))
            log.setLevel(logging.INFO)
            try:
                yield
            finally:
                log.removeHandler(recorder)
