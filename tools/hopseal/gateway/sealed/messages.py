# SPDX-License-Identifier: Apache-2.0
"""What nodes and the gateway say inside a session. A node may be captured, so all is checked."""

import decimal
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

import cbor2

from hopseal.events import Event
from hopseal.gateway.model import Scalar, Value

TICK_S = 0.1
"""A node's clock counts these from its start."""

_BASE_TIME, _NAME, _NUMBER, _BOOLEAN = -3, 0, 2, 4
_UINT32 = range(1 << 32)
_INT32 = range(-(1 << 31), 1 << 31)
_MAX_DECIMALS, _MAX_VALUES, _MAX_NAME, _MAX_UNIT = 9, 64, 32, 16
_WORDS = {"true": True, "on": True, "1": True, "false": False, "off": False, "0": False}
_EXACT = decimal.Context(
    prec=40, traps=[decimal.Inexact, decimal.InvalidOperation, decimal.Overflow]
)


class RefusedError(ValueError):
    """Its text is one word, such as invalid."""


@dataclass(frozen=True)
class Greeting:
    boot: int
    clock: int
    count: int
    table: str
    """A hash of the values that the node has declared."""
    poll_s: float
    oldest: int
    """The tick at which the oldest sample that it holds was taken."""


@dataclass(frozen=True)
class Record:
    number: int
    tick: int
    value: Value
    sample: Scalar


@dataclass(frozen=True)
class Report:
    clock: int
    records: list[Record]


def _decoded(payload: bytes) -> object:
    try:
        return cbor2.loads(payload)
    except Exception:
        # The decoders of CBOR's tags fail in many ways.
        raise RefusedError("malformed") from None


def _are_counts(*numbers: object) -> bool:
    return all(type(number) is int and number in _UINT32 for number in numbers)


def _scaled(number: object, decimals: int) -> int:
    """Give a number in units of its last decimal. Raises RefusedError."""
    if isinstance(number, bool) or not isinstance(number, int | Decimal):
        raise RefusedError("invalid")
    exact = Decimal(number)
    if not exact.is_finite():
        raise RefusedError("invalid")
    if exact and exact.adjusted() > 20:
        raise RefusedError("out_of_range")
    try:
        return int(_EXACT.to_integral_exact(_EXACT.scaleb(exact, decimals)))
    except ArithmeticError:
        raise RefusedError("invalid") from None


def greeting_in(payload: bytes) -> Greeting:
    """Later releases may add items."""
    match _decoded(payload):
        case [1, int(boot), int(clock), int(count), bytes(table), int(poll_ms), int(age), *_] if (
            _are_counts(boot, clock, count, poll_ms, age)
            and count <= _MAX_VALUES
            and age <= clock
            and len(table) == 8
        ):
            return Greeting(boot, clock, count, table.hex(), min(poll_ms / 1000, 3600), clock - age)
    raise RefusedError("malformed")


def _sample_in(record: dict[object, object], value: Value) -> Scalar:
    if value.boolean:
        if isinstance(truth := record.get(_BOOLEAN), bool):
            return truth
    elif (scaled := _scaled(record.get(_NUMBER), value.decimals)) in _INT32:
        return scaled / 10**value.decimals if value.decimals else scaled
    raise RefusedError("malformed")


def report_in(payload: bytes, values: Sequence[Value]) -> Report:
    """Read a SenML pack, whole or not at all."""
    match pack := _decoded(payload):
        case [{"c": int(clock), "s": int(first)}, *_] if isinstance(pack, list) and _are_counts(
            clock, first
        ):
            pass
        case _:
            raise RefusedError("malformed")
    if len(pack) == 1 and _NAME not in pack[0]:
        return Report(clock, [])
    by_name = {str(index): value for index, value in enumerate(values)}
    records, tick = [], clock
    for number, record in enumerate(pack, first):
        if not (isinstance(record, dict) and isinstance(name := record.get(_NAME), str)):
            raise RefusedError("malformed")
        if _BASE_TIME in record:
            tick = clock + _scaled(record[_BASE_TIME], 1)
        if name not in by_name or not 0 <= tick <= clock or number not in _UINT32:
            raise RefusedError("malformed")
        records.append(Record(number, tick, by_name[name], _sample_in(record, by_name[name])))
    return Report(clock, records)


def confirmation(pace_s: float, runs: Iterable[range]) -> bytes:
    numbers = (number for run in runs for number in (run.start, len(run)))
    return cbor2.dumps([round(pace_s * 1000), *numbers])


def _is_number(number: object) -> bool:
    return (
        isinstance(number, int | float) and not isinstance(number, bool) and abs(number) <= 1 << 31
    )


def value_in(line: Event) -> Value:
    """Read a line of `hopseal values`."""
    name, unit, decimals = line.get("name"), line.get("unit", ""), line.get("decimals", 0)
    limits = (line["min"], line["max"]) if "min" in line and "max" in line else None
    if not (
        isinstance(name, str)
        and 0 < len(name) <= _MAX_NAME
        and isinstance(unit, str)
        and len(unit) <= _MAX_UNIT
        and type(decimals) is int
        and 0 <= decimals <= _MAX_DECIMALS
        and all(map(_is_number, limits or ()))
    ):
        raise RefusedError("malformed")
    # JSON can spell half of a surrogate pair, which nothing else can take.
    name, unit = (text.encode(errors="replace").decode() for text in (name, unit))
    return Value(name, unit, "decimals" not in line, decimals, line.get("settable") is True, limits)


def latest_in(line: Event) -> Scalar | None:
    latest = line.get("value")
    return latest if isinstance(latest, bool) or _is_number(latest) else None


def _record_for(index: int, value: Value, wish: object) -> dict[int, object]:
    if not value.settable:
        raise RefusedError("read_only")
    text = str(wish).strip().lower()
    if value.boolean:
        if text not in _WORDS:
            raise RefusedError("invalid")
        return {_NAME: str(index), _BOOLEAN: _WORDS[text]}
    try:
        scaled = _scaled(Decimal(text), value.decimals)
    except ArithmeticError:
        raise RefusedError("invalid") from None
    if scaled not in _INT32:
        raise RefusedError("out_of_range")
    return {
        _NAME: str(index),
        _NUMBER: Decimal(scaled).scaleb(-value.decimals) if value.decimals else scaled,
    }


def command_for(wishes: dict[str, object], values: Sequence[Value]) -> bytes:
    """Write a SenML pack. Each key must be a value's name. Raises RefusedError."""
    places = {value.name: index for index, value in enumerate(values)}
    return cbor2.dumps(
        [_record_for(places[key], values[places[key]], wish) for key, wish in wishes.items()]
    )
