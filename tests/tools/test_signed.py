# SPDX-License-Identifier: Apache-2.0
"""The verifier of signed readings, on readings that this file signs for itself."""

import cbor2
import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils

from hopseal.authority import Authority, Role
from hopseal.errors import HopsealError
from hopseal.signed import RefusedError, SignedReading, Verifier

AUTHORITY_KEY, NODE_KEY, ROUTER_KEY = (ec.derive_private_key(n, ec.SECP256R1()) for n in (5, 6, 7))
NODE, ROUTER = bytes.fromhex("02485300000000a1"), bytes.fromhex("02485300000000b2")
CREDENTIAL = Authority(AUTHORITY_KEY).credential(NODE, 9, Role.LEAF, NODE_KEY.public_key())
ROUTERS = Authority(AUTHORITY_KEY).credential(ROUTER, 8, Role.ROUTER, ROUTER_KEY.public_key())
SELF_MADE = Authority(ROUTER_KEY).credential(NODE, 9, Role.LEAF, ROUTER_KEY.public_key())
CHALLENGE = b"8 bytes!"
ES256 = bytes.fromhex("a10126")
PAYLOAD = cbor2.dumps([1, 77, 3, -125, CHALLENGE])


def sign(payload=PAYLOAD, key=NODE_KEY, aad=b"hopseal reading", protected=ES256):
    structure = cbor2.dumps(["Signature1", protected, aad, payload])
    r, s = utils.decode_dss_signature(key.sign(structure, ec.ECDSA(hashes.SHA256())))
    return cbor2.dumps([ES256, {}, payload, r.to_bytes(32, "big") + s.to_bytes(32, "big")])


def line(message, credential=CREDENTIAL):
    return {"from": NODE.hex(), "credential": credential.hex(), "message": message.hex()}


def refusal(verifier, event):
    with pytest.raises(RefusedError) as caught:
        verifier.verify(event)
    return caught.value.reason


@pytest.fixture
def verifier():
    return Verifier(AUTHORITY_KEY.public_key(), challenge=CHALLENGE)


def test_a_reading_verifies_once_even_with_another_signature(verifier):
    event = line(sign())
    assert verifier.verify(event) == SignedReading(NODE, 9, 77, 3, -1.25)
    assert refusal(verifier, event) == "replay"
    assert refusal(verifier, line(sign())) == "replay"


def test_readings_may_come_out_of_order_and_from_a_new_boot(verifier):
    for boot, seq in (77, 3), (77, 2), (78, 3):
        assert verifier.verify(line(sign(cbor2.dumps([1, boot, seq, 0, CHALLENGE])))).seq == seq


def test_a_new_challenge_or_a_new_verifier_refuses_what_came_before(verifier):
    assert refusal(Verifier(AUTHORITY_KEY.public_key()), line(sign())) == "challenge"
    fresh = verifier.new_challenge()
    assert verifier.command() == f"hopseal challenge all {fresh.hex()}"
    assert refusal(verifier, line(sign())) == "challenge"
    with pytest.raises(HopsealError, match="only once"):
        verifier.new_challenge(CHALLENGE)


def test_a_revoked_node_is_refused(verifier):
    verifier.revoked.add(9)
    assert refusal(verifier, line(sign())) == "revoked"


@pytest.mark.parametrize(
    ("credential", "reason"),
    [(CREDENTIAL, "signature"), (ROUTERS, "address"), (SELF_MADE, "credential")],
    ids=["the node's", "its own", "self-made"],
)
def test_a_router_cannot_sign_for_a_node_with_any_credential(verifier, credential, reason):
    assert refusal(verifier, line(sign(key=ROUTER_KEY), credential)) == reason


def test_signatures_for_other_purposes_are_not_readings(verifier):
    # EDHOC signs a MAC, under ID_CRED and with the transcript hash and the credential as its AAD.
    transcript = cbor2.dumps(bytes(32)) + CREDENTIAL
    for protected in ES256, cbor2.dumps({4: b"\0\0\0\x09"}):
        assert refusal(verifier, line(sign(aad=transcript, protected=protected))) == "signature"
    for purpose in b"", b"hopseal credential", b"hopseal revocations":
        assert refusal(verifier, line(sign(aad=purpose))) == "signature"
    assert refusal(verifier, line(CREDENTIAL)) == "signature"
    assert refusal(verifier, line(sign(), sign(key=AUTHORITY_KEY))) == "credential"


def test_no_changed_or_cut_byte_gets_through_or_uses_up_the_reading(verifier):
    event = line(sign())
    for name, text in event.items():
        good = bytes.fromhex(text)
        for at in range(len(good)):
            for bad in good[:at], good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :]:
                refusal(verifier, event | {name: bad.hex()})
        for junk in None, 7, "zz", "00" * 1000:
            assert refusal(verifier, event | {name: junk}) == "malformed"
    assert verifier.verify(event).seq == 3


@pytest.mark.parametrize(
    "payload",
    [
        cbor2.dumps([2, 77, 3, 0, CHALLENGE]),
        cbor2.dumps([1, 77, 1 << 32, 0, CHALLENGE]),
        cbor2.dumps([1, 77, 3, 0.5, CHALLENGE]),
        PAYLOAD + b"\0",
        PAYLOAD[:-1],
        b"\xc0\x00",
    ],
)
def test_a_well_signed_payload_of_another_form_is_refused(verifier, payload):
    assert refusal(verifier, line(sign(payload))) == "malformed"
