# SPDX-License-Identifier: Apache-2.0
"""What the protocol makes a node do, as time spent in each state, on a link that loses nothing.

Every figure that the plan takes from the firmware's behaviour stands here.
"""

from dataclasses import astuple, dataclass, replace

from hopseal import frames

CPU_PER_FRAME_S = 500e-6
LISTEN_BEFORE_FRAME_S = 188e-6
LISTEN_FOR_ACK_S = 544e-6
MEAN_BACKOFF_S = 3.5 * 320e-6

FRAMES_PER_REPORT = 32
STATUS_INTERVAL_S = 600
SILENT_POLLS = 40
SILENT_AT_LEAST_S = 300
LOOK_INTERVAL_S = 540
LOOK_LISTEN_S = 13e-3
"""A sleeping leaf listens this long for a better parent."""
PROBE_INTERVAL_S = 16
"""A node that always listens polls its parent this often."""
WINDOW_S = 3e-3
SURVEY_INTERVAL_S = 1800
SURVEY_LISTEN_S = 0.45
"""A sleeping router calls its neighbours for one wake interval, and listens this long."""
CALL_STEP_S = 2.2e-3
CALL_PSDU = 20
NOISE_INTERVAL_S = 600
NOISE_LISTEN_S = 1e-3
MEAN_KEY_AGE = 0.9
"""Jitter makes a rotation come, on average, at this share of its interval."""
MEAN_POLL_GAP = 125 / 128
"""Likewise for a poll."""

# What follows the security header. Each includes the compressed UDP header.
REPORT_BYTES = 30
STATUS_BYTES = 44
BEACON_BYTES = 25
HELLO_BYTES = 40
UPDATE_BYTES = 7
# UDP's headers, the credential and the COSE_Sign1, with a challenge of 16 bytes.
SIGNED_READING_BYTES = 6 + 2 + 154 + 2 + 104
# EDHOC's four messages with credentials by reference, and the handshake's own headers.
HANDSHAKE_MESSAGES = (51, 114, 83, 11)

_UDP_HEADER, _MESH_HEADER, _FRAGMENT_HEADER = 6, 12, 5
_TYPICAL_SEQUENCE = 1000


@dataclass(frozen=True)
class Work:
    """Seconds in each state, and how many frames are sent and heard."""

    cpu: float = 0
    crypto: float = 0
    listen: float = 0
    transmit: float = 0
    sent: float = 0
    heard: float = 0
    wake: float = 0
    """How often a sleeping node turns its radio on from off."""
    calling: float = 0
    """The part of `transmit` that is at the radio's highest level."""

    def __add__(self, other: "Work") -> "Work":
        return Work(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def __mul__(self, times: float) -> "Work":
        return Work(*(each * times for each in astuple(self)))


@dataclass(frozen=True)
class Schedule:
    """The node's settings, with intervals in seconds. Zero means never, or always listening."""

    reading_interval_s: float = 60
    poll_interval_s: float = 30
    key_update_interval_s: float = 3600
    handshake_interval_s: float = 86_400
    security_level: int = frames.DEFAULT_LEVEL
    wake_interval_s: float = 0
    """Above zero for a sleeping router, which does not poll."""
    forwards: int = 0
    """How many nodes send their readings and their status through this one."""
    forwarded_per_s: float | None = None
    """Their readings, if they do not read as often as this one."""

    @property
    def sleeps(self) -> bool:
        return bool(self.poll_interval_s or self.wake_interval_s)


def _air_s(psdu: int) -> float:
    return frames.air_us(psdu) / 1e6


def _send(psdu: int) -> Work:
    listen = LISTEN_BEFORE_FRAME_S + LISTEN_FOR_ACK_S
    return Work(cpu=CPU_PER_FRAME_S, listen=listen, transmit=_air_s(psdu), sent=1, wake=1)


def _await(psdu: int) -> Work:
    """Listen while the parent backs off and sends a frame, and acknowledge it."""
    ack = _air_s(frames.ACK_PSDU)
    listen = MEAN_BACKOFF_S + LISTEN_BEFORE_FRAME_S + _air_s(psdu) + LISTEN_FOR_ACK_S - ack
    return Work(cpu=CPU_PER_FRAME_S, listen=listen, transmit=ack, heard=1)


def _take(psdu: int) -> Work:
    """Hear a frame that begins in the middle of a window, and acknowledge it."""
    ack = _air_s(frames.ACK_PSDU)
    listen = max(0, _air_s(psdu) + LISTEN_FOR_ACK_S - ack - WINDOW_S / 2)
    return Work(cpu=CPU_PER_FRAME_S, listen=listen, transmit=ack, heard=1)


def _survey(wake_interval_s: float) -> Work:
    calling = wake_interval_s * _air_s(CALL_PSDU) / CALL_STEP_S
    listen = wake_interval_s - calling + SURVEY_LISTEN_S
    return Work(listen=listen, transmit=calling, calling=calling, wake=1)


class Link:
    """The exchanges between a node and its parent."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        self._level = schedule.security_level

    def _psdu(self, payload: int) -> int:
        return frames.secured_psdu(payload, self._level)

    def _hellos(self) -> Work:
        return _send(self._psdu(HELLO_BYTES)) + _await(self._psdu(HELLO_BYTES))

    def _split(self, size: int, header: int) -> list[int]:
        """The frames that carry `size` bytes, each with a header of its own."""
        room = frames.MAX_PSDU - frames.secured_psdu(header, self._level)
        pieces = (min(room, size - offset) for offset in range(0, size, room))
        return [frames.secured_psdu(header + piece, self._level) for piece in pieces]

    def signed_reading(self) -> Work:
        """Sending one, without making the signature."""
        pieces = self._split(SIGNED_READING_BYTES, _MESH_HEADER + _FRAGMENT_HEADER)
        return sum(map(_send, pieces), Work())

    def key_update(self) -> Work:
        return _send(self._psdu(UPDATE_BYTES)) + self._hellos()

    def handshake(self, keygen_s: float, online_s: float) -> Work:
        """With a known peer that computes as fast. Each makes its next key pair afterwards."""
        work = Work(crypto=keygen_s + online_s, listen=online_s)
        for number, size in enumerate(HANDSHAKE_MESSAGES):
            work = sum(map(_await if number % 2 else _send, self._split(size, _UDP_HEADER)), work)
        # The receiver is on while a message awaits its answer, so its later frames wake nothing.
        return replace(work, wake=len(HANDSHAKE_MESSAGES[::2])) + self._hellos()

    def _looking_round(self, poll: Work) -> Work:
        """Each second's share of checking the noise, and the parent or the choice of one."""
        s = self._schedule
        noise = Work(cpu=CPU_PER_FRAME_S, listen=NOISE_LISTEN_S, wake=1) * (1 / NOISE_INTERVAL_S)
        probes = poll * (1 / PROBE_INTERVAL_S)
        if s.wake_interval_s:
            return probes + noise + _survey(s.wake_interval_s) * (1 / SURVEY_INTERVAL_S)
        if not s.poll_interval_s:
            return probes
        look = replace(_send(self._psdu(BEACON_BYTES)), listen=LOOK_LISTEN_S)
        return look * (1 / LOOK_INTERVAL_S) + noise

    def _forwarding(self) -> Work:
        """Each second's work for the nodes further out."""
        s = self._schedule
        alike = s.forwards / s.reading_interval_s if s.reading_interval_s else 0
        reading = frames.reading_psdu(_TYPICAL_SEQUENCE, self._level)
        rates = {
            reading: alike if s.forwarded_per_s is None else s.forwarded_per_s,
            self._psdu(STATUS_BYTES): s.forwards / STATUS_INTERVAL_S,
        }
        return sum(((_take(n) + _send(n)) * rate for n, rate in rates.items()), Work())

    def each_second(self, handshake: Work, signed_per_s: float) -> dict[str, Work]:
        """The mean work of one second, by its cause."""
        s = self._schedule
        reading = _send(frames.reading_psdu(_TYPICAL_SEQUENCE, self._level))
        poll = _send(self._psdu(1))
        status = _send(self._psdu(STATUS_BYTES))
        work = {
            "readings": reading * (1 / s.reading_interval_s if s.reading_interval_s else 0),
            "signed readings": self.signed_reading() * signed_per_s,
            "polls": poll * (1 / MEAN_POLL_GAP / s.poll_interval_s if s.poll_interval_s else 0),
            "status": status * (1 / STATUS_INTERVAL_S),
            "forwarding": self._forwarding(),
            "key updates": self.key_update() * (1 / MEAN_KEY_AGE / s.key_update_interval_s),
            "handshakes": handshake * (1 / MEAN_KEY_AGE / s.handshake_interval_s),
        }
        # After fetching its parent's report a sleeper polls again, which counts towards the next.
        report = self._psdu(REPORT_BYTES)
        fetch = _await(report) + (poll if s.poll_interval_s else Work())
        total = sum(work.values(), Work())
        fetches = total.sent / (FRAMES_PER_REPORT - fetch.sent)
        own_reports = (total.heard + fetches) / FRAMES_PER_REPORT
        work["link reports"] = fetch * fetches + _send(report) * own_reports
        work["looking round"] = self._looking_round(poll)
        if s.wake_interval_s:
            work["windows"] = Work(listen=WINDOW_S, wake=1) * (1 / s.wake_interval_s)
        silence_s = max(SILENT_POLLS * s.poll_interval_s, SILENT_AT_LEAST_S)
        work["keep-alives"] = self._hellos() * (1 / fetches // silence_s * fetches)
        return work
