# SPDX-License-Identifier: Apache-2.0
"""Method 3 against lakers, which draws its own ephemeral keys."""

import cbor2
import lakers
import pytest
from edhoc_party import STATIC_DH, Driver, Party
from edhoc_peer import KCCS, KID, Identity, Suite2, sha256

either_way = pytest.mark.parametrize("by_value", [True, False], ids=["value", "reference"])


def identity(name: str, kid: bytes, by_value: bool) -> Identity:
    secret = sha256(name.encode())
    point = Suite2().private(secret).public_key().public_numbers()
    key = {1: 2, 2: kid, -1: 1, -2: point.x.to_bytes(32, "big"), -3: point.y.to_bytes(32, "big")}
    ccs = {2: name, 8: {1: key}}
    id_cred = {KCCS: ccs} if by_value else {KID: kid}
    return Identity(secret, Suite2().point(secret), cbor2.dumps(ccs), cbor2.dumps(id_cred))


def meet(driver: Driver, by_value: bool) -> tuple[Party, lakers.CredentialTransfer]:
    ours, theirs = identity("hopseal", b"\x0a", by_value), identity("lakers", b"\x2b", by_value)
    transfer = lakers.CredentialTransfer
    party = Party(driver, STATIC_DH, ours, theirs, sha256(b"ephemeral"), b"\x01")
    return party, transfer.ByValue if by_value else transfer.ByReference


def check_keys(party: Party, other: lakers.EdhocInitiator | lakers.EdhocResponder) -> None:
    before = party.export(0, b"", 16)
    assert other.edhoc_exporter(0, b"", 16) == before
    party.update(b"again")
    other.edhoc_key_update(b"again")
    assert other.edhoc_exporter(0, b"", 16) == party.export(0, b"", 16) != before


@either_way
def test_hopseal_initiates(driver: Driver, by_value: bool) -> None:
    party, transfer = meet(driver, by_value)
    other = lakers.EdhocResponder(party.theirs.secret, party.theirs.cred)
    other.process_message_1(party.write_1())
    party.read_2(other.prepare_message_2(transfer, b"\x05"))
    id_cred, _ead = other.parse_message_3(party.write_3())
    assert id_cred == party.ours.id_cred
    other.verify_message_3(party.ours.cred)
    party.read_4(other.prepare_message_4())
    check_keys(party, other)


@either_way
def test_hopseal_responds(driver: Driver, by_value: bool) -> None:
    party, transfer = meet(driver, by_value)
    other = lakers.EdhocInitiator()
    party.read_1(other.prepare_message_1(b"\x05"))
    c_r, id_cred, _ead = other.parse_message_2(party.write_2())
    assert (c_r, id_cred) == (b"\x01", party.ours.id_cred)
    other.verify_message_2(party.theirs.secret, party.theirs.cred, party.ours.cred)
    message_3, prk_out = other.prepare_message_3(transfer)
    party.read_3(message_3)
    other.process_message_4(party.write_4())
    assert party.prk_out == prk_out
    check_keys(party, other)
