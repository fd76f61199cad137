# SPDX-License-Identifier: Apache-2.0
"""The Zephyr image and the bare image in one network."""

import pytest

SCENARIO = """\
duration: 40s
config: {{reading_interval: 2s, key_update_interval: 8s, handshake_interval: 20s}}
nodes:
  - {{name: sink, at: [0, 0, 0], role: sink, {sink}}}
  - {{name: member, at: [10, 0, 0], {member}}}
"""


@pytest.mark.parametrize(("sink", "member"), [("zephyr", "bare"), ("bare", "zephyr")])
def test_they_shake_hands_and_exchange_readings(
    simulate, zephyr_image, bare_image, tmp_path, sink, member
):
    choose = {"bare": "firmware: bare", "zephyr": ""}
    path = tmp_path / "mixed.yaml"
    path.write_text(SCENARIO.format(sink=choose[sink], member=choose[member]))
    run = simulate(path, zephyr_image)
    assert [node["firmware"] for node in run.nodes.values()] == [sink, member]
    assert run.summary["keys"]["handshakes"] >= 2
    assert run.summary["keys"]["updates"] >= 1
    readings = run.summary["readings"]
    assert readings["made"] >= 11
    assert (readings["delivered"], readings["duplicates"]) == (readings["made"], 0)
