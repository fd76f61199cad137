# SPDX-License-Identifier: Apache-2.0
"""Three hops in Renode: readings through rotations and a reboot, and a large ping."""

import os
import re
import subprocess
from pathlib import Path

import pytest
import yaml

CHAIN = Path(__file__).parents[2] / "renode" / "scenarios" / "chain4.yaml"
PARENTS = {"sink": None, "near": "sink", "middle": "near", "far": "middle"}
REBOOT_S = 55
ADDRESSES = {"sink": "fe80::48:5300:0:1", "far": "fe80::48:5300:0:4"}
PING_BYTES = 1200
ECHO_REQUEST, ECHO_REPLY = "128", "129"


def parents(run):
    return {name: node["parent"] for name, node in run.nodes.items()}


def percent_delivered(run):
    return 100 * run.summary["readings"]["delivered"] / run.summary["readings"]["made"]


@pytest.fixture(scope="session")
def chain(simulate, image):
    return simulate(CHAIN, image)


def test_readings_cross_three_hops_through_rotations_and_a_reboot(chain):
    assert parents(chain) == PARENTS
    assert [round(event["at"]) for event in chain.events("middle", "boot")] == [0, REBOOT_S]
    for name in ("near", "middle", "far"):
        before = {e["state"] for e in chain.events(name, "link") if e["at"] < REBOOT_S}
        assert before == {"up", "updated", "rekeyed"}
    readings = chain.summary["readings"]
    assert readings["made"] >= 120
    assert readings["delivered"] == readings["made"] - readings["destroyed"]
    assert readings["duplicates"] == 0


def test_the_engines_agree_on_parents_and_delivery(chain, simulate):
    host = simulate(CHAIN, None)
    assert (host.summary["engine"], chain.summary["engine"]) == ("host", "renode")
    assert parents(host) == parents(chain)
    assert percent_delivered(host) == pytest.approx(percent_delivered(chain), abs=2)


@pytest.fixture(scope="session")
def pinged(simulate, zephyr_image, tmp_path_factory):
    scenario = yaml.safe_load(CHAIN.read_text("utf-8"))
    scenario["duration"] = "25s"
    scenario["events"] = [
        {"at": at, "console": {"node": node, "line": f"net ping -c 1 -s {PING_BYTES} {address}"}}
        for at, node, address in [
            ("15s", "sink", ADDRESSES["far"]),
            ("20s", "far", ADDRESSES["sink"]),
        ]
    ]
    path = tmp_path_factory.mktemp("scenario") / "ping.yaml"
    path.write_text(yaml.safe_dump(scenario))
    return simulate(path, zephyr_image)


@pytest.mark.parametrize(("node", "peer"), [("sink", "far"), ("far", "sink")])
def test_a_large_ping_crosses_the_chain(pinged, node, peer):
    assert parents(pinged) == PARENTS
    log = (pinged.folder / pinged.nodes[node]["log"]).read_text("utf-8")
    (size,) = re.findall(rf"(\d+) bytes from {ADDRESSES[peer]} to {ADDRESSES[node]}", log)
    assert int(size) >= PING_BYTES


def test_tshark_reassembles_the_pings(pinged):
    if not (pinged.folder / "ieee802154_keys").exists():
        pytest.skip("this image has no key log: build it with -DEXTRA_CONF_FILE=debug.conf")
    fields = ["icmpv6.type", "ipv6.src", "ipv6.dst", "ipv6.plen", "icmpv6.checksum.status"]
    command = ["tshark", "-n", "-r", pinged.folder / "air.pcap", "-T", "fields"]
    command += ["-Y", "icmpv6 && 6lowpan.reassembled.length", *(f"-e{field}" for field in fields)]
    result = subprocess.run(
        command,
        env=os.environ | {"WIRESHARK_CONFIG_DIR": str(pinged.folder)},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    ends = list(ADDRESSES.values())
    assert {tuple(row.split("\t")) for row in result.stdout.splitlines()} == {
        (kind, source, destination, str(8 + PING_BYTES), "1")
        for kind in (ECHO_REQUEST, ECHO_REPLY)
        for source, destination in (ends, reversed(ends))
    }
