# SPDX-License-Identifier: Apache-2.0
"""A node's run-time settings, as in include/hopseal/settings.h."""

from enum import IntEnum
from typing import Annotated

from pydantic import field_validator

from hopseal.fields import Section, choice, number, scalar, time
from hopseal.planning import quantities
from hopseal.units import DAY, HOUR, MILLISECOND, SECOND


class Setting(IntEnum):
    """The numbers under which flash holds the settings."""

    READING_INTERVAL = 0
    KEY_UPDATE_INTERVAL = 1
    HANDSHAKE_INTERVAL = 2
    SECURITY_LEVEL = 3
    MAX_NEIGHBORS = 4
    POLL_INTERVAL = 5
    TXPOWER_POLICY = 6
    TXPOWER_OBJECTIVE = 7
    TXPOWER_FIXED_DBM = 8
    TXPOWER_MAX_DBM = 9
    STORE_CAPACITANCE = 10
    SIGNED_INTERVAL = 11


class Policy(IntEnum):
    FIXED = 0
    MARGIN = 1
    THRESHOLD = 2
    THRESHOLD_FLOOR = 3


class Objective(IntEnum):
    BATTERY = 0
    RADIATED = 1


_LONGEST = 24 * DAY
_SHORTEST = 100 * MILLISECOND


def microfarads(text: str, *, or_zero: bool = False) -> int:
    """Read a capacitance, such as `0.47F`. Raises ValueError."""
    farads = quantities.parse(text, quantities.Kind.CAPACITANCE, or_zero=or_zero).value
    if farads and not 1e-6 <= farads <= 1000:
        raise ValueError(f"{text!r} must be from 1 uF to 1000 F")
    return round(farads * 1e6)


def _microfarads_or_zero(text: str) -> int:
    return microfarads(text, or_zero=True)


class Settings(Section):
    """In microseconds and microfarads. None leaves a setting at the firmware's default."""

    reading_interval: Annotated[
        int | None, time(_SHORTEST, _LONGEST, step=MILLISECOND, or_zero=True)
    ] = None
    key_update_interval: Annotated[int | None, time(SECOND, _LONGEST, step=MILLISECOND)] = None
    handshake_interval: Annotated[int | None, time(5 * SECOND, _LONGEST, step=MILLISECOND)] = None
    security_level: Annotated[int | None, number(1, 7, whole=True)] = None
    max_neighbors: Annotated[int | None, number(1, 255, whole=True)] = None
    poll_interval: Annotated[int | None, time(_SHORTEST, HOUR, step=MILLISECOND, or_zero=True)] = (
        None
    )
    txpower_policy: Annotated[Policy | None, choice(Policy)] = None
    txpower_objective: Annotated[Objective | None, choice(Objective)] = None
    txpower_fixed_dbm: Annotated[int | None, number(-40, 20, "dBm", whole=True)] = None
    txpower_max_dbm: Annotated[int | None, number(-40, 20, "dBm", whole=True)] = None
    store_capacitance: Annotated[int | None, scalar(_microfarads_or_zero)] = None
    signed_interval: Annotated[
        int | None, time(SECOND, _LONGEST, step=MILLISECOND, or_zero=True)
    ] = None

    @field_validator("security_level")
    @classmethod
    def _needs_a_mic(cls, level: int) -> int:
        if level == 4:
            raise ValueError("level 4 has no authentication; use 1, 2, 3, 5, 6 or 7")
        return level

    def stored(self) -> dict[Setting, int]:
        """Give those that are set as flash holds them, with intervals in milliseconds."""
        return {
            Setting[name.upper()]: int(value) // (MILLISECOND if name.endswith("_interval") else 1)
            for name, value in self
            if value is not None
        }
