# SPDX-License-Identifier: Apache-2.0
"""The sizes of the frames that Hopseal sends, and their time on the air."""

DEFAULT_LEVEL = 6
MAX_PSDU = 127
ACK_PSDU = 5

_PHY_HEADER, _BYTE_US = 6, 32
_MAC_HEADER, _SECURITY_HEADER, _FCS = 21, 6, 2
_MESH_HEADER_TO_SINK = 12
_COMPRESSED_UDP = 6
# An array's head, the version, a 32-bit boot identifier and a room's temperature.
_READING_BUT_SEQUENCE = 1 + 1 + 5 + 3


def air_us(psdu: float) -> float:
    return (_PHY_HEADER + psdu) * _BYTE_US


def mic_bytes(level: int) -> int:
    return 2 << (level & 3)


def security_bytes(level: int) -> int:
    return _SECURITY_HEADER + mic_bytes(level)


def secured_psdu(payload: int, level: int = DEFAULT_LEVEL) -> int:
    """The length of a secured unicast frame."""
    return _MAC_HEADER + payload + security_bytes(level) + _FCS


def reading_psdu(sequence: int, level: int = DEFAULT_LEVEL) -> int:
    """The length of the frame that carries a node's reading with this sequence number."""
    head = next(
        size for end, size in ((24, 1), (1 << 8, 2), (1 << 16, 3), (1 << 64, 5)) if sequence < end
    )
    payload = _MESH_HEADER_TO_SINK + _COMPRESSED_UDP + _READING_BUT_SEQUENCE + head
    return secured_psdu(payload, level)
