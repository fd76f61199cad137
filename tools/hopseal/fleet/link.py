# SPDX-License-Identifier: Apache-2.0
"""A node's console on a serial port."""

import contextlib
import errno
import json
import os
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import serial

from hopseal.errors import HopsealError

Event = dict[str, Any]

BAUD = 115_200
MAX_LINE = 8192

_EVENT_START = '{"event"'
_DECODER = json.JSONDecoder()
_PIECE = 48
_READ_S = 0.1
_ASK_AGAIN_S = 2.0


class PortError(HopsealError):
    """The port cannot be opened, or has gone."""


class SilenceError(HopsealError):
    """No answer came in time."""


class RefusedError(HopsealError):
    def __init__(self, command: str, reason: str) -> None:
        super().__init__(f"the node refused `hopseal {command[:24]}`: {reason!r}")
        self.reason = reason


def events_in(line: bytes) -> Iterator[Event]:
    """Give each whole event. Noise can join two lines, or cut one short."""
    for piece in line.decode(errors="replace").split(_EVENT_START)[1:]:
        with contextlib.suppress(ValueError, RecursionError):
            event = _DECODER.raw_decode(_EVENT_START + piece)[0]
            if isinstance(event["event"], str):
                yield event


class Link:
    """Every event also goes to `listener`, even while a command waits for its answer."""

    def __init__(
        self, port: str, timeout: float, listener: Callable[[Event], None] = lambda _: None
    ) -> None:
        self.port = port
        self.timeout = timeout
        self._listener = listener
        self._unfinished = b""
        self._events: deque[Event] = deque()
        with self._errors():
            self._serial = serial.Serial(
                port, BAUD, timeout=_READ_S, write_timeout=timeout, exclusive=True
            )

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._serial.close()

    def poll(self) -> Event | None:
        """Give the next event, or None after a moment without one."""
        if not self._events:
            with self._errors():
                data = self._serial.read(max(1, self._serial.in_waiting))
            *lines, rest = (self._unfinished + data).replace(b"\r", b"\n").split(b"\n")
            self._unfinished = rest[-MAX_LINE:]
            self._events.extend(event for line in lines for event in events_in(line))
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
        raise SilenceError(
            f"no answer on {self.port} in {self.timeout:g} s; is it the console of a Hopseal "
            "node whose image has the shell?"
        )

    def greet(self) -> Event | None:
        """Wait for the node, get in step with it, and give its status, or None if it is halted."""
        deadline = time.monotonic() + self.timeout
        while True:
            # Ctrl-C spoils whatever was left half typed.
            self._send("\x03\nhopseal status")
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

    def upload(self, command: str, data: bytes) -> None:
        for start in range(0, len(data), _PIECE):
            self.command(f"{command} {data[start : start + _PIECE].hex()}")

    def _send(self, line: str) -> None:
        with self._errors():
            self._serial.write(f"{line}\n".encode())

    @contextlib.contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno in (errno.EAGAIN, errno.EBUSY):
                cause = "another program, such as `hopseal monitor`, has it open"
            else:
                cause = os.strerror(error.errno) if error.errno else str(error)
            raise PortError(f"cannot use the port {self.port}: {cause}") from None


def _is_error(event: Event, reason: str) -> bool:
    return event["event"] == "error" and event.get("reason") == reason
