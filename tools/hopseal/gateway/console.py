# SPDX-License-Identifier: Apache-2.0
"""One program's view of the network: it looks like a sink's console, and covers all sinks."""

from collections import deque
from collections.abc import Callable, Sequence

from hopseal import eui64
from hopseal.events import Event
from hopseal.gateway.link import LINE_MAX
from hopseal.gateway.revocations import Revocations
from hopseal.gateway.router import Router
from hopseal.gateway.sink import Sink, refusal

MAX_WAITING = 4096
"""Commands. Any more are dropped, as a console drops what it has no room for."""

_MAX_LIST_BYTES = 1024
_OK: list[Event] = [{"event": "ok"}]
# What tells of a node, and so holds whichever sink heard it.
_SHARED = ("reading", "signed", "status", "alarm")


class Console:
    """Commands go to the preferred sink while that is up, and else to another.

    With `alone` it stands for the preferred sink only.
    """

    def __init__(
        self,
        sinks: Sequence[Sink],
        router: Router,
        revocations: Revocations,
        output: Callable[[Event], None],
        preferred: int = 0,
        *,
        alone: bool = False,
    ) -> None:
        self._sinks = [sinks[preferred]]
        self._sinks += [] if alone else [sink for sink in sinks if sink not in self._sinks]
        self._router, self._revocations, self._output = router, revocations, output
        self._alone = alone
        self._lines: deque[str] = deque()
        self._busy = False
        self._upload: bytes | None = None

    @property
    def sink(self) -> Sink | None:
        return next((sink for sink in self._sinks if sink.up), None)

    def type(self, line: str) -> None:
        # Ctrl-C spoils what stands before it.
        if (line := line.rpartition("\x03")[2].strip()) and len(self._lines) < MAX_WAITING:
            self._lines.append(line)

    def show(self, sink: Sink, event: Event) -> None:
        if sink is self.sink or (event["event"] in _SHARED and sink in self._sinks):
            self._output(event)

    def show_sample(self, event: Event) -> None:
        if not self._alone:
            self._output(event)

    def serve(self) -> None:
        while self._lines and not self._busy:
            self._busy = True
            self._run(self._lines.popleft())

    def _finish(self, answer: list[Event]) -> None:
        self._busy = False
        for event in answer:
            self._output(event)

    def _run(self, line: str) -> None:
        sink, words = self.sink, line.split()
        if len(line) > LINE_MAX or not (line.isascii() and line.isprintable()):
            self._finish(refusal("invalid"))
        elif words[0] != "hopseal" or words[1:3] in ([], ["gateway", "attach"]):
            self._finish(refusal("unknown_command"))
        elif sink is None:
            self._finish(refusal("no_link"))
        else:
            match words[1:]:
                case ["revocation", "begin" | "add" | "commit" as step, *digits]:
                    self._finish(self._take_list(sink, step, digits))
                case ["routes"] | ["challenge", "all", _]:
                    self._ask_each([each for each in self._sinks if each.up], line, [])
                case ["challenge", node, _]:
                    (self._sink_of(node) or sink).ask(line, self._finish)
                case _:
                    sink.ask(line, self._finish)

    def _sink_of(self, word: str) -> Sink | None:
        try:
            sink = self._router.sink_of(eui64.parse(word).hex())
        except ValueError:
            return None
        return sink if sink in self._sinks else None

    def _ask_each(self, sinks: list[Sink], line: str, lines: list[Event]) -> None:
        """The first sink is asked last, and its verdict ends the answer."""

        def done(answer: list[Event]) -> None:
            if sinks:
                # `via` would be taken for a neighbour of the first sink.
                self._ask_each(sinks, line, lines + [e | {"via": None} for e in answer[:-1]])
            else:
                self._finish(lines + answer)

        sinks.pop().ask(line, done)

    def _take_list(self, sink: Sink, step: str, digits: list[str]) -> list[Event]:
        """Only the gateway uploads to sinks, so two programs' lists cannot get mixed."""
        if step == "begin":
            self._upload = b""
            return _OK
        if self._upload is None:
            return refusal("not_begun")
        try:
            self._upload += bytes.fromhex("".join(digits))
        except ValueError:
            return refusal("invalid")
        if len(self._upload) > _MAX_LIST_BYTES:
            self._upload = None
            return refusal("too_big")
        return _OK if step == "add" else self._commit(sink, self._upload)

    def _commit(self, sink: Sink, encoded: bytes) -> list[Event]:
        try:
            given = self._revocations.verified(encoded)
        except ValueError:
            return refusal("wrong_credential")
        self._revocations.offer(given)
        if given != self._revocations.newest:
            return refusal("not_newer")
        if given == self._revocations.held_by(sink):
            # The gateway saw it in the inventory first, and the sink's word of it has gone by.
            return [{"event": "revocation", "version": given.version}, *_OK]
        return _OK
