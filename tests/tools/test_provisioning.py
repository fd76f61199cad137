# SPDX-License-Identifier: Apache-2.0
"""The authority, the inventory and the factory's files."""

import csv
import hashlib
import io
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cbor2
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from intelhex import IntelHex

from hopseal import cli
from hopseal.authority import Role
from hopseal.fleet import devices, factory, files, hexfile
from hopseal.identity import Identity
from hopseal.settings import Setting

FACTORY = ("factory", "devices.csv", "--board", "nrf52840dk/nrf52840", "--out")


def write_devices(count, start=0):
    rows = "".join(f"{0xF4CE << 48 | i:x},node {i}\n" for i in range(start, start + count))
    Path("devices.csv").write_text(f"eui64,name\n{rows}")


def test_an_authority_is_private_and_never_overwritten(hopseal, network):
    pem = network.key_path.read_bytes()
    assert serialization.load_pem_private_key(pem, None).curve.name == "secp256r1"
    assert network.key_path.stat().st_mode & 0o777 == 0o600
    assert "never overwritten" in hopseal("init", fails=True)
    assert network.key_path.read_bytes() == pem


def test_a_passphrase_guards_signing_only(hopseal, monkeypatch):
    write_devices(1)
    assert "passphrase is needed" in hopseal("init", "--passphrase", fails=True)
    monkeypatch.setenv("HOPSEAL_PASSPHRASE", "right")
    hopseal("init", "--passphrase")
    hopseal(*FACTORY, "out")
    monkeypatch.setenv("HOPSEAL_PASSPHRASE", "wrong")
    assert "passphrase is wrong" in hopseal("revoke", "node 0", fails=True)
    assert "issued" in hopseal("list")


def test_a_hex_file_holds_the_identity_and_clears_the_second_page(hopseal, network):
    write_devices(2)
    hopseal(*FACTORY, "out", "--role", "leaf", "--set", "reading_interval=5s")
    path = Path("out/f4ce000000000001.hex")
    image = IntelHex(str(path))
    flash = image.tobinstr(0xF8000, size=8192)
    scalar = cbor2.load(io.BytesIO(flash[12:]))[1]
    key = ec.derive_private_key(int.from_bytes(scalar, "big"), ec.SECP256R1())
    authority, inventory = network.authority(), network.read()
    credential = authority.credential(bytes.fromhex(path.stem), 2, Role.LEAF, key.public_key())
    settings = {Setting.READING_INTERVAL: 5000}
    identity = Identity(
        key,
        credential,
        inventory.authority_key,
        15,
        inventory.pan_id,
        settings,
        b"",
        inventory.pins(),
    )
    assert flash == identity.page() + b"\xff" * 4096
    assert {address >> 12 for address in image.addresses()} == {0xF8, 0xF9}
    assert path.stat().st_mode & 0o777 == 0o600
    assert scalar.hex() not in network.inventory_path.read_text()


def test_the_boards_are_those_of_the_overlays():
    overlays = (Path(__file__).parents[2] / "boards").glob("*.overlay")
    pattern = r"hopseal_partition: partition@(\w+)"
    found = {
        p.stem.rpartition("_")[0]: int(re.findall(pattern, p.read_text())[0], 16) for p in overlays
    }
    assert found == hexfile.BOARDS


def test_names_stay_text(hopseal, network):
    names = ["=1+1", "../../up", "[bold]x[/]", 'a,"b"']
    with Path("devices.csv").open("w") as file:
        csv.writer(file).writerows(
            [("eui64", "name"), *((f"{i:a>16}", n) for i, n in enumerate(names))]
        )
    hopseal(*FACTORY, "out")
    files = r"a+\d\.hex|manifest\.csv|\.gitignore"
    assert all(re.fullmatch(files, path.name) for path in Path("out").iterdir())
    for text in (Path("out/manifest.csv").read_text(), hopseal("list", "--format", "csv")):
        assert [row["name"] for row in csv.DictReader(io.StringIO(text))] == ["'=1+1", *names[1:]]
    assert [row["name"] for row in json.loads(hopseal("list", "--format", "json"))] == names
    assert "[bold]x[/]" in hopseal("list")


def test_git_does_not_pick_up_a_batch(hopseal, network):
    write_devices(1)
    hopseal(*FACTORY, "batch")
    subprocess.run(["git", "init", "--quiet"], check=True)
    assert subprocess.check_output(["git", "status", "--porcelain", "batch"]) == b""


@pytest.mark.parametrize(
    ("board", "setting", "warning"),
    [
        ("xiao_ble", "max_neighbors=64", ""),
        ("nrf52840dk", "max_neighbors=65", "above 64 needs more CONFIG_HOPSEAL_NEIGHBOR_SLOTS"),
        ("nrf52833dk", "max_neighbors=32", ""),
        ("nrf52833dk", "max_neighbors=33", "above 32"),
        ("0x10000", "max_neighbors=16", ""),
        ("0x10000", "max_neighbors=17", "above 16"),
        ("nrf52840dk", "txpower_policy=threshold", "lean.conf"),
    ],
)
def test_a_setting_that_some_images_cannot_take_draws_one_warning(
    network, capsys, board, setting, warning
):
    write_devices(2)
    assert cli.main([*FACTORY, "out", "--set", setting, "--board", board]) == 0
    said = capsys.readouterr().err
    assert warning in said
    assert said.count("devices.csv:2: ") == len(said.splitlines()) == bool(warning)


def test_a_refused_batch_writes_nothing(hopseal, network):
    write_devices(2)
    hopseal(*FACTORY, "out")
    before = network.inventory_path.read_bytes()
    assert "devices.csv:2: f4ce000000000000 already" in hopseal(*FACTORY, "again", fails=True)
    assert "never overwritten" in hopseal(*FACTORY, "out", "--reissue", fails=True)
    assert network.inventory_path.read_bytes() == before
    assert not Path("again").exists()


def interrupt_rename(monkeypatch, step):
    rename, calls = files.rename, []

    def interrupted(old, new):
        calls.append(new)
        if len(calls) == step:
            raise KeyboardInterrupt
        rename(old, new)

    monkeypatch.setattr(files, "rename", interrupted)


@pytest.mark.parametrize("step", [1, 2, 3])
def test_an_interrupted_batch_is_finished_by_running_it_again(hopseal, network, monkeypatch, step):
    write_devices(2)
    interrupt_rename(monkeypatch, step)
    assert "interrupted" in hopseal(*FACTORY, "out", fails=True)
    assert len(list(Path().rglob("*.hex"))) == (2 if step == 3 else 0)
    hopseal(*FACTORY, "out")
    assert [(e.serial, e.state) for e in network.read().entries] == [(1, "issued"), (2, "issued")]
    assert len(list(Path().rglob("*.hex"))) == 2


KILLED_AT_THE_SECOND_KEY = """
import os, sys
from hopseal import cli
from hopseal.fleet import files
write = files.write_private
def write_and_die(path, *more, **options):
    write(path, *more, **options)
    if path.name.endswith("1.hex"):
        os._exit(9)
files.write_private = write_and_die
cli.main(sys.argv[1:])
"""


def test_a_killed_batch_leaves_git_no_key_and_wastes_no_serial(hopseal, network):
    write_devices(3)
    subprocess.run(["git", "init", "--quiet"], check=True)
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_THE_SECOND_KEY, *FACTORY, "out"])
    assert (killed.returncode, len(list(Path().rglob("*.hex")))) == (9, 2)
    assert b".hex" not in subprocess.check_output(["git", "status", "--porcelain", "-uall"])
    hopseal(*FACTORY, "out")
    assert {path.parent.name for path in Path().rglob("*.hex")} == {"out"}
    assert network.read().next_serial == 4


@pytest.mark.parametrize("change", ["--set=poll_interval=2s", "--board=xiao_ble", "--role=leaf"])
def test_a_rerun_does_not_pass_off_files_made_with_other_options(
    hopseal, network, monkeypatch, change
):
    write_devices(2)
    interrupt_rename(monkeypatch, 3)
    hopseal(*FACTORY, "out", fails=True)
    assert "delete it and run this again" in hopseal(*FACTORY, "out", change, fails=True)


def test_a_batch_never_replaces_the_working_folder(hopseal, network, tmp_path, monkeypatch):
    write_devices(1)
    Path("empty").mkdir()
    monkeypatch.chdir("empty")
    words = ("factory", "../devices.csv", "--board", "xiao_ble", "--network", str(network.path))
    for out in (".", "../empty"):
        assert "name a new folder" in hopseal(*words, "--out", out, fails=True)
    assert (Path.cwd(), network.read().entries) == (tmp_path / "empty", [])
    monkeypatch.chdir(tmp_path)
    hopseal(*FACTORY, "empty")


def test_a_hex_file_carries_the_longest_list_in_its_second_page(hopseal, network):
    write_devices(128)
    hopseal(*FACTORY, "first")
    hopseal("revoke", *(f"node {i}" for i in range(128)))
    write_devices(1, 200)
    hopseal(*FACTORY, "out")
    page = IntelHex(str(next(Path("out").glob("*.hex")))).tobinstr(0xF9000, size=4096)
    signed = bytes.fromhex(network.read().revocation_list)
    body = b"HSEL\x01\x03" + len(signed).to_bytes(2, "little") + b"\x01\0\0\0" + signed
    body += b"\xff" * (-len(body) % 4)
    assert page == (body + hashlib.sha256(body).digest()[:8]).ljust(4096, b"\xff")


@pytest.mark.parametrize(
    ("word", "way"), [("serial:1", "serial"), ("f4:ce:00:00:00:00:00:01", "eui64")]
)
def test_a_name_that_stands_for_another_node_too_revokes_neither(hopseal, network, word, way):
    def revoked():
        return [entry.name for entry in network.read().entries if entry.revoked_in]

    Path("devices.csv").write_text(f"eui64,name\nf4ce000000000001,a\nf4ce000000000002,{word}\n")
    hopseal(*FACTORY, "out")
    assert f"--by name or --by {way}" in hopseal("revoke", word, fails=True)
    assert revoked() == []
    hopseal("revoke", word, "--by", "name")
    assert revoked() == [word]
    hopseal("revoke", word, "--by", way)
    assert revoked() == ["a", word]


@pytest.fixture
def two_sinks(hopseal, network):
    write_devices(2)
    hopseal(*FACTORY, "out", "--role", "sink")


def test_a_terminal_is_asked_before_the_last_sink_goes(hopseal, network, two_sinks, terminal):
    for answer in ([], [""], ["n"]):
        terminal(*answer)
        assert "nothing was revoked" in hopseal("revoke", "node 0", "node 1", fails=True)
    assert network.read().revocation_version == 0
    keyboard = terminal("y")
    hopseal("revoke", "node 0")
    assert keyboard.tell() == 0
    hopseal("revoke", "node 1")
    assert (network.read().revocation_version, keyboard.read()) == (2, "")


@pytest.mark.parametrize("flags", [[], ["--yes"]])
def test_a_script_is_only_warned_of_the_last_sink(hopseal, two_sinks, terminal, flags):
    if flags:
        terminal("n")
    hopseal("revoke", "node 0", "node 1", *flags)
    assert "the network has no sink" in hopseal.warnings


def test_commands_at_once_share_no_serial(network):
    batches = []
    for index in range(3):
        write_devices(5, 5 * index)
        batches.append(
            factory.Batch(Path(), devices.read(Path("devices.csv")), Path(str(index)), 0, {})
        )
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda batch: factory.make(network, batch), batches))
    assert [entry.serial for entry in network.read().entries] == list(range(1, 16))


def test_revoking_adds_to_the_list_up_to_its_limit(hopseal, network):
    write_devices(129)
    hopseal(*FACTORY, "out")
    hopseal("revoke", "NODE 2", "f4:ce:00:00:00:00:00:00")
    hopseal("revoke", "node 2")
    hopseal("revoke", "serial:2")
    assert network.read().revocation_list == network.authority().revocation_list(2, [1, 2, 3]).hex()
    assert "did you mean" in hopseal("revoke", "node 5", "nod 77", fails=True)
    assert "issued" in hopseal("inspect", "node 5").split("state")[1]
    hopseal("revoke", *(f"node {i}" for i in range(128)))
    assert "at most 128" in hopseal("revoke", "node 128", fails=True)
    assert "128 of at most 128" in hopseal("inspect")


@pytest.mark.parametrize(
    ("content", "message"),
    [('{"format": 3}', "has format 3"), ('{"format": 1', "damaged"), ("[]", "damaged")],
)
def test_an_inventory_that_cannot_be_read_is_left_alone(hopseal, network, content, message):
    network.inventory_path.write_text(content)
    assert message in hopseal("revoke", "x", fails=True)
    assert network.inventory_path.read_text() == content
