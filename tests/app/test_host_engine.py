# SPDX-License-Identifier: Apache-2.0
"""The host engine's files and errors, on plans whose nodes are not provisioned."""

import struct
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from hopseal.errors import HopsealError
from hopseal.sim import host
from hopseal.sim import plan as p

HERE = p.Position(0.0, 0.0, 0)
NETWORK = "network 1 1 40 3 12 3.5 4 3 -100\n"


def blank_plan(program: Path, *actions: p.Action) -> p.Plan:
    node = p.Node(0, "blank.log", bytes(8), HERE, 1_500_000, 0, b"\xff" * 4096, program)
    return p.Plan(10_000_000, 2**64 - 1, p.Channel(), (node,), actions)


def test_a_node_prints_only_while_it_has_power(host_program: Path, tmp_path: Path) -> None:
    done: list[int] = []
    plan = blank_plan(
        host_program,
        p.Console(1_000_000, 0, "too early"),
        p.Console(2_000_001, 0, "run 0"),
        p.PowerOff(3_000_000, 0),
        p.Reboot(4_000_000, 0),
    )
    host.run(plan, tmp_path, done.append)
    assert (tmp_path / "blank.log").read_text().splitlines() == [
        '[      1.500000] {"event":"halted","reason":"unprovisioned"}',
        '[      2.000001] {"event":"error","reason":"unknown_command"}',
    ]
    assert (tmp_path / p.RADIO_CSV).read_text() == "node,listen_us,transmit_us\n0,0,0\n"
    assert done == sorted(done)
    assert done[-1] == plan.duration_us


def test_a_replay_repeats_its_window_with_the_same_spacing(
    host_program: Path, tmp_path: Path
) -> None:
    injections = [p.Inject(t, HERE, -4, b"123456789") for t in (10, 20_000, 30_000, 40_000)]
    replay = p.Replay(2_000_000, HERE, 8, 20_000, 40_000)
    host.run(blank_plan(host_program, *injections, replay), tmp_path, lambda _: None)
    assert (tmp_path / p.AIR_CSV).read_text().split()[4:] == [
        "40000,-1,-4",
        "2000000,-1,8",
        "2010000,-1,8",
    ]
    capture = (tmp_path / p.AIR_PCAP).read_bytes()
    assert capture[20:24] == struct.pack("<I", 195)
    assert capture.endswith(struct.pack("<4I", 2, 10_000, 11, 11) + b"123456789\x89\x21")


def test_a_missing_program_or_an_unwritable_file_is_named(
    host_program: Path, tmp_path: Path
) -> None:
    with pytest.raises(HopsealError, match="make host"):
        host.run(blank_plan(tmp_path / "absent"), tmp_path, lambda _: None)
    (tmp_path / "blank.log").mkdir()
    with pytest.raises(HopsealError, match=r"cannot write blank\.log"):
        host.run(blank_plan(host_program), tmp_path, lambda _: None)


def test_a_log_stays_in_the_output_folder(host_program: Path, tmp_path: Path) -> None:
    plan = blank_plan(host_program)
    plan = replace(plan, nodes=(replace(plan.nodes[0], log_name="../outside.log"),))
    with pytest.raises(HopsealError, match="not a valid command"):
        host.run(plan, tmp_path / "out", lambda _: None)
    assert not (tmp_path / "outside.log").exists()


@pytest.mark.parametrize(
    "script",
    [
        "",
        "run 1\n",
        NETWORK.replace("network 1", "network 2"),
        NETWORK * 2,
        NETWORK + "run -1\n",
        NETWORK + "run 1 2\n",
        NETWORK + "run 1",
        NETWORK + "reboot 0\n",
        NETWORK + "inject nan 0 0 0 x00\n",
        NETWORK + "inject 0 0 0 0 x0\n",
        NETWORK + f"inject 0 0 0 0 x{'00' * 126}\n",
        NETWORK + "replay 0 10 9 0 0 0 0\n",
    ],
)
def test_a_bad_script_is_refused_in_one_line(
    host_program: Path, tmp_path: Path, script: str
) -> None:
    result = subprocess.run(
        [host_program], cwd=tmp_path, input=script, text=True, capture_output=True, check=False
    )
    assert result.returncode == 1
    assert result.stderr.startswith("hopseal-host: script line")
    assert result.stderr.count("\n") == 1
