# SPDX-License-Identifier: Apache-2.0
"""A node's run-time settings: the one source of their names, numbers and ranges.

scripts/settings_reference.py writes the C table and the manual's page from this.
"""

from dataclasses import dataclass
from enum import Enum, IntEnum
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, BeforeValidator, create_model

from hopseal import quantities
from hopseal.fields import Section, choice, number, scalar, time
from hopseal.units import DAY, HOUR, MILLISECOND, SECOND


class Policy(IntEnum):
    FIXED = 0
    MARGIN = 1
    THRESHOLD = 2
    THRESHOLD_FLOOR = 3


class Objective(IntEnum):
    BATTERY = 0
    RADIATED = 1


class Plain(IntEnum):
    ON = 0
    OFF = 1


class Unit(Enum):
    """What flash holds a value in."""

    COUNT = ""
    MS = "ms"
    DBM = "dBm"
    UF = "uF"


@dataclass(frozen=True)
class Values:
    """What a setting may be, in its unit. An image may allow less."""

    unit: Unit
    least: int
    most: int
    zero: str = ""
    """What 0 means, if it is allowed below `least`."""
    words: type[IntEnum] | None = None


def _interval(least_us: int, most_us: int = 24 * DAY, zero: str = "") -> Values:
    return Values(Unit.MS, least_us // MILLISECOND, most_us // MILLISECOND, zero)


def _one_of(words: type[IntEnum]) -> Values:
    return Values(Unit.COUNT, 0, len(words) - 1, words=words)


_POWER = Values(Unit.DBM, -40, 20)
_NO_MIC = 4


class Setting(IntEnum):
    """Flash holds a setting under its number, which never changes."""

    values: Values
    about: str

    def __new__(cls, stored_as: int, values: Values, about: str) -> "Setting":
        member = int.__new__(cls, stored_as)
        member._value_, member.values, member.about = stored_as, values, about
        return member

    READING_INTERVAL = (
        0,
        _interval(100 * MILLISECOND, zero="no readings"),
        "How often the application takes a reading",
    )
    KEY_UPDATE_INTERVAL = 1, _interval(SECOND), "How often a link's key is updated"
    HANDSHAKE_INTERVAL = 2, _interval(5 * SECOND), "How often a link runs a new handshake"
    SECURITY_LEVEL = (
        3,
        Values(Unit.COUNT, 1, 7),
        f"The IEEE 802.15.4 level of data frames, but not {_NO_MIC}, which authenticates nothing",
    )
    MAX_NEIGHBORS = (
        4,
        Values(Unit.COUNT, 1, 127),
        "How many links the node keeps, at most the image's CONFIG_HOPSEAL_NEIGHBOR_SLOTS",
    )
    POLL_INTERVAL = (
        5,
        _interval(100 * MILLISECOND, HOUR, zero="a leaf that never sleeps"),
        "How often a leaf asks its parent for what waits",
    )
    TXPOWER_POLICY = 6, _one_of(Policy), "How the power of each frame is chosen"
    TXPOWER_OBJECTIVE = 7, _one_of(Objective), "What the choice of parent and power saves"
    TXPOWER_FIXED_DBM = 8, _POWER, "The fixed policy's power, rounded down to a level of the radio"
    TXPOWER_MAX_DBM = 9, _POWER, "The regulatory cap on every frame"
    STORE_CAPACITANCE = (
        10,
        Values(Unit.UF, 1, 1_000_000_000, zero="no harvest gate"),
        "The capacitor that the harvest gate guards",
    )
    SIGNED_INTERVAL = (
        11,
        _interval(SECOND, zero="signing only when challenged"),
        "How often the application signs a reading",
    )
    WAKE_INTERVAL = (
        12,
        _interval(100 * MILLISECOND, 2 * SECOND, zero="a router that never sleeps"),
        "How often a router listens. Any other node takes it as the interval of routers near it",
    )
    PLAIN_READINGS = (
        13,
        _one_of(Plain),
        "Whether readings go to the sink unsealed while no gateway answers",
    )


def microfarads(text: str, *, or_zero: bool = False) -> int:
    """Read a capacitance, such as `0.47F`. Raises ValueError."""
    farads = quantities.parse(text, quantities.Kind.CAPACITANCE, or_zero=or_zero).value
    values = Setting.STORE_CAPACITANCE.values
    if farads and not values.least / 1e6 <= farads <= values.most / 1e6:
        raise ValueError(f"{text!r} must be from {values.least} uF to {values.most / 1e6:g} F")
    return round(farads * 1e6)


def _needs_a_mic(level: int) -> int:
    if level == _NO_MIC:
        raise ValueError(f"level {_NO_MIC} has no authentication; use 1, 2, 3, 5, 6 or 7")
    return level


def _parser(values: Values) -> BeforeValidator:
    if values.words:
        return choice(values.words)
    if values.unit is Unit.MS:
        span = (values.least * MILLISECOND, values.most * MILLISECOND)
        return time(*span, step=MILLISECOND, or_zero=bool(values.zero))
    if values.unit is Unit.UF:
        return scalar(lambda text: microfarads(text, or_zero=True))
    return number(values.least, values.most, values.unit.value, whole=True)


def _field(setting: Setting) -> Any:
    checks = [AfterValidator(_needs_a_mic)] if setting is Setting.SECURITY_LEVEL else []
    return Annotated[(int | None, _parser(setting.values), *checks)], None


class _Given(Section):
    def stored(self) -> dict[Setting, int]:
        """Give those that are set as flash holds them, with intervals in milliseconds."""
        given = ((Setting[name.upper()], value) for name, value in self if value is not None)
        return {
            setting: int(value) // (MILLISECOND if setting.values.unit is Unit.MS else 1)
            for setting, value in given
        }


if TYPE_CHECKING:
    Settings = _Given
else:
    # A key for each setting, in microseconds and microfarads. None leaves the firmware's default.
    Settings = create_model(
        "Settings", __base__=_Given, **{each.name.lower(): _field(each) for each in Setting}
    )
