# SPDX-License-Identifier: Apache-2.0
"""An OSCORE security context of aiocoap's that lives only in memory."""

from aiocoap import oscore

_REPLAY_WINDOW = 64
"""A node's reports can overtake one another when it changes parent."""


class Context(oscore.CanProtect, oscore.CanUnprotect, oscore.SecurityContextUtils):  # type: ignore[misc]
    def __init__(self, secret: bytes, salt: bytes, sender_id: bytes, recipient_id: bytes) -> None:
        self.alg_aead = oscore.algorithms["AES-CCM-16-64-128"]
        self.hashfun = oscore.hashfunctions["sha256"]
        self.sender_id, self.recipient_id, self.id_context = sender_id, recipient_id, None
        self.sender_sequence_number, self.echo_recovery = 0, None
        self.recipient_replay_window = oscore.ReplayWindow(_REPLAY_WINDOW, lambda: None)
        self.recipient_replay_window.initialize_empty()
        self.derive_keys(salt, secret)

    def post_seqnoincrease(self) -> None:
        """The keys end with the process, so no number needs to be stored."""
