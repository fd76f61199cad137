# SPDX-License-Identifier: Apache-2.0
"""The readings that the summary counts, by the time at which they were made."""

from dataclasses import dataclass

from hopseal.report.axis import TimeAxis
from hopseal.sim.summary import IN_FLIGHT_US, Run

_COLUMNS = 60


@dataclass(frozen=True)
class Delivery:
    made: list[int]
    delivered: list[int]


def count(run: Run) -> Delivery:
    values = run.scenario.values
    axis = TimeAxis(values.duration, _COLUMNS)
    arrived = {
        report[1:]
        for history, node in zip(run.histories, run.scenario.nodes, strict=True)
        if node.collects
        for report in history.reported
    }
    delivery = Delivery([0] * _COLUMNS, [0] * _COLUMNS)
    for node, history in zip(run.nodes, run.histories, strict=True):
        if run.scenario.nodes[node.index].foreign:
            continue
        address, end_us = node.eui64.hex(), values.duration - IN_FLIGHT_US
        end_us = min(end_us, run.timeline.revoked_at.get(node.index, end_us))
        for time_us, boot, sequence in history.made:
            if values.measure_from <= time_us < end_us:
                column = axis.column(time_us)
                delivery.made[column] += 1
                delivery.delivered[column] += (address, boot, sequence) in arrived
    return delivery
