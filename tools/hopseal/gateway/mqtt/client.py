# SPDX-License-Identifier: Apache-2.0
"""A connection to the broker that may come and go. The gateway never waits for it.

Each attempt has a client and a session of its own, so no command or old state is ever sent again.
Only the attempt runs on another thread, because looking up a name and starting TLS block.
"""

import contextlib
import ipaddress
import logging
import math
import selectors
import ssl
import threading
from collections.abc import Callable
from concurrent.futures import Future

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from hopseal.gateway.mqtt.bridge import Bridge
from hopseal.gateway.mqtt.broker import Broker
from hopseal.gateway.mqtt.topics import OFFLINE, ONLINE

KEEPALIVE_S = 30
RETRY_S, LONGEST_RETRY_S = 0.5, 8.0
MAX_PACKET = 65_536
"""The broker is told to drop anything longer."""

_WINDOW = 20
_ATTEMPT_POLL_S, _TICK_S = 0.05, 1.0

log = logging.getLogger(__name__)


def _is_local(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class _EndedError(Exception):
    """The connection is of no more use, for the cause that this gives."""


class Client:
    """`name` must be the same at each start, so that the broker ends the last connection first."""

    def __init__(
        self, broker: Broker, name: str, bridge: Bridge, selector: selectors.BaseSelector
    ) -> None:
        self.deadline = -math.inf
        self._broker, self._name, self._bridge, self._selector = broker, name, bridge, selector
        self._attempt: Future[paho.Client] | None = None
        self._client: paho.Client | None = None
        self._descriptor = -1
        self._room = 0
        """How many more messages may be on their way."""
        self._now, self._accepted_at, self._patience = 0.0, math.inf, RETRY_S
        self._complaints: set[str] = set()
        if broker.password and not broker.tls and not _is_local(broker.host):
            log.warning("the password goes to %s in plain; use mqtts:// if it has TLS", broker)

    def serve(self, now: float) -> None:
        self._now = now
        if self._attempt and self._attempt.done():
            self._guarded(self._adopt)
        elif self._attempt or (not self._client and now >= self.deadline):
            self._attempt, self.deadline = self._attempt or self._try(), now + _ATTEMPT_POLL_S
        if self._client:
            self.deadline = now + _TICK_S
            self._guarded(self._send)

    def close(self) -> None:
        """The broker then publishes the will, as it does when the gateway is killed."""
        if self._client:
            self._guarded(self._send)
        if self._client:
            leaving = ReasonCode(PacketTypes.DISCONNECT, "Disconnect with will message")
            self._client.on_disconnect = None
            self._client.disconnect(leaving)
        self._drop()

    def _try(self) -> "Future[paho.Client]":
        broker, attempt = self._broker, Future[paho.Client]()
        client = paho.Client(
            CallbackAPIVersion.VERSION2,
            self._name,
            protocol=paho.MQTTv5,
            reconnect_on_failure=False,
        )
        client.will_set(self._bridge.topics.bridge, OFFLINE, qos=1, retain=True)
        if broker.user:
            client.username_pw_set(broker.user, broker.password)  # type: ignore[arg-type]
        if broker.tls:
            client.tls_set_context(broker.tls)
        limits = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        limits.MaximumPacketSize = MAX_PACKET

        def connect() -> None:
            try:
                client.connect(
                    broker.host, broker.port, KEEPALIVE_S, clean_start=True, properties=limits
                )
                attempt.set_result(client)
            except Exception as error:
                attempt.set_exception(error)

        threading.Thread(target=connect, daemon=True).start()
        return attempt

    def _adopt(self) -> None:
        attempt, self._attempt = self._attempt, None
        assert attempt
        client = attempt.result()
        if (connection := client.socket()) is None:
            raise _EndedError("it hung up")
        client.on_connect, client.on_disconnect = self._on_connect, self._on_disconnect
        client.on_subscribe, client.on_publish = self._on_subscribe, self._on_publish
        client.on_message = self._on_message
        self._client, self._descriptor = client, connection.fileno()
        self._selector.register(self._descriptor, selectors.EVENT_READ, self._on_ready)

    def _guarded(self, step: Callable[[], None]) -> None:
        try:
            step()
        except (_EndedError, OSError) as error:
            cause = getattr(error, "verify_message", None) or getattr(error, "strerror", None)
            self._fail(str(cause or error))
        except Exception as error:
            # paho raises many things on a malformed packet.
            self._fail(f"what it sent could not be handled ({type(error).__name__})")

    def _check(self, code: MQTTErrorCode) -> None:
        if code != MQTTErrorCode.MQTT_ERR_SUCCESS:
            raise _EndedError(paho.error_string(code).rstrip("."))

    def _on_ready(self) -> None:
        self._guarded(self._read)

    def _read(self) -> None:
        while client := self._client:
            self._check(client.loop_read())
            # paho has no limit of its own, and no public way to see a packet before it is whole.
            if client._in_packet["remaining_length"] > MAX_PACKET:
                raise _EndedError(f"it sent a packet of more than {MAX_PACKET} bytes")
            connection = client.socket()
            if not (isinstance(connection, ssl.SSLSocket) and connection.pending()):
                return

    def _send(self) -> None:
        client = self._client
        assert client
        self._check(client.loop_misc())
        messages = self._bridge.messages()
        while self._room > 0 and (message := next(messages, None)):
            self._publish(client, message.topic, message.payload, retain=message.retain)
        if client.want_write():
            self._check(client.loop_write())
        events = selectors.EVENT_READ | (selectors.EVENT_WRITE if client.want_write() else 0)
        self._selector.modify(self._descriptor, events, self._on_ready)

    def _publish(self, client: paho.Client, topic: str, payload: str, *, retain: bool) -> None:
        self._room -= 1
        self._check(client.publish(topic, payload, qos=1, retain=retain).rc)

    def _on_connect(
        self, client: paho.Client, _: None, __: object, reason: ReasonCode, offer: Properties | None
    ) -> None:
        if reason.is_failure:
            needs = "; Hopseal needs MQTT 5" if reason == "Unsupported protocol version" else ""
            raise _EndedError(f"it refuses the gateway: {reason}{needs}")
        log.info("connected to the broker at %s, under %s/", self._broker, self._broker.base)
        self._complaints.clear()
        self._room = min(_WINDOW, getattr(offer, "ReceiveMaximum", _WINDOW))
        self._accepted_at = self._now
        # A retained command keeps its flag even when it is new, so that it can be refused.
        options = SubscribeOptions(qos=1, retainAsPublished=True)
        client.subscribe([(each, options) for each in self._bridge.topics.filters])
        self._publish(client, self._bridge.topics.bridge, ONLINE, retain=True)
        self._bridge.connected()

    def _on_disconnect(
        self, _: paho.Client, __: None, flags: paho.DisconnectFlags, reason: ReasonCode, ___: object
    ) -> None:
        told = flags.is_disconnect_packet_from_server or reason == "Keep alive timeout"
        raise _EndedError(str(reason) if told else "the connection was lost")

    def _on_subscribe(
        self, _: paho.Client, __: None, ___: int, reasons: list[ReasonCode], ____: object
    ) -> None:
        for reason in reasons:
            if reason.is_failure:
                self._complain(f"the broker passes on no commands: {reason}")

    def _on_publish(
        self, _: paho.Client, __: None, ___: int, reason: ReasonCode, ____: object
    ) -> None:
        self._room += 1
        if reason.is_failure:
            self._complain(f"the broker refuses some of the gateway's messages: {reason}")

    def _on_message(self, _: paho.Client, __: None, message: paho.MQTTMessage) -> None:
        self._bridge.take(message.topic, bytes(message.payload), retained=message.retain)

    def _fail(self, cause: str) -> None:
        self._complain(f"waiting for the broker at {self._broker}: {cause}")
        # A broker that accepts and then hangs up is not tried ever faster.
        if self._now - self._accepted_at > LONGEST_RETRY_S:
            self._patience = RETRY_S
        self._drop()
        self.deadline = self._now + self._patience
        self._patience = min(2 * self._patience, LONGEST_RETRY_S)

    def _drop(self) -> None:
        if self._client:
            self._selector.unregister(self._descriptor)
            if connection := self._client.socket():
                with contextlib.suppress(OSError):
                    connection.close()
        self._client, self._room, self._accepted_at = None, 0, math.inf

    def _complain(self, text: str) -> None:
        if text not in self._complaints:
            log.warning("%s", text)
        self._complaints.add(text)
