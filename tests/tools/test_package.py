# SPDX-License-Identifier: Apache-2.0
"""The wheel holds all that the commands need, away from the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

from hopseal.sim.renode import find_renode

ROOT = Path(__file__).parents[2]
SCENARIO = """
duration: 8s
config: {reading_interval: 1s}
nodes:
  - {name: sink, at: [0, 0, 0], role: sink}
  - {name: sensor, at: [5, 0, 0]}
"""


def test_an_installed_wheel_provisions_plans_and_simulates(tmp_path, bare_image):
    site = tmp_path / "site"
    environment = os.environ | {"PYTHONPATH": str(site), "HOPSEAL_RENODE": str(find_renode())}
    environment["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    environment.pop("HOPSEAL_NETWORK", None)

    def run(*words):
        options = {"cwd": tmp_path, "env": environment, "text": True, "stderr": subprocess.STDOUT}
        return subprocess.check_output([sys.executable, *words], **options)

    run("-m", "pip", "wheel", "--no-index", "--no-deps", "--no-build-isolation", ROOT)
    run(
        "-m", "pip", "install", "--no-index", "--no-deps", "--target", site, *tmp_path.glob("*.whl")
    )
    assert run("-c", "import hopseal; print(hopseal.__file__)").startswith(str(site))

    (tmp_path / "devices.csv").write_text("eui64\nf4ce360000000a01\n")
    (tmp_path / "site.yaml").write_text(SCENARIO)
    hopseal = site / "bin" / "hopseal"
    run(hopseal, "init")
    run(hopseal, "factory", "devices.csv", "--board", "nrf52840dk", "--out", "hex")
    assert (tmp_path / "hex" / "f4ce360000000a01.hex").is_file()
    assert "nrf52840" in run(hopseal, "plan").lower()
    run(hopseal, "sim", "site.yaml", "--firmware", bare_image, "--out", "run")
    summary = json.loads((tmp_path / "run" / "summary.json").read_text())
    assert summary["nodes"]["sensor"]["parent"] == "sink"

    assert "Building the host engine" in run(hopseal, "demo")
    assert (tmp_path / "hopseal-demo" / "report.html").is_file()
    again = run(hopseal, "sim", "site.yaml", "--engine", "host", "--out", "run")
    assert "Building" not in again
    assert json.loads((tmp_path / "run" / "summary.json").read_text())["engine"] == "host"
