# SPDX-License-Identifier: Apache-2.0
"""A scenario's `gateway: true`, and what `--live` writes."""

import contextlib
import json
import sqlite3

import pytest
from virtual_site import CHAIN, write_scenario

from hopseal import cli
from hopseal.fleet.folder import Folder


@pytest.fixture
def simulate(tmp_path, host_program):
    def run(*options, status=0, **keys):
        scenario = write_scenario(tmp_path, CHAIN, **keys)
        words = ["sim", scenario, "--out", tmp_path / "out", *(options or ["--engine", "host"])]
        assert cli.main(list(map(str, words))) == status
        return status or json.loads((tmp_path / "out" / "summary.json").read_text())

    return run


@pytest.mark.parametrize("engine", ["host", "renode"])
def test_a_reading_is_delivered_once_it_is_stored(simulate, tmp_path, engine, request):
    image = ["--firmware", request.getfixturevalue("bare_image")] if engine == "renode" else []
    events = [
        {"at": "15s", "challenge": {"nodes": "router"}},
        {"at": "20s", "gateway": "stop"},
        {"at": "22s", "console": {"node": "sink", "line": "hopseal status"}},
        {"at": "30s", "gateway": "start"},
        {"at": "35s", "send": {"from": "sink", "to": "router", "bytes": 300}},
    ]
    config = {"reading_interval": "2s"}
    summary = simulate(
        "--engine", engine, *image, duration="100s", gateway=True, config=config, events=events
    )
    readings = summary["readings"]
    assert readings["made"] == readings["delivered"] > 60
    assert readings["duplicates"] == 0
    assert readings["latency_s"]["max"] > 10 > 2 > readings["worst_time_error_s"]
    assert summary["signed"]["verified"] > 0
    assert summary["flows"][0]["delivered"] == 1
    assert summary["nodes"]["sink"]["unknown"] == summary["failures"] == []
    assert (tmp_path / "out" / "sink.log").read_text().count('"event":"node"') == 1
    with contextlib.closing(sqlite3.connect(tmp_path / "out/network/gateway.sqlite")) as database:
        times, arrivals = zip(*database.execute("SELECT time, received FROM readings"), strict=True)
        kinds = {kind for (kind,) in database.execute("SELECT kind FROM events")}
    assert [time for time in times if 20 < time < 30]
    assert not [time for time in arrivals if 20 < time < 30]
    assert {"link", "node", "sink_up", "gateway_stopped"} <= kinds
    assert "key" not in kinds


def test_one_seed_gives_one_result(simulate):
    keys = {"duration": "3min", "gateway": True, "config": {"reading_interval": "5s"}}
    first = simulate(**keys)
    assert first == simulate(**keys)
    assert first["readings"]["delivered"] == first["readings"]["made"] > 60


def test_a_gateway_event_needs_a_gateway(simulate, capsys):
    simulate(status=1, duration="5s", events=[{"at": "1s", "gateway": "stop"}])
    assert "needs 'gateway: true'" in capsys.readouterr().err


def test_a_live_run_sums_up_and_leaves_a_network_folder_and_no_ports(simulate, tmp_path):
    assert simulate("--engine", "host", "--live", duration="1s")["firmware"] == "host"
    folder = Folder(tmp_path / "out" / "network")
    assert [entry.name for entry in folder.read().entries] == [
        "sink",
        "router",
        "leaf",
        "gateway-4",
    ]
    assert folder.authority()
    assert not [path for path in (tmp_path / "out").iterdir() if path.suffix == ".pty"]


def test_a_real_network_folder_is_never_overwritten(simulate, tmp_path, capsys):
    folder = Folder(tmp_path / "out" / "network")
    folder.create(15, 1, lambda: None)
    key = folder.key_path.read_bytes()
    simulate(status=1, duration="1s", gateway=True)
    assert "is not from a simulation" in capsys.readouterr().err
    assert folder.key_path.read_bytes() == key
