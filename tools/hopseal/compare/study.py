# SPDX-License-Identifier: Apache-2.0
"""Which runs a comparison needs, and what they add up to."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from hopseal.compare import runs
from hopseal.compare.optimum import Optimum, cap_dbm, optimum
from hopseal.compare.runs import Energy, Run
from hopseal.errors import HopsealError
from hopseal.radio import Radio
from hopseal.settings import Objective
from hopseal.sim import images
from hopseal.sim.fates import IN_FLIGHT_US
from hopseal.sim.scenario import Scenario

FORMAT_VERSION = 1
GOOD_FIXED_DELIVERY = 0.99
MEASURES = {"radiated": "data_radiated_uj", "battery": "data_charge_uc"}
"""The field of `Energy` that each objective minimises."""

_VARIED = ("txpower_policy", "txpower_objective", "txpower_fixed_dbm")
_ADAPTIVE = {
    "margin/radiated": ("txpower_policy=margin", "txpower_objective=radiated"),
    "margin/battery": ("txpower_policy=margin", "txpower_objective=battery"),
    "threshold": ("txpower_policy=threshold",),
    "threshold_floor": ("txpower_policy=threshold_floor",),
}


@dataclass(frozen=True)
class Row:
    """One policy. Its figures are None unless every seed finished, so that all rows compare."""

    name: str
    fixed_dbm: int | None
    delivery: float | None
    worst_delivery: float | None
    energy: Energy | None
    """The mean over the seeds."""
    runs: list[Run]
    stopped_seeds: list[int]


@dataclass(frozen=True)
class BestFixed:
    """The cheapest fixed level that delivered 99% on one seed, known only in hindsight."""

    dbm: int
    energy: float


@dataclass(frozen=True)
class Bound:
    """One objective's yardsticks. Lists go by seed."""

    energy: float
    delivery: float
    optima: list[Optimum]
    best_fixed: list[BestFixed | None]


@dataclass(frozen=True)
class Comparison:
    """compare.json. docs/planning.md defines each field."""

    version: int
    scenario: str
    changes: list[str]
    seeds: list[int]
    policies: list[Row]
    optimum: dict[str, Bound]


class Study:
    """A comparison that has been checked and not yet run. Raises HopsealError."""

    def __init__(
        self, path: Path, changes: Sequence[str] = (), seeds: int = 10, only: Sequence[str] = ()
    ) -> None:
        scenario = Scenario(path, changes)
        _check(scenario, changes)
        images.for_host(scenario, None)
        self._path, self._changes = path, tuple(changes)
        self.seeds = [(scenario.values.seed + step) % 2**64 for step in range(seeds)]

        radio = Radio.load("nrf52840")
        cap = max(cap_dbm(radio, scenario.settings_of(node)) for node in scenario.nodes)
        self._fixed = {f"fixed/{dbm}": dbm for dbm in sorted(radio.transmit_ma) if dbm <= cap}
        policies: dict[str, tuple[str, ...]] = dict(_ADAPTIVE)
        for name, dbm in self._fixed.items():
            policies[name] = ("txpower_policy=fixed", f"txpower_fixed_dbm={dbm}")
        self.policies = _chosen(policies, only)
        self._optima = {
            name: [
                optimum(Scenario(path, [*changes, f"seed={seed}"]), Objective[name.upper()])
                for seed in self.seeds
            ]
            for name in MEASURES
        }

    def run(
        self, workers: int, seconds_each: float, done: Callable[[], None] = lambda: None
    ) -> Comparison:
        jobs = [
            runs.Job(self._path, (*self._changes, *policy, f"seed={seed}"), seconds_each)
            for policy in self.policies.values()
            for seed in self.seeds
        ]
        results = iter(runs.run_all(jobs, workers, done))
        rows = [
            summarise(name, self._fixed.get(name), {seed: next(results) for seed in self.seeds})
            for name in self.policies
        ]
        bounds = {
            name: Bound(
                fmean(each.energy for each in optima),
                round(fmean(each.delivery for each in optima), 9),
                optima,
                [best_fixed(rows, seed, MEASURES[name]) for seed in self.seeds],
            )
            for name, optima in self._optima.items()
        }
        changes = list(self._changes)
        return Comparison(FORMAT_VERSION, self._path.name, changes, self.seeds, rows, bounds)


def _check(scenario: Scenario, changes: Sequence[str]) -> None:
    if scenario.values.channel.trace is not None:
        raise scenario.error(
            ("channel", "trace"),
            "the optimum needs a modelled channel; on a trace, compare runs of "
            "'hopseal sim --set txpower_policy=...'",
        )
    for change in changes:
        if (key := change.partition("=")[0].strip().lower().removeprefix("config.")) in _VARIED:
            raise HopsealError(f"--set: compare varies {key} itself; choose policies with --only")
    for index, node in enumerate(scenario.nodes):
        for key in _VARIED:
            if getattr(node.config, key) is not None:
                cause = f"compare varies {key} for all nodes; remove it from {node.name!r}"
                raise scenario.error(("nodes", index, "config", key), cause)
    if scenario.values.duration - scenario.values.measure_from <= IN_FLIGHT_US:
        cause = "no reading counts: the run must last more than 15 s beyond measure_from"
        raise scenario.error(("duration",), cause)


def _chosen(
    policies: dict[str, tuple[str, ...]], only: Sequence[str]
) -> dict[str, tuple[str, ...]]:
    """A word names one policy, or all before a slash: `fixed/-8`, `fixed`."""
    wanted = set()
    for word in (each.strip().lower().replace("/+", "/") for each in only):
        if not (named := {name for name in policies if word in (name, name.partition("/")[0])}):
            raise HopsealError(f"--only: {word!r} is not known; use one of {', '.join(policies)}")
        wanted |= named
    return {name: policy for name, policy in policies.items() if name in wanted or not only}


def summarise(name: str, fixed_dbm: int | None, by_seed: dict[int, Run | None]) -> Row:
    finished = [run for run in by_seed.values() if run]
    if stopped := [seed for seed, run in by_seed.items() if not run]:
        return Row(name, fixed_dbm, None, None, None, finished, stopped)
    columns = zip(*(dataclasses.astuple(run.energy) for run in finished), strict=True)
    made = sum(run.made for run in finished)
    delivery = sum(run.delivered for run in finished) / max(1, made)
    worst = min(run.delivery for run in finished)
    return Row(name, fixed_dbm, delivery, worst, Energy(*map(fmean, columns)), finished, [])


def best_fixed(rows: Sequence[Row], seed: int, measure: str) -> BestFixed | None:
    good = [
        BestFixed(row.fixed_dbm, getattr(run.energy, measure))
        for row in rows
        for run in row.runs
        if row.fixed_dbm is not None and run.seed == seed and run.delivery >= GOOD_FIXED_DELIVERY
    ]
    return min(good, key=lambda each: each.energy, default=None)
