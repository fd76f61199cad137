# SPDX-License-Identifier: Apache-2.0
"""Reads quantities as people type them: `2500mAh`, `10 min`, `-4 dBm`, `3.2 µA`.

Each parser raises ValueError.
"""

import re
import unicodedata
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction

from hopseal import units

DAY = 86_400
YEAR = 365.25 * DAY

_PREFIXES = {"p": 1e-12, "n": 1e-9, "u": 1e-6, "m": 1e-3, "": 1.0, "k": 1e3}
_QUANTITY = re.compile(
    r"([+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]{1,2})?) *((?:[a-z%/][a-z/ ]*2?)?)", re.I
)
_LIKE_THOUSANDS = re.compile(r"\+?[1-9][0-9]{0,2}\.[0-9]{2}0")
_CLOCK = re.compile(r"([0-9]+):([0-5][0-9]):([0-5][0-9](?:\.[0-9]+)?)")
_TERM = r"([0-9]+(?:\.[0-9]+)?) *((?!e)[a-z]+) *"
_MAX_CHARACTERS = 48
_PLAIN = str.maketrans({"\u00b5": "u", "\u03bc": "u", "\u2212": "-"})


def _prefixed(symbol: str, prefixes: str, size: float = 1) -> dict[str, float]:
    return {prefix + symbol: _PREFIXES[prefix] * size for prefix in (*prefixes, "")}


def _words(sizes: dict[str, float]) -> dict[str, float]:
    return {word: size for words, size in sizes.items() for word in words.split()}


_TIMES = _words(
    {
        "us": 1e-6,
        "ms msec millisecond milliseconds": 1e-3,
        "s sec secs second seconds": 1,
        "min mins minute minutes": 60,
        "h hr hrs hour hours": 3600,
        "d day days": DAY,
        "week weeks": 7 * DAY,
        "y yr year years": YEAR,
    }
)
_JOULES = _prefixed("j", "numk") | _prefixed("wh", "um", 3600) | _words({"joule joules": 1})


class Kind(Enum):
    """An example, the least and the most that make sense, and the size of each lower-case unit."""

    TIME = "10 min", 1e-6, 100 * YEAR, _TIMES
    VOLTAGE = "3.3 V", 0.1, 100, _prefixed("v", "m") | _words({"volt volts": 1})
    CURRENT = "3.3 mA", 1e-12, 10, _prefixed("a", "num")
    POWER = "12 mW", 1e-12, 1000, _prefixed("w", "num")
    ENERGY = "2 mJ", 1e-9, 1e9, _JOULES
    CHARGE = "2500 mAh", 1e-3, 1e7, _prefixed("ah", "um", 3600)
    PULSE = "1.5 uC", 1e-12, 1, _prefixed("c", "num")
    CAPACITANCE = "0.47 F", 1e-9, 1e5, _prefixed("f", "num") | _words({"farad farads": 1})
    CLOCK = "8 MHz", 1e3, 1e10, {"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9}
    CYCLES = "375000 cycles", 1, 1e13, {"cycles": 1}
    INSTRUCTIONS = "263000 instructions", 1, 1e13, {"instructions": 1}
    PER_BIT = "0.2 uJ/bit", 1e-15, 1, _prefixed("j/bit", "pnum")
    PER_AREA = "10 uW/cm2", 1e-6, 1400, _prefixed("w/cm2", "um", 1e4) | _prefixed("w/m2", "m")
    PER_YEAR = "2 %/year", 1e-6 / YEAR, 12 / YEAR, _words({"%/year %/yr %/y": 0.01 / YEAR})

    def __init__(self, example: str, least: float, most: float, sizes: dict[str, float]) -> None:
        self.example, self.least, self.most, self.sizes = example, least, most, sizes


@dataclass(frozen=True)
class Quantity:
    """In SI units. A charge is in coulombs."""

    value: float
    kind: Kind

    def watts(self, volts: float) -> float:
        """The power of a current or a power."""
        return self.value * volts if self.kind is Kind.CURRENT else self.value


def _split(text: str, expected: str) -> tuple[str, str]:
    """Give the number and the unit, as they were written."""
    if len(text) > _MAX_CHARACTERS:
        raise ValueError(f"a quantity has at most {_MAX_CHARACTERS} characters")
    plain = "".join(" " if unicodedata.category(c) == "Zs" else c for c in text)
    plain = plain.translate(_PLAIN).replace("m\N{SUPERSCRIPT TWO}", "m2").strip()
    if not (match := _QUANTITY.fullmatch(plain)):
        grouped = re.search(r",|[0-9][' \u2019_][0-9]", plain)
        hint = "; write a decimal point, and no thousands separator" if grouped else ""
        expected = "a number" if re.match(r"[+-]?[0-9]*\.[0-9]*\.", plain) else expected
        raise ValueError(f"{text!r} is not {expected}{hint}")
    return match[1], match[2]


def parse_number(text: str, unit: str = "") -> Fraction:
    """Give a number exactly. It may be followed by `unit`."""
    digits, found = _split(text, "a number")
    if found.lower() not in ("", unit.lower()):
        raise ValueError(f"{text!r} must be " + (f"in {unit}" if unit else "a plain number"))
    return Fraction(digits)


def _terms(text: str) -> list[tuple[str, str]]:
    """Give the numbers and units of `5 min`, `1h30min` or `01:30:00`."""
    plain = text.strip().lower() if len(text) <= _MAX_CHARACTERS else ""
    if clock := _CLOCK.fullmatch(plain):
        return list(zip(clock.groups(), ("h", "min", "s"), strict=True))
    if re.fullmatch("[0-9]+:[0-9]+", plain):
        raise ValueError(f"{text!r} may be hours or minutes; write 5min, 1h30min or 01:30:00")
    if re.fullmatch(f"(?:{_TERM}){{2,}}", plain):
        terms = re.findall(_TERM, plain)
        sizes = [_TIMES.get(unit, 0) for _, unit in terms]
        if all(sizes) and sizes != sorted(set(sizes), reverse=True):
            raise ValueError(f"{text!r} must go from the largest unit to the smallest")
        return terms
    return [_split(text, "a number")]


def _seconds(text: str) -> Fraction:
    total = Fraction()
    for digits, unit in _terms(text):
        value, size = Fraction(digits), _TIMES.get(unit.lower(), 0)
        if value and not size:
            raise ValueError(f"{text!r} needs one of the units ms, s, min, h or d")
        total += value * Fraction(round(size * units.SECOND), units.SECOND)
    return total


def refuse_thousands(text: str) -> None:
    """For a place where a point may group thousands, such as a table with decimal commas."""
    if grouped := re.match(r"\+?([1-9][0-9]{0,2})\.([0-9]{3})(?![0-9.])(.{0,16})", text):
        whole, rest, unit = grouped.groups()
        fraction = f"{whole}.{rest.rstrip('0') if rest.endswith('0') else rest + '0'}".rstrip(".")
        raise ValueError(
            f"{text[:48]!r} is ambiguous: write {whole}{rest}{unit} or {fraction}{unit}"
        )


def parse_time(text: str) -> int:
    """Give a time exactly, in whole microseconds. Only zero may go without a unit."""
    micros = _seconds(text) * units.SECOND
    if micros.denominator != 1:
        raise ValueError(f"{text!r} is finer than a microsecond")
    return int(micros)


def parse(text: str, *kinds: Kind, or_zero: bool = False) -> Quantity:
    """Read a positive quantity of one of `kinds`. Only zero needs no unit."""
    examples = " or ".join(repr(kind.example) for kind in kinds)
    if Kind.TIME in kinds and re.search(r"[0-9]:[0-9]|[0-9] *(?!e)[a-z]+ *[0-9].*[a-z]", text):
        digits, unit = str(_seconds(text)), "s"
    else:
        digits, unit = _split(text, f"a quantity such as {examples}")
    number, unit = float(Fraction(digits)), unit.replace(" ", "")
    kind = next((kind for kind in kinds if unit.lower() in kind.sizes), None)
    if number == 0 and or_zero and (kind or not unit):
        return Quantity(0, kind or kinds[0])
    if number <= 0:
        raise ValueError(f"{text!r} must be more than zero")
    if kind is None:
        raise ValueError(f"{text!r} needs a unit as in {examples}")
    # Nobody means megaampere-hours, but MJ is real and MF has meant microfarads.
    if re.match("M(?!(?i:in))", unit) and kind not in (Kind.CLOCK, Kind.CHARGE):
        raise ValueError(f"{text!r} is ambiguous: write milli as a small m, and micro as u")
    if _LIKE_THOUSANDS.fullmatch(digits) and unit.lower() in (
        "mah",
        "mwh",
        "j",
        "uf",
        "cycles",
        "instructions",
    ):
        readings = f"{digits.replace('.', '')} {unit} or {number:g} {unit}"
        raise ValueError(f"{text!r} is ambiguous: write {readings}")
    size = kind.sizes[unit.lower()]
    if not kind.least <= (value := float(f"{number * size:.15g}")) <= kind.most:
        span = f"{kind.least / size:g} to {kind.most / size:g} {unit}"
        raise ValueError(f"{text!r} must be from {span}")
    return Quantity(value, kind)
