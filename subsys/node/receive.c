/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The way up: from a frame on the air to a service or the application.
 *
 * A frame that is not authenticated can be only a handshake datagram, or a beacon taken as a hint.
 * Every function returns the reason for which it refused the frame, and that is counted once.
 */

#include "node/internal.h"

#include "common/cbor.h"

#define IPV6_MULTICAST 0xff

/* A frame on its way up. */
struct arrival {
	struct hopseal_rx rx;
	size_t len;
	uint64_t at;
	int8_t rssi_dbm;
	/* One of our ports if it is a whole message from the neighbour itself, and otherwise 0. */
	uint16_t port;
	struct hopseal_datagram datagram;
	struct hopseal_headers headers;
};

static bool is_own_port(uint16_t port)
{
	return port == HOPSEAL_UDP_HANDSHAKE || port == HOPSEAL_UDP_CONTROL;
}

/* It travels as data, which has no mesh header if the sink is the node's neighbour. */
static bool is_prefix_offer(const struct hopseal_udp *udp)
{
	return udp->destination_port == HOPSEAL_UDP_CONTROL && udp->len > 0 &&
	       udp->payload[0] == HOPSEAL_CONTROL_PREFIX;
}

static void find_message(struct arrival *a)
{
	a->datagram = (struct hopseal_datagram){.source = a->rx.frame.source,
						.destination = a->rx.frame.destination,
						.data = a->rx.payload.data,
						.len = a->rx.payload.len};
	a->port = 0;
	if (a->datagram.len > 0 && hopseal_lowpan_parse(&a->datagram, &a->headers) &&
	    is_own_port(a->headers.udp.destination_port) && !is_prefix_offer(&a->headers.udp)) {
		a->port = a->headers.udp.destination_port;
	}
}

/* Gives a message to the service that claims it, or else a datagram to the application. */
static enum hopseal_reason deliver(struct hopseal_node *node, const struct arrival *a,
				   enum hopseal_way way, const struct hopseal_datagram *datagram,
				   const struct hopseal_headers *headers)
{
	uint16_t port = headers->udp.destination_port;
	struct hopseal_delivery delivery = {
		.way = way,
		.source = &datagram->source,
		.destination = &datagram->destination,
		.link = a->rx.link,
		.key = a->rx.key,
		.rssi_dbm = a->rssi_dbm,
		.body = hopseal_reader_of(hopseal_span_of(headers->udp.payload, headers->udp.len)),
	};
	const struct hopseal_claim *claim;
	void *ctx;

	if (port == HOPSEAL_UDP_CONTROL) {
		delivery.type = (uint8_t)hopseal_cbor_get_uint(&delivery.body, UINT8_MAX);
	}
	claim = hopseal_services_find(node, port, &delivery, &ctx);
	if (claim != NULL && hopseal_lowpan_checksum_holds(headers)) {
		return claim->take(ctx, &delivery);
	}
	if (claim != NULL || is_own_port(port)) {
		return way == HOPSEAL_WAY_STRANGER ? HOPSEAL_REASON_HANDSHAKE_MALFORMED
						   : HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
	if (node->callbacks.datagram != NULL) {
		node->callbacks.datagram(node->env.ctx, datagram);
	}
	return HOPSEAL_REASON_NONE;
}

static enum hopseal_reason take_message(struct hopseal_node *node, const struct arrival *a,
					enum hopseal_way way)
{
	return deliver(node, a, way, &a->datagram, &a->headers);
}

/* Every neighbour of its sender could have made a broadcast, so it must not pass for more. */
static bool may_be_broadcast(const struct hopseal_headers *headers)
{
	return headers->destination[0] == IPV6_MULTICAST &&
	       headers->udp.destination_port != HOPSEAL_UDP_READINGS;
}

/* Only a sink may send from the anycast address, under any prefix. */
static bool usurps_sink(const struct hopseal_node *node, const struct hopseal_datagram *datagram,
			const struct hopseal_headers *headers)
{
	static const uint8_t anycast[] = {0, 0, 0, 0xff, 0xfe, 0, 0, 1};
	const uint8_t *claimed = &headers->source[sizeof(headers->source) - sizeof(anycast)];

	return memcmp(claimed, anycast, sizeof(anycast)) == 0 &&
	       (node->env.role == HOPSEAL_ROLE_SINK ||
		!hopseal_keymgmt_may_be_sink(&node->keymgmt, &datagram->source));
}

#ifdef CONFIG_HOPSEAL_PREFIX
#define EXPANDED_MAX (1 + HOPSEAL_UDP_HEADERS_FULL + HOPSEAL_PAYLOAD_MAX)
#else
#define EXPANDED_MAX 1
#endif

/* Nothing above needs the context. A datagram that came in fragments is expanded already. */
static bool parse_and_expand(const struct hopseal_node *node, struct hopseal_datagram *datagram,
			     struct hopseal_headers *headers, struct hopseal_writer *w)
{
	if (!hopseal_lowpan_parse_with(datagram, hopseal_prefix(&node->env), headers)) {
		return false;
	}
	if (headers->uses_context) {
		hopseal_put_u8(w, HOPSEAL_LOWPAN_IPV6);
		hopseal_lowpan_put_full(w, headers);
		hopseal_put(w, headers->udp.payload, headers->udp.len);
		datagram->data = w->data;
		datagram->len = w->len;
	}
	return !w->failed;
}

static enum hopseal_reason take_data(struct hopseal_node *node, const struct arrival *a)
{
	uint8_t expanded[EXPANDED_MAX];
	struct hopseal_writer w = hopseal_writer_of(expanded, sizeof(expanded));
	struct hopseal_datagram datagram;
	struct hopseal_headers headers;
	enum hopseal_reason reason;

	if (!hopseal_linksec_suffices(&node->linksec, a->rx.frame.level, HOPSEAL_TRAFFIC_DATA)) {
		return HOPSEAL_REASON_LEVEL_TOO_LOW;
	}
	if (hopseal_frame_is_broadcast(&a->rx.frame) &&
	    hopseal_mesh_gets_copy(&node->mesh, a->rx.link)) {
		return HOPSEAL_REASON_NONE;
	}
	reason = hopseal_mesh_receive(&node->mesh, &a->rx, &datagram);
	if (datagram.len == 0) {
		return reason;
	}
	if (!parse_and_expand(node, &datagram, &headers, &w)) {
		return HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
	hopseal_ipv6_heard(node, &datagram);
	if (hopseal_mesh_is_presence(&datagram)) {
		return HOPSEAL_REASON_NONE;
	}
	if ((hopseal_frame_is_broadcast(&a->rx.frame) && !may_be_broadcast(&headers)) ||
	    usurps_sink(node, &datagram, &headers)) {
		return HOPSEAL_REASON_ROLE;
	}
	if (hopseal_ipv6_leaves(node, &headers)) {
		return hopseal_ipv6_pass_up(node, &datagram.source, &headers);
	}
	/* A node that sleeps gets a multicast in a frame of its own. */
	if (headers.destination[0] == IPV6_MULTICAST && hopseal_mac_sleeps(&node->mac) &&
	    hopseal_addr_equal(&datagram.source, &a->rx.frame.source)) {
		datagram.destination = hopseal_addr_broadcast;
	}
	return deliver(node, a, HOPSEAL_WAY_ROUTED, &datagram, &headers);
}

static enum hopseal_reason take_authentic(struct hopseal_node *node, const struct arrival *a)
{
	const struct hopseal_rx *rx = &a->rx;
	bool broadcast = hopseal_frame_is_broadcast(&rx->frame);

	if (!broadcast) {
		hopseal_mac_heard(&node->mac, rx->link, &rx->frame, a->len, a->at);
		hopseal_keymgmt_heard(&node->keymgmt, rx->link, rx->key);
		hopseal_txpower_heard(&node->txpower, rx->link, &rx->frame, a->rssi_dbm, false);
	}
	if (rx->frame.poll) {
		hopseal_mesh_polled(&node->mesh, rx->link);
		return HOPSEAL_REASON_NONE;
	}
	if (a->port == 0) {
		if (rx->frame.pending && !broadcast) {
			hopseal_mac_yield(&node->mac);
		}
		return take_data(node, a);
	}
	if (broadcast) {
		return take_message(node, a, HOPSEAL_WAY_BROADCAST);
	}
	if (!hopseal_linksec_suffices(&node->linksec, rx->frame.level, HOPSEAL_TRAFFIC_CONTROL)) {
		return HOPSEAL_REASON_LEVEL_TOO_LOW;
	}
	return take_message(node, a, HOPSEAL_WAY_LINK);
}

static enum hopseal_reason take_unsecured(struct hopseal_node *node, const struct arrival *a)
{
	bool broadcast = hopseal_frame_is_broadcast(&a->rx.frame);

	if (a->port == 0 && hopseal_call_take(&node->mac, &a->rx, a->at)) {
		if (!broadcast &&
		    hopseal_linksec_find(&node->linksec, &a->rx.frame.source) == HOPSEAL_NO_LINK) {
			hopseal_txpower_heard_open(&node->txpower);
		}
		node->unchanged = broadcast;
		return HOPSEAL_REASON_NONE;
	}
	if (broadcast || a->port != HOPSEAL_UDP_HANDSHAKE) {
		return HOPSEAL_REASON_UNSECURED;
	}
	if (!hopseal_strangers_admit(&node->mac)) {
		return HOPSEAL_REASON_RATE_LIMITED;
	}
	return take_message(node, a, HOPSEAL_WAY_STRANGER);
}

/* A secured frame that we could not authenticate. */
static enum hopseal_reason take_unproven(struct hopseal_node *node, const struct arrival *a,
					 enum hopseal_reason reason)
{
	bool broadcast = hopseal_frame_is_broadcast(&a->rx.frame);

	if (broadcast && a->port != 0) {
		return hopseal_strangers_admit(&node->mac)
			       ? take_message(node, a, HOPSEAL_WAY_BROADCAST)
			       : HOPSEAL_REASON_RATE_LIMITED;
	}
	if (reason == HOPSEAL_REASON_BAD_MIC) {
		hopseal_reporter_mic_failed(node);
	}
	/* A bad MIC draws a hint too: after a reboot, a new key may have the old one's index. */
	if (!broadcast && hopseal_strangers_admit(&node->mac)) {
		hopseal_txpower_heard_open(&node->txpower);
		hopseal_keymgmt_unknown_key(&node->keymgmt, &a->rx.frame.source);
		hopseal_mac_summon_stranger(&node->mac, &a->rx.frame.source);
	}
	return reason;
}

/* What anyone can send in a flood should cost little. */
static bool changes_nothing(enum hopseal_reason reason)
{
	return reason == HOPSEAL_REASON_COOKIE_NEEDED || reason == HOPSEAL_REASON_REPLAY ||
	       reason == HOPSEAL_REASON_UNSECURED || reason == HOPSEAL_REASON_FRAME_MALFORMED;
}

/* For the energy account alone. */
static bool is_for_keys(const struct arrival *a)
{
	return a->port == HOPSEAL_UDP_HANDSHAKE ||
	       (a->port == HOPSEAL_UDP_CONTROL && a->headers.udp.len > 0 &&
		a->headers.udp.payload[0] <= HOPSEAL_CONTROL_LIST_PART);
}

void hopseal_node_received(struct hopseal_node *node, const uint8_t *frame, size_t len,
			   int8_t rssi_dbm)
{
	hopseal_node_received_at(node, frame, len, rssi_dbm, HOPSEAL_NEVER);
}

void hopseal_node_received_at(struct hopseal_node *node, const uint8_t *frame, size_t len,
			      int8_t rssi_dbm, uint64_t at)
{
	enum hopseal_reason reason;
	struct arrival a;

	if (!hopseal_node_enter(node)) {
		return;
	}
	reason = hopseal_linksec_open(&node->linksec, hopseal_span_of(frame, len), &a.rx);
	a.len = len;
	a.at = HOPSEAL_MIN(at, node->env.now);
	a.rssi_dbm = rssi_dbm;
	find_message(&a);
	hopseal_mac_received(&node->mac, &a.rx.frame, is_for_keys(&a));
	switch (reason) {
	case HOPSEAL_REASON_NONE:
		reason = take_authentic(node, &a);
		break;
	case HOPSEAL_REASON_UNSECURED:
		reason = take_unsecured(node, &a);
		break;
	case HOPSEAL_REASON_UNKNOWN_KEY:
	case HOPSEAL_REASON_BAD_MIC:
		reason = take_unproven(node, &a, reason);
		break;
	case HOPSEAL_REASON_DUPLICATE:
		hopseal_txpower_heard(&node->txpower, a.rx.link, &a.rx.frame, rssi_dbm, true);
		hopseal_mac_heard_again(&node->mac, a.rx.link);
		break;
	default:
		break;
	}
	hopseal_count(&node->env, reason);
	node->unchanged |= changes_nothing(reason);
	/* A HELLO holds a key. */
	hopseal_wipe(a.rx.buffer, sizeof(a.rx.buffer));
	hopseal_node_leave(node);
}
