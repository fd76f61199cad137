# SPDX-License-Identifier: Apache-2.0
"""What the gateway knows of one node, and the part of that which outlasts the gateway."""

import contextlib
import math
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from hopseal.gateway.model import Sample, Value
from hopseal.gateway.sealed.clock import MAX_DRIFT, Clock

_MAX_RUNS = 64
_RUNS_TOLD = 4

_Finite = Annotated[float, Field(ge=-1e12, le=1e12)]


@dataclass
class _Kept:
    serial: int
    boot: int | None
    table: str | None
    values: tuple[Value, ...]
    poll_s: Annotated[float, Field(ge=0, le=3600)]
    anchors: list[tuple[_Finite, _Finite]]
    latest: list[Sample]


_KEPT: TypeAdapter[_Kept] = TypeAdapter(_Kept)


class Runs:
    """The numbers of the samples that are stored, as runs. The one that grew last is last."""

    def __init__(self) -> None:
        self._runs: list[range] = []
        self.end: int | None = None

    def add(self, run: range) -> None:
        touching = [old for old in self._runs if old.start <= run.stop and run.start <= old.stop]
        joined = range(
            min(r.start for r in (run, *touching)), max(r.stop for r in (run, *touching))
        )
        self._runs = [*(old for old in self._runs if old not in touching), joined][-_MAX_RUNS:]
        self.end = max(self.end or 0, run.stop)

    def newest(self) -> list[range]:
        return self._runs[-_RUNS_TOLD:]


@dataclass
class Peer:
    """Times are on the gateway's monotonic clock."""

    serial: int | None = None
    """Of the credential under which it last had a session. With none, its readings are plain."""
    boot: int | None = None
    table: str | None = None
    values: tuple[Value, ...] = ()
    poll_s: float = 0.0
    clock: Clock = field(default_factory=Clock)
    latest: dict[str, Sample] = field(default_factory=dict)
    online: bool = False
    heard_at: float = -math.inf
    greeted: bool = False
    """It has greeted us in this session, so its boot and its clock are known."""
    ready: bool = False
    """We also know its values."""
    stored: Runs = field(default_factory=Runs)
    quickest: tuple[float, float] | None = None
    """When the quickest message of this session was sent, on its clock, and when it arrived."""
    round_trip_s: float = 0.0
    """Lately, and without the wait for its poll."""
    retime_from: float | None = None
    retime_at: float = -math.inf
    predates: bool = False
    """It held samples from long before its first anchor."""

    def time_by(self, deadline: float) -> float:
        """Give a time on its clock that surely comes no later than one on ours."""
        assert self.quickest
        sent, arrived = self.quickest
        return sent + (deadline - arrived) * (1 - MAX_DRIFT)

    def observe(self, sent: float, now: float) -> None:
        if not self.quickest or sent >= self.time_by(now):
            self.quickest = sent, now
        newest = self.clock.anchors[-1:]
        changed = self.clock.observe(sent, now)
        if self.predates and newest != self.clock.anchors[-1:]:
            changed = 0.0
        if changed is not None:
            self.retime_from = min(
                changed, math.inf if self.retime_from is None else self.retime_from
            )

    def dumps(self, skew: float) -> str:
        """`skew` is what the store's clock is ahead of the monotonic one."""
        assert self.serial is not None
        anchors = [(at, offset + skew) for at, offset in self.clock.anchors]
        kept = _Kept(
            self.serial,
            self.boot,
            self.table,
            self.values,
            self.poll_s,
            anchors,
            list(self.latest.values()),
        )
        return _KEPT.dump_json(kept).decode()

    @classmethod
    def loads(cls, text: str, serial: int | None, skew: float) -> "Peer":
        """A damaged row still shows that the node has had a session, under `serial`."""
        with contextlib.suppress(ValidationError, TypeError):
            kept = _KEPT.validate_json(text)
            clock = Clock((at, offset - skew) for at, offset in kept.anchors)
            latest = {sample.name: sample for sample in kept.latest if 0 <= sample.time < 1e11}
            return cls(kept.serial, kept.boot, kept.table, kept.values, kept.poll_s, clock, latest)
        return cls(serial or 0)
