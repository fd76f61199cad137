# SPDX-License-Identifier: Apache-2.0
"""`hopseal gateway` as a user runs it, on `hopseal sim --live`."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from live_site import HOPSEAL, LiveSite, wait_until
from virtual_site import CHAIN, TWO_TREES, row

from hopseal.fleet import remote
from hopseal.gateway import files

TUN = ("--tun", "hop0")
PAIR = row(sink="sink", router="router")
UNIT = Path(__file__).parents[2] / "systemd" / "hopseal-gateway.service"


@pytest.fixture
def site(tmp_path, host_program):
    with LiveSite(tmp_path) as made:
        yield made


def status_of(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {key: value.split() for key, _, value in (line.partition(":") for line in lines)}


def children_of(pid):
    return Path(f"/proc/{pid}/task/{pid}/children").read_text().split()


def test_linux_pings_a_sleeping_leaf_through_a_gateway_that_has_no_privileges(site):
    site.isolate()
    site.simulate(CHAIN)
    (site.network / "authority.pem").unlink()
    gateway = site.gateway("sink", options=TUN)

    assert "1240 bytes from" in site.reach("leaf", "-s", 1232, "-M", "do")
    shown = site.run(*HOPSEAL, "inspect", "leaf", "--network", site.network).stdout
    assert shown.split()[-2:] == ["address", site.address("leaf")]
    assert '"depth":2' in (site.out / "leaf.log").read_text()
    assert "Address unreachable" in site.run("ping", "-c", 1, site.prefix[0x1234]).stdout
    assert site.run("cat", "/proc/sys/net/ipv6/conf/all/forwarding").stdout == "0\n"
    assert "mtu 1280" in site.run("ip", "link", "show", "hop0").stdout

    assert status_of(gateway.pid)["Uid"][0] != "0"
    for status in map(status_of, (gateway.pid, *children_of(gateway.pid))):
        assert {int(status[kind][0], 16) for kind in ("CapPrm", "CapEff", "CapAmb")} == {0}
        assert status["NoNewPrivs"] == ["1"]

    # A node reaches Linux, whose kernel answers.
    site.port("router").write_text("hopseal ping gateway 1232\n")
    wait_until(lambda: '"event":"pong"' in (site.out / "router.log").read_text())

    gateway.terminate()
    assert gateway.wait() == 0
    assert site.run("ip", "link", "show", "hop0").returncode != 0


def test_it_finds_a_replugged_port_and_comes_back_from_being_killed(site):
    site.isolate()
    simulation = site.simulate(PAIR)
    gateway = site.gateway("sink", options=TUN)
    site.reach("router")

    simulation.terminate()
    gateway.says("waiting for")
    site.simulate(PAIR)
    site.reach("router")

    helpers = children_of(gateway.pid)
    gateway.kill()
    gateway.wait()
    site.gateway("sink", options=TUN)
    site.reach("router")
    assert not any(Path(f"/proc/{helper}/exe").exists() for helper in helpers)
    started = site.query("SELECT fields FROM events WHERE kind = 'gateway_started'")
    assert [json.loads(fields)["prefix"] for (fields,) in started] == [str(site.prefix)] * 2


def test_a_full_disk_is_named_and_routing_goes_on_and_nothing_is_lost(site):
    site.isolate()
    site.simulate(PAIR)
    small = site.folder / "small"
    small.mkdir()
    mounted = site.run("mount", "-t", "tmpfs", "-o", "size=2m,mode=700", "tmpfs", small)
    if mounted.returncode:
        pytest.skip(f"cannot mount a small disk: {mounted.stderr.strip()}")
    inside = site.root / small.relative_to("/")
    for name in ("inventory.json", files.SETTINGS):
        shutil.copy(site.network / name, inside)
    network, site.network = site.network, small
    gateway = site.gateway("sink", options=TUN)
    site.reach("router")

    site.run("dd", "if=/dev/zero", f"of={small}/ballast", "bs=4k", "count=1000")
    gateway.says("full. Routing goes on")
    site.reach("router", "-s", 1232)
    made = (site.out / "router.log").read_text().count('"made"')
    wait_until(lambda: (site.out / "router.log").read_text().count('"made"') > made + 2)
    (inside / "ballast").unlink()
    gateway.says("is written again; 0 rows were lost")
    gateway.terminate()
    gateway.wait()

    for part in inside.glob(f"{files.STORE}*"):
        shutil.copy(part, network)
    site.network = network
    stored = site.readings("router")
    assert stored == list(range(stored[0], stored[-1] + 1))
    assert stored[-1] >= made


def test_monitor_revoke_and_push_work_through_it_and_on_the_bare_port_after_it(site):
    site.simulate(TWO_TREES)
    gateway = site.gateway("west", "east")
    assert (site.network / files.SOCKET).stat().st_mode & 0o777 == 0o600
    second = site.run(sys.executable, "-m", "hopseal", "gateway", "p", "--network", site.network)
    assert "a gateway is running" in second.stderr

    out = site.folder / "readings.jsonl"
    monitor = site.start("monitor", site.port("west"), "--network", site.network, "--out", out)
    monitor.says("Listening on the gateway's socket")
    wait_until(lambda: all(f'"{name}"' in out.read_text() for name in ("near", "far")))
    assert {name: bool(site.readings(name)) for name in ("near", "far")} == {
        "near": True,
        "far": True,
    }
    piped = site.hopseal("monitor", "--out", "-", "--format", "csv", "--duration", "5s")
    header, *rows = piped.stdout.splitlines()
    assert header.startswith("time,eui64,name")
    assert {row.split(",")[2] for row in rows} == {"near", "far"}
    assert "Listening on" in piped.stderr

    assert "revocation list 1" in site.hopseal("revoke", "far").stdout
    for sink in ("west", "east"):
        gateway.says(f"sink '{sink}' has revocation list 1")
        assert "already has revocation list 1" in site.hopseal("push", site.port(sink)).stdout

    gateway.terminate()
    monitor.says("Waiting for the port")
    assert "already has revocation list 1" in site.hopseal("push", site.port("east")).stdout
    assert "name the sink's port" in site.hopseal("push").stderr
    gateway = site.gateway("west", "east")
    monitor.says("The port is back")


def test_a_program_that_talks_nonsense_is_hung_up_on_and_a_wrong_port_is_named(site):
    site.simulate(PAIR)
    ports = (site.port("sink"), site.port("router"), site.folder / "scenario.yaml")
    gateway = site.start("gateway", *ports, "--network", site.network)
    gateway.says("it is not a sink")
    gateway.says("scenario.yaml: it is not a serial port")
    for nonsense in (b"use 9\n", b"\xff" * 9000, b"use 0\n" + b"x" * 9000):
        with socket.socket(socket.AF_UNIX) as end:
            with remote.short_name(site.network / files.SOCKET) as name:
                end.connect(name)
            end.settimeout(120)
            end.sendall(nonsense)
            with pytest.raises(ConnectionError):
                while True:
                    end.recv(4096)
                    end.send(b"x")
    assert "already has" in site.hopseal("push").stdout


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_root_becomes_the_owner_of_the_folder(site):
    site.simulate(PAIR)
    with tempfile.TemporaryDirectory() as home:
        shutil.copy(site.network / "inventory.json", home)
        port = site.port("sink").resolve()
        for path in (home, f"{home}/inventory.json", port):
            os.chown(path, 4321, 4321)
        gateway = site.start("gateway", port, "--network", home)
        gateway.says(" is up on ")
        assert status_of(gateway.pid)["Uid"] == ["4321"] * 4
        assert {path.stat().st_uid for path in Path(home).iterdir()} == {4321}
        gateway.send_signal(signal.SIGINT)
        assert gateway.wait() == 0


def test_a_live_network_in_renode_serves_a_gateway(site, bare_image):
    site.simulate(PAIR, "--firmware", bare_image)
    site.gateway("sink")
    wait_until(lambda: site.readings("router"))


def test_systemd_accepts_the_unit(tmp_path):
    if not shutil.which("systemd-analyze"):
        pytest.skip("needs systemd-analyze")
    unit = tmp_path / UNIT.name
    unit.write_text(UNIT.read_text().replace("/opt/hopseal/bin/hopseal", sys.executable))
    result = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert (result.returncode, UNIT.name in result.stderr) == (0, False), result.stderr
