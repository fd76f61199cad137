# SPDX-License-Identifier: Apache-2.0
"""Runs the benchmark's networks in Renode."""

import csv
import dataclasses
from collections.abc import Sequence
from pathlib import Path

from hopseal.bench.costs import MIPS
from hopseal.sim import network, plan, renode, runner
from hopseal.sim.scenario import Scenario
from hopseal.sim.timeline import Timeline
from hopseal.units import SECOND

NETWORK = Path(__file__).with_name("network.yaml")
SPEED_SECONDS = 60


def _plan(scenario: Scenario, images: Sequence[Path]) -> plan.Plan:
    nodes = network.provision(scenario, [image.resolve() for image in images])
    return runner.make_plan(scenario, Timeline(scenario), nodes)


def run_pairs(scenario: Scenario, image: Path, baseline: Path, out_dir: Path) -> None:
    """The baseline executes too many blocks to write down, so it has only its turns."""
    images = [baseline if node.name.startswith("baseline") else image for node in scenario.nodes]
    traced = frozenset(index for index, each in enumerate(images) if each is image)
    probe = plan.Probe(MIPS, turns=True, blocks=traced)
    renode.run(dataclasses.replace(_plan(scenario, images), probe=probe), out_dir, lambda _: None)


def run_speed(path: Path, count: int, image: Path, out_dir: Path) -> tuple[float, float]:
    """Give the wall and CPU seconds for each virtual one, with a scenario's first nodes."""
    scenario = Scenario(path, [f"duration={SPEED_SECONDS}s", "measure_from=0s"])
    whole = _plan(scenario, [image] * len(scenario.nodes))
    part = dataclasses.replace(whole, nodes=whole.nodes[:count], actions=(), probe=plan.Probe())
    renode.run(part, out_dir, lambda _: None)
    with (out_dir / plan.EFFORT_CSV).open(newline="") as table:
        (effort,) = csv.DictReader(table)
    seconds = part.duration_us / SECOND
    return float(effort["wall_s"]) / seconds, float(effort["cpu_s"]) / seconds
