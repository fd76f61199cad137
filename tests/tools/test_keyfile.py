# SPDX-License-Identifier: Apache-2.0
"""The authority's key on disk, and its passphrase."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization

from hopseal.fleet.folder import Folder

RELEASED = Path(__file__).parents[1] / "promises/a803c4f"
KEY = Path("hopseal-network/authority.pem")


def public_key(passphrase):
    return serialization.load_pem_private_key(KEY.read_bytes(), passphrase).public_key()


def assert_opens_with(passphrase):
    assert public_key(passphrase) == Folder(KEY.parent).read().authority_key


@pytest.mark.parametrize(
    ("flags", "typed", "passphrase"),
    [([], ["sésame"] * 2, "sésame".encode()), ([], [""], None), (["--no-passphrase"], [], None)],
)
def test_a_terminal_is_offered_a_passphrase(hopseal, terminal, flags, typed, passphrase):
    keyboard = terminal(*typed)
    hopseal("init", *flags)
    assert keyboard.read() == ""
    assert_opens_with(passphrase)


def test_a_mistyped_passphrase_makes_no_network(hopseal, terminal):
    terminal("one", "two")
    assert "differ" in hopseal("init", fails=True)
    assert "holds no network" in hopseal("list", fails=True)


def test_a_script_is_told_that_its_key_is_in_the_clear(hopseal):
    assert "no passphrase" in hopseal("init")


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs the openssl command")
def test_openssl_opens_the_key_and_finds_scrypt(hopseal, monkeypatch):
    monkeypatch.setenv("HOPSEAL_PASSPHRASE", "right")
    hopseal("init", "--passphrase")
    parsed = subprocess.check_output(["openssl", "asn1parse", "-in", KEY], text=True)
    found = re.findall(r"(?:OBJECT|INTEGER) +:(\S+)", parsed)
    assert found == ["PBES2", "scrypt", "4000", "08", "08", "aes-256-cbc"]
    public = subprocess.check_output(
        ["openssl", "pkey", "-in", KEY, "-passin", "pass:right", "-pubout"]
    )
    assert serialization.load_pem_public_key(public) == Folder(KEY.parent).read().authority_key


@pytest.mark.parametrize("name", ["plain", "locked"])
def test_a_released_key_takes_a_new_passphrase(hopseal, monkeypatch, name):
    shutil.copytree(RELEASED / name, KEY.parent)
    before = KEY.read_bytes()
    monkeypatch.setenv("HOPSEAL_PASSPHRASE", "not a secret")
    assert "HOPSEAL_NEW_PASSPHRASE" in hopseal("passphrase", fails=True)
    assert KEY.read_bytes() == before
    monkeypatch.setenv("HOPSEAL_NEW_PASSPHRASE", "better")
    hopseal("passphrase")
    assert_opens_with(b"better")
    assert KEY.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(("mode", "warned"), [(0o600, False), (0o640, True), (0o604, True)])
def test_a_key_that_others_can_read_draws_a_warning(hopseal, network, mode, warned):
    KEY.chmod(mode)
    hopseal("list")
    assert ("others can read" in hopseal.warnings) == warned
