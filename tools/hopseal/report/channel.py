# SPDX-License-Identifier: Apache-2.0
"""The simulated channel's true margins over a run, as nodes move and losses are set."""

from collections import deque
from functools import cache

from hopseal.compare.channel import path_loss_db, shadowing_db
from hopseal.report.axis import TimeAxis
from hopseal.sim import plan
from hopseal.sim.run import Run


@cache
def _path_loss_db(channel: plan.Channel, a: plan.Position, b: plan.Position) -> float:
    return float(path_loss_db(channel, (a, b))[0, 1])


class Margins:
    def __init__(self, run: Run, axis: TimeAxis) -> None:
        values = run.scenario.values
        self._channel = values.channel.planned()
        self._shadowing = shadowing_db(self._channel, values.seed, len(run.nodes))
        self._measured = run.timeline.measured is not None
        self._states = []
        places = [node.position for node in run.nodes]
        extra: dict[tuple[int, int], float] = {}
        links: dict[tuple[int, int], float] = {}
        actions = deque(run.timeline.actions)
        for column in range(axis.columns):
            while actions and axis.column(actions[0].time_us) <= column:
                action = actions.popleft()
                if isinstance(action, plan.Move):
                    places[action.node] = action.position
                elif isinstance(action, plan.Loss):
                    extra[action.source, action.destination] = action.db
                elif isinstance(action, plan.Link) and action.channel == values.radio_channel:
                    links[action.source, action.destination] = action.gain_db - action.floor_dbm
            self._states.append((places.copy(), extra.copy(), links.copy()))

    def db(self, source: int, destination: int, column: int, dbm: int) -> int | None:
        """Give the mean signal above the noise at the end of a column. A dead link has none."""
        places, extra, links = self._states[column]
        if self._measured:
            margin = links.get((source, destination), plan.DEAD_DB)
            if margin < plan.DEAD_DB / 2:
                return None
            return round(dbm + margin - extra.get((source, destination), 0))
        loss = _path_loss_db(self._channel, places[source], places[destination])
        loss += float(self._shadowing[source, destination]) + extra.get((source, destination), 0)
        return round(dbm - loss - self._channel.noise_dbm)
