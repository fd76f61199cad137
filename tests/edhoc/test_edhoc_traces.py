# SPDX-License-Identifier: Apache-2.0
"""The traces and invalid messages of RFC 9529, which are not part of this repository."""

import errno
import hmac
import json
from pathlib import Path

import pytest
from edhoc_party import STATIC_DH, Driver, Party, exchange, refused
from edhoc_peer import Identity, Peer, Suite0, wrap_2

FIRST, SECOND = "message_1 (first time)", "message_1 (second time)"


class Trace:
    def __init__(self, file: Path, key: str) -> None:
        self.rows = json.loads(file.read_text())[key]

    def __call__(self, name: str, section: str = "") -> bytes:
        """The one value whose name starts like this."""
        (value,) = (
            row["hex"]
            for row in self.rows
            if row["name"].startswith(name) and section in ("", row["section"])
        )
        return bytes.fromhex(value)

    def identity(self, side: str, public: bytes) -> Identity:
        cred, id_cred = self(f"CRED_{side} (CBOR"), self(f"ID_CRED_{side}")
        return Identity(self(f"SK_{side}"), public, cred, id_cred)


@pytest.fixture
def trace(vectors_file: Path) -> Trace:
    return Trace(vectors_file, "trace_2_method_3_suite_2")


def identities(trace: Trace) -> tuple[Identity, Identity]:
    key = "'s public authentication key, 'x'"
    return (
        trace.identity("I", b"\x02" + trace(f"Initiator{key}")),
        trace.identity("R", b"\x02" + trace(f"Responder{key}")),
    )


def initiator(driver: Driver, trace: Trace, section: str = SECOND) -> Party:
    i, r = identities(trace)
    return Party(driver, STATIC_DH, i, r, trace("X (", section), trace("C_I (Raw", section))


def responder(driver: Driver, trace: Trace) -> Party:
    i, r = identities(trace)
    return Party(driver, STATIC_DH, r, i, trace("Y ("), trace("C_R (raw"))


def check_keys(side: Party | Peer, trace: Trace) -> None:
    assert side.prk_out == trace("PRK_out (")
    assert side.export(0, b"", 16) == trace("OSCORE Master Secret (")
    assert side.export(1, b"", 8) == trace("OSCORE Master Salt (")
    side.update(trace("context for KeyUpdate (Raw"))
    assert side.prk_out == trace("PRK_out after")
    assert side.export(0, b"", 16) == trace("OSCORE Master Secret after")
    assert side.export(1, b"", 8) == trace("OSCORE Master Salt after")


def first_block(prk: bytes) -> bytes:
    return hmac.digest(prk, b"\x01", "sha256")


def test_the_initiator_reproduces_trace_2(driver: Driver, trace: Trace) -> None:
    assert initiator(driver, trace, FIRST).write_1((6,)) == trace("message_1", FIRST)
    side = initiator(driver, trace)
    assert side.write_1((6, 2)) == trace("message_1", SECOND)
    side.read_2(trace("message_2"))
    assert driver("state") == [trace("TH_3 (Raw"), first_block(trace("PRK_3e2m"))]
    assert side.write_3() == trace("message_3")
    assert driver("state") == [trace("TH_4 (Raw"), first_block(trace("PRK_4e3m"))]
    side.read_4(trace("message_4"))
    check_keys(side, trace)


def test_the_responder_reproduces_trace_2(driver: Driver, trace: Trace) -> None:
    with refused("read_1", errno.ENOTSUP):
        responder(driver, trace).read_1(trace("message_1", FIRST))
    assert driver("suites_error") == [trace("error")]
    side = responder(driver, trace)
    side.read_1(trace("message_1", SECOND))
    assert driver("state") == [trace("TH_2 (Raw"), first_block(trace("PRK_2e"))]
    assert side.write_2() == trace("message_2")
    side.read_3(trace("message_3"))
    assert side.write_4() == trace("message_4")
    check_keys(side, trace)


def test_the_independent_peer_reproduces_trace_1(vectors_file: Path) -> None:
    trace = Trace(vectors_file, "trace_1_method_0_suite_0")
    i, r = (trace.identity(side, trace(f"PK_{side}")) for side in "IR")
    first = Peer(Suite0(), i, r, trace("X ("), trace("C_I (Raw"))
    second = Peer(Suite0(), r, i, trace("Y ("), trace("C_R (Raw"))
    assert exchange(first, second) == [trace(f"message_{number}") for number in range(1, 5)]
    check_keys(first, trace)
    check_keys(second, trace)


# The call that refuses each, and its error. Two are for curves that suite 2 does not have.
INVALID = {
    "Surplus array encoding of message": ("read_1", errno.EBADMSG),
    "Surplus bstr encoding of connection identifier": ("read_1", errno.EBADMSG),
    "Surplus array encoding of ciphersuite": ("read_1", errno.EBADMSG),
    "Text string encoding of ephemeral key": ("read_1", errno.EBADMSG),
    "Wrong number of CBOR sequence elements": ("read_g_y", errno.EBADMSG),
    "Surplus map encoding of ID_CRED field": ("read_proof", errno.EBADMSG),
    "Surplus bstr encoding of ID_CRED field": ("read_proof", errno.EBADMSG),
    "Error in length of ephemeral key": ("read_1", errno.ENOTSUP),
    "Error in elliptic curve representation": ("curve", errno.EINVAL),
    "Error in elliptic curve point": ("curve", errno.EINVAL),
    "Curve point of low order": ("read_1", errno.ENOTSUP),
    "Error in length of MAC": ("read_proof", errno.EBADMSG),
    "Error in elliptic curve encoding": ("read_1", errno.EBADMSG),
    "Unnecessary long encoding": ("read_1", errno.EBADMSG),
    "Indefinite-length array encoding": ("read_1", errno.EBADMSG),
}


def test_no_invalid_message_is_left_out(vectors_file: Path) -> None:
    assert [row["section"] for row in Trace(vectors_file, "invalid").rows] == list(INVALID)


@pytest.mark.parametrize("case", INVALID)
def test_an_invalid_message_is_refused(
    driver: Driver, trace: Trace, vectors_file: Path, case: str
) -> None:
    (row,) = (row for row in Trace(vectors_file, "invalid").rows if row["section"] == case)
    message = bytes.fromhex(row["hex"])
    if row["name"] == "Invalid message_1":
        read = responder(driver, trace).read_1
    else:
        side = initiator(driver, trace)
        side.write_1((6, 2))
        read = side.read_2
    if row["name"] == "Invalid PLAINTEXT_2":
        keys = trace("PRK_2e"), trace("TH_2 (Raw"), trace("G_Y (Raw")
        assert wrap_2(*keys, trace("PLAINTEXT_2")) == trace("message_2")
        message = wrap_2(*keys, message)
    with refused(*INVALID[case]):
        read(message)
