# SPDX-License-Identifier: Apache-2.0
"""The keys of the data files that describe boards, radios and batteries."""

from collections.abc import Collection
from enum import Enum, auto
from itertools import pairwise
from typing import Annotated, ClassVar

from pydantic import BeforeValidator, model_validator

from hopseal.display import SHELF_LIFE_S
from hopseal.fields import NestedError, Section, choice, number, scalar
from hopseal.quantities import Kind, Quantity, parse, parse_number

FORMAT_VERSION = 1
MAX_TEXT = 500
MAX_ENTRIES = 64
ROOM_CELSIUS = 20

_BITS_PER_SECOND = 250_000


def _quantity(*kinds: Kind, or_zero: bool = False) -> BeforeValidator:
    return scalar(lambda text: parse(text, *kinds, or_zero=or_zero))


def _value(kind: Kind, or_zero: bool = False) -> BeforeValidator:
    return scalar(lambda text: parse(text, kind, or_zero=or_zero).value)


def _text(text: str) -> str:
    text = " ".join(text.split())
    if len(text) > MAX_TEXT:
        raise ValueError(f"expected at most {MAX_TEXT} characters")
    if hidden := next((each for each in text if not each.isprintable()), None):
        raise ValueError(f"{hidden!r} is not a printable character")
    return text


def _entries(shape: type[Collection[object]], advice: str) -> BeforeValidator:
    def validate(value: object) -> object:
        if not (isinstance(value, shape) and value):
            raise ValueError(f"expected {advice}")
        if len(value) > MAX_ENTRIES:
            raise ValueError(f"there are {len(value):,}, and the limit is {MAX_ENTRIES}")
        for key in value if isinstance(value, dict) else ():
            if not (key and key.isprintable()):
                raise NestedError((key,), f"{key!r} cannot be a name")
        return value

    return BeforeValidator(validate)


def _levels(value: object) -> object:
    """A lone figure stands for 0 dBm."""
    if isinstance(value, str):
        return {0: value}
    if not (isinstance(value, dict) and 0 < len(value) <= MAX_ENTRIES):
        raise ValueError(f"expected 1 to {MAX_ENTRIES} levels, such as '0 dBm: 6.4 mA'")
    levels: dict[int, object] = {}
    for key, draw in value.items():
        try:
            dbm = parse_dbm(key)
            if dbm in levels:
                raise ValueError(f"the level {dbm} dBm is given twice")
            _radio_draw(draw if isinstance(draw, str) else "")
        except ValueError as error:
            raise NestedError((key,), f"transmit: {error}") from None
        levels[dbm] = draw
    return levels


def parse_dbm(text: str) -> int:
    dbm = parse_number(text, "dBm")
    if dbm.denominator != 1 or not -60 <= dbm <= 40:
        raise ValueError(f"{text!r} must be a whole number from -60 to 40 dBm")
    return int(dbm)


def _radio_draw(text: str) -> Quantity:
    return parse(text, Kind.CURRENT, Kind.POWER, Kind.PER_BIT)


Text = Annotated[str, scalar(_text)]
Volts = Annotated[float, _value(Kind.VOLTAGE)]
Hertz = Annotated[float, _value(Kind.CLOCK)]
Joules = Annotated[float, _value(Kind.ENERGY)]
RadioDraw = Annotated[Quantity, scalar(_radio_draw)]
Cost = Annotated[Quantity | None, _quantity(Kind.TIME, Kind.CYCLES, Kind.INSTRUCTIONS)]


class Part(Section):
    FOLDER: ClassVar[str]

    version: Annotated[int, number(1, FORMAT_VERSION, whole=True)]
    description: Text = ""
    sources: Annotated[dict[str, Text], _entries(dict, "a source for each key")] = {}  # noqa: RUF012

    @model_validator(mode="before")
    @classmethod
    def _version_comes_first(cls, data: object) -> object:
        """A later format's keys would otherwise be reported as spelling mistakes."""
        version = data.get("version") if isinstance(data, dict) else None
        if (
            isinstance(version, str)
            and version.isdecimal()
            and version.lstrip("0") not in ("", "1")
        ):
            cause = f"this Hopseal reads version {FORMAT_VERSION} only; upgrade it for this file"
            raise NestedError(("version",), cause)
        return data


class Standard(Enum):
    IEEE802154 = auto()
    OTHER = auto()


class Radio(Part):
    """What the whole board draws while its radio is on."""

    FOLDER = "radios"

    standard: Annotated[Standard, choice(Standard)] = Standard.IEEE802154
    listen: RadioDraw
    transmit: Annotated[dict[int, RadioDraw], BeforeValidator(_levels)]

    @model_validator(mode="after")
    def _has_a_bit_rate(self) -> "Radio":
        draws = (self.listen, *self.transmit.values())
        if self.standard is Standard.OTHER and any(d.kind is not Kind.PER_BIT for d in draws):
            raise NestedError(("standard",), "give another standard's figures per bit (uJ/bit)")
        return self


def radio_watts(draw: Quantity, volts: float) -> float:
    """At the bit rate of IEEE 802.15.4."""
    return draw.value * _BITS_PER_SECOND if draw.kind is Kind.PER_BIT else draw.watts(volts)


def radio_joules_per_bit(draw: Quantity, volts: float) -> float:
    return radio_watts(draw, volts) / _BITS_PER_SECOND


def parse_celsius(text: str) -> float:
    celsius = float(parse_number(text.replace("\N{DEGREE SIGN}", ""), "C"))
    if not -60 <= celsius <= 85:
        raise ValueError(f"{text!r} must be from -60 to 85 C")
    return celsius


def _cold(value: object) -> dict[float, float]:
    if not (isinstance(value, dict) and 0 < len(value) <= MAX_ENTRIES):
        raise ValueError(f"expected 1 to {MAX_ENTRIES} temperatures, such as '-20 C: 60%'")
    shares: dict[float, float] = {}
    for key, text in value.items():
        try:
            celsius = parse_celsius(key)
            percent = parse_number(text if isinstance(text, str) else "", "%")
            if celsius >= ROOM_CELSIUS or celsius in shares:
                raise ValueError(f"each temperature must be below {ROOM_CELSIUS} C, and given once")
            if not 1 <= percent <= 100:
                raise ValueError(f"{text!r} must be from 1% to 100%")
        except ValueError as error:
            raise NestedError((key,), f"cold: {error}") from None
        shares[celsius] = float(percent / 100)
    return shares


class Battery(Part):
    FOLDER = "batteries"

    capacity: Annotated[Quantity, _quantity(Kind.CHARGE, Kind.ENERGY)]
    full: Volts | None = None
    empty: Volts | None = None
    self_discharge: Annotated[float, _value(Kind.PER_YEAR, or_zero=True)] = 0
    shelf_life: Annotated[float, _value(Kind.TIME)] = SHELF_LIFE_S
    cold: Annotated[dict[float, float], BeforeValidator(_cold)] = {}  # noqa: RUF012
    """The share of its energy that it gives at each temperature."""

    @model_validator(mode="after")
    def _falls(self) -> "Battery":
        if self.empty and not self.full:
            raise NestedError(("empty",), "'empty' needs 'full' too")
        if self.empty and self.full and self.empty > self.full:
            raise NestedError(("empty",), "empty: it cannot be above 'full'")
        return self


class Algorithm(Section):
    keygen: Cost = None
    exchange: Cost = None
    sign: Cost = None
    verify: Cost = None

    @model_validator(mode="after")
    def _does_something(self) -> "Algorithm":
        if not self.model_fields_set:
            raise ValueError(f"expected at least one of {', '.join(self.key_names())}")
        return self


class Step(Section):
    """The fastest clock that a voltage allows."""

    voltage: Volts
    clock: Hertz


class Measurement(Step):
    cycles: Annotated[float, _value(Kind.CYCLES)]
    energy: Joules


class Scaling(Section):
    limits: Annotated[tuple[Step, ...], _entries(list, "a list of {voltage, clock}")]
    measured: Annotated[
        tuple[Measurement, ...], _entries(list, "a list of {voltage, clock, cycles, energy}")
    ]

    @model_validator(mode="after")
    def _rises_and_fits(self) -> "Scaling":
        for index, (low, high) in enumerate(pairwise(self.limits), 1):
            if high.voltage <= low.voltage or high.clock <= low.clock:
                raise NestedError(("limits", index), "limits: voltage and clock must both rise")
        self.fit()
        return self

    def fit(self) -> tuple[float, float]:
        """Give a and k of `a V^2 + k V / f` joules a cycle, by least squares."""
        rows = [(m.voltage**2, m.voltage / m.clock, m.energy / m.cycles) for m in self.measured]
        xx, xy, yy, xe, ye = (
            sum(row[i] * row[j] for row in rows)
            for i, j in ((0, 0), (0, 1), (1, 1), (0, 2), (1, 2))
        )
        if (determinant := xx * yy - xy * xy) <= 1e-6 * xx * yy:
            cause = "measured: two points must differ in voltage times clock"
            raise NestedError(("measured",), cause)
        a, k = (xe * yy - ye * xy) / determinant, (ye * xx - xe * xy) / determinant
        if a <= 0 or k <= 0:
            cause = "measured: these points do not fit; a slower clock must cost more a cycle"
            raise NestedError(("measured",), cause)
        return a, k


class FirmwareGate(Section):
    """What the board's image was built with: the options of CONFIG_HOPSEAL_HARVEST_GATE."""

    handshake: Joules
    signature: Joules
    brownout: Volts


class Board(Part):
    FOLDER = "boards"

    voltage: Volts
    min_voltage: Volts | None = None
    clock: Hertz | None = None
    active: Annotated[Quantity | None, _quantity(Kind.CURRENT, Kind.POWER)] = None
    sleep: Annotated[Quantity | None, _quantity(Kind.CURRENT, Kind.POWER, or_zero=True)] = None
    wake: Annotated[float, _value(Kind.PULSE, or_zero=True)] = 0
    cycles_per_instruction: Annotated[float | None, number(0.1, 100)] = None
    radio: Text | None = None
    battery: Text | None = None
    harvest_overhead: Annotated[float, _value(Kind.ENERGY, or_zero=True)] = 0
    gate: FirmwareGate | None = None
    send_signature: Annotated[float, _value(Kind.ENERGY, or_zero=True)] = 0
    algorithms: Annotated[dict[str, Algorithm], _entries(dict, "algorithms, each by its name")]
    scaling: Scaling | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> "Board":
        if (self.active is None) == (self.scaling is None):
            raise NestedError(("active",), "give either 'active' or 'scaling'")
        if self.scaling and not self.clock:
            raise NestedError(("scaling",), "'scaling' needs the board's usual 'clock'")
        if self.min_voltage and self.min_voltage > self.voltage:
            raise NestedError(("min_voltage",), "min_voltage: it cannot be above 'voltage'")
        for name, algorithm in self.algorithms.items():
            for operation, cost in algorithm:
                where = ("algorithms", name, operation)
                if cost and cost.kind is not Kind.TIME and not self.clock:
                    raise NestedError(where, f"{operation}: a count needs the board's 'clock'")
                if cost and cost.kind is Kind.INSTRUCTIONS and not self.cycles_per_instruction:
                    raise NestedError(where, f"{operation}: it needs 'cycles_per_instruction'")
        return self
