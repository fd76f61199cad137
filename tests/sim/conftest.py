# SPDX-License-Identifier: Apache-2.0
"""Runs of whole scenarios, each made once and shared by the tests that read it."""

import json
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml
from layouts import write

from hopseal.sim.console import read_events

SCENARIOS = Path(__file__).parents[2] / "renode" / "scenarios"
SHARED = Path(__file__).parents[2].parent / "shared" / "scenarios"


def shared(name):
    if not (SHARED / name).is_file():
        pytest.skip(f"needs {SHARED / name}")
    return SHARED / name


def changed(path, tmp_path, change):
    scenario = yaml.safe_load(path.read_text("utf-8"))
    change(scenario)
    (tmp_path / path.name).write_text(yaml.safe_dump(scenario), "utf-8")
    return tmp_path / path.name


@dataclass(frozen=True)
class Outcome:
    folder: Path
    summary: dict

    @property
    def nodes(self) -> dict:
        return self.summary["nodes"]

    def lost(self) -> int:
        readings = self.summary["readings"]
        assert readings["made"] > 0
        return readings["made"] - readings["delivered"]

    def counted(self, node: str, reason: str) -> int:
        return self.nodes[node]["counters"].get(reason, 0)

    def events(self, node: str, kind: str) -> list[dict]:
        """Give a node's events of one kind, each with its time in seconds under `at`."""
        events = read_events(self.folder / self.nodes[node]["log"])
        return [event | {"at": us / 1e6} for us, event in events if event["event"] == kind]


@pytest.fixture(scope="session")
def simulate(tmp_path_factory: pytest.TempPathFactory) -> Callable[..., Outcome]:
    """Runs `hopseal sim` on a shipped scenario by its name, or on any by its path.

    It runs in Renode on an image, or on the host engine if that is None.
    """

    def run(scenario: str | Path, image: Path | None, *options: str) -> Outcome:
        out = tmp_path_factory.mktemp(Path(scenario).stem)
        engine = ["--firmware", image] if image else ["--engine", "host"]
        command = ["sim", SCENARIOS / scenario, "--out", out, *engine, *options]
        subprocess.run([sys.executable, "-m", "hopseal", *command], check=True)
        return Outcome(out, json.loads((out / "summary.json").read_text("utf-8")))

    return run


@pytest.fixture
def on_host(simulate: Callable[..., Outcome], tmp_path: Path) -> Callable[..., Outcome]:
    """Runs nodes and the other keys of a scenario on the host engine."""
    return lambda nodes, **keys: simulate(write(tmp_path / "s.yaml", nodes, **keys), None)


@pytest.fixture(scope="session")
def star5(simulate: Callable[..., Outcome], image: Path) -> Outcome:
    return simulate("star5.yaml", image)
