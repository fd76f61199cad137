/* SPDX-License-Identifier: Apache-2.0 */

/*
 * What a gateway asks of its sink: packets, commands and the prefix. A message that must wait keeps
 * those behind it unread, and so holds the gateway back.
 */

#include "services/gateway/internal.h"

#include <errno.h>

/* A packet waits this long for room in the mesh, and looks this often. */
#define PATIENCE    HOPSEAL_SECONDS(1)
#define RETRY_TIME  HOPSEAL_MS(10)
/* No fragment carries less, and the queue keeps a share of its frames from any sleeping child. */
#define PIECE_BYTES 56
#define QUEUE_SHARE (CONFIG_HOPSEAL_QUEUE_FRAMES * 3 / 4)
/* Time for the last answer to arrive. */
#define REBOOT_TIME HOPSEAL_SECONDS(1)

/* Where an IPv6 header has its destination. */
#define DESTINATION_AT 24

enum refusal {
	REFUSAL_NO_ROUTE = 1,
	REFUSAL_QUEUE_FULL = 2,
	REFUSAL_OTHER = 3,
};

static size_t body_len(const struct hopseal_gateway_message *message)
{
	return message->header[1] | (size_t)message->header[2] << 8;
}

/* Returns whether the message is whole. The body of one that is too long is passed over. */
static bool read_message(struct hopseal_gateway *gateway, uint64_t now)
{
	struct hopseal_gateway_message *message = &gateway->session.message;
	size_t got = 1;

	while (got > 0 && message->have < sizeof(message->header)) {
		got = hopseal_stream_read(&gateway->stream, &message->header[message->have],
					  sizeof(message->header) - message->have, now);
		message->have += got;
	}
	while (got > 0 && message->have < sizeof(message->header) + body_len(message)) {
		size_t at = message->have - sizeof(message->header);
		uint8_t *out = body_len(message) <= HOPSEAL_MTU ? &message->bytes[1 + at] : NULL;

		got = hopseal_stream_read(&gateway->stream, out, body_len(message) - at, now);
		message->have += got;
	}
	return got > 0;
}

static bool mesh_has_room(const struct hopseal_node *node, size_t len)
{
	struct hopseal_node_info self = {0};

	(void)hopseal_node_info(node, &self);
	return self.queued == 0 || self.queued + 1 + len / PIECE_BYTES <= QUEUE_SHARE;
}

static uint8_t refusal_of(int err)
{
	switch (err) {
	case 0:
		return 0;
	case -EHOSTUNREACH:
		return REFUSAL_NO_ROUTE;
	case -ENOBUFS:
		return REFUSAL_QUEUE_FULL;
	default:
		return REFUSAL_OTHER;
	}
}

static void relay(struct hopseal_gateway *gateway, size_t len, uint64_t now)
{
	struct hopseal_gateway_message *message = &gateway->session.message;
	struct hopseal_node *node = gateway->device->node;

	message->bytes[0] = HOPSEAL_LOWPAN_IPV6;
	message->refusal =
		refusal_of(hopseal_ipv6_relay(node, hopseal_span_of(message->bytes, 1 + len)));
	if (message->refusal == 0) {
		struct hopseal_addr to = hopseal_lowpan_owner(&message->bytes[1 + DESTINATION_AT]);

		hopseal_spread_active(&gateway->spread, node, &to, now);
	} else if (message->refusal == REFUSAL_OTHER) {
		hopseal_node_count(node, HOPSEAL_REASON_UNDELIVERABLE);
	}
}

/* Each of these three returns whether it is done with the message. */
static bool take_packet(struct hopseal_gateway *gateway, size_t len, uint64_t now)
{
	struct hopseal_gateway_message *message = &gateway->session.message;
	const struct hopseal_span refused = hopseal_span_of(message->bytes, 1 + len);

	if (message->patient_until == 0) {
		message->patient_until = now + PATIENCE;
	}
	if (message->refusal == 0) {
		if (now < message->patient_until && !mesh_has_room(gateway->device->node, len)) {
			return false;
		}
		relay(gateway, len, now);
	}
	message->bytes[0] = message->refusal;
	return message->refusal == 0 ||
	       hopseal_gateway_put(gateway, HOPSEAL_GATEWAY_UNDELIVERED, &refused, 1);
}

static bool take_command(struct hopseal_gateway *gateway, struct hopseal_span text)
{
	struct hopseal_gateway_session *session = &gateway->session;
	int words;

	if (session->call.active || session->call.request.reboot) {
		return false;
	}
	for (size_t i = 0; i < text.len; i++) {
		/* One message is one command, so a line ending within it is a wrong byte. */
		(void)hopseal_line_reader_put(&session->command,
					      (char)(text.data[i] < ' ' ? 0 : text.data[i]));
	}
	words = hopseal_line_reader_put(&session->command, '\n');
	hopseal_device_begin(gateway->device, &session->call, words, session->command.argv);
	return true;
}

static bool take_prefix(struct hopseal_gateway *gateway, struct hopseal_span prefix)
{
	struct hopseal_node *node = gateway->device->node;

	if (prefix.len != HOPSEAL_PREFIX_SIZE || !hopseal_lowpan_is_global(prefix.data)) {
		hopseal_node_count(node, HOPSEAL_REASON_MESSAGE_MALFORMED);
	} else if (memcmp(prefix.data, node->env.prefix, prefix.len) != 0) {
		hopseal_prefix_serve(node, prefix.data, &hopseal_gateway_uplink, gateway);
		hopseal_spread_restart(&gateway->spread);
		gateway->has_prefix = true;
	}
	return true;
}

static bool take_message(struct hopseal_gateway *gateway, uint64_t now)
{
	const struct hopseal_gateway_message *message = &gateway->session.message;
	const struct hopseal_span body = hopseal_span_of(&message->bytes[1], body_len(message));

	if (body.len > HOPSEAL_MTU) {
		hopseal_node_count(gateway->device->node, HOPSEAL_REASON_TOO_BIG);
		return true;
	}
	switch (message->header[0]) {
	case HOPSEAL_GATEWAY_LINE:
		return take_command(gateway, body);
	case HOPSEAL_GATEWAY_PACKET:
		return take_packet(gateway, body.len, now);
	case HOPSEAL_GATEWAY_PREFIX:
		return take_prefix(gateway, body);
	default:
		/* A later version may have more kinds. */
		return true;
	}
}

/* A step at a time, so that a long answer does not keep the node locked. */
static void run_command(struct hopseal_gateway *gateway, uint64_t now)
{
	struct hopseal_gateway_session *session = &gateway->session;

	if (!session->call.active || hopseal_backlog_oldest(&gateway->answers.backlog) != NULL) {
		return;
	}
	session->answer_cut = false;
	hopseal_call_step(&session->call, gateway->device->node, &gateway->answers.encoder);
	hopseal_encode_end(&gateway->answers.encoder);
	if (session->answer_cut) {
		session->call.result = -EMSGSIZE;
	}
	if (!session->call.active && session->call.request.reboot) {
		gateway->reboot_at = now + REBOOT_TIME;
	}
	hopseal_device_wake(gateway->device);
}

uint64_t hopseal_gateway_serve(struct hopseal_gateway *gateway, uint64_t now)
{
	struct hopseal_gateway_message *message = &gateway->session.message;
	uint64_t due = HOPSEAL_NEVER;

	while (due == HOPSEAL_NEVER && read_message(gateway, now)) {
		if (take_message(gateway, now)) {
			message->have = 0;
			message->patient_until = 0;
			message->refusal = 0;
		} else {
			due = now + RETRY_TIME;
		}
	}
	run_command(gateway, now);
	return due;
}
