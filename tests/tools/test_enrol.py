# SPDX-License-Identifier: Apache-2.0
"""Enrolments that carry the revocation list, and that are cut short and repeated."""

from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from scripted_board import SENSOR

ENROL = ("enrol", "port", "--name", "a")


def states(network):
    return [(entry.serial, entry.state) for entry in network.read().entries]


def swap_for_a_blank(board):
    board.key = ec.generate_private_key(ec.SECP256R1())
    board.status = board.deaf_to = board.refusal = None


@pytest.fixture
def unconfirmed(hopseal, board):
    """A board that stored its identity, and whose answer was lost."""
    board.deaf_to = ["enrol", "commit"]
    hopseal(*ENROL, "--eui64", SENSOR, "--timeout", "2s", fails=True)
    board.deaf_to = None
    return board


@pytest.mark.parametrize("released", [False, True])
def test_a_new_node_is_given_the_list(hopseal, network, sink, released):
    hopseal("revoke", "gateway")
    swap_for_a_blank(sink)
    sink.released = released
    hopseal(*ENROL)
    assert sink.held.hex() == network.read().revocation_list != ""
    assert bool(sink.granted) != released


def test_an_enrolment_is_unconfirmed_until_the_node_has_the_list(hopseal, network, sink):
    hopseal("revoke", "gateway")
    swap_for_a_blank(sink)
    sink.released, sink.deaf_to = True, ["revocation", "begin"]
    assert "run this again" in hopseal(*ENROL, "--timeout", "2s", fails=True)
    assert states(network)[-1] == (3, "unconfirmed")
    sink.deaf_to = None
    hopseal(*ENROL)
    assert (states(network)[-1], sink.status["revocation"]) == ((3, "issued"), 1)


def test_a_repeat_applies_new_settings_and_refuses_what_it_cannot(hopseal, network, unconfirmed):
    for change in (("--role", "sink"), ("--eui64", "f4ce360000000a02")):
        assert f"as router {SENSOR}" in hopseal(*ENROL, *change, fails=True)
    hopseal(*ENROL, "--set", "poll_interval=2s", "--set", "txpower_policy=fixed")
    assert unconfirmed.settings == {"poll_interval": "2000ms", "txpower_policy": "fixed"}
    assert states(network) == [(1, "issued")]


def test_a_second_board_cannot_take_an_unconfirmed_name(hopseal, network, unconfirmed):
    swap_for_a_blank(unconfirmed)
    Path("devices.csv").write_text("eui64,name\nf4ce360000000a02,A\n")
    for words in (
        ENROL,
        ("enrol", "port", "--name", "b", "--eui64", SENSOR),
        ("factory", "devices.csv", "--board", "xiao_ble", "--out", "out"),
    ):
        assert "may be on another board" in hopseal(*words, fails=True)
    assert states(network) == [(1, "unconfirmed")]
    hopseal(*ENROL, "--reissue")
    assert states(network) == [(1, "unconfirmed"), (2, "issued")]


@pytest.mark.parametrize("refused", [True, False], ids=["refused", "cut before its commit"])
def test_an_enrolment_that_stored_nothing_is_simply_run_again(hopseal, network, board, refused):
    if refused:
        board.refusal = "out_of_range"
    else:
        obey = board.obey
        board.obey = lambda words: "hardware" if words[:2] == ["enrol", "add"] else obey(words)
    hopseal(*ENROL, fails=True)
    vars(board).pop("obey", None)
    swap_for_a_blank(board)
    hopseal(*ENROL)
    assert states(network) == [(1, "issued")]
    assert network.read().entries[0].eui64 == board.status["eui64"]
