# SPDX-License-Identifier: Apache-2.0
"""The report shows what the run's other files say, and nothing that a name could inject."""

import json
import re
from html.parser import HTMLParser

import pytest

from hopseal.report.axis import TimeAxis, dashes
from hopseal.sim import runner
from hopseal.sim.console import History
from hopseal.sim.energy import account_of
from hopseal.sim.scenario import Scenario
from hopseal.units import SECOND

NAMES = ["<script>alert(1)</script>", '"><img src=x onerror=a()>', "{{ 7 * 7 }} &amp; Küche"]
CAUSES = {"listen", "send", "crypto", "cpu", "sleep"}


class Page(HTMLParser):
    def __init__(self, outcome) -> None:
        super().__init__()
        self.source = (outcome.folder / "report.html").read_text("utf-8")
        self.elements: list[tuple[str, dict]] = []
        self.texts: list[str] = []
        self.feed(self.source)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)

    def all(self, tag: str, style: str) -> list[dict]:
        return [a for t, a in self.elements if t == tag and style in a.get("class", "").split()]

    def card(self, source: str, destination: str) -> str:
        caption = f"<bdi>{source}</bdi> → <bdi>{destination}</bdi>"
        return self.source.split(caption)[1].split("</figure>")[0]


def pair(tmp_path, duration: str, more: str = ""):
    path = tmp_path / "pair.yaml"
    path.write_text(
        f"duration: {duration}\nchannel: {{shadowing_db: 0, fading_db: 0}}\n"
        f"nodes: [{{name: a, at: [0, 0, 0], role: sink}}, {{name: b, at: [10, 0, 0]}}]\n{more}"
    )
    return path


@pytest.fixture(scope="module")
def house(simulate, host_program):
    return simulate("house7.yaml", None)


def test_the_plan_has_every_node_and_its_edge(house):
    page = Page(house)
    assert [len(page.all("circle", role)) for role in ("sink", "router", "leaf")] == [1, 5, 1]
    assert len([path for path in page.all("path", "edge") if "L" in path["d"]]) == 6
    assert len(page.all("path", "stairs")) >= 1
    assert len(page.all("path", "handshake")) == len(page.all("path", "update")) == 7
    assert len(page.all("path", "reset")) == 1


def test_the_bars_add_up_to_the_summary(simulate):
    run = simulate("star5.yaml", None, "--set", "channel.exponent=4.6")
    bars = re.findall(r"<title>(\d+) of (\d+)</title>", Page(run).source)
    delivered, made = (sum(map(int, column)) for column in zip(*bars, strict=True))
    readings = run.summary["readings"]
    assert (delivered, made) == (readings["delivered"], readings["made"])
    assert 0 < delivered < made


def test_each_node_s_energy_is_split_by_cause(house):
    page = Page(house)
    for cause in CAUSES:
        bars = [bar["style"] for bar in page.all("i", cause) if "style" in bar]
        accounts = [node["account"] for node in house.nodes.values()]
        shares = [100 * each["by_state_mj"][cause] / each["total_mj"] for each in accounts]
        assert [float(bar[len("width:") : -1]) for bar in bars] == pytest.approx(shares, abs=0.01)


def test_a_leaf_lasts_no_longer_than_its_battery_keeps(simulate, tmp_path):
    path = pair(tmp_path, "1h")
    path.write_text(path.read_text().replace("[10, 0, 0]", "[10, 0, 0], role: leaf"))
    run = simulate(path, None)
    sink, leaf = (run.nodes[name]["account"] for name in "ab")
    assert (sink["lifetime_capped"], leaf["lifetime_capped"]) == (False, True)
    assert leaf["lifetime_days"] == pytest.approx(3652.5, rel=0.001)
    assert {"10 years*", f"{sink['lifetime_days']:.1f} days"} <= set(Page(run).texts)


@pytest.mark.parametrize(
    ("said", "days", "capped"),
    [
        ({"lifetime_hours": 240}, 10, False),
        ({"lifetime_hours": 240_000}, 3652.5, True),
        ({"lifetime_hours": 240_000, "lifetime_capped": "no"}, 3652.5, True),
        ({"lifetime_hours": 120_000, "lifetime_capped": False}, 5000, False),
        ({"lifetime_hours": 24_000, "lifetime_capped": True}, 1000, True),
    ],
)
def test_an_image_s_own_shelf_life_comes_before_the_default(house, said, days, capped):
    line = house.events(next(iter(house.nodes)), "energy")[-1]
    line.pop("lifetime_capped", None)
    account = account_of(History(energy=line | said))
    assert (account.lifetime_days, account.lifetime_capped) == (days, capped)


def test_a_link_s_margin_follows_the_channel(simulate, tmp_path):
    # 10 m lose 70 dB, which leaves 0 dBm 30 dB above the noise; the chart's top is 50 dB.
    more = "config: {txpower_policy: fixed, txpower_fixed_dbm: 0}\n"
    more += "events: [{at: 30s, loss: {from: b, to: a, db: 12}}]\n"
    page = Page(simulate(pair(tmp_path, "60s", more), None))
    assert re.search(r'class="margin" d="M\d+ 20H120V32H240"', page.card("b", "a"))
    assert re.search(r'class="margin" d="M\d+ 20H240"', page.card("a", "b"))
    assert re.search(r'class="power" d="M\d+ 8H240"', page.card("b", "a"))


def test_a_link_ends_when_its_node_loses_power(simulate, tmp_path):
    page = Page(simulate(pair(tmp_path, "60s", "events: [{at: 15s, power_off: b}]"), None))
    assert re.search(r'class="power" d="M[^"]*H60"', page.card("b", "a"))
    assert len(page.all("circle", "out")) == 1


def test_names_stay_text_and_nothing_is_fetched(simulate, tmp_path):
    nodes = [{"name": name, "at": [5 * n, 0, 0]} for n, name in enumerate(NAMES)]
    nodes[0]["role"] = "sink"
    path = tmp_path / "<b>.yaml"
    path.write_text(json.dumps({"duration": "30s", "nodes": nodes}))
    page = Page(simulate(path, None))
    assert {*NAMES, "<b>"} <= set(page.texts)
    assert not {tag for tag, _ in page.elements} & {"script", "img", "link", "a"}
    assert not {key for _, each in page.elements for key in each} & {"src", "href", "onerror"}
    assert "url(" not in page.source


def test_a_week_is_as_small_as_a_minute(simulate, tmp_path):
    more = "config: {reading_interval: 5min, key_update_interval: 10min}\n"
    run = simulate(pair(tmp_path, "7d", more), None)
    assert run.summary["keys"]["updates"] > 500
    assert len(Page(run).source) < 30_000


def test_a_lone_sink_has_a_report(simulate, tmp_path):
    path = tmp_path / "lone.yaml"
    path.write_text("duration: 1ms\nnodes: [{name: a, at: [0, 0, 0], role: sink}]\n")
    assert "No node reported a power level." in Page(simulate(path, None)).texts


def test_the_runner_alone_writes_no_report_and_leaves_no_old_one(tmp_path, host_program):
    (tmp_path / "report.html").write_text("of an earlier run")
    runner.simulate(Scenario(pair(tmp_path, "1s")), tmp_path, "host")
    assert not (tmp_path / "report.html").exists()


@pytest.mark.parametrize(
    ("seconds", "last"), [(1, "1000 ms"), (120, "120 s"), (3600, "60 min"), (366 * 86400, "350 d")]
)
def test_ticks_are_few_and_round(seconds, last):
    ticks = TimeAxis(seconds * SECOND, 10).ticks()
    assert 4 <= len(ticks) <= 11
    assert ticks[-1][1] == last


def test_neighbouring_columns_are_one_dash():
    assert dashes([7, 1, 2, 2, 3]) == "M1 0H4M7 0H8"
