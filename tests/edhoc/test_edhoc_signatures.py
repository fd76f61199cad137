# SPDX-License-Identifier: Apache-2.0
"""Method 0, which nodes use, against the independent peer."""

import errno
from dataclasses import replace

import cbor2
import pytest
from edhoc_members import member, pair
from edhoc_party import Driver, Party, RefusedError, exchange, refused
from edhoc_peer import Peer, seal, sequence, wrap_2

either_role = pytest.mark.parametrize("initiates", [True, False], ids=["initiator", "responder"])

OPTIONAL_EAD = sequence(0, b"padding", 1000, 7)
CRITICAL_EAD = sequence(-7, b"unknown")


def complete(party: Party, peer: Peer, initiates: bool) -> list[bytes]:
    messages = exchange(party, peer) if initiates else exchange(peer, party)
    for generation in range(2):
        assert party.prk_out == peer.prk_out
        for label, context, length in (0, b"", 16), (32768, bytes(range(30)), 65):
            assert party.export(label, context, length) == peer.export(label, context, length)
        party.update(bytes([generation]))
        peer.update(bytes([generation]))
    return messages


@either_role
@pytest.mark.parametrize("ours", ["value", "reference"])
@pytest.mark.parametrize("theirs", ["value", "reference"])
def test_both_sides_derive_the_same_keys(
    driver: Driver, initiates: bool, ours: str, theirs: str
) -> None:
    party, peer = pair(driver, member("a", ours == "value"), member("b", theirs == "value"))
    complete(party, peer, initiates)


@either_role
@pytest.mark.parametrize("name", ["", "00", "17", "18", "20", "37", "38", "f5", "ab" * 24])
def test_identifiers_are_compact_only_where_they_are_integers(
    driver: Driver, initiates: bool, name: str
) -> None:
    kid = bytes.fromhex(name)
    party, peer = pair(driver, member("a", False, kid), member("b", False, kid), connection=kid)
    complete(party, peer, initiates)


@either_role
def test_unknown_optional_ead_is_signed_and_passed_over(driver: Driver, initiates: bool) -> None:
    complete(*pair(driver, member("a", True), member("b", True), OPTIONAL_EAD), initiates)


@pytest.mark.parametrize(
    ("number", "call"), [(1, "read_1"), (2, "read_proof"), (3, "read_proof"), (4, "read_4")]
)
def test_critical_ead_is_refused(driver: Driver, number: int, call: str) -> None:
    party, peer = pair(driver, member("a", False), member("b", False))
    exchange(*((peer, party) if number % 2 else (party, peer)), count=number - 1)
    peer.ead = CRITICAL_EAD
    message = getattr(peer, f"write_{number}")()
    with refused(call, errno.EBADMSG):
        getattr(party, f"read_{number}")(message)


@either_role
@pytest.mark.parametrize("by_value", [True, False])
def test_a_credential_is_no_use_without_its_key(
    driver: Driver, initiates: bool, by_value: bool
) -> None:
    party, peer = pair(driver, member("a", by_value), member("b", by_value))
    peer.ours = replace(peer.ours, secret=member("thief", by_value).secret)
    with refused("curve", errno.EBADMSG):
        complete(party, peer, initiates)


@pytest.mark.parametrize("number", [2, 3, 4])
def test_a_change_to_any_byte_is_refused(driver: Driver, number: int) -> None:
    party, peer = pair(driver, member("a", False), member("b", False))
    exchange(*((peer, party) if number % 2 else (party, peer)), count=number - 1)
    message = getattr(peer, f"write_{number}")()
    read = getattr(party, f"read_{number}")

    def rewind() -> None:
        if number == 2:
            driver("begin", party.method)
            party.write_1()

    for at in range(len(message)):
        rewind()
        with pytest.raises(RefusedError):
            read(message[:at] + bytes([message[at] ^ 1 << at % 8]) + message[at + 1 :])
    rewind()
    read(message)


@pytest.mark.parametrize(
    ("method", "suites"), [(1, 2), (2, 2), (3, 2), (0, 0), (0, [2, 6]), (0, [2, 6, 2]), (0, [2, 2])]
)
def test_another_method_or_a_passed_over_suite_is_refused(
    driver: Driver, method: int, suites: int | list[int]
) -> None:
    party, _peer = pair(driver, member("a", False), member("b", False))
    with refused("read_1", errno.ENOTSUP):
        party.read_1(sequence(method, suites, party.our_x, 0))


@pytest.mark.parametrize("number", [2, 3])
def test_a_plaintext_may_have_240_bytes_and_no_more(driver: Driver, number: int) -> None:
    party, peer = pair(driver, member("a", False), member("b", False))
    if number == 2:
        exchange(party, peer, count=1)
        party.agree_2(cbor2.dumps(peer.g_y + b"\0"))
    else:
        exchange(peer, party, count=2)

    def message(size: int) -> bytes:
        plaintext = (bytes(4 - number) + cbor2.dumps(bytes(64))).ljust(size, b"\0")
        if number == 2:
            return wrap_2(peer.prk, peer.th, peer.g_y, plaintext)
        return seal(3, peer.prk, peer.th, plaintext)

    driver("read_proof", message(240))
    with refused("read_proof", errno.EBADMSG):
        driver("read_proof", message(241))
    party.ead = bytes(240)
    with refused("write_proof", errno.EMSGSIZE):
        party.write_3()
