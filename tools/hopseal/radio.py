# SPDX-License-Identifier: Apache-2.0
"""A radio's supply currents, from a data file in radios/."""

from dataclasses import dataclass
from importlib import resources
from itertools import pairwise

import yaml


@dataclass(frozen=True)
class Radio:
    volts: float
    listen_ma: float
    sleep_ma: float
    transmit_ma: dict[int, float]

    @classmethod
    def load(cls, name: str) -> "Radio":
        text = (resources.files("hopseal") / "radios" / f"{name}.yaml").read_text("utf-8")
        return cls(**yaml.safe_load(text))

    def transmit_current_ma(self, dbm: float) -> float:
        """Interpolate between the listed levels; past the ends, give the nearest."""
        levels = sorted(self.transmit_ma.items())
        dbm = max(dbm, levels[0][0])
        for (low, low_ma), (high, high_ma) in pairwise(levels):
            if dbm <= high:
                return low_ma + (high_ma - low_ma) * (dbm - low) / (high - low)
        return levels[-1][1]
