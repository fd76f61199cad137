# SPDX-License-Identifier: Apache-2.0
"""A run says what went wrong and why, in the same words in the terminal and in the report."""

import html
import itertools
import json
import math
import random
import re

import pytest

from hopseal import cli
from hopseal.report import labels

CLEAN = {"exponent": 5, "shadowing_db": 0, "fading_db": 0}
# Each hears only its neighbours.
CHAIN = [
    {"name": "sink", "at": [0, 0, 0], "role": "sink"},
    {"name": "hall", "at": [14, 0, 0]},
    {"name": "attic", "at": [28, 0, 0]},
]


@pytest.fixture
def run(tmp_path, capsys, host_program):
    def run(nodes=CHAIN, **keys):
        keys = {"duration": "10min", "channel": CLEAN, "config": {"reading_interval": "5s"}} | keys
        (tmp_path / "site.yaml").write_text(json.dumps({"nodes": nodes} | keys))
        assert cli.main(["sim", f"{tmp_path}/site.yaml", "--engine=host", f"--out={tmp_path}"]) == 0
        summary = json.loads((tmp_path / "summary.json").read_text())
        for each in (summary["readings"], *summary["nodes"].values()):
            assert sum(each["lost"].values()) == each["made"] - each["delivered"]
        return summary | {
            "found": {each["kind"]: each for each in summary["findings"]},
            "printed": capsys.readouterr().out,
            "page": html.unescape((tmp_path / "report.html").read_text()),
        }

    return run


def ring(count):
    places = ([round(6 * f(n), 1) for f in (math.cos, math.sin)] for n in range(count))
    return [{"name": f"leaf{n}", "at": [*at, 0], "role": "leaf"} for n, at in enumerate(places)]


def test_a_sound_network_has_no_finding(run):
    result = run(description="The <b> wing")
    assert result["findings"] == []
    assert result["printed"].startswith("Nothing went wrong")
    assert [node["free_slots"] for node in result["nodes"].values()] == [63, 14, 15]
    assert "The <b> wing" in result["page"]


def test_a_full_table_is_named_first(run):
    result = run([CHAIN[0] | {"config": {"max_neighbors": 4}}, *ring(10)], config={})
    assert result["printed"].startswith("6 nodes never joined: the table of 'sink' is full.")
    left_out = [name for name, node in result["nodes"].items() if node["joined_s"] is None]
    assert result["findings"][0]["nodes"] == left_out
    assert list(result["readings"]["lost"]) == ["never_joined"]
    assert result["nodes"]["sink"]["free_slots"] == 0


def test_each_reason_not_to_join_has_its_own_finding(run):
    far = {"name": "far", "at": [500, 0, 0]}
    thief = {"name": "thief", "at": [2, 0, 0], "credential": "foreign"}
    result = run([*CHAIN, far, thief])
    assert result["found"]["never_joined_unheard"]["nodes"] == ["far"]
    assert result["found"]["never_joined_foreign"]["nodes"] == ["thief"]
    assert list(result["nodes"]["thief"]["lost"]) == ["foreign"]


def test_an_outage_runs_from_the_cut_until_the_way_is_whole_again(run):
    events = [{"at": "2min", "power_off": "hall"}, {"at": "12min", "power_on": "hall"}]
    result = run(events=events, duration="20min")
    outages = result["nodes"]["attic"]["outages"]
    assert outages["count"] == 1
    assert 600 < outages["total_s"] < 630
    assert result["found"]["outage"]["nodes"] == ["attic"]
    assert "'hall' rebooted or lost power" in result["found"]["outage"]["text"]
    assert next(iter(result["nodes"]["attic"]["lost"])) == "outage"
    # Of 120 columns, a minute takes six.
    assert re.search(r'<bdi>attic</bdi><svg.*class="lost outage" d="M12 0H7[2-6]"', result["page"])


def test_a_node_that_has_not_noticed_is_cut_off_all_the_same(run):
    nodes = [*CHAIN[:2], CHAIN[2] | {"role": "leaf"}]
    config = {"reading_interval": "0", "poll_interval": "1h"}
    result = run(nodes, config=config, events=[{"at": "9min", "reboot": "hall"}])
    assert result["nodes"]["attic"]["parent"] == "hall"
    assert result["nodes"]["attic"]["outages"]["total_s"] == 60
    assert result["found"]["cut_off"]["nodes"] == ["attic"]


def test_the_report_counts_what_a_gateway_stored(run):
    events = [{"at": "3min", "gateway": "stop"}, {"at": "5min", "gateway": "start"}]
    result = run(gateway=True, events=events)
    bars = re.findall(r"<title>(\d+) of (\d+)</title>", result["page"])
    assert sum(int(stored) for stored, _ in bars) == result["readings"]["delivered"] > 200
    assert re.search(r'gateway.</bdi><svg.*class="lost outage" d="M36 0H61"', result["page"])


def test_the_report_and_the_terminal_agree(run):
    result = run(events=[{"at": "2min", "power_off": "hall"}])
    findings, headlines, table, _ = result["printed"].split("\n\n")
    for line in findings.splitlines():
        assert line.strip().removeprefix("Nodes: ") in result["page"]
    for line in headlines.splitlines():
        label, text = line.split(": ", 1)
        assert f"<dt>{label}</dt><dd>{text}</dd>" in result["page"]
    rows = re.findall(r"<tr><td>.*", result["page"])
    for printed, row in zip(table.splitlines()[1:], rows, strict=True):
        cells = re.sub("<[^>]*>", " ", row).split()
        del cells[-3 if cells[-1] == "-" else -4]  # The free slots.
        assert printed.split() == cells


@pytest.mark.parametrize("spread", [60, 300])
def test_fifty_labels_all_find_room(spread):
    draw = random.Random(spread)
    dots = [
        (f"sensor-{n}", 320 + draw.uniform(-spread, spread), 200 + draw.uniform(-60, 60))
        for n in range(50)
    ]
    placed = labels.place(dots, (0, 0, 640, 400), [])
    assert len(placed) == 50
    for a, b in itertools.combinations(placed, 2):
        apart = (labels.width_of(a.text) + labels.width_of(b.text)) / 2
        assert abs(a.x - b.x) >= apart - 0.1 or abs(a.y - b.y) >= labels.HEIGHT - 0.1
