# SPDX-License-Identifier: Apache-2.0
"""The readings that the summary counts, by the time at which they were made."""

from dataclasses import dataclass

from hopseal.report.axis import TimeAxis
from hopseal.sim.fates import Fates

_COLUMNS = 60


@dataclass(frozen=True)
class Delivery:
    made: list[int]
    delivered: list[int]


def count(fates: Fates, duration_us: int) -> Delivery:
    axis = TimeAxis(duration_us, _COLUMNS)
    delivery = Delivery([0] * _COLUMNS, [0] * _COLUMNS)
    for fate in fates.of_members():
        column = axis.column(fate.made_us)
        delivery.made[column] += 1
        delivery.delivered[column] += fate.cause is None
    return delivery
