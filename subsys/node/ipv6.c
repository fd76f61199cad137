/* SPDX-License-Identifier: Apache-2.0 */

/* Which way an IPv6 packet goes: to a node, to the sink, or between a sink and its gateway. */

#include "node/internal.h"

#include <errno.h>

static bool is_under_prefix(const struct hopseal_node *node, const uint8_t *address)
{
	const uint8_t *prefix = hopseal_prefix(&node->env);

	return prefix != NULL && memcmp(address, prefix, HOPSEAL_PREFIX_SIZE) == 0;
}

static bool is_own_global(const struct hopseal_node *node, const uint8_t *address)
{
	struct hopseal_addr owner = hopseal_lowpan_owner(address);

	return is_under_prefix(node, address) && hopseal_addr_equal(&owner, &node->env.addr);
}

/* An application may have given its nodes addresses of its own, and those stay in the mesh. */
static bool takes_default_route(const struct hopseal_node *node,
				const struct hopseal_headers *headers)
{
	return is_under_prefix(node, headers->source) &&
	       hopseal_lowpan_is_global(headers->destination) &&
	       !is_own_global(node, headers->destination);
}

void hopseal_ipv6_heard(struct hopseal_node *node, const struct hopseal_datagram *datagram)
{
	if (node->border.uplink != NULL) {
		node->border.uplink->heard(node->border.ctx, &datagram->source,
					   hopseal_mesh_is_presence(datagram));
	}
}

bool hopseal_ipv6_leaves(const struct hopseal_node *node, const struct hopseal_headers *headers)
{
	return node->border.uplink != NULL && takes_default_route(node, headers);
}

enum hopseal_reason hopseal_ipv6_pass_up(struct hopseal_node *node,
					 const struct hopseal_addr *origin,
					 const struct hopseal_headers *headers)
{
	return node->border.uplink->packet(node->border.ctx, origin, headers);
}

static int route(struct hopseal_node *node, const struct hopseal_headers *headers)
{
	struct hopseal_addr owner = hopseal_lowpan_owner(headers->destination);
	enum hopseal_reason reason;

	if (!takes_default_route(node, headers)) {
		return hopseal_transmit_ipv6(node, &owner, NULL, headers);
	}
	if (node->border.uplink == NULL) {
		return hopseal_transmit_ipv6(node, &hopseal_addr_sink, node->env.prefix, headers);
	}
	reason = hopseal_ipv6_pass_up(node, &node->env.addr, headers);
	hopseal_count(&node->env, reason);
	if (reason == HOPSEAL_REASON_NONE) {
		return 0;
	}
	return reason == HOPSEAL_REASON_NO_ROUTE ? -EHOSTUNREACH : -ENOBUFS;
}

int hopseal_node_send_ipv6(struct hopseal_node *node, const uint8_t *packet, size_t len)
{
	struct hopseal_headers headers;
	int err = -EBADMSG;

	if (!hopseal_node_enter(node)) {
		return -ENETDOWN;
	}
	if (len > HOPSEAL_MTU) {
		hopseal_count(&node->env, HOPSEAL_REASON_TOO_BIG);
		err = -EMSGSIZE;
	} else if (hopseal_lowpan_parse_full(hopseal_span_of(packet, len), &headers)) {
		err = route(node, &headers);
	}
	hopseal_node_leave(node);
	return err;
}

int hopseal_ipv6_send_to_gateway(struct hopseal_node *node, uint16_t port,
				 struct hopseal_span payload)
{
	const struct hopseal_udp udp = {port, port, payload.data, payload.len};
	int err = -EHOSTUNREACH;

	if (!hopseal_node_enter(node)) {
		return -ENETDOWN;
	}
	if (hopseal_prefix(&node->env) != NULL) {
		const struct hopseal_headers headers = hopseal_lowpan_udp_under(
			node->env.prefix, &node->env.addr, &hopseal_addr_sink, &udp);

		err = route(node, &headers);
	}
	hopseal_node_leave(node);
	return err;
}

/* On a sink, a packet from the gateway has not passed the receiving side, which asks services. */
static bool is_claimed(struct hopseal_node *node, const struct hopseal_headers *headers)
{
	struct hopseal_delivery delivery = {
		.way = HOPSEAL_WAY_ROUTED,
		.source = &node->env.addr,
		.destination = &node->env.addr,
		.link = HOPSEAL_NO_LINK,
		.body = hopseal_reader_of(hopseal_span_of(headers->udp.payload, headers->udp.len)),
	};
	void *ctx;
	const struct hopseal_claim *claim =
		hopseal_services_find(node, headers->udp.destination_port, &delivery, &ctx);

	if (claim != NULL) {
		hopseal_count(&node->env, hopseal_lowpan_checksum_holds(headers)
						  ? claim->take(ctx, &delivery)
						  : HOPSEAL_REASON_MESSAGE_MALFORMED);
	}
	return claim != NULL;
}

/* Nodes take what reaches these ports as the word of the sink, or of another node. */
static bool is_for_the_mesh_alone(uint16_t port)
{
	return port == HOPSEAL_UDP_HANDSHAKE || port == HOPSEAL_UDP_READINGS ||
	       port == HOPSEAL_UDP_CONTROL;
}

static int relay(struct hopseal_node *node, struct hopseal_span dispatched,
		 const struct hopseal_headers *headers)
{
	/* No frame can have the anycast address for its originator, so that marks the gateway. */
	const struct hopseal_datagram datagram = {.source = hopseal_addr_sink,
						  .destination = node->env.addr,
						  .data = dispatched.data,
						  .len = dispatched.len};
	struct hopseal_addr owner = hopseal_lowpan_owner(headers->destination);

	if (!hopseal_lowpan_is_global(headers->source) ||
	    is_for_the_mesh_alone(headers->udp.destination_port)) {
		return -EACCES;
	}
	if (!is_under_prefix(node, headers->destination) || !hopseal_addr_is_node(&owner)) {
		return -EHOSTUNREACH;
	}
	if (!hopseal_addr_equal(&owner, &node->env.addr)) {
		return hopseal_transmit_ipv6(node, &owner, node->env.prefix, headers);
	}
	if (!is_claimed(node, headers) && node->callbacks.datagram != NULL) {
		node->callbacks.datagram(node->env.ctx, &datagram);
	}
	return 0;
}

int hopseal_ipv6_relay(struct hopseal_node *node, struct hopseal_span dispatched)
{
	struct hopseal_reader r = hopseal_reader_of(dispatched);
	struct hopseal_headers headers;
	int err = -EBADMSG;

	if (!hopseal_node_enter(node)) {
		return -ENETDOWN;
	}
	if (hopseal_get_u8(&r) == HOPSEAL_LOWPAN_IPV6 && r.left <= HOPSEAL_MTU &&
	    hopseal_lowpan_parse_full(hopseal_take_rest(&r), &headers)) {
		err = relay(node, dispatched, &headers);
	}
	hopseal_node_leave(node);
	return err;
}

bool hopseal_ipv6_is_foreign(const struct hopseal_node *node, const uint8_t *source)
{
	return hopseal_prefix(&node->env) != NULL && hopseal_lowpan_is_global(source);
}

bool hopseal_ipv6_source_holds(const struct hopseal_node *node,
			       const struct hopseal_datagram *datagram,
			       const struct hopseal_headers *headers)
{
	struct hopseal_addr claimed = hopseal_lowpan_owner(headers->source);

	/* The node has already refused the anycast address from any but a sink. */
	if (hopseal_addr_equal(&claimed, &datagram->source) ||
	    hopseal_addr_equal(&claimed, &hopseal_addr_sink)) {
		return true;
	}
	if (!hopseal_ipv6_is_foreign(node, headers->source)) {
		return false;
	}
	return node->env.role == HOPSEAL_ROLE_SINK
		       ? hopseal_addr_equal(&datagram->source, &hopseal_addr_sink)
		       : hopseal_keymgmt_may_be_sink(&node->keymgmt, &datagram->source);
}
