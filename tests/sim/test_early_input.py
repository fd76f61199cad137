# SPDX-License-Identifier: Apache-2.0
"""A computer may be typing while a node boots."""

SCENARIO = """
duration: 2s
nodes: [{name: sink, at: [0, 0, 0], role: sink}]
events: [{at: 1s, reboot: sink}, {at: 1s, console: {node: sink, line: hopseal nonsense}}]
"""


def test_input_during_the_boot_does_not_stop_it(simulate, image, tmp_path):
    (tmp_path / "early.yaml").write_text(SCENARIO)
    run = simulate(tmp_path / "early.yaml", image)
    assert len(run.events("sink", "boot")) == 2
    assert len(run.events("sink", "counters")) == 1
