# SPDX-License-Identifier: Apache-2.0
"""Everything cut at every byte, with TinyCBOR's asserts on and off. Only the whole is accepted."""

import errno
from collections.abc import Callable

import cbor2
import pytest
from edhoc_members import ES256, claims, member, pair, sign1, to_be_signed
from edhoc_party import Driver, exchange
from edhoc_peer import seal, sequence, sha256, wrap_2

either_way = pytest.mark.parametrize("by_value", [True, False], ids=["value", "reference"])


def cut(
    driver: Driver,
    command: str,
    whole: bytes,
    wrap: Callable[[bytes], bytes] = bytes,
    codes: tuple[int, ...] = (errno.EBADMSG,),
) -> None:
    """wrap makes the layers around the cut bytes well formed again."""
    for size in range(len(whole)):
        assert -driver.result(command, wrap(whole[:size]))[0] in codes, f"cut to {size} bytes"
    assert -driver.result(command, wrap(whole + b"\xff"))[0] in codes, "one byte too many"
    driver(command, wrap(whole))


def cut_sealed(driver: Driver, command: str, message: bytes) -> None:
    cut(driver, command, message)
    cut(driver, command, cbor2.loads(message), cbor2.dumps, (errno.EBADMSG, errno.EACCES))


@pytest.mark.parametrize(("suites", "c_i"), [(2, 0), ([-65536, 24, 2], b"long")])
def test_message_1(each_driver: Driver, suites: int | list[int], c_i: int | bytes) -> None:
    cut(each_driver, "read_1", sequence(0, suites, bytes(range(32)), c_i))


@either_way
def test_message_2_and_its_plaintext(each_driver: Driver, by_value: bool) -> None:
    party, peer = pair(each_driver, member("a", by_value), member("b", by_value))
    exchange(party, peer, count=1)
    th_2 = peer.th
    message = peer.write_2()
    party.agree_2(message)
    cut(each_driver, "read_g_y", message)
    cut(each_driver, "read_proof", message)
    cut(each_driver, "read_proof", peer.plaintext, lambda p: wrap_2(peer.prk, th_2, peer.g_y, p))
    for size in range(33):
        assert each_driver.result("read_g_y", cbor2.dumps(peer.g_y[:size]))[0] == -errno.EBADMSG


@either_way
def test_message_3_and_its_plaintext(each_driver: Driver, by_value: bool) -> None:
    party, peer = pair(each_driver, member("a", by_value), member("b", by_value))
    exchange(peer, party, count=2)
    th_3 = peer.th
    cut_sealed(each_driver, "read_proof", peer.write_3())
    cut(each_driver, "read_proof", peer.plaintext, lambda p: seal(3, peer.prk, th_3, p))


def test_message_4_and_its_plaintext(each_driver: Driver) -> None:
    party, peer = pair(each_driver, member("a", False), member("b", False))
    exchange(party, peer, count=3)
    cut_sealed(each_driver, "read_4", peer.write_4())
    # No EAD is valid, and so is a label with no value, so each is cut on its own.
    label, value = cbor2.dumps(1000), cbor2.dumps(bytes(30))
    cut(each_driver, "read_4", label[1:], lambda p: seal(4, peer.prk, peer.th, label[:1] + p))
    head = label + value[:1]
    cut(each_driver, "read_4", value[1:], lambda p: seal(4, peer.prk, peer.th, head + p))


def cut_signed(driver: Driver, command: str, signed: bytes) -> None:
    _header, _unprotected, payload, signature = cbor2.loads(signed)
    cut(driver, "sign1", signed)
    cut(driver, command, signed)
    cut(driver, command, ES256, lambda part: cbor2.dumps([part, {}, payload, signature]))
    cut(driver, command, payload, lambda part: cbor2.dumps([ES256, {}, part, signature]))
    cut(driver, command, signature, lambda part: cbor2.dumps([ES256, {}, payload, part]))


def test_a_credential(each_driver: Driver) -> None:
    cred = member("a", True).cred
    cut_signed(each_driver, "credential", cred)
    digest = sha256(to_be_signed("hopseal credential", cbor2.dumps(claims("a"))))
    assert each_driver("credential", cred) == [cred, digest]


@pytest.mark.parametrize("count", [0, 3, 128])
def test_a_revocation_list(each_driver: Driver, count: int) -> None:
    serials = b"".join((1000 + serial).to_bytes(4, "big") for serial in range(count))
    signed = sign1("hopseal revocations", cbor2.dumps([1, 70000, serials]))
    cut_signed(each_driver, "revocations", signed)
