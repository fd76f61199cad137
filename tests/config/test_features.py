# SPDX-License-Identifier: Apache-2.0
"""The host port builds and delivers with each optional feature off."""

import subprocess
from pathlib import Path

import pytest

from hopseal.sim import images, runner
from hopseal.sim.scenario import Scenario

ROOT = Path(__file__).parents[2]
FEATURES = ["ENERGY", "HARVEST_GATE", "SIGNING", "TXPOWER_WITH_THRESHOLD", "KEY_LOG", "WINDOWS"]


@pytest.mark.parametrize("feature", FEATURES)
def test_a_network_works_without(feature, tmp_path, monkeypatch):
    fragment = tmp_path / "off.conf"
    fragment.write_text(f"CONFIG_HOPSEAL_{feature}=n\n", "ascii")
    build = tmp_path / "build"
    # Without optimisation, each build takes a few seconds.
    options = [f"-DEXTRA_CONF_FILE={fragment}", "-DCMAKE_BUILD_TYPE=Debug"]
    subprocess.run(
        ["cmake", "-GNinja", "-S", ROOT / "port/host", "-B", build, *options], check=True
    )
    subprocess.run(["cmake", "--build", build], check=True)
    assert f"CONFIG_HOPSEAL_{feature} " not in next(build.rglob("autoconf.h")).read_text("utf-8")

    monkeypatch.setattr(images, "HOST_PROGRAM", build / "hopseal-host")
    result = runner.simulate(
        Scenario(ROOT / "renode/scenarios/star5.yaml"), tmp_path / "run", "host"
    )
    readings = result.summary.readings
    assert readings.delivered + readings.destroyed == readings.made > 90
    assert result.has_key_table == (feature != "KEY_LOG")
