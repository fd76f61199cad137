# SPDX-License-Identifier: Apache-2.0
"""`hopseal channel` and `hopseal authority`, and what they leave in a network's folder."""

import json

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from live_site import HOPSEAL, LiveSite, wait_until
from virtual_site import CHAIN, tell

from hopseal import cli
from hopseal.authority import Authority, Role
from hopseal.changes import roll, signing, survey
from hopseal.fleet import files
from hopseal.fleet.folder import Folder
from hopseal.gateway import census, identity
from hopseal.gateway.census_client import report
from hopseal.sim import network

ANSWERED = {"state": "answered", "moved": True, "poll_s": 0, "has_recovery": True}


def new_key():
    return ec.generate_private_key(ec.SECP256R1())


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOPSEAL_NETWORK", str(tmp_path / "net"))
    monkeypatch.setattr(signing, "SETTLE_S", 0)
    assert cli.main(["init", "--recovery", str(tmp_path / "stick.pem")]) == 0
    made = Folder(tmp_path / "net")
    with made.changing() as inventory:
        for number in range(1, 131):
            address, key = number.to_bytes(8, "big"), new_key().public_key()
            inventory.add(f"n{number}", address, Role.LEAF, key, "factory").delivered = True
        made.save(inventory)
    return made


@pytest.fixture
def nodes(folder, monkeypatch):
    """What a gateway would say of each node. A test may change it."""
    said = {entry.eui64: dict(ANSWERED) for entry in folder.read().entries}

    def follow(_):
        while True:
            yield roll.Roll(charter=folder.read().trust.version, nodes=said)

    monkeypatch.setattr(roll, "follow", follow)
    return list(said.values())


@pytest.mark.parametrize("words", [["channel", "20"], ["authority", "rotate"]])
def test_a_node_that_cannot_follow_is_named_before_anything_is_signed(folder, nodes, capsys, words):
    nodes[6]["state"], nodes[8]["state"] = "unable", "silent"
    before = folder.inventory_path.read_bytes(), folder.key_path.read_bytes()

    assert cli.main(words) == 1
    said = capsys.readouterr().err
    assert "no word from 'n9'" in said
    assert "'n7' cannot follow" in said
    assert (folder.inventory_path.read_bytes(), folder.key_path.read_bytes()) == before
    assert cli.main([*words, "--force"]) == 0
    assert folder.inventory_path.read_bytes() != before[0]


def test_the_old_authority_is_retired_without_a_node_only_by_force(
    folder, nodes, capsys, monkeypatch
):
    nodes[2]["moved"] = False
    with monkeypatch.context() as patch:
        patch.setattr(roll, "names", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        assert cli.main(["authority", "rotate", "--force"]) == 130
    assert folder.read().trust.former

    assert cli.main(["authority", "rotate", "--force", "--wait", "0"]) == 0
    assert "'n3' must be enrolled again" in capsys.readouterr().err
    assert (folder.read().trust.former, folder.read().trust.number) == (None, 2)


def test_a_full_list_is_foretold_and_then_emptied(folder, nodes, capsys):
    names = [f"n{number}" for number in range(1, 131)]
    assert cli.main(["revoke", *names[:95]]) == 0
    assert "room" not in capsys.readouterr().err
    assert cli.main(["revoke", *names[95:128]]) == 0
    assert "room for 0 more" in capsys.readouterr().err
    assert cli.main(["revoke", "n129"]) == 1
    assert "rotate --without" in capsys.readouterr().err

    assert cli.main(["authority", "rotate", "--without", "n129"]) == 0
    assert cli.main(["revoke", "n1", "n130"]) == 0
    inventory = folder.read()
    assert set(inventory.trust.renewals) == inventory.signed_list().serials == {130}
    assert {entry.state for entry in inventory.entries} == {"revoked"}


def test_a_lost_authority_draws_advice_and_the_recovery_key_replaces_it(folder, nodes, capsys):
    own, _ = identity.issue(folder)
    folder.key_path.unlink()
    assert cli.main(["revoke", "n1"]) == 1
    assert "rotate --recovery FILE" in capsys.readouterr().err

    assert cli.main(["authority", "rotate", "--recovery", str(folder.path / "../stick.pem")]) == 0
    assert cli.main(["revoke", "n1"]) == 0
    assert folder.read().trust.version >> 24 == 1
    assert identity.load(folder).credential[:-64] == own.credential[:-64]
    assert cli.main(["authority", "rotate", "--recovery", str(folder.key_path)]) == 1
    assert "is not the recovery key" in capsys.readouterr().err


@pytest.mark.parametrize("survives", [0, 1, 2])
def test_a_power_cut_during_the_hand_over_leaves_a_folder_that_signs(folder, monkeypatch, survives):
    inventory, new, rename = folder.read(), Authority(new_key()), files.rename
    signing.begin_rotation(inventory, new, folder.authority())
    renames = iter([rename] * survives)
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(files, "rename", lambda *paths: next(renames)(*paths))
        folder.hand_over(inventory, new, None)

    assert folder.authority().key.public_key() == folder.read().authority_key
    assert folder.read().trust.number == 1 + (survives == 2)


def test_an_inventory_of_the_first_format_keeps_it_until_it_gets_a_recovery_key(folder):
    content = json.loads(folder.inventory_path.read_text())
    del content["trust"], content["move"]
    folder.inventory_path.write_text(json.dumps(content | {"format": 1}))
    assert cli.main(["revoke", "n1"]) == 0
    assert json.loads(folder.inventory_path.read_text()).keys() == content.keys()

    assert cli.main(["authority", "add-recovery"]) == 0
    assert (folder.read().format, folder.read().trust.version) == (2, 1)
    assert folder.recovery_path.exists()


@pytest.mark.parametrize(
    ("surveys", "best"),
    [
        ([], None),
        ([{15: -90, 20: -92}], 15),
        ([{15: -70, 20: -92, 21: -92}, {15: -92, 20: -92, 21: -92}], 20),
        ([{15: -70, 20: -80, 11: -95}, *[{15: -70, 20: -80}] * 4], 20),
    ],
)
def test_the_suggestion_goes_by_the_noisiest_place(surveys, best):
    assert survey.suggest(survey.levels(surveys), 15) == best


@pytest.mark.parametrize(
    "answer", [b"", b"\x01", b"\x01\0\0\0\0\x0a\x50" + bytes(16), b"\xc2" * 99]
)
def test_a_malformed_census_answer_is_no_standing(answer):
    assert census.Standing.of(answer) is None


def test_the_survey_finds_the_quiet_channel(tmp_path, host_program):
    loud = [channel for channel in range(11, 27) if channel != 22]
    found = []

    def story(site):
        yield 3 * 3600 - 200
        site.gateway.census.begin()
        yield site.now + 100
        found.append(roll.Roll.model_validate(report(site.gateway)))

    noise = {"at": "0s", "noise": {"dbm": -84, "channels": loud}}
    close = [each | {"at": [place, 0, 0]} for place, each in enumerate(CHAIN)]
    tell(story, tmp_path, close, duration="3h", events=[noise])

    levels = survey.levels(node.noise_dbm for node in found[0].nodes.values())
    # The leaf measures only two channels in this time, to spare its battery.
    assert len(levels) == 16
    assert {level.nodes for level in levels.values()} == {2, 3}
    assert survey.suggest(levels, 15) == 22


def test_both_commands_work_through_a_running_gateway(tmp_path, host_program):
    with LiveSite(tmp_path) as site:
        site.simulate(CHAIN)
        site.gateway("sink").says("has its first session", 3)

        def run(*words):
            result = site.run(*HOPSEAL, *words, "--network", site.network)
            assert result.returncode == 0, result.stderr
            return result.stdout

        assert "15 (in use)" in run("channel")
        assert "from channel 15 to 20" in run("channel", "20", "--notice", "5s")
        assert "has room for 128" in run("authority", "rotate")
        wait_until(lambda: '"open":false' in (site.out / "leaf.log").read_text())
        count = len(site.readings("leaf"))
        wait_until(lambda: len(site.readings("leaf")) > count + 2)
        assert '"channel":20,"in_ms":0' in (site.out / "leaf.log").read_text()


def test_nodes_that_the_release_provisioned_gain_a_recovery_key_and_follow_it(
    tmp_path, host_program, monkeypatch
):
    monkeypatch.setattr(network, "pins", lambda _: {})
    seen = []

    def story(site):
        for _ in range(2):
            yield site.now + 100
            site.gateway.census.begin()
            yield site.now + 100
            seen.append([each.has_recovery for each in site.gateway.census.standings.values()])
            inventory = Folder(tmp_path / "network").read()
            signing.announce_recovery(inventory, network.authority(1))
            Folder(tmp_path / "network").save(inventory)
            site.gateway.use(inventory)

    events = [
        {"at": "8min", "move_channel": {"to": 20}},
        {"at": "15min", "rotate_authority": {"by": "recovery"}},
        {"at": "25min", "reboot": "all"},
    ]
    site = tell(story, tmp_path, CHAIN, duration="30min", events=events)

    assert seen == [[False] * 3, [True] * 3]
    assert site.events("leaf", "channel")[-1]["channel"] == 20
    assert site.events("leaf", "charter")[-1].items() >= {"issuer": 2, "open": False}.items()
    assert site.query("SELECT * FROM readings WHERE node = ? AND time > 1560", site.eui64["leaf"])
