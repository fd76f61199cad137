/* SPDX-License-Identifier: Apache-2.0 */

/*
 * How a node gets the network's prefix. Both messages are routed, so any router passes them on.
 *
 * A node tells its sink of each prefix that it takes, and the sink corrects a wrong one. A node
 * that has not been told which is its sink first sends a token there, which the offer must repeat.
 */

#include "node/internal.h"

#include <errno.h>

#include "common/cbor.h"

#define MESSAGE_MAX (1 + 1 + HOPSEAL_PREFIX_SIZE + 5)
/* Offers that change nothing draw one answer in this time, so that they cannot drain a leaf. */
#define QUIET_TIME  HOPSEAL_SECONDS(5)

struct message {
	uint8_t prefix[HOPSEAL_PREFIX_SIZE];
	uint32_t token;
};

static int send(struct hopseal_node *node, const struct hopseal_addr *to, enum hopseal_control type,
		uint32_t token)
{
	uint8_t buffer[MESSAGE_MAX];
	struct hopseal_writer w = hopseal_writer_of(buffer, sizeof(buffer));

	hopseal_cbor_put_int(&w, type);
	hopseal_cbor_put_bytes(&w, node->env.prefix, HOPSEAL_PREFIX_SIZE);
	hopseal_cbor_put_int(&w, token);
	return hopseal_transmit_udp(node, to,
				    &(struct hopseal_udp){.source_port = HOPSEAL_UDP_CONTROL,
							  .destination_port = HOPSEAL_UDP_CONTROL,
							  .payload = buffer,
							  .len = w.len});
}

static bool get_message(struct hopseal_reader *r, struct message *message)
{
	static const uint8_t none[HOPSEAL_PREFIX_SIZE];

	hopseal_cbor_get_fixed(r, message->prefix, sizeof(message->prefix));
	message->token = hopseal_cbor_get_uint(r, UINT32_MAX);
	return !r->failed && (hopseal_lowpan_is_global(message->prefix) ||
			      memcmp(message->prefix, none, sizeof(none)) == 0);
}

static bool holds(const struct hopseal_node *node, const uint8_t *prefix)
{
	return memcmp(node->env.prefix, prefix, HOPSEAL_PREFIX_SIZE) == 0;
}

static void adopt(struct hopseal_node *node, const uint8_t *prefix)
{
	const struct hopseal_event event = {
		.type = HOPSEAL_EVENT_PREFIX, .peer = &node->env.addr, .prefix = node->env.prefix};

	memcpy(node->env.prefix, prefix, HOPSEAL_PREFIX_SIZE);
	node->border.token = 0;
	node->env.emit(&node->env, &event, HOPSEAL_NO_LINK);
}

static bool is_from_our_sink(const struct hopseal_node *node, const struct hopseal_delivery *d,
			     uint32_t token)
{
	return hopseal_addr_equal(d->source, hopseal_keymgmt_sink(&node->keymgmt)) ||
	       (token != 0 && token == node->border.token);
}

static void draw_token(struct hopseal_node *node)
{
	uint8_t random[sizeof(node->border.token)] = {0};
	struct hopseal_reader r = hopseal_reader_of(hopseal_span_of(random, sizeof(random)));

	if (node->border.token == 0 && hopseal_entropy(&node->env, random, sizeof(random))) {
		node->border.token = hopseal_get_le(&r, sizeof(random));
	}
}

enum hopseal_reason hopseal_prefix_take_offer(void *ctx, struct hopseal_delivery *d)
{
	struct hopseal_node *node = ctx;
	struct message offer;

	if (!get_message(&d->body, &offer)) {
		return HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
	if (node->env.role == HOPSEAL_ROLE_SINK ||
	    !hopseal_addr_equal(d->destination, &node->env.addr) ||
	    !hopseal_keymgmt_may_be_sink(&node->keymgmt, d->source)) {
		return HOPSEAL_REASON_ROLE;
	}
	if (!holds(node, offer.prefix) && is_from_our_sink(node, d, offer.token)) {
		adopt(node, offer.prefix);
	} else if (node->env.now < node->border.quiet_until) {
		return HOPSEAL_REASON_RATE_LIMITED;
	} else {
		node->border.quiet_until = node->env.now + QUIET_TIME;
	}
	if (!holds(node, offer.prefix)) {
		draw_token(node);
	}
	/* If this is lost, the sink offers again. */
	(void)send(node, &hopseal_addr_sink, HOPSEAL_CONTROL_HOLDING, node->border.token);
	return HOPSEAL_REASON_NONE;
}

enum hopseal_reason hopseal_prefix_take_holding(void *ctx, struct hopseal_delivery *d)
{
	struct hopseal_node *node = ctx;
	struct message holding;

	if (!get_message(&d->body, &holding) ||
	    !hopseal_addr_equal(d->destination, &hopseal_addr_sink)) {
		return HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
	if (!holds(node, holding.prefix)) {
		(void)send(node, d->source, HOPSEAL_CONTROL_PREFIX, holding.token);
	} else if (node->border.uplink != NULL) {
		node->border.uplink->holds(node->border.ctx, d->source);
	}
	return HOPSEAL_REASON_NONE;
}

void hopseal_prefix_serve(struct hopseal_node *node, const uint8_t prefix[HOPSEAL_PREFIX_SIZE],
			  const struct hopseal_uplink *uplink, void *ctx)
{
	if (!hopseal_node_enter(node)) {
		return;
	}
	node->border.uplink = uplink;
	node->border.ctx = ctx;
	if (!holds(node, prefix)) {
		adopt(node, prefix);
	}
	hopseal_node_leave(node);
}

int hopseal_prefix_offer(struct hopseal_node *node, const struct hopseal_addr *to)
{
	int err;

	if (!hopseal_node_enter(node)) {
		return -ENETDOWN;
	}
	err = send(node, to, HOPSEAL_CONTROL_PREFIX, 0);
	hopseal_node_leave(node);
	return err;
}
