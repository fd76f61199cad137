# SPDX-License-Identifier: Apache-2.0
"""A user's own firmware, peripherals.c, under `hopseal sim`. One run serves every test."""

import json
import struct
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
ACK, ADDRESS_NACK, DATA_NACK = b"\0", b"\2", b"\4"
CONTROLLERS = pytest.mark.parametrize("twi", ["twi", "twim"])

SCENARIO = """
duration: 3s
nodes:
  - {name: plain, at: [0, 0, 0], role: sink}
  - name: cellar
    at: [5, 0, 0]
    sensor: {celsius: 21.5, humidity: 40%}
    adc: {vdd: 3.3 V, vddh: 4.5, ain0: 1.1, ain7: 2}
events:
  - {at: 500ms, sensor: {node: cellar, celsius: -12.25}}
  - {at: 500ms, adc: {node: cellar, vdd: 2.4}}
  - {at: 700ms, revoke: cellar}
  - {at: 1s, reboot: cellar}
  - {at: 1s, challenge: {}}
  - {at: 1s, console: {node: plain, line: hopseal status}}
  - {at: 1s, console: {node: plain, line: its own command}}
  - {at: 1500ms, power_off: cellar}
  - {at: 1600ms, sensor: {node: cellar, humidity: 100}}
  - {at: 2s, power_on: cellar}
"""


@dataclass(frozen=True)
class Run:
    folder: Path
    process: subprocess.CompletedProcess

    def said(self, node: str, what: str) -> list[bytes]:
        """The bytes of one experiment, at each boot."""
        rows = (line[17:].split() for line in (self.folder / f"{node}.log").open())
        return [bytes.fromhex(data) for name, data in rows if name == what]

    def results(self, node: str, what: str) -> list[list[int]]:
        return [[n for (n,) in struct.iter_unpack("<h", data)] for data in self.said(node, what)]


@pytest.fixture(scope="module")
def run(tmp_path_factory: pytest.TempPathFactory) -> Run:
    folder = tmp_path_factory.mktemp("peripherals")
    flags = "-mcpu=cortex-m4 -mthumb --specs=picolibc.specs -nostartfiles -O2 -Wall -Werror"
    paths = ["-T", ROOT / "port/bare/nrf52840.ld", Path(__file__).with_name("peripherals.c")]
    subprocess.run(["arm-none-eabi-gcc", *flags.split(), *paths], cwd=folder, check=True)
    (folder / "scenario.yaml").write_text(SCENARIO)
    command = "-m hopseal sim scenario.yaml --out . --firmware a.out"
    process = subprocess.run(
        [sys.executable, *command.split()], cwd=folder, capture_output=True, text=True, check=False
    )
    assert (folder / "summary.json").exists(), process.stderr
    return Run(folder, process)


def crc(data: bytes) -> int:
    value = 0xFF
    for byte in data:
        value ^= byte
        for _ in range(8):
            value = (value << 1 ^ (0x131 if value & 0x80 else 0)) & 0xFF
    return value


def words(answer: bytes) -> tuple[int, int]:
    assert crc(b"\xbe\xef") == 0x92
    assert (crc(answer[:2]), crc(answer[3:5])) == (answer[2], answer[5])
    return struct.unpack(">HxHx", answer)


@CONTROLLERS
def test_the_sensor_gives_the_scripted_climate_through_reboots_and_power_cuts(run, twi):
    ticks = [words(answer) for answer in run.said("cellar", f"{twi}.sample")]
    assert [-45 + 175 * t / 65535 for t, _ in ticks] == pytest.approx([21.5, -12.25, -12.25], 1e-3)
    assert [-6 + 125 * h / 65535 for _, h in ticks] == pytest.approx([40, 40, 100], 1e-3)


@CONTROLLERS
def test_the_sensor_refuses_while_it_is_busy_or_has_nothing_to_say(run, twi):
    expected = {
        "reset": ACK,
        "resetting": ADDRESS_NACK,
        "stranger": ADDRESS_NACK,
        "nonsense": DATA_NACK,
        "measure": ACK,
        "early": ADDRESS_NACK,
        "again": ADDRESS_NACK,
    }
    assert {what: run.said("cellar", f"{twi}.{what}")[0] for what in expected} == expected


def test_the_serial_number_is_read_after_a_repeated_start_and_never_changes(run):
    answers = run.said("cellar", "twi.serial") + run.said("cellar", "twim.serial")
    assert len(answers) == 6
    assert len(set(map(words, answers))) == 1


@CONTROLLERS
def test_nothing_answers_on_a_node_with_no_sensor(run, twi):
    for what in ("reset", "serial", "measure", "sample"):
        assert run.said("plain", f"{twi}.{what}") == [ADDRESS_NACK]


@pytest.mark.parametrize(("twi", "khz"), [("twi", 100), ("twim", 400)])
def test_a_transfer_takes_the_time_of_its_bits(run, twi, khz):
    bits = 1 + 7 * 9 + 1
    assert run.results("cellar", f"{twi}.us")[0][0] == pytest.approx(1000 * bits / khz, abs=20)


def test_the_adc_scans_its_channels_with_their_gain_and_reference(run):
    def expected(vdd, vddh, ain0, ain7):
        shares = [vdd / 3.6, ain0 / vdd, (ain0 - ain7) / 7.2, ain7 / 0.6, vddh / 5 / 3.6]
        return [min(round(4096 * share), 4095) for share in shares]

    first, second, third = run.results("cellar", "adc.scan")
    assert first[:5] == expected(3.3, 4.5, 1.1, 2)
    assert second[:5] == third[:5] == expected(2.4, 4.5, 1.1, 2)
    assert run.results("plain", "adc.scan")[0][:5] == expected(3, 3, 0, 0)
    assert first[5] == pytest.approx(5 * 12, abs=3)


def test_oversampling_gives_one_result_and_takes_longer(run):
    result, microseconds = run.results("cellar", "adc.oversampled")[0]
    assert result == round(2**14 * 3.3 / 3.6)
    assert microseconds == pytest.approx(16 * 12, abs=3)


def test_a_part_with_no_model_draws_one_warning_for_each_node(run):
    warnings = [line for line in run.process.stderr.splitlines() if "not modelled" in line]
    assert sorted(line.split(",")[0] for line in warnings) == [
        f"hopseal: warning: {node!r} used {part}"
        for node in ("cellar", "plain")
        for part in ("PWM0", "SPIM1", "SysTick")
    ]


def test_events_that_need_a_shell_fail_the_run(run):
    cause = "was not carried out: 'plain' answers no command; its image needs Hopseal's shell"
    failures = json.loads((run.folder / "summary.json").read_text())["failures"]
    assert failures == [
        f"scenario.yaml:12: revoke at 700ms {cause}",
        f"scenario.yaml:14: challenge at 1s {cause}",
        f"scenario.yaml:15: console at 1s {cause}",
    ]
    assert run.process.returncode == 1
    assert f"hopseal: error: {failures[0]}; the summary has 2 more" in run.process.stderr


def test_what_the_image_does_not_tell_is_unknown(run):
    nodes = json.loads((run.folder / "summary.json").read_text())["nodes"]
    assert nodes["cellar"]["parent"] is None
    assert {"parent", "keys", "delivered", "version"} <= set(nodes["cellar"]["unknown"])
    assert "parent" not in nodes["plain"]["unknown"]
    lines = run.process.stdout.splitlines()
    row = next(line.split() for line in lines if line.startswith("cellar"))
    assert [*row[2:5], *row[-2:]] == ["unknown"] * 5
    report = (run.folder / "report.html").read_text()
    assert '<circle class="unknown"' in report
    assert "<td>router</td><td><bdi>unknown</bdi></td>" in report


def test_robot_keywords_say_unknown_and_not_no_parent(run, tmp_path):
    (tmp_path / "pair.yaml").write_text(SCENARIO.partition("events:")[0].replace("3s", "100ms"))
    (tmp_path / "pair.robot").write_text(f"""
*** Settings ***
Library    hopseal.keywords.Network    firmware={run.folder / "a.out"}
*** Test Cases ***
Unknown
    Run Scenario    pair.yaml
    Run Keyword And Expect Error    the parent of 'cellar' is unknown*
    ...    Parent Should Be    cellar    plain
    Run Keyword And Expect Error    the delivery of 'cellar' is unknown*
    ...    Delivery Should Be At Least    0
""")
    subprocess.run([sys.executable, "-m", "robot", "pair.robot"], cwd=tmp_path, check=True)
