# SPDX-License-Identifier: Apache-2.0
"""Today's images start on flash that the release wrote, and answer its commands as it did."""

import shutil
from pathlib import Path

import pytest
import stored_network
from release import FILES
from stored_network import CELLAR, COMMANDS, GATEWAY, KITCHEN, SETTINGS, answer

from hopseal import cli
from hopseal.sim.console import read_events

RELEASED = FILES / "consoles"
PORCH = "f4ce360000000a04"
# Lines that only answer a command, with the fields that do not depend on chance.
ASKED = {
    "ok": (),
    "error": ("reason",),
    "setting": ("name", "value", "unit"),
    "node": ("eui64", "role", "serial", "channel", "pan_id", "revocation", "parent", "depth"),
    "neighbor": ("peer", "role", "serial", "relation"),
    "route": ("to", "via"),
    "counters": (),
    "energy": (),
    "enrol": (),
}


@pytest.fixture(scope="module")
def today(image_kind: str, image: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The stored network, and a node that today's tools added with the released authority."""
    folder = tmp_path_factory.mktemp("stored")
    network = shutil.copytree(FILES / "plain", folder / "network")
    (folder / "more.csv").write_text(f"eui64,name,security_level\n{PORCH},porch,7\n")
    words = ["factory", folder / "more.csv", "--network", network, "--out", folder / "hex"]
    assert (
        cli.main([*map(str, words), "--board", "nrf52840dk", "--set", "reading_interval=4s"]) == 0
    )
    porch = stored_network.flash(folder / "hex" / f"{PORCH}.hex")
    stored_network.run(image_kind, image, folder, porch=porch)
    return folder


def printed(folder: Path, node: str, kind: str) -> list[dict]:
    return [event for _, event in read_events(folder / f"{node}.log", (kind,))]


def steady(events: list[dict]) -> list[tuple]:
    return [
        (event["event"], *(event.get(key) for key in ASKED[event["event"]]))
        for event in events
        if event["event"] in ASKED
    ]


def test_every_stored_setting_is_in_force(today):
    values = {e["name"]: e["value"] for e in answer(today, 0) if e["event"] == "setting"}
    expected = [7000, 1_200_000, 172_800_000, 7, 9, 3000, "threshold_floor", "radiated", -8, 4]
    assert [values[name] for name in SETTINGS] == [*expected, 470_000, 3_600_000]
    assert printed(today, "gateway", "setting_ignored") == []


def test_released_and_new_credentials_join_and_the_stored_revocation_holds(today):
    assert [event["eui64"] for event in printed(today, "gateway", "boot")] == [GATEWAY] * 2
    assert {event["from"] for event in printed(today, "gateway", "reading")} == {KITCHEN, PORCH}
    links = printed(today, "gateway", "link")
    assert {e.get("reason") for e in links if e["peer"] == CELLAR} == {"credential_revoked"}
    assert [event["version"] for event in printed(today, "kitchen", "revocation")] == [1]


def test_a_node_from_todays_factory_has_the_list_before_its_first_link(today):
    _, first = next(iter(read_events(today / "porch.log", ("revocation", "link"))))
    assert first == {"event": "revocation", "version": 1}


def test_every_command_is_answered_as_it_was(today):
    for number, command in enumerate(COMMANDS):
        old, new = steady(answer(RELEASED, number)), steady(answer(today, number))
        assert old[-1][0] in ("ok", "error")
        assert (command, new[-1:]) == (command, old[-1:])
        assert (command, [line for line in old if line not in new]) == (command, [])


def test_every_line_keeps_its_fields_and_their_types(today, image_kind):
    def fields(folder: Path) -> set[tuple[str, str, type]]:
        events = (event for log in folder.glob("*.log") for _, event in read_events(log))
        return {(e["event"], key, type(e[key])) for e in events for key in e if e[key] is not None}

    # A default Zephyr image never printed these.
    skipped = ("key", "stacks") if image_kind == "zephyr" else ()
    released = {field for field in fields(RELEASED) if field[0] not in skipped}
    assert {"boot", "halted", "reading", "signed", "status", "link"} <= {f[0] for f in released}
    assert released - fields(today) == set()
