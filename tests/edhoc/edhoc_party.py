# SPDX-License-Identifier: Apache-2.0
"""Hopseal's EDHOC as one party. Every byte and every curve operation comes from driver.c."""

import errno
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cbor2
import pytest
from edhoc_peer import KID, Identity, identifier

SIGNATURES, STATIC_DH = 0, 3
PUBLIC_KEY, ECDH, SIGN, VERIFY = range(4)
MAC_SIZE = 8


class RefusedError(Exception):
    def __init__(self, command: str, code: int) -> None:
        super().__init__(f"{command} gave {errno.errorcode.get(code, code)}")
        self.command, self.code = command, code


@contextmanager
def refused(command: str, code: int) -> Iterator[None]:
    with pytest.raises(RefusedError) as caught:
        yield
    assert (caught.value.command, caught.value.code) == (command, code)


class Driver:
    def __init__(self, program: Path) -> None:
        self.process = subprocess.Popen(
            [program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def result(self, command: str, *arguments: bytes | int) -> tuple[int, list[bytes]]:
        assert self.process.stdin and self.process.stdout
        strings = [a.to_bytes(4, "big") if isinstance(a, int) else a for a in arguments]
        request = " ".join([command, *(string.hex() or "-" for string in strings)])
        print(request, file=self.process.stdin, flush=True)
        words = self.process.stdout.readline().split()
        assert words, f"the driver died on: {request}"
        return int(words[0]), [bytes.fromhex(word.strip("-")) for word in words[1:]]

    def __call__(self, command: str, *arguments: bytes | int) -> list[bytes]:
        code, results = self.result(command, *arguments)
        if code != 0:
            raise RefusedError(command, -code)
        return results

    def close(self) -> None:
        self.process.communicate()
        assert self.process.returncode == 0


class Party:
    """Makes the calls of edhoc.h in the order that it gives, with the same methods as Peer."""

    def __init__(
        self,
        driver: Driver,
        method: int,
        ours: Identity,
        theirs: Identity,
        ephemeral: bytes,
        connection: bytes,
        ead: bytes = b"",
    ) -> None:
        self.call, self.method, self.ours, self.theirs = driver, method, ours, theirs
        self.secret, self.connection, self.ead = ephemeral, identifier(connection), ead
        self.our_x = driver("curve", PUBLIC_KEY, ephemeral)[0][1:33]
        self.their_x = self.prk_out = b""
        driver("begin", method)

    def write_1(self, suites: tuple[int, ...] = (2,)) -> bytes:
        return self.call("write_1", bytes(suites), self.our_x, self.connection)[0]

    def read_1(self, message: bytes) -> None:
        (self.their_x,) = self.call("read_1", message)
        self.call("agree", self.our_x, self._ecdh(self.secret, self.their_x))

    def write_2(self) -> bytes:
        return self._prove(self.connection)

    def agree_2(self, message: bytes) -> None:
        (self.their_x,) = self.call("read_g_y", message)
        self.call("agree", self.their_x, self._ecdh(self.secret, self.their_x))

    def read_2(self, message: bytes) -> None:
        self.agree_2(message)
        self._check(message)

    def write_3(self) -> bytes:
        return self._prove(b"")

    def read_3(self, message: bytes) -> None:
        self._check(message)

    def write_4(self) -> bytes:
        (self.prk_out,) = self.call("prk_out")
        return self.call("write_4")[0]

    def read_4(self, message: bytes) -> None:
        self.call("read_4", message)
        (self.prk_out,) = self.call("prk_out")

    def export(self, label: int, context: bytes, length: int) -> bytes:
        return self.call("exporter", self.prk_out, label, context, length)[0]

    def update(self, context: bytes) -> None:
        (self.prk_out,) = self.call("key_update", self.prk_out, context)

    def _ecdh(self, secret: bytes, x: bytes) -> bytes:
        return self.call("curve", ECDH, secret, b"\x02" + x)[1]

    def _static(self, secret: bytes, x: bytes) -> bytes:
        return self._ecdh(secret, x) if self.method == STATIC_DH else b""

    def _prove(self, c_r: bytes) -> bytes:
        ((kind, value),) = cbor2.loads(self.ours.id_cred).items()
        shared = self._static(self.ours.secret, self.their_x)
        self.call("new_proof", kind, c_r, value if kind == KID else b"", self.ead)
        self.call("set_cred", self.ours.cred)
        (digest,) = self.call("digest", shared)
        if self.method == STATIC_DH:
            proof = digest[:MAC_SIZE]
        else:
            proof = self.call("curve", SIGN, self.ours.secret, b"", digest)[2]
        return self.call("write_proof", proof, self.our_x, shared)[0]

    def _check(self, message: bytes) -> None:
        (kind,), _c_r, kid, cred, proof, _ead = self.call("read_proof", message)
        named = bytes([0xA1, kind]) + (cbor2.dumps(kid) if kind == KID else cred)
        if named != self.theirs.id_cred:
            raise RefusedError("look_up", errno.ENOENT)
        if kind == KID:
            self.call("set_cred", self.theirs.cred)
        shared = self._static(self.secret, self.theirs.public[1:])
        (digest,) = self.call("digest", shared)
        if self.method == SIGNATURES:
            self.call("curve", VERIFY, b"", self.theirs.public, digest, proof)
        elif digest[:MAC_SIZE] != proof:
            raise RefusedError("digest", errno.EACCES)
        self.call("accept", shared)


def exchange(initiator: Any, responder: Any, count: int = 4) -> list[bytes]:
    """Pass the first messages of a handshake from one side to the other, and return them."""
    messages = []
    for number in range(1, count + 1):
        sender, receiver = (initiator, responder) if number % 2 else (responder, initiator)
        messages.append(getattr(sender, f"write_{number}")())
        getattr(receiver, f"read_{number}")(messages[-1])
    return messages
