# SPDX-License-Identifier: Apache-2.0
"""From blank boards to a running network and back, with the real commands on real consoles."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
import time
import tty
from concurrent.futures import ThreadPoolExecutor

import pytest

from hopseal.fleet.link import Link
from hopseal.sim import renode
from hopseal.sim.plan import Channel, Node, Plan, Position
from hopseal.units import HOUR

PATIENCE_S = 240
PATIENT = ("--timeout", f"{PATIENCE_S}s")
HOPSEAL = (sys.executable, "-m", "hopseal")


class StopError(Exception):
    pass


@contextlib.contextmanager
def blank_pair(image, tmp_path):
    """Two blank nodes, five metres apart, each with its console on a pty."""
    ptys = [os.openpty() for _ in range(2)]
    nodes = []
    for index, (master, slave) in enumerate(ptys):
        tty.setraw(slave)
        os.set_blocking(master, False)
        place, blank = Position(5 * index, 0, 0), b"\xff" * 4096
        nodes.append(
            Node(index, f"{index}.log", bytes(8), place, 0, 0, blank, image, terminal=master)
        )
    stop = threading.Event()

    def progress(_):
        if stop.is_set():
            raise StopError

    with ThreadPoolExecutor() as pool:
        run = pool.submit(renode.run, Plan(HOUR, 1, Channel(), tuple(nodes)), tmp_path, progress)
        try:
            yield [os.ttyname(slave) for _, slave in ptys]
        finally:
            stop.set()
        with pytest.raises(StopError):
            run.result()
    for master, slave in ptys:
        os.close(master)
        os.close(slave)


@pytest.fixture
def ports(image, tmp_path):
    with blank_pair(image, tmp_path) as pair:
        yield pair


@pytest.fixture
def sample_ports(sockets_image, tmp_path):
    with blank_pair(sockets_image, tmp_path) as pair:
        yield pair


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def test_a_blank_node_is_enrolled_reports_and_is_revoked(ports, tmp_path):
    sink, sensor = ports
    readings, screen = tmp_path / "readings.jsonl", tmp_path / "screen.txt"

    def hopseal(*words):
        subprocess.run([*HOPSEAL, *words], cwd=tmp_path, check=True)

    def recorded(*, signed):
        lines = readings.read_text().split("\n")[:-1] if readings.exists() else []
        return [row for row in map(json.loads, lines) if row["signed"] == signed]

    hopseal("init")
    hopseal("enrol", sink, "--name", "gateway", "--role", "sink", *PATIENT)
    hopseal("enrol", sensor, "--name", "kitchen", "--set", "reading_interval=1s", *PATIENT)
    watch = [*HOPSEAL, "monitor", sink, "--out", readings, "--challenge", "1h", *PATIENT]
    with (
        screen.open("w") as output,
        subprocess.Popen(watch, cwd=tmp_path, stdout=output) as monitor,
        contextlib.closing(Link(sensor, PATIENCE_S)) as console,
    ):
        try:
            wait_until(lambda: len(recorded(signed=False)) >= 3 and recorded(signed=True))
            hopseal("revoke", "kitchen")
            wait_until(
                lambda: "lost its link to the sink: credential_revoked" in screen.read_text()
            )
            before = len(recorded(signed=False))
            status = console.greet()
            for _ in range(3):
                console.wait_for(lambda event: event["event"] == "made")
            assert len(recorded(signed=False)) == before

            console.command("factory-reset confirm")
            assert console.wait_for(lambda e: e["event"] == "halted")["reason"] == "unprovisioned"
        finally:
            monitor.send_signal(signal.SIGTERM)

    assert monitor.returncode == 0
    assert {(r["name"], r["eui64"]) for r in recorded(signed=False)} == {
        ("kitchen", status["eui64"])
    }
    assert screen.read_text().splitlines()[-1].split()[:2] == ["kitchen", "revoked"]

    # The sink shows its list, and the blank node takes it with its new grant.
    said = subprocess.check_output([*HOPSEAL, "push", sink, *PATIENT], cwd=tmp_path, text=True)
    assert "already has revocation list 1." in said
    hopseal("enrol", sensor, "--name", "kitchen", *PATIENT)
    inventory = json.loads((tmp_path / "hopseal-network/inventory.json").read_text())
    with contextlib.closing(Link(sensor, PATIENCE_S)) as console:
        console.greet()
        shown = [event.get("list") for event in console.command("revocation show")]
    assert inventory["revocation_list"] in shown


def test_another_application_is_enrolled_monitored_and_revoked(sample_ports, tmp_path):
    sink, sensor = sample_ports
    screen = tmp_path / "screen.txt"

    def hopseal(*words):
        subprocess.run([*HOPSEAL, *words], cwd=tmp_path, check=True)

    hopseal("init")
    hopseal("enrol", sink, "--name", "gateway", "--role", "sink", *PATIENT)
    hopseal("enrol", sensor, "--name", "kitchen", *PATIENT)
    watch = [*HOPSEAL, "monitor", sink, *PATIENT]
    with (
        screen.open("w") as output,
        subprocess.Popen(watch, cwd=tmp_path, stdout=output) as monitor,
        contextlib.closing(Link(sensor, PATIENCE_S)) as console,
    ):
        try:
            wait_until(lambda: console.greet()["parent"] is not None)
            assert console.greet()["version"] is None
            # The tab completes the sample's own command.
            assert "uptime" in [event["event"] for event in console.command("upt\t")]
            answer = console.command("sett\tg\tmax_n\t")
            assert [e["name"] for e in answer if e["event"] == "setting"] == ["max_neighbors"]

            hopseal("revoke", "kitchen")
            wait_until(
                lambda: "lost its link to the sink: credential_revoked" in screen.read_text()
            )
        finally:
            monitor.send_signal(signal.SIGTERM)

    assert monitor.returncode == 0
    assert screen.read_text().splitlines()[-1].split()[:2] == ["kitchen", "revoked"]
