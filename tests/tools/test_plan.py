# SPDX-License-Identifier: Apache-2.0
"""`hopseal plan`, against published results and sums done by hand."""

import json
import re
import shlex
from pathlib import Path

import pytest

from hopseal.cli import main
from hopseal.planning import library, protocol
from hopseal.planning.model import battery_joules
from hopseal.planning.parts import Battery
from hopseal.radio import Radio

YEAR = 365.25 * 86_400
MANE = "--board msp430f5438a"
BOARD = """\
version: 1
description: "[bold]Mine"
voltage: 2 V
active: 5 mA
sleep: 1 uA
algorithms:
  Quick: {sign: 100 ms, verify: 200 ms, exchange: 100 ms}
"""


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(options):
        try:
            status = main(["plan", *shlex.split(options)])
        except SystemExit as stop:
            status = stop.code
        printed = capsys.readouterr()
        return status, printed.out, printed.err

    return run


@pytest.fixture
def plan(run):
    def plan(options=""):
        status, out, err = run(options + " --json")
        assert status == 0, err
        return json.loads(out)

    return plan


def operation(result, algorithm, name):
    rows = result["operations"]
    return next(row for row in rows if (row["algorithm"], row["operation"]) == (algorithm, name))


@pytest.mark.parametrize(
    ("board", "millijoules", "signatures", "ecc_hours", "rsa_hours"),
    [
        ("mica2dot", 27.23, 161_586, 1347.27, 201.82),
        ("mica2", 26.96, 250_371, 2106.74, 311.46),
        ("micaz", 26.96, 250_371, 2106.74, 311.46),
        ("telosb", 6.26, 1_078_275, 9014.42, 1656.37),
    ],
)
def test_piotrowskis_results_follow_from_his_inputs(
    plan, board, millijoules, signatures, ecc_hours, rsa_hours
):
    ecc = plan(f"--board {board} --no-network --sign-interval 30s")
    rsa = plan(f"--board {board} --no-network --sign-interval 60s --algorithm RSA-1024")
    sign = operation(ecc, "ecc-160", "sign")
    found = sign["energy_j"] * 1000, sign["per_store"], ecc["lifetime_s"] / 3600
    assert found == pytest.approx((millijoules, signatures, ecc_hours), rel=0.01)
    assert rsa["lifetime_s"] / 3600 == pytest.approx(rsa_hours, rel=0.01)


def test_two_aa_cells_hold_the_published_energy_above_each_voltage():
    cells = library.Library().load(Battery, "2xAA").part
    found = [battery_joules(cells, 3, volts) for volts in (2.8, 2.4, 2.0, 1.6, 1)]
    assert found == pytest.approx([6750, 12_600, 17_550, 21_600, 21_600])


def test_manes_first_two_points_predict_his_third(plan):
    shipped = library.Library().load(library.Board, "msp430f5438a").part
    assert [point.clock for point in shipped.scaling.measured] == [3e6, 9e6]
    point = plan(f"{MANE} --voltage 2.7V --deadline 166.67ms")["clock"]["slowest"]
    assert point["clock_hz"] == pytest.approx(14e6, rel=0.02)
    assert point["energy_j"] == pytest.approx(1.9e-3, rel=0.1)
    third = operation(plan(f"{MANE} --voltage 2.7V --clock 14MHz"), "secp160r1", "sign")
    assert third["energy_j"] == pytest.approx(1.81e-3, rel=0.005)


@pytest.mark.parametrize(("volts", "hertz"), [(2.0, 3e6), (2.7, 9e6)])
def test_a_budget_gives_the_slowest_clock_that_meets_it(plan, volts, hertz):
    point = plan(f"{MANE} --voltage {volts}V --budget 2mJ")["clock"]["slowest"]
    assert (point["clock_hz"], point["energy_j"]) == pytest.approx((hertz, 2e-3))


def test_a_deadline_gives_the_lowest_voltage_that_allows_its_clock(plan):
    choice = plan(f"{MANE} --deadline 166.67ms")["clock"]
    assert (choice["slowest"]["voltage_v"], choice["cheapest"]["clock_hz"]) == (2.2, 20e6)
    assert choice["cheapest"]["energy_j"] < choice["slowest"]["energy_j"]


def test_a_budget_and_a_deadline_are_met_together(plan):
    point = plan(f"{MANE} --deadline 1s --budget 1.3mJ")["clock"]["slowest"]
    assert (point["voltage_v"], point["energy_j"]) == pytest.approx((1.8, 1.3e-3))
    assert point["time_s"] < 1


def test_harvesting_follows_the_published_rules(plan):
    result = plan(
        f"{MANE} --voltage 2V --clock 3MHz --sign-interval 10s --sleep 10uW --capacitor 0.47F "
        "--capacitor-voltage 3V --daylight 8h --panel-voltage 4V --panel-yield 10uW/cm2 --panel 1mW"
    )
    load = 2.137e-3 / 10 + 10e-6 * (1 - 2_372_103 / 3e6 / 10)
    harvest, usable = result["harvest"], 0.47 * (3**2 - 1.8**2) / 2
    gate = harvest["gates"]["signature"]
    assert 0.47 * gate["rule_v"] ** 2 / 2 == pytest.approx(2 * 2.137e-3 + 0.125)
    assert 0.47 * (gate["start_v"] ** 2 - 1.8**2) / 2 == pytest.approx(2 * 2.137e-3)
    assert harvest["dark_to_zero_s"] == pytest.approx(0.47 * 9 / 2 / load)
    assert harvest["dark_s"] == pytest.approx(usable / load)
    assert 4 * harvest["panel_a"] == pytest.approx(3 * load)
    assert harvest["panel_m2"] * 1e4 == pytest.approx(3 * load / 10e-6)
    assert harvest["recharge_s"] == pytest.approx(usable / (1e-3 - load))
    assert result["lifetime_s"] is None
    (warning,) = result["warnings"]
    assert warning == "The node stops in the night of 16 h; it needs 4.46 F."


def test_a_capacitor_or_a_panel_that_is_too_small_is_named(plan):
    warnings = " ".join(plan("--capacitor 100uF --panel 1uW")["warnings"])
    assert "A handshake can never start" in warnings
    assert "The panel gives 1 uW" in warnings


def test_a_listening_node_empties_its_battery_at_the_receive_current(plan):
    result = plan("--always-listening --battery 2500mAh")
    assert result["lifetime_s"] / 3600 == pytest.approx(2500 / 6.53, rel=0.001)
    assert result["radio_on_fraction"] == pytest.approx(1)


def test_a_poll_costs_its_frame_its_listening_the_processor_and_a_wake_up(plan):
    result = plan("--poll-interval '10 s' --dbm 9")
    microcoulombs = (6 + 38) * 0.032 * 16.4 + (0.188 + 0.544) * 6.53 + 0.5 * 3.3
    microcoulombs += library.Library().load(library.Board, "nrf52840").part.wake * 1e6
    assert result["by_activity_w"]["polls"] == pytest.approx(
        3 * microcoulombs * 1e-6 / (10 * 125 / 128)
    )
    for breakdown in (result["by_activity_w"], result["by_state_w"]):
        assert sum(breakdown.values()) == pytest.approx(result["power_w"])


def test_rotation_costs_in_proportion_to_its_rate(plan):
    usual = plan()["by_activity_w"]
    eager = plan("--key-update-interval 6min --handshake-interval 1h")["by_activity_w"]
    assert eager["key updates"] / usual["key updates"] == pytest.approx(10)
    assert eager["handshakes"] / usual["handshakes"] == pytest.approx(24)


def test_self_discharge_is_a_share_of_the_whole_battery_each_year(plan):
    result = plan("--battery 1000J --self-discharge 10%/year")
    assert result["by_state_w"]["self-discharge"] * 365.25 * 86_400 == pytest.approx(100)


def test_a_sleeper_pays_for_each_wake_up_and_a_listener_for_none(plan, tmp_path):
    (tmp_path / "free.yaml").write_text(BOARD + "radio: nrf52840\n")
    (tmp_path / "dear.yaml").write_text(BOARD + "radio: nrf52840\nwake: 4 uC\n")
    free, dear = (plan(f"--board {name}.yaml --reading-interval 10s") for name in ("free", "dear"))
    more = {name: w - free["by_activity_w"][name] for name, w in dear["by_activity_w"].items()}
    assert more["readings"] == pytest.approx(2 * 4e-6 / 10)
    assert more["polls"] == pytest.approx(2 * 4e-6 / (30 * 125 / 128))
    assert dear["by_state_w"]["wake"] == pytest.approx(dear["power_w"] - free["power_w"])
    assert "wake" not in free["by_state_w"]
    free, dear = (plan(f"--board {name}.yaml --always-listening") for name in ("free", "dear"))
    assert dear["by_state_w"] == free["by_state_w"]


@pytest.mark.parametrize(
    ("options", "years"),
    [("", 10), ("--battery old.yaml", 10), ("--battery new.yaml", 3), ("--shelf-life 20y", 20)],
)
def test_a_lifetime_ends_with_the_shelf_life_and_says_so(plan, run, tmp_path, options, years):
    (tmp_path / "old.yaml").write_text("version: 1\ncapacity: 2 Ah\n")
    (tmp_path / "new.yaml").write_text("version: 1\ncapacity: 2 Ah\nshelf_life: 3 years\n")
    result = plan(options)
    assert result["lifetime_s"] == result["shelf_life_s"] == years * YEAR
    assert result["lifetime_capped"] is True
    assert f"Lifetime: {years} years (capped) on" in run(options)[1]


def test_a_shorter_lifetime_is_not_capped(plan):
    result = plan("--battery 100mAh")
    assert result["lifetime_s"] == pytest.approx(result["usable_j"] / result["power_w"])
    assert (result["lifetime_capped"], result["warnings"]) == (False, [])


def test_the_plot_says_when_any_of_its_curves_is_capped(run, tmp_path):
    def drawn(options):
        assert run(f"{options} --plot plan.svg")[0] == 0
        return (tmp_path / "plan.svg").read_text("utf-8")

    assert "this plan: 10 years (capped)" in drawn("")
    assert "capped at the shelf life of 10 years" in drawn("--always-listening")
    assert "capped" not in drawn("--battery 10mAh")


def test_a_users_folder_adds_parts_and_hides_shipped_ones(plan, run, tmp_path):
    for folder in ("boards", "batteries"):
        (tmp_path / folder).mkdir()
    (tmp_path / "boards" / "Mine.yml").write_text(BOARD + "battery: 2xaa\n")
    (tmp_path / "batteries" / "2xaa.yaml").write_text("version: 1\ncapacity: 1 Ah\nfull: 4 V\n")
    result = plan("--data . --board mine --sign-interval 1s")
    assert result["lifetime_s"] == pytest.approx(3600 * 4 / (0.1 * 10e-3 + 0.9 * 2e-6))
    assert "[bold]Mine" in run("--data . --list")[1]


def test_a_path_in_a_board_starts_beside_the_board(plan, tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "b.yaml").write_text(BOARD + "radio: r.yaml\n")
    (tmp_path / "sub" / "r.yaml").write_text("version: 1\nlisten: 4 mA\ntransmit: {-3: 9 mW}\n")
    result = plan("--board sub/b.yaml --always-listening")
    assert (result["dbm"], result["by_state_w"]["listen"]) == (-3, pytest.approx(8e-3, rel=0.001))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2 V", "2,5 V", "b.yaml:3: voltage: '2,5 V' is not a quantity"),
        ("5 mA", "5", "b.yaml:4: active: '5' needs a unit"),
        ("sleep", "slep", "b.yaml:5: unknown key 'slep'; did you mean 'sleep'?"),
        ("version: 1", "version: 2\nnew: 1", "b.yaml:1: this Hopseal reads version 1 only"),
        ("version: 1\n", "", "the key 'version' is missing"),
        ("200 ms", "200 cycles", "b.yaml:7: verify: a count needs the board's 'clock'"),
        ("sleep: 1 uA", "radio: cc2402", "b.yaml:5: no radio is named 'cc2402'"),
        ("[bold]", "\\e[1m", "b.yaml:2: description: '\\x1b' is not a printable"),
        ("sleep: 1 uA", "wake: 2 uA", "b.yaml:5: wake: '2 uA' needs a unit as in '1.5 uC'"),
        ("active: 5 mA\n", "", "give either 'active' or 'scaling'"),
    ],
)
def test_a_fault_in_a_data_file_is_named_with_its_line(run, tmp_path, old, new, message):
    (tmp_path / "b.yaml").write_text(BOARD.replace(old, new))
    status, _, err = run("--board b.yaml")
    assert status == 1
    assert message in err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--battery 2,500mAh", "no thousands separator"),
        ("--capacitor 0.47", "needs a unit"),
        ("--board telos", "did you mean 'telosb'?"),
        ("--board mica2 --poll-interval 1s", "needs an IEEE 802.15.4 radio"),
        ("--board mica2 --algorithm rsa-2048 --sign-interval 1min", "would need 1.52 s of work"),
        ("--no-network --reading-interval 1s", "--reading-interval does not go with"),
        ("--capacitor 1F --shelf-life 5y", "--shelf-life needs --battery"),
        ("--shelf-life 0", "must be more than zero"),
        ("--daylight 8h", "--daylight needs --capacitor"),
        ("--capacitor 1F --capacitor-voltage 1.5V", "must be above 1.7 V"),
        ("--clock 8MHz", "voltage and clock are fixed"),
        ("--deadline 1ms", "takes at least 5.86 ms"),
        ("--dbm -50", "lowest level is -40 dBm"),
        (f"{MANE} --voltage 2V --clock 14MHz", "2 V allows at most 12 MHz"),
        (f"{MANE} --budget 0.1mJ", "no clock meets the budget"),
        (f"{MANE} --budget 1J --operation verify", "gives no 'verify'"),
        ("--data missing", "has no folder named boards"),
    ],
)
def test_a_plan_that_cannot_be_made_says_why(run, options, message):
    status, out, err = run(options)
    assert (status > 0, out) == (True, "")
    assert message in err


def test_the_table_and_the_plot_show_the_plan(run, tmp_path):
    status, out, _ = run("--always-listening --battery 2500mAh --plot new/plan.svg")
    assert status == 0
    assert "Lifetime: 16 days (383 h) on 2500mAh" in out
    assert "this plan: 16 days" in (tmp_path / "new" / "plan.svg").read_text("utf-8")


def test_every_shipped_figure_has_a_source():
    shelf = library.Library()
    words = {"version", "description", "sources", "standard", "radio", "battery"}
    parts = [shelf.load(kind, name).part for kind in library.KINDS for name in shelf.paths(kind)]
    assert len(parts) >= 11
    for part in parts:
        assert set(part.sources) == part.model_fields_set - words, part.description


def test_the_firmwares_own_account_uses_the_same_figures():
    kconfig = (Path(__file__).parents[2] / "subsys/energy/Kconfig").read_text("utf-8")
    defaults = dict(re.findall(r"config HOPSEAL_(\w+)\n(?:\t.*\n)*?\tdefault (\d+)", kconfig))
    board = Radio.load("nrf52840")
    expected = {
        "SUPPLY_MV": board.volts * 1e3,
        "SLEEP_NA": board.sleep_ma * 1e6,
        "CPU_UA": board.cpu_ma * 1e3,
        "LISTEN_UA": board.listen_ma * 1e3,
        "FRAME_CPU_US": protocol.CPU_PER_FRAME_S * 1e6,
    }
    assert {name: int(defaults[name]) for name in expected} == pytest.approx(expected)


def test_a_coin_cell_in_the_cold_with_a_sensor(plan):
    warm = plan("--battery cr2032")
    assert warm["usable_j"] == pytest.approx(0.225 * 3600 * 2.5)
    assert warm["by_activity_w"]["self-discharge"] == pytest.approx(0.015 * warm["usable_j"] / YEAR)
    cold = plan("--battery cr2032 --temperature=-10 --sensor 60uC --reading-interval 1min")
    assert cold["usable_j"] == pytest.approx(warm["usable_j"] * (0.85 + 0.6) / 2)
    assert cold["power_w"] - warm["power_w"] == pytest.approx(3e-6)
    assert cold["lifetime_s"] == pytest.approx(cold["usable_j"] / cold["power_w"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--battery cr2032 --temperature=-30", "not made for less than -20 C"),
        ("--battery 2500mAh --temperature=0", "whose file has 'cold'"),
        ("--sensor 5", "needs a unit"),
        ("--set seed=2", "needs a scenario"),
    ],
)
def test_what_the_model_cannot_know_is_refused(run, options, cause):
    status, _, err = run(options)
    assert status != 0
    assert cause in err


def test_operations_are_shown_only_when_asked_for(run):
    assert "Per battery" not in run("")[1]
    assert "Per battery" in run("--operations")[1]
