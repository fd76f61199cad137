# SPDX-License-Identifier: Apache-2.0
"""Gives each node of a scenario its life, on the tree that a short simulation finds."""

import dataclasses
import tempfile
from dataclasses import dataclass
from pathlib import Path

from hopseal.authority import Role
from hopseal.errors import HopsealError
from hopseal.planning.model import Plan, Request, make_plan
from hopseal.planning.protocol import Schedule
from hopseal.settings import Setting
from hopseal.sim import runner, schema
from hopseal.sim.scenario import Scenario
from hopseal.sim.summary import NodeSummary, Summary
from hopseal.units import MINUTE

FORMAT_VERSION = 1
SETTLING_US = 30 * MINUTE

_INTERVALS = {
    Setting.READING_INTERVAL: "reading_interval_s",
    Setting.POLL_INTERVAL: "poll_interval_s",
    Setting.KEY_UPDATE_INTERVAL: "key_update_interval_s",
    Setting.HANDSHAKE_INTERVAL: "handshake_interval_s",
    Setting.WAKE_INTERVAL: "wake_interval_s",
}


@dataclass(frozen=True)
class NodePlan:
    role: str
    parent: str | None
    plan: Plan | None
    """None for a sink, which has mains power, and for a node that did not join."""


@dataclass(frozen=True)
class NetworkPlan:
    """The output of `--json` with a scenario."""

    version: int
    nodes: dict[str, NodePlan]


def make(scenario: Scenario, common: Request) -> NetworkPlan:
    """`common` gives the hardware, which is the same for all."""
    summary = _settled(scenario)
    below = _readers_below(scenario, summary)
    nodes = {}
    for node in scenario.nodes:
        found, plan = summary.nodes[node.name], None
        if found.parent is not None:
            try:
                plan = make_plan(_request(scenario, node, found, below[node.name], common))
            except HopsealError as error:
                raise HopsealError(f"{node.name!r}: {error}") from None
        nodes[node.name] = NodePlan(found.role, found.parent, plan)
    return NetworkPlan(FORMAT_VERSION, nodes)


def _settled(scenario: Scenario) -> Summary:
    """Run the layout alone: all nodes on from the start, and no event."""
    plain = {"start": 0, "supply": None, "sensor": None, "adc": None}
    nodes = tuple(schema.Node.model_construct(set(), **(dict(n) | plain)) for n in scenario.nodes)
    alone = scenario.changed(
        nodes=nodes, events=(), gateway=False, duration=SETTLING_US, measure_from=0
    )
    with tempfile.TemporaryDirectory() as out:
        return runner.simulate(alone, Path(out), "host").summary


def _readers_below(scenario: Scenario, summary: Summary) -> dict[str, list[float]]:
    """For each node, the reading interval of every node whose way to a sink leads through it."""
    below: dict[str, list[float]] = {name: [] for name in summary.nodes}
    for node in scenario.nodes:
        passed, above = {node.name}, summary.nodes[node.name].parent
        while above is not None and above not in passed:
            below[above].append(_schedule(scenario, node).reading_interval_s)
            passed.add(above)
            above = summary.nodes[above].parent
    return below


def _schedule(scenario: Scenario, node: schema.Node) -> Schedule:
    settings = scenario.settings_of(node)
    given = {name: settings[key] / 1000 for key, name in _INTERVALS.items() if key in settings}
    given["wake_interval_s" if node.role is Role.LEAF else "poll_interval_s"] = 0
    level = settings.get(Setting.SECURITY_LEVEL, Schedule.security_level)
    return Schedule(security_level=level, forwards=0, **given)


def _request(
    scenario: Scenario, node: schema.Node, found: NodeSummary, below: list[float], common: Request
) -> Request:
    schedule = dataclasses.replace(
        _schedule(scenario, node),
        forwards=len(below),
        forwarded_per_s=sum(1 / interval_s for interval_s in below if interval_s),
    )
    return dataclasses.replace(
        common,
        schedule=schedule,
        sign_interval_s=scenario.settings_of(node).get(Setting.SIGNED_INTERVAL, 0) / 1000,
        dbm=found.tx_dbm or 0,
    )
