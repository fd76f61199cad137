# SPDX-License-Identifier: Apache-2.0
"""A node's console on a serial port."""

import contextlib
import time
from collections import deque
from collections.abc import Callable, Iterator

import serial

from hopseal.errors import HopsealError
from hopseal.events import START, Event, events_in
from hopseal.fleet import ports

MAX_LINE = 8192
READ_S = 0.1

Listener = Callable[[Event], None]

_PIECE = 48
_ASK_AGAIN_S = 2.0

# J-Link corrupts a longer write. The gap is over twice what that many bytes take on the wire.
_WRITE_BYTES = 64
_WRITE_GAP_S = 0.015
# Spoils whatever was left half typed.
_CTRL_C = b"\x03"
# A sleeping leaf loses the bytes that come before its receiver is on.
_WAKE_S = 0.05

# Zephyr's USB console starts on its backlog within 0.1 s of the opening, and sends it in one burst.
_BACKLOG_LEAST_S = 0.5
_BACKLOG_MOST_S = 1.5
# An open port that goes unread for this long has a backlog too.
_STALL_S = 30.0


class PortError(HopsealError):
    """The port cannot be opened, or has gone."""


class SilenceError(HopsealError):
    """No answer came in time."""


class RefusedError(HopsealError):
    def __init__(self, command: str, reason: str) -> None:
        super().__init__(f"the node refused `hopseal {command[:24]}`: {reason!r}")
        self.reason = reason


class Link:
    """Every new event also goes to `listener`, even while a command waits for its answer.

    Those of the port's backlog, which may be of any age, go to `backlog` and nowhere else.
    """

    def __init__(
        self,
        port: str,
        timeout: float,
        listener: Listener = lambda _: None,
        backlog: Listener = lambda _: None,
    ) -> None:
        self.port = port
        self.timeout = timeout
        self._listener, self._backlog = listener, backlog
        self._unfinished = b""
        self._events: deque[Event] = deque()
        self._read_at = time.time()
        self._open()

    def _open(self) -> None:
        try:
            with self._errors():
                self._serial = ports.Port(
                    self.port,
                    ports.BAUD,
                    timeout=READ_S,
                    write_timeout=self.timeout,
                    exclusive=True,
                )
        except PortError as error:
            raise PortError(f"{error}\n{ports.listing()}") from None
        try:
            self._catch_up()
        except BaseException:
            self.close()
            raise

    def _catch_up_if_stalled(self) -> None:
        # Unlike the monotonic clock, this one runs while a computer sleeps.
        if time.time() - self._read_at > _STALL_S:
            self._catch_up()

    def _catch_up(self) -> None:
        """Take all that comes as backlog, up to a pause. A busy sink may never make one."""
        start, waited, busy = time.monotonic(), 0.0, True
        while waited < (_BACKLOG_MOST_S if busy else _BACKLOG_LEAST_S):
            waited = time.monotonic() - start
            busy = self._read()
            while self._events:
                self._backlog(self._events.popleft())
        # A full buffer may have cut the last line just before its end.
        older, opening, last = self._unfinished.rpartition(START.encode())
        whole = list(events_in(opening + last))
        self._unfinished = b"" if whole else opening + last
        for event in (*events_in(older), *whole):
            self._backlog(event)

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._serial.close()

    def poll(self) -> Event | None:
        """Give the next event, or None after a moment without one."""
        self._catch_up_if_stalled()
        if not self._events:
            self._read()
        if not self._events:
            return None
        event = self._events.popleft()
        self._listener(event)
        return event

    def wait_for(self, wanted: Callable[[Event], bool], timeout: float | None = None) -> Event:
        deadline = time.monotonic() + (timeout or self.timeout)
        while time.monotonic() < deadline:
            if (event := self.poll()) and wanted(event):
                return event
        raise self.silence()

    def silence(self) -> SilenceError:
        return SilenceError(
            f"no answer on {self.port} in {self.timeout:g} s; is it the console of a Hopseal "
            f"node whose image has the shell?\n{ports.listing()}"
        )

    def ask_status(self) -> None:
        """Wake the node's console and ask for its `node` line, without waiting for it."""
        self._write(_CTRL_C)
        time.sleep(_WAKE_S)
        self._write(_CTRL_C + b"\nhopseal status\n")

    def greet(self) -> Event | None:
        """Wait for the node, get in step with it, and give its status, or None if it is halted."""
        deadline = time.monotonic() + self.timeout
        while True:
            self.ask_status()
            try:
                status = self.wait_for(
                    lambda e: e["event"] == "node" or _is_error(e, "halted"),
                    min(self.timeout, _ASK_AGAIN_S),
                )
                break
            except SilenceError:
                if time.monotonic() >= deadline:
                    raise
        # Only this line draws this answer, so every earlier answer has been read when it comes.
        self._send("hopseal settings get -")
        self.wait_for(lambda event: _is_error(event, "unknown_setting"))
        return status if status["event"] == "node" else None

    def command(self, command: str) -> list[Event]:
        """Type `hopseal COMMAND`, and give the events up to its answer."""
        events: list[Event] = []

        def answers(event: Event) -> bool:
            events.append(event)
            return event["event"] in ("ok", "error")

        self._send(f"hopseal {command}")
        answer = self.wait_for(answers)
        if answer["event"] == "error":
            raise RefusedError(command, str(answer.get("reason"))[:40])
        return events

    def command_if_known(self, command: str) -> list[Event] | None:
        """As `command`, but give None if the node's firmware lacks it."""
        try:
            return self.command(command)
        except RefusedError as refusal:
            if refusal.reason in ("unknown_command", "invalid"):
                return None
            raise

    def upload(self, command: str, data: bytes) -> None:
        for start in range(0, len(data), _PIECE):
            self.command(f"{command} {data[start : start + _PIECE].hex()}")

    def _read(self) -> bool:
        """Queue the events that have come, and give False if no byte came in a moment."""
        self._read_at = time.time()
        data = self._receive()
        *lines, rest = (self._unfinished + data).replace(b"\r", b"\n").split(b"\n")
        self._unfinished = rest[-MAX_LINE:]
        self._events.extend(event for line in lines for event in events_in(line))
        return bool(data)

    def _receive(self) -> bytes:
        with self._errors():
            return self._serial.read(max(1, self._serial.in_waiting))

    def _send(self, line: str) -> None:
        self._write(f"{line}\n".encode())

    def _write(self, data: bytes) -> None:
        self._catch_up_if_stalled()
        for start in range(0, len(data), _WRITE_BYTES):
            self._drain()
            time.sleep(_WRITE_GAP_S)
            with self._errors():
                self._serial.write(data[start : start + _WRITE_BYTES])

    def _drain(self) -> None:
        """Wait until the last write has left. flush() would hang on a board that reads nothing."""
        deadline = time.monotonic() + self.timeout
        while True:
            with self._errors():
                if not self._serial.out_waiting:
                    return
            if time.monotonic() >= deadline:
                raise self.silence()
            self.poll()

    @contextlib.contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except serial.SerialTimeoutException:
            raise self.silence() from None
        except OSError as error:
            cause = ports.cause(self.port, error)
            raise PortError(f"cannot use the port {self.port}: {cause}") from None


def _is_error(event: Event, reason: str) -> bool:
    return event["event"] == "error" and event.get("reason") == reason
