# SPDX-License-Identifier: Apache-2.0
"""How much of a 115,200-baud line the link fills with packets, in virtual time.

    make unit-tests && .venv/bin/python tests/link/throughput.py

The packets hold random bytes and are for the sink itself, so that the radio sets no limit.
"""

import random

from rig import SINK, Rig, address, echo, host, reply_to, udp

from hopseal.gateway import link

LINE_BYTES_PER_S = link.BAUD / 10
DISCARD_PORT = 9


def flood(rig, size, seconds, answered):
    """Keep the link full. Returns what was sent, and how long it took until all had arrived."""
    draw, sent = random.Random(size), []
    to, start = address(rig.nodes[0]), rig.now

    def make():
        data = draw.randbytes(size - 48)
        return (
            echo(host(), to, len(sent), data) if answered else udp(host(), to, DISCARD_PORT, data)
        )

    waiting = [make()]

    def top_up():
        # An answer that finds no room in the sink is dropped, so few may be outstanding.
        replies = rig.link.counters.packets_in - rig.knocks
        outstanding = (len(sent) - replies) * size if answered else 0
        if outstanding < 6000 and rig.link.send_packet(waiting[0]):
            sent.append(waiting.pop())
            waiting.append(make())
            top_up()

    rig.run(seconds, top_up)
    assert rig.run(60, lambda: rig.link.send_line("hopseal gateway status"))
    assert rig.run(60, lambda: rig.events and rig.events[-1] == link.Line('{"event":"ok"}'))
    return sent, rig.now - start


def share(size, damage, answered, seconds=20):
    """The packets' bytes, over what the line carries in one direction in that time."""
    with Rig() as rig:
        rig.add(SINK)
        rig.start_gateway()
        assert rig.run(2, lambda: rig.lines("address"))
        rig.damage = damage
        sent, took = flood(rig, size, seconds, answered)
        if answered:
            assert [p.data for p in rig.of(link.Packet)] == [reply_to(each) for each in sent]
        return len(sent) * size / took / LINE_BYTES_PER_S


if __name__ == "__main__":
    print("packet  damaged bytes  to the sink  both ways at once    (the bare line is 100%)")
    for size in (1280, 100):
        for damage in (0, 0.001):
            down, both = (share(size, damage, answered) for answered in (False, True))
            print(f"{size:6}  {damage:13.1%}  {down:11.1%}  {both:17.1%}")
