# SPDX-License-Identifier: Apache-2.0
"""Watches a network from its sink, and keeps the sink's revocation list and challenge current."""

import contextlib
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console
from rich.live import Live
from rich.text import Text

from hopseal import signed
from hopseal.errors import HopsealError
from hopseal.events import Event, address_in
from hopseal.fleet import files, push, reconcile, remote
from hopseal.fleet.folder import Folder
from hopseal.fleet.inventory import Inventory, timestamp
from hopseal.fleet.journal import Journal
from hopseal.fleet.link import Link, PortError, SilenceError
from hopseal.fleet.recorder import Recorder
from hopseal.fleet.view import Change, Reading, View

_TICK_S = 0.5
_RETRY_S = 5.0
_SCREEN_MARGIN = 8
_MOST_WARNINGS = 10_000
_OLD = "From the backlog, at an unknown time: "


@dataclass(frozen=True)
class Options:
    """Times are seconds."""

    port: str | None
    timeout: float
    out: Path | None
    kind: str | None
    duration: float | None
    challenge_every: float
    states: Path | None = None


class Monitor:
    def __init__(
        self,
        folder: Folder,
        options: Options,
        recorder: Recorder | None,
        tell: Callable[[str], None],
        journal: Journal | None = None,
    ) -> None:
        self.view = View(self._note)
        for reading in recorder.latest() if recorder else ():
            self.view.remember(reading)
        self._journal = journal
        self._folder, self._options, self._recorder, self._tell = folder, options, recorder, tell
        self._inventory: Inventory | None = None
        self._inventory_stamp = (0, 0)
        self._verifier: signed.Verifier | None = None
        self._next_challenge = 0.0
        self._challenged: dict[str, int] = {}
        """The boot in which each member last answered the challenge, or was sent it by name."""
        self._unchallenged: set[str] = set()
        self._warned: set[str] = set()
        self._sink_due = self._ask_due = 0.0
        self._complaint = ""
        self._answer_due = math.inf
        """With no inventory: when to say that the port is silent."""
        self._old_lines = self._old_readings = 0
        self._load_inventory()
        if self._inventory is None:
            if options.challenge_every:
                raise HopsealError(f"--challenge needs an inventory, and {folder.path} has none")
            tell(f"{folder.path} holds no network: no names, and signed readings are left out")
        self.way = remote.find_way(folder.path, options.port, options.timeout)
        self._link: Link | None = self._open()

    def close(self) -> None:
        if self._link:
            self._link.close()
        self._link = None

    def tick(self) -> None:
        """Work for a moment. Only a failure to write a file is raised."""
        until = time.monotonic() + _TICK_S
        try:
            if self._link is None:
                time.sleep(_TICK_S)
                self._link = self._open()
                self.view.listen_anew()
                self._tell("The port is back")
            while time.monotonic() < until:
                self._link.poll()
            self._sum_up_backlog()
            self._look_for_silence(self._link)
            self._load_inventory()
            self._serve_sink(self._link)
        except PortError as error:
            if self._link:
                self._tell(f"Waiting for the port to return ({error})")
            elif str(error) != self._complaint:
                # Its list of ports shows a board that came back under another name.
                self._tell(f"Waiting for the port: {error}")
            self._complaint = str(error)
            self.view.lose_sink("its port has gone")
            self.close()
        except HopsealError as error:
            if str(error) != self._complaint:
                self._tell(f"Warning: {error}")
            self._complaint, self._sink_due = str(error), time.monotonic() + _RETRY_S

    def _note(self, change: Change) -> None:
        if self._journal:
            self._journal.write(change)
        if change.news:
            self._tell(change.news)

    def _look_for_silence(self, link: Link) -> None:
        """A sink that has hung looks like every node falling silent, so it is asked first."""
        if self.view.sink_has_answered and self.view.overdue():
            try:
                if link.greet() is None:
                    self.view.lose_sink("it has halted")
            except SilenceError:
                self._tell("Warning: the sink does not answer, so no node can be heard")
                self.view.lose_sink("it does not answer")
        if self.view.away and time.monotonic() >= self._ask_due:
            self._ask_due = time.monotonic() + _RETRY_S
            link.ask_status()
        for address in self.view.overdue():
            self.view.mark_silent(address)

    def _open(self) -> Link:
        try:
            link = self.way.open(self._options.timeout, self._take, self._take_old)
        finally:
            self._sum_up_backlog()
        self._complaint, self._sink_due = "", 0.0
        return link

    def _sum_up_backlog(self) -> None:
        if self._old_lines:
            verb = "recorded" if self._recorder else "counted"
            self._tell(
                f"The port had a backlog of unknown age. Readings {verb} with no time: "
                f"{self._old_readings}; other lines, not taken as news: "
                f"{self._old_lines - self._old_readings}"
            )
        self._old_lines = self._old_readings = 0

    def _load_inventory(self) -> None:
        try:
            status = self._folder.inventory_path.stat()
        except OSError:
            return
        if self._inventory_stamp == (status.st_ino, status.st_mtime_ns):
            return
        self._inventory_stamp = (status.st_ino, status.st_mtime_ns)
        first = self._inventory is None
        self._inventory = inventory = self._folder.read()
        self.view.use(inventory)
        self._verifier = self._verifier or signed.Verifier(inventory.authority_key)
        self._verifier.authorities = inventory.issuers()
        self._verifier.revoked = set(inventory.revoked_serials())
        if first or self.view.disputed or inventory.revocation_version != self.view.list_version:
            self._sink_due = 0.0

    def _serve_sink(self, link: Link) -> None:
        if self._inventory is None or self._verifier is None:
            self._probe(link)
            return
        now, every = time.monotonic(), self._options.challenge_every
        if every and now >= self._next_challenge:
            self._verifier.new_challenge()
            self._challenged.clear()
            self._next_challenge, self._sink_due = now + every, 0.0
        if now >= self._sink_due:
            self._sink_due = math.inf
            self._serve_list(self._inventory, link)
            # These fill the table long before slow nodes next report.
            link.command("routes")
            if every:
                link.command(self._verifier.command().removeprefix("hopseal "))
        while every and self._unchallenged:
            link.command(self._verifier.command(self._unchallenged.pop()).removeprefix("hopseal "))

    def _serve_list(self, inventory: Inventory, link: Link) -> None:
        """The monitor never signs, so it leaves lists that must be merged to `hopseal push`."""
        node = push.survey(inventory, link)
        warnings = list(reconcile.strangers(inventory, node).values())
        if reconcile.can_adopt(inventory, node):
            try:
                with self._folder.changing() as latest:
                    taken = reconcile.adopt(latest, node)
                    self._folder.save(latest)
                inventory, warnings = latest, warnings + taken
            except OSError as error:
                warnings.append(f"cannot keep the sink's newer revocation list: {error}")
        self.view.disputed = not reconcile.agrees(inventory, node)
        if self.view.disputed:
            warnings.append(
                f"the sink's revocation list {node.version} does not fit the inventory's list "
                f"{inventory.revocation_version}, which is out of date and is not passed on; stop "
                f"the monitor and run `hopseal push {link.port}`"
            )
        warnings += [
            f"the sink {self.view.name(address)} is revoked"
            for address in node.own
            if self.view.is_revoked(address)
        ]
        for warning in warnings:
            self._warn_once(warning)
        if not self.view.disputed and node.version < inventory.revocation_version:
            push.give(inventory, link)

    def _warn_once(self, warning: str) -> None:
        if warning not in self._warned and len(self._warned) < _MOST_WARNINGS:
            self._warned.add(warning)
            self._tell(f"Warning: {warning}")

    def _probe(self, link: Link) -> None:
        """Ask once. A sink with no shell cannot answer, so any line from it will do."""
        if time.monotonic() >= self._sink_due:
            self._sink_due, self._answer_due = math.inf, time.monotonic() + link.timeout
            link.ask_status()
        elif time.monotonic() >= self._answer_due:
            self._answer_due = math.inf
            self._tell(f"Warning: {link.silence()}")

    def _take(self, event: Event) -> None:
        self._answer_due = math.inf
        # A halted sink still answers commands.
        running = event["event"] not in ("halted", "ok", "error")
        if event["event"] == "boot" or (self.view.away and running):
            self._sink_due = 0.0
            self.view.listen_anew()
        latest = self._inventory and self._inventory.revocation_version
        if event["event"] == "revocation" and event.get("version") != latest:
            # Another copy of the folder has signed it.
            self._sink_due = 0.0
        if reading := self._reading_in(event):
            self._record(reading)
            return
        trouble = self.view.trouble(event)
        restarted = event["event"] == "boot" and not trouble and "The sink has restarted"
        for news in (restarted, self.view.take(event), trouble):
            if news:
                self._tell(news)

    def _take_old(self, event: Event) -> None:
        self._old_lines += 1
        # The sink may have restarted in the meantime.
        self._sink_due = 0.0
        self.view.listen_anew()
        if reading := self._reading_in(event, _OLD):
            self._record(reading, old=True)
        elif trouble := self.view.trouble(event):
            self._tell(_OLD + trouble)

    def _reading_in(self, event: Event, prefix: str = "") -> Reading | None:
        if event["event"] == "signed":
            return self._verified(event, prefix)
        if event["event"] == "sample":
            return Reading.of_sample(event)
        return Reading.of(event) if event["event"] == "reading" else None

    def _verified(self, event: Event, prefix: str) -> Reading | None:
        if self._verifier is None:
            return None
        try:
            good = self._verifier.verify(event)
        except signed.RefusedError as refusal:
            sender = self.view.name(address_in(event, "from") or "an unknown node")
            hint = refusal.reason == "challenge" and not self._options.challenge_every
            advice = "; give --challenge to get fresh ones" if hint else ""
            self._tell(f"{prefix}Refused a signed reading from {sender}: {refusal.reason}{advice}")
            return None
        return Reading(good.eui64.hex(), good.boot, good.seq, good.celsius, signed=True)

    def _record(self, reading: Reading, *, old: bool = False) -> None:
        if self.view.is_revoked(reading.eui64):
            self._warn_once(
                f"{self.view.name(reading.eui64)} is revoked but still gets through; its readings "
                "are not recorded"
            )
            return
        if not self.view.add(reading, old=old):
            return
        if self._recorder:
            self._recorder.write(reading, self.view.name(reading.eui64), old=old)
        if old:
            self._old_readings += 1
            return
        # A node that joined or rebooted since the challenge went to all does not have it.
        if self.view.is_member(reading.eui64):
            if not reading.signed and self._challenged.get(reading.eui64) != reading.boot:
                self._unchallenged.add(reading.eui64)
            self._challenged[reading.eui64] = reading.boot


def run(folder: Folder, options: Options) -> None:
    """Show news as it comes, above a live table on a terminal. The whole table ends the output."""
    console = Console(stderr=files.STANDARD_OUTPUT in (options.out, options.states))
    if not console.is_terminal:
        console.width = 200
    end = math.inf if options.duration is None else time.monotonic() + options.duration

    def tell(news: str) -> None:
        console.print(Text(f"{timestamp()} {news}"), soft_wrap=True)

    if options.out and options.states and options.out.resolve() == options.states.resolve():
        raise HopsealError("--out and --states need a file each")
    with contextlib.ExitStack() as stack:
        recorder = Recorder(options.out, options.kind) if options.out else None
        if recorder:
            stack.callback(recorder.close)
        journal = Journal(options.states) if options.states else None
        if journal:
            stack.callback(journal.close)
        monitor = Monitor(folder, options, recorder, tell, journal)
        stack.callback(monitor.close)
        tell(f"Listening on {monitor.way}; Ctrl-C ends")
        live = Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False)
        with contextlib.suppress(KeyboardInterrupt), live:
            running = True
            while running:
                monitor.tick()
                running = time.monotonic() < end
                if console.is_terminal:
                    rows = max(1, console.height - _SCREEN_MARGIN)
                    live.update(monitor.view.table(rows), refresh=True)
        console.print(monitor.view.table())
