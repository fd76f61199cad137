# SPDX-License-Identifier: Apache-2.0
"""The host's end of the link on noise, and on hostile frames whose checksums hold.

FUZZ_ROUNDS in the environment gives a longer run.
"""

import os
import pickle
import random
import struct

from hopseal.gateway import link, link_framing

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "60"))
IDENTITY, TOKEN = 7, 0x1234
WELCOME = struct.pack("<BBIII8s", 0x82, 1, IDENTITY, TOKEN, 1, bytes(8))


def from_sink(body):
    return link_framing.encode(body, TOKEN ^ 0xFFFF_FFFF)


def message(draw):
    length = draw.choice([0, 1, 8, 9, 41, 47, 48, 1281, 1288, 1289, draw.randrange(300)])
    body = draw.choice([draw.randbytes(length), b"x" * length])
    return struct.pack("<BH", draw.randrange(7), length) + body


def mutated(draw, data):
    changed = bytearray(data)
    for _ in range(draw.randrange(1, 4)):
        at = draw.randrange(len(changed) + 1)
        changed[at : at + draw.randrange(3)] = draw.randbytes(draw.randrange(3))
    return bytes(changed)


def inputs(draw):
    stream = b"".join(message(draw) for _ in range(40))
    for number, start in enumerate(range(0, len(stream), 128)):
        body = bytes([number % 128]) + stream[start : start + 128]
        if draw.random() < 0.5:
            yield draw.choice(
                [
                    draw.randbytes(draw.randrange(600)) + b"\r",
                    mutated(draw, from_sink(body)),
                    from_sink(b"\x80" + draw.randbytes(draw.randrange(5))),
                    from_sink(bytes([0x80, draw.randrange(20)]) + draw.randbytes(2)),
                    from_sink(draw.randbytes(draw.randrange(140))),
                    link_framing.encode(mutated(draw, WELCOME), 0),
                    mutated(draw, b'{"event":"error","reason":"halted"}\r\n'),
                ]
            )
            yield link_framing.encode(WELCOME, 0)
        yield from_sink(body)


def test_nothing_that_arrives_raises_spins_or_passes_unchecked():
    seen = set()
    for seed in range(ROUNDS):
        draw, end, now = random.Random(seed), link.SinkLink(identity=IDENTITY), 0.0
        for data in inputs(draw):
            now += draw.choice([0, 0.01, 0.01, 0.4])
            cut = draw.randrange(len(data) + 1)
            for event in end.receive(data[:cut], now) + end.receive(data[cut:], now):
                seen.add(type(event))
                if isinstance(event, link.Packet | link.Undelivered):
                    assert 40 <= len(event.data) <= link.MTU, seed
                if isinstance(event, link.Line):
                    assert event.text.isprintable(), seed
            end.send_packet(bytes(200))
            writes = 0
            while end.transmit(now):
                writes += 1
                assert writes < 20, seed
            assert end.deadline > now, seed
    assert seen >= {link.Up, link.Down, link.Packet, link.Undelivered, link.Line, link.Route}


def test_a_port_that_never_ends_a_line_takes_no_memory():
    end = link.SinkLink()
    for _ in range(100):
        assert end.receive(b"x" * 10_000, 0) == []
    assert len(pickle.dumps(end)) < 2000
