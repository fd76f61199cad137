# SPDX-License-Identifier: Apache-2.0
"""Scenario files as people write them, and what they are told about mistakes."""

from pathlib import Path

import pytest

from hopseal import yamlfile
from hopseal.authority import Role
from hopseal.errors import HopsealError
from hopseal.settings import Setting
from hopseal.sim import network, schema
from hopseal.sim.scenario import Scenario
from hopseal.sim.timeline import Timeline

SCENARIOS = Path(__file__).parents[2] / "renode" / "scenarios"
STAR5 = SCENARIOS / "star5.yaml"


def refusal(path: Path, *changes: str) -> str:
    with pytest.raises(HopsealError) as caught:
        Timeline(Scenario(path, changes))
    return str(caught.value).removeprefix(f"{path}:")


@pytest.mark.parametrize("path", sorted(SCENARIOS.glob("*.yaml")), ids=lambda path: path.name)
def test_each_shipped_scenario_has_all_its_nodes_running_at_some_time(path):
    assert all(Timeline(Scenario(path)).powered_us)


def test_values_are_read_with_their_units_and_defaults():
    values = Scenario(STAR5).values
    assert (values.duration, values.measure_from, values.seed) == (90_000_000, 10_000_000, 1)
    assert (values.channel.fading_db, values.channel.noise_dbm) == (1, -100)
    assert [node.role for node in values.nodes[:2]] == [Role.SINK, Role.ROUTER]
    assert values.nodes[3].at == (-45, 0, 0)
    assert [node.foreign for node in values.nodes] == [False, False, False, False, True]
    assert values.events[0].reboot == ("middle",)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_encoding_and_line_ends_make_no_difference(tmp_path, encoding, newline):
    path = tmp_path / "saved.yaml"
    path.write_bytes(STAR5.read_text().replace("\n", newline).encode(encoding))
    assert Scenario(path).values == Scenario(STAR5).values


def test_keys_enumerations_units_and_references_take_any_letter_case(pair):
    scenario = Scenario(
        pair(
            "  - {NAME: Two, At: [1 M, 2, 0], Role: LEAF}\n"
            "CONFIG: {TxPower_Policy: Threshold_Floor, Reading_Interval: 2 MIN}\n"
            "Events: [{AT: 1S, Reboot: two}]\n"
        )
    )
    assert (scenario.nodes[2].name, scenario.nodes[2].role) == ("Two", Role.LEAF)
    assert scenario.values.config.stored() == {0: 120_000, 6: 3}
    assert Timeline(scenario).resets[2] == [1_000_000]


@pytest.mark.parametrize(
    ("text", "micros"),
    [("250ms", 250_000), ("1.5 s", 1_500_000), ("0.1h", 360_000_000), ("7 days", 604_800_000_000)],
)
def test_times_are_exact(pair, text, micros):
    assert Scenario(pair(), [f"duration={text}"]).values.duration == micros


@pytest.mark.parametrize("name", ["no", "007", "1e3", "null", "12:30", "../x", "$(id)", "Küche"])
def test_a_name_stays_text_and_never_chooses_a_folder(pair, name):
    scenario = Scenario(pair(f"  - name: {name}\n    at: [0, 1, 0]\n"))
    assert scenario.nodes[2].name == name
    plain = name in ("no", "007", "1e3", "null")
    assert network.log_name(name, 2) == (f"{name}.log" if plain else "node.3.log")


def test_aliases_and_merges_work_and_empty_sections_are_allowed(pair):
    more = (
        "  - &leaf {name: a, at: [1, 1, 0], role: leaf}\n  - {<<: *leaf, name: b}\nevents:\nconfig:"
    )
    node = Scenario(pair(more)).nodes[3]
    assert (node.name, node.at, node.role) == ("b", (1, 1, 0), Role.LEAF)


def test_a_nodes_config_overrides_the_command_line_which_overrides_the_file(pair):
    path = pair(
        "  - {name: two, at: [0, 1, 0], config: {security_level: 7}}\n"
        "config: {security_level: 5, txpower_max_dbm: \N{MINUS SIGN}4 dBm}\n"
    )
    scenario = Scenario(path, ["security_level=2"])
    settings = [scenario.settings_of(node) for node in scenario.nodes]
    assert [each[Setting.SECURITY_LEVEL] for each in settings] == [2, 2, 7]
    assert settings[2][Setting.TXPOWER_MAX_DBM] == -4


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("sede: 2", "5: unknown key 'sede'; did you mean 'seed'?"),
        ("config:\n  reading_intervall: 2s", "6: unknown key 'reading_intervall'; did you mean"),
        ("  - {name:x, at: [0, 0, 0]}", "5: unknown key 'name:x'; put a space after the colon"),
        ("Duration: 5s", "5: the key 'duration' is already given on line 1"),
        ("  - {name: ONE, at: [0, 0, 0]}", "5: the name 'ONE' is already used on line 4"),
        ("  - {name: x}", "5: the key 'at' is missing"),
        ("  - {name: x, at: [1,5, 2, 0]}", "5: at: a position is three numbers"),
        ("  - {name: x, at: [nan, 2, 0]}", "5: at: 'nan' is not a number"),
        ("  - {name: x, at: [3 km, 2, 0]}", "5: at: '3 km' must be in m"),
        ("  - {name: x, at: [0, 0, 0.5]}", "5: at: '0.5' must be a whole number"),
        ('  - {name: "a\\eb", at: [0, 0, 0]}', "5: name: 'a\\x1bb' has a control character"),
        ("  - {name: x, at: [0, 0, 0], role: lef}", "5: role: 'lef' is not known; did you mean"),
        ("  - {name: x, at: [0, 0, 0], start: 2h}", "5: start: 2h is not before the run's end"),
        ("\t- {name: x}", "5: not valid YAML: indent with spaces, not tabs"),
        ("seed:\xa01\nconfig: {}", "5: not valid YAML: there is a non-breaking space"),
        ("```", "5: not valid YAML: remove the Markdown fence"),
        ("---\nseed: 1", "5: not valid YAML"),
        ("seed: \0", "5: the control character '\\x00' is not allowed"),
        ("seed:", "5: seed: the value is missing"),
        ("seed: [1]", "5: seed: expected one value"),
        ("seed: -1", "5: seed: '-1' must be from 0 to 18446744073709551615"),
        ("measure_from: 10", "5: measure_from: '10' needs one of the units"),
        ("measure_from: 10m", "5: measure_from: '10m' needs one of the units"),
        ("measure_from: 1,5s", "5: measure_from: '1,5s' is not a number; write a decimal point"),
        ("config: {security_level: 4}", "5: security_level: level 4 has no authentication"),
        ("config: {handshake_interval: 1s}", "5: handshake_interval: '1s' must be from 5s to 24d"),
        ("config: {poll_interval: 100.5ms}", "5: poll_interval: '100.5ms' must be a multiple"),
        ("events: {at: 1s}", "5: events: expected a list"),
        ("events: [{at: 1s}]", "5: an event needs one of reboot,"),
        ("events: [{at: 1s, reboot: one, revoke: one}]", "5: an event does one thing"),
        ("events: [{at: 1s, reboot: []}]", "5: reboot: expected a node's name"),
        ("events: [{at: 60s, reboot: one}]", "5: at: 1min is not before the run's end at 1min"),
        ("events:\n- at: 1s\n  reboot: onne", "7: no node is named 'onne'; did you mean 'one'?"),
        ("events: [{at: 1s, loss: {from: one, to: one, db: 3}}]", "5: loss: 'from' and 'to'"),
        ("events: [{at: 1s, replay: {from: 0, to: 2s, at: [0, 0, 0]}}]", "5: replay: 'from' must"),
        ('events: [{at: 1s, console: {node: one, line: "a\\nb"}}]', "5: line: a line is at most"),
        ("events:\n- {at: 1s, power_off: sink}\n- {at: 2s, revoke: one}", "7: no sink has power"),
    ],
)
def test_a_mistake_is_refused_with_its_line_and_cause(pair, more, message):
    assert refusal(pair(more)).startswith(message)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"# nothing\n", " the file is empty"),
        (b"- 1\n", "1: expected keys and values"),
        (b"duration: 1s\nnodes: [{name: a, at: [0, 0, 0]}]", "2: no node with a valid credential"),
        (b"seed: 1\n# K\xfcche\n", "2: this is not UTF-8 or UTF-16 text"),
        (b"#" * (yamlfile.MAX_BYTES + 1), " the file is larger than the limit of 1 MiB"),
        (b"[" * 100, "1: values are nested more than 16 deep"),
        (b"nodes: &a [*a]", "1: aliases nest values more than 16 deep"),
        (b"config: &a {<<: *a}", "1: aliases nest values more than 16 deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_scenario_is_refused(tmp_path, contents, message):
    path = tmp_path / "bad.yaml"
    path.write_bytes(contents)
    assert refusal(path).startswith(message)


@pytest.mark.parametrize("form", ["[{}]", "{{<<: [{}]}}"])
def test_an_alias_bomb_is_refused(pair, form):
    levels = [f"k{n}: &k{n} " + form.format(f"*k{n - 1}, " * 50) for n in range(1, 12)]
    assert "more than 200,000 values" in refusal(pair("\n".join(["k0: &k0 {}", *levels])))


def test_too_many_nodes_are_refused(pair):
    more = "".join(f"  - {{name: n{n}, at: [0, 0, 0]}}\n" for n in range(schema.MAX_NODES - 1))
    assert refusal(pair(more)) == "2: nodes: there are 2,001, and the limit is 2,000"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            "txpower_polcy=fixed",
            "--set: unknown key 'txpower_polcy'; did you mean 'txpower_policy'",
        ),
        ("txpower_policy", "--set takes KEY=VALUE"),
        ("reading_interval=2", "on the command line: reading_interval: '2' needs one of the units"),
    ],
)
def test_a_bad_change_blames_the_command_line(pair, change, message):
    assert refusal(pair(), change).startswith(message)
