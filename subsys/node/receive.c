/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The way up: from a frame on the air to a subsystem or the application.
 *
 * A frame that is not authenticated can be only a handshake datagram, or a beacon taken as a hint.
 * Every function returns the reason for which it refused the frame, and that is counted once.
 */

#include "node/internal.h"

#include "common/cbor.h"

/* A frame on its way up. */
struct arrival {
	struct hopseal_rx rx;
	int8_t rssi_dbm;
	/* One of our ports if it is a whole message from the neighbour itself, and otherwise 0. */
	uint16_t port;
	struct hopseal_headers headers;
};

static void find_message(struct arrival *a)
{
	const struct hopseal_datagram datagram = {.source = a->rx.frame.source,
						  .destination = a->rx.frame.destination,
						  .data = a->rx.payload.data,
						  .len = a->rx.payload.len};

	a->port = 0;
	if (datagram.len > 0 && hopseal_lowpan_parse(&datagram, &a->headers) &&
	    (hopseal_lowpan_is_for_port(&a->headers, HOPSEAL_UDP_HANDSHAKE) ||
	     hopseal_lowpan_is_for_port(&a->headers, HOPSEAL_UDP_CONTROL))) {
		a->port = a->headers.udp.destination_port;
	}
}

static struct hopseal_span body_of(const struct hopseal_headers *headers)
{
	return hopseal_span_of(headers->udp.payload, headers->udp.len);
}

static enum hopseal_reason take_beacon(struct hopseal_node *node, const struct arrival *a)
{
	struct hopseal_reader r = hopseal_reader_of(body_of(&a->headers));

	hopseal_require(&r, a->port == HOPSEAL_UDP_CONTROL &&
				    hopseal_lowpan_checksum_holds(&a->headers));
	hopseal_cbor_expect_int(&r, HOPSEAL_CONTROL_BEACON);
	return hopseal_mesh_beacon(&node->mesh, a->rx.link, &a->rx.frame.source, &r, a->rssi_dbm);
}

static enum hopseal_reason take_control(struct hopseal_node *node, const struct hopseal_rx *rx,
					struct hopseal_span body)
{
	struct hopseal_reader r = hopseal_reader_of(body);
	enum hopseal_control type =
		(enum hopseal_control)hopseal_cbor_get_uint(&r, HOPSEAL_CONTROL_REPORT);
	struct hopseal_greeting greeting = {0};
	enum hopseal_reason reason;

	if (type == HOPSEAL_CONTROL_REPORT) {
		return hopseal_mesh_report(&node->mesh, rx->link, &r);
	}
	reason = hopseal_keymgmt_control(&node->keymgmt, rx->link, rx->key, type, &r, &greeting);
	if (greeting.first) {
		hopseal_mesh_greeted(&node->mesh, rx->link, greeting.booted_at);
	}
	return reason;
}

static enum hopseal_reason take_datagram(struct hopseal_node *node,
					 const struct hopseal_datagram *datagram)
{
	struct hopseal_headers headers;

	if (!hopseal_lowpan_parse(datagram, &headers) ||
	    hopseal_lowpan_is_for_port(&headers, HOPSEAL_UDP_HANDSHAKE)) {
		return HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
	if (hopseal_lowpan_is_for_port(&headers, HOPSEAL_UDP_CONTROL)) {
		return hopseal_addr_equal(&datagram->destination, &hopseal_addr_sink) &&
				       hopseal_lowpan_checksum_holds(&headers)
			       ? hopseal_reporter_receive(node, &datagram->source,
							  body_of(&headers))
			       : HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
	if (node->callbacks.datagram != NULL) {
		node->callbacks.datagram(node->env.ctx, datagram);
	}
	return HOPSEAL_REASON_NONE;
}

static enum hopseal_reason take_data(struct hopseal_node *node, const struct hopseal_rx *rx)
{
	struct hopseal_datagram datagram;
	enum hopseal_reason reason;

	if (!hopseal_linksec_suffices(&node->linksec, rx->frame.level, HOPSEAL_TRAFFIC_DATA)) {
		return HOPSEAL_REASON_LEVEL_TOO_LOW;
	}
	reason = hopseal_mesh_receive(&node->mesh, rx, &datagram);
	return datagram.len > 0 ? take_datagram(node, &datagram) : reason;
}

static enum hopseal_reason take_authentic(struct hopseal_node *node, const struct arrival *a)
{
	const struct hopseal_rx *rx = &a->rx;
	bool broadcast = hopseal_frame_is_broadcast(&rx->frame);

	if (!broadcast) {
		hopseal_sleep_heard(node);
		hopseal_keymgmt_heard(&node->keymgmt, rx->link, rx->key);
		hopseal_txpower_heard(&node->txpower, rx->link, &rx->frame, a->rssi_dbm, false);
	}
	if (rx->frame.poll) {
		return HOPSEAL_REASON_NONE;
	}
	if (a->port == 0) {
		return take_data(node, rx);
	}
	if (broadcast) {
		return take_beacon(node, a);
	}
	if (!hopseal_linksec_suffices(&node->linksec, rx->frame.level, HOPSEAL_TRAFFIC_CONTROL)) {
		return HOPSEAL_REASON_LEVEL_TOO_LOW;
	}
	if (!hopseal_lowpan_checksum_holds(&a->headers)) {
		return HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
	if (a->port == HOPSEAL_UDP_HANDSHAKE) {
		return hopseal_keymgmt_handshake(&node->keymgmt, &rx->frame.source, true,
						 body_of(&a->headers));
	}
	return take_control(node, rx, body_of(&a->headers));
}

static enum hopseal_reason take_unsecured(struct hopseal_node *node, const struct arrival *a)
{
	if (hopseal_frame_is_broadcast(&a->rx.frame) || a->port != HOPSEAL_UDP_HANDSHAKE) {
		return HOPSEAL_REASON_UNSECURED;
	}
	if (!hopseal_lowpan_checksum_holds(&a->headers)) {
		return HOPSEAL_REASON_HANDSHAKE_MALFORMED;
	}
	hopseal_txpower_heard_open(&node->txpower);
	return hopseal_keymgmt_handshake(&node->keymgmt, &a->rx.frame.source, false,
					 body_of(&a->headers));
}

/* A secured frame that we could not authenticate. */
static enum hopseal_reason take_unproven(struct hopseal_node *node, const struct arrival *a,
					 enum hopseal_reason reason)
{
	bool broadcast = hopseal_frame_is_broadcast(&a->rx.frame);

	if (broadcast && a->port != 0) {
		return take_beacon(node, a);
	}
	if (reason == HOPSEAL_REASON_BAD_MIC) {
		hopseal_reporter_mic_failed(node);
	}
	/* A bad MIC draws a hint too: after a reboot, a new key may have the old one's index. */
	if (!broadcast) {
		hopseal_keymgmt_unknown_key(&node->keymgmt, &a->rx.frame.source);
		hopseal_sleepers_summon_stranger(hopseal_linksec_sleepers(&node->linksec),
						 &a->rx.frame.source);
	}
	return reason;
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
	enum hopseal_reason reason;
	struct arrival a;

	if (!hopseal_node_enter(node)) {
		return;
	}
	reason = hopseal_linksec_open(&node->linksec, hopseal_span_of(frame, len), &a.rx);
	a.rssi_dbm = rssi_dbm;
	find_message(&a);
	hopseal_meter_received(&node->meter, a.rx.frame.ack_request,
			       hopseal_txpower_ack_dbm(&node->txpower), is_for_keys(&a));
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
		break;
	default:
		break;
	}
	hopseal_count(&node->env, reason);
	/* A HELLO holds a key. */
	hopseal_wipe(a.rx.buffer, sizeof(a.rx.buffer));
	hopseal_node_leave(node);
}
