# SPDX-License-Identifier: Apache-2.0
"""A session with each node: who gets a handshake when, and the sealing of CoAP messages."""

import math
from collections import Counter, OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Protocol

from aiocoap import Message
from aiocoap.numbers import Code, Type
from aiocoap.oscore import RequestIdentifiers
from cryptography.hazmat.primitives.asymmetric import ec

from hopseal import signed
from hopseal.authority import Role
from hopseal.gateway.bucket import Bucket
from hopseal.gateway.identity import Identity
from hopseal.gateway.revocations import Revocations
from hopseal.gateway.router import Router
from hopseal.gateway.sealed import edhoc
from hopseal.gateway.sealed.context import Context
from hopseal.gateway.window import Window

HANDSHAKES_PER_S = 2.0
HANDSHAKES_AT_ONCE, _HANDSHAKE_S = 4, 20.0
"""Among sleeping routers, more would fill the queues, and time out together."""
MAX_STRANGERS = 16
"""Handshakes with addresses that the inventory lacks. Any router can make those up."""
WAKE_SPACING_S = 20.0

_EDHOC = (".well-known", "edhoc")
_FIRST_MESSAGE = b"\xf5"
_NO_RESPONSE = 26
_MAX_TOKEN = 8
_PROOFS_MAX = 4

KeyMaker = Callable[[], ec.EllipticCurvePrivateKey]


def random_key() -> ec.EllipticCurvePrivateKey:
    return ec.generate_private_key(ec.SECP256R1())


@dataclass(frozen=True)
class Request:
    """An authentic request of a node's. `respond` takes a code, a payload and the time, once."""

    path: str
    payload: bytes
    wants_answer: bool
    respond: Callable[[Code, bytes, float], None]


class Listener(Protocol):
    def session_began(self, node: str, serial: int, round_trip_s: float, now: float) -> None: ...

    def requested(self, node: str, request: Request, now: float) -> None: ...

    def responded(self, node: str, tag: int, response: Message, now: float) -> None: ...


@dataclass
class _Session:
    context: Context
    serial: int
    credential: bytes
    message_3: bytes
    message_4: bytes
    began: float
    repeats: int = 0
    asked: dict[bytes, tuple[RequestIdentifiers, int]] = field(default_factory=dict)


@dataclass
class _Handshake:
    responder: edhoc.Responder
    began: float
    proofs: int = 0


class Sessions:
    """Nothing that is unauthenticated ends a session."""

    def __init__(
        self,
        identity: Identity | None,
        router: Router,
        revocations: Revocations,
        listener: Listener,
        make_key: KeyMaker = random_key,
    ) -> None:
        self._identity, self._router, self._revocations = identity, router, revocations
        self._listener, self._make_key = listener, make_key
        self._sessions: dict[str, _Session] = {}
        self._handshakes: OrderedDict[str, _Handshake] = OrderedDict()
        self._strangers: OrderedDict[str, None] = OrderedDict()
        self._applicants: OrderedDict[str, Message] = OrderedDict()
        """The latest message_1 of each node that waits for its turn."""
        self._sleepers: OrderedDict[str, None] = OrderedDict()
        """Nodes that are to be woken, once no applicant waits."""
        self._woken_at: dict[str, float] = {}
        self._turns = Bucket(HANDSHAKES_PER_S, 1)
        self._under_way = Window(HANDSHAKES_AT_ONCE, _HANDSHAKE_S)
        self._wakes = Bucket(HANDSHAKES_PER_S, 1)
        self._message_id = 0

    @property
    def deadline(self) -> float:
        if self._applicants:
            return max(self._turns.ready_at(1), self._under_way.free_at)
        return self._wakes.ready_at(1) if self._sleepers else math.inf

    @property
    def has_credential(self) -> bool:
        return bool(
            self._identity and self._identity.serial not in self._revocations.newest.serials
        )

    def is_revoked(self, node: str) -> bool:
        session = self._sessions.get(node)
        return self._router.members.is_revoked(node) or bool(
            session and session.serial in self._revocations.newest.serials
        )

    def __contains__(self, node: str) -> bool:
        return node in self._sessions and self.has_credential and not self.is_revoked(node)

    def serial(self, node: str) -> int:
        """The node must have a session."""
        return self._sessions[node].serial

    def follow_authority(self) -> None:
        """There is a new one. Sessions end unless their credential is one that it has renewed."""
        members = self._router.members
        if own := self._identity:
            renewed = members.inventory.renewed(own.credential, own.serial)
            self._identity = replace(own, credential=renewed)
        self._handshakes.clear()
        for node, session in list(self._sessions.items()):
            try:
                members.holder_of(session.credential, node, renewing=True)
            except signed.RefusedError:
                del self._sessions[node]

    def wake(self, node: str, now: float, *, urgent: bool = False) -> None:
        """Have a node begin a handshake or, if it has a session, find out what has been stored."""
        if urgent and node in self._applicants:
            self._applicants.move_to_end(node, last=False)
        elif not self.has_credential or now < self._woken_at.get(node, -math.inf) + WAKE_SPACING_S:
            return
        elif urgent:
            self._send_wake(node, now)
        else:
            self._sleepers[node] = None

    def settled(self, node: str) -> None:
        """The node has been greeted and described, so another may have its turn."""
        self._under_way.leave(node)

    def ask(self, node: str, request: Message, tag: int, now: float) -> None:
        """The node must have a session. The listener gets `tag` back with any response."""
        session = self._sessions[node]
        token = bytes([session.context.sender_sequence_number % 256])
        sealed, identifiers = session.context.protect(request)
        session.asked[token] = identifiers, tag
        self._send(node, sealed, token, now)

    def serve(self, now: float) -> None:
        while now >= self.deadline:
            if self._applicants:
                self._turns.spend(1, now)
                self._answer_1(*self._applicants.popitem(last=False), now)
            else:
                self._wakes.spend(1, now)
                self._send_wake(next(iter(self._sleepers)), now)

    def receive(self, node: str, datagram: bytes, now: float) -> None:
        try:
            message = Message.decode(datagram)
        except Exception:
            # aiocoap raises many things on a malformed option.
            message = None
        if message is None or len(message.token) > _MAX_TOKEN:
            self._dropped["malformed"] += 1
        elif not self.has_credential:
            self._dropped["no_credential"] += 1
        elif message.opt.oscore is not None:
            self._take_sealed(node, message, now)
        elif message.code != Code.POST or message.opt.uri_path != _EDHOC:
            self._dropped["malformed"] += 1
        elif message.payload[:1] == _FIRST_MESSAGE and edhoc.is_message_1(message.payload[1:]):
            self._note_stranger(node)
            self._sleepers.pop(node, None)
            self._applicants[node] = message
        else:
            self._take_3(node, message, now)

    @property
    def _dropped(self) -> Counter[str]:
        return self._router.dropped

    def _send(self, node: str, message: Message, token: bytes, now: float) -> None:
        self._message_id = (self._message_id + 1) % 65_536
        message.mtype, message.mid, message.token = Type.NON, self._message_id, token
        self._router.send_own(node, message.encode(), now)

    def _send_wake(self, node: str, now: float) -> None:
        self._sleepers.pop(node, None)
        if not self._router.sink_of(node):
            return
        self._woken_at[node] = now
        message = Message(code=Code.POST, uri_path=("w",), no_response=_NO_RESPONSE)
        if node in self:
            message, _ = self._sessions[node].context.protect(message)
        self._send(node, message, b"", now)

    def _note_stranger(self, node: str) -> None:
        if node not in self._router.members and node not in self._sessions:
            self._strangers[node] = None
        if len(self._strangers) > MAX_STRANGERS:
            oldest, _ = self._strangers.popitem(last=False)
            self._applicants.pop(oldest, None)
            self._handshakes.pop(oldest, None)
            self._dropped["handshake_busy"] += 1

    def _answer_1(self, node: str, request: Message, now: float) -> None:
        assert self._identity
        handshake, message_1 = self._handshakes.get(node), request.payload[1:]
        if not handshake or handshake.responder.message_1 != message_1:
            try:
                responder = edhoc.Responder(self._identity, message_1, self._make_key())
            except edhoc.RefusedError as error:
                self._dropped[f"handshake_{error}"] += 1
                return
            self._handshakes[node] = handshake = _Handshake(responder, now)
        if node in self._router.members:
            self._woken_at[node] = now
            self._under_way.enter(node, now)
        response = Message(code=Code.CHANGED, payload=handshake.responder.message_2)
        self._send(node, response, request.token, now)

    def _take_3(self, node: str, request: Message, now: float) -> None:
        session = self._sessions.get(node)
        if not (session and session.message_3 == request.payload):
            try:
                session = self._finish(node, request.payload)
            except edhoc.RefusedError as error:
                self._dropped[f"handshake_{error}"] += 1
                return
            self._under_way.enter(node, now)
            self._listener.session_began(node, session.serial, now - session.began, now)
        # A router that repeats it must not keep a sleeper busy.
        if session.repeats < _PROOFS_MAX:
            session.repeats += 1
            self._send(
                node, Message(code=Code.CHANGED, payload=session.message_4), request.token, now
            )

    def _finish(self, node: str, payload: bytes) -> _Session:
        handshake = self._handshakes.get(node)
        if not (handshake and payload.startswith(edhoc.C_R_ENCODED)):
            raise edhoc.RefusedError("unexpected")
        handshake.proofs += 1
        if handshake.proofs == _PROOFS_MAX:
            del self._handshakes[node]
        message_3 = payload.removeprefix(edhoc.C_R_ENCODED)
        members = self._router.members
        renewing = bool(members.inventory.trust.former)
        agreed = handshake.responder.finish(
            message_3, lambda shown: members.holder_of(shown, node, renewing=renewing)
        )
        self._handshakes.pop(node, None)
        peer = agreed.peer
        if peer.subject.lower() != node or peer.role not in tuple(Role):
            raise edhoc.RefusedError("credential")
        if peer.serial in self._revocations.newest.serials:
            raise edhoc.RefusedError("revoked")
        context = Context(
            agreed.master_secret, agreed.master_salt, handshake.responder.c_i, edhoc.C_R
        )
        self._strangers.pop(node, None)
        self._applicants.pop(node, None)
        self._sessions[node] = _Session(
            context, peer.serial, agreed.credential, payload, agreed.message_4, handshake.began
        )
        return self._sessions[node]

    def _take_sealed(self, node: str, message: Message, now: float) -> None:
        if node not in self:
            self._dropped["revoked" if node in self._sessions else "no_session"] += 1
            if node in self._router.members and node not in self._applicants:
                self.wake(node, now)
            return
        session = self._sessions[node]
        is_request = message.code.is_request()
        try:
            asked, tag = (None, 0) if is_request else session.asked[message.token]
            inner, identifiers = session.context.unprotect(message, asked)
        except Exception:
            # aiocoap raises many things on a malformed option.
            self._dropped["seal_broken"] += 1
            return
        if not is_request:
            del session.asked[message.token]
            self._listener.responded(node, tag, inner, now)
            return

        def respond(code: Code, payload: bytes, at: float) -> None:
            sealed, _ = session.context.protect(Message(code=code, payload=payload), identifiers)
            self._send(node, sealed, message.token, at)

        path = "/".join(inner.opt.uri_path)
        self._listener.requested(
            node, Request(path, inner.payload, not inner.opt.no_response, respond), now
        )
