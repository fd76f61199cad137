# SPDX-License-Identifier: Apache-2.0
"""A network folder that came from a backup undoes no revocation, and reuses no serial number."""

import json
from pathlib import Path

import cbor2
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from scripted_board import SENSOR, reading, rows

from hopseal.authority import Authority

STRANGER = "f4ce3600000000ff"


def held(board):
    _, version, packed = cbor2.loads(cbor2.loads(board.held)[2])
    return version, [int(serial, 16) for serial in packed.hex(" ", 4).split()]


def issue(hopseal, *names):
    lines = "".join(f"f4ce3600000001{ord(name):x},{name}\n" for name in names)
    Path("more.csv").write_text(f"eui64,name\n{lines}")
    hopseal("factory", "more.csv", "--board", "xiao_ble", "--out", f"batch-{names[0]}")


@pytest.fixture
def restored(hopseal, network, sink):
    """The backup has a, b and c, as 3 to 5. It lacks that a was revoked, as list 1."""
    issue(hopseal, "a", "b", "c")
    backup = network.inventory_path.read_bytes()
    hopseal("revoke", "a", "--port", "port")
    network.inventory_path.write_bytes(backup)
    return sink


def test_revoking_merges_with_the_nodes_list_before_signing(hopseal, network, restored):
    hopseal("revoke", "b", "--port", "port")
    assert "out of date" in hopseal.warnings
    assert held(restored) == (2, [3, 4])
    assert [entry.revoked_in for entry in network.read().entries] == [None, None, 1, 2, None]


@pytest.mark.parametrize(("names", "merged"), [("b", (2, [3, 4])), ("bc", (3, [3, 4, 5]))])
def test_pushing_merges_a_list_that_was_signed_blind(hopseal, restored, names, merged):
    for name in names:
        hopseal("revoke", name)
    assert "accepted" in hopseal("push", "port")
    assert held(restored) == merged
    assert "already has revocation list" in hopseal("push", "port")
    assert hopseal.warnings == ""


def test_a_newer_list_is_taken_without_the_key(hopseal, network, restored):
    network.key_path.unlink()
    hopseal("push", "port")
    assert network.read().revocation_list == restored.held.hex()


def test_a_revoked_serial_with_no_entry_stays_revoked_and_is_not_issued(hopseal, network, sink):
    sink.hold(network.authority().revocation_list(4, [3]))
    hopseal("push", "port")
    issue(hopseal, "d")
    hopseal("revoke", "d", "serial:7", "--port", "port")
    assert held(sink) == (5, [3, 7, 1_000_001])


def test_the_stored_list_counts_though_the_entries_have_lost_it(hopseal, network, sink):
    hopseal("revoke", SENSOR)
    data = json.loads(network.inventory_path.read_text())
    data["entries"][1]["revoked_in"] = None
    network.inventory_path.write_text(json.dumps(data))
    hopseal("revoke", "gateway", "--port", "port")
    assert held(sink) == (2, [1, 2])


@pytest.mark.parametrize(
    ("serial", "warning", "following"),
    [
        (2, f"issued twice, to '=[red]' and to {STRANGER}", 1_000_001),
        (9, "not in the inventory", 1_000_001),
        ((1 << 32) - 1, "not in the inventory", 3),
    ],
)
def test_serials_in_use_are_checked(hopseal, network, sink, serial, warning, following):
    sink.neighbors = {STRANGER: serial}
    for _ in range(2):
        hopseal("push", "port")
        assert warning in hopseal.warnings
        assert network.read().next_serial == following


def test_a_list_of_another_authority_changes_nothing(hopseal, network, sink):
    before = network.inventory_path.read_bytes()
    sink.hold(Authority(ec.generate_private_key(ec.SECP256R1())).revocation_list(9, [2]))
    assert "another network's" in hopseal("push", "port", fails=True)
    assert network.inventory_path.read_bytes() == before


def test_lists_too_long_to_merge_change_nothing(hopseal, network, sink):
    hopseal("revoke", SENSOR)
    before = network.inventory_path.read_bytes()
    sink.hold(network.authority().revocation_list(1, range(10, 138)))
    assert "at most 128" in hopseal("push", "port", fails=True)
    assert network.inventory_path.read_bytes() == before


def test_released_firmware_is_not_overruled_unasked(hopseal, network, restored):
    restored.released = True
    assert "out of date" in hopseal("revoke", "b", "--port", "port", fails=True)
    assert network.read().revocation_version == 0
    hopseal("revoke", "b")
    assert "the two may differ" in hopseal("push", "port")
    restored.neighbors = {network.read().entries[3].eui64: 4}
    assert "out of date" in hopseal("push", "port", fails=True)
    assert held(restored) == (1, [3])
    hopseal("revoke", "a", "--replace", "--port", "port")
    assert held(restored) == (2, [3, 4])


def test_the_monitor_takes_a_newer_list_so_that_revoking_adds_to_it(hopseal, restored, watch):
    hopseal("revoke", "b")
    watch.until(lambda: held(restored)[0] == 2)
    assert held(restored) == (2, [3, 4])


def test_the_monitor_passes_on_no_list_that_would_undo_a_revocation(hopseal, restored):
    hopseal("revoke", "b")
    hopseal("revoke", SENSOR)
    said = hopseal("monitor", "port", "--duration", "0.1s")
    assert "run `hopseal push port`" in said
    assert "being revoked" in said
    assert held(restored) == (1, [3])


def test_the_monitor_shows_who_lacks_the_list(hopseal, network, sink, watch):
    def lacking():
        return sorted(map(watch.view.name, watch.view.lacking()))

    issue(hopseal, "a", "b")
    hopseal("revoke", "a")
    watch.until(lambda: watch.view.list_version == 1)
    assert lacking() == ["=[red]", "b"]
    sink.say("status", **{"from": SENSOR}, revocation=0)
    sink.say("status", **{"from": network.read().entries[3].eui64}, revocation=1)
    watch.until(lambda: lacking() == ["=[red]"])
    assert "Not known to have revocation list 1: =[red]" in str(watch.view.table().title)
    sink.say("status", **{"from": SENSOR}, revocation=1)
    watch.until(lambda: watch.news[-1] == "Every node has revocation list 1")
    assert watch.view.table().title is None


def test_the_monitor_stops_recording_a_revoked_node(hopseal, sink, watch):
    sink.say("reading", **reading(0))
    watch.until(rows)
    hopseal("revoke", SENSOR)
    watch.until(lambda: watch.view.list_version == 1)
    for seq, sender in enumerate((SENSOR, SENSOR, STRANGER), 1):
        sink.say("reading", **reading(seq) | {"from": sender})
    watch.until(lambda: len(rows()) > 1)
    assert [row["seq"] for row in rows()] == ["0", "3"]
    assert sum("are not recorded" in line for line in watch.news) == 1
