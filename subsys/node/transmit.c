/* SPDX-License-Identifier: Apache-2.0 */

/* The way down: from a datagram or an owed message to a secured frame on the air. */

#include "node/internal.h"

#include <errno.h>

/* Keys come first, so that a confirmation precedes the data under its key; strangers come last. */
static bool next_message(struct hopseal_node *node, struct hopseal_message *message,
			 uint8_t *sequence)
{
	*sequence = node->tx.sequence;
	node->tx.for_keys = hopseal_keymgmt_next_message(&node->keymgmt, message);
	if (node->tx.for_keys || hopseal_mesh_next_message(&node->mesh, message) ||
	    hopseal_mesh_next_data(&node->mesh, message, sequence) ||
	    hopseal_sleep_next_poll(node, message)) {
		return true;
	}
	node->tx.for_keys = hopseal_keymgmt_next_notice(&node->keymgmt, message);
	return node->tx.for_keys;
}

static void put_payload(struct hopseal_node *node, struct hopseal_writer *w,
			const struct hopseal_message *message)
{
	bool control = message->traffic == HOPSEAL_TRAFFIC_CONTROL ||
		       message->traffic == HOPSEAL_TRAFFIC_BEACON;
	uint16_t port = control ? HOPSEAL_UDP_CONTROL : HOPSEAL_UDP_HANDSHAKE;
	const struct hopseal_udp udp = {.source_port = port,
					.destination_port = port,
					.payload = message->buffer,
					.len = message->body.len};

	if (message->traffic != HOPSEAL_TRAFFIC_DATA && message->traffic != HOPSEAL_TRAFFIC_POLL) {
		hopseal_lowpan_put_udp(w, &node->env.addr, &message->peer, &udp);
	}
	hopseal_put(w, udp.payload, udp.len);
	w->failed |= message->body.failed;
}

static enum hopseal_reason start_frame(struct hopseal_node *node,
				       const struct hopseal_message *message, uint8_t sequence)
{
	struct hopseal_transmission *tx = &node->tx;
	struct hopseal_writer out = hopseal_mac_writer(&node->mac);
	uint8_t buffer[HOPSEAL_PAYLOAD_MAX];
	struct hopseal_writer payload = hopseal_writer_of(buffer, sizeof(buffer));
	enum hopseal_reason reason = HOPSEAL_REASON_TOO_BIG;

	tx->frame = (struct hopseal_frame){
		.destination = message->peer,
		.sequence = sequence,
		.poll = message->traffic == HOPSEAL_TRAFFIC_POLL,
		.pending = message->expects_answer && hopseal_poll_interval(&node->env) != 0,
	};
	tx->traffic = message->traffic;
	tx->link = message->link;
	tx->sequence++;
	if (message->traffic == HOPSEAL_TRAFFIC_BEACON) {
		tx->dbm = message->beacon_dbm;
	} else if (hopseal_frame_is_broadcast(&tx->frame)) {
		tx->dbm = hopseal_txpower_broadcast(&node->txpower, 0);
	}
	put_payload(node, &payload, message);
	if (!payload.failed) {
		reason = hopseal_linksec_seal(&node->linksec, &out, &tx->frame, message->traffic,
					      message->link, hopseal_written(&payload));
	}
	if (reason == HOPSEAL_REASON_NONE) {
		tx->len = (uint8_t)out.len;
		hopseal_mac_start(&node->mac, out.len);
		hopseal_sleepers_served(hopseal_linksec_sleepers(&node->linksec), tx->link);
	}
	/* A HELLO holds a key. */
	hopseal_wipe(buffer, sizeof(buffer));
	return reason;
}

static void start_next(struct hopseal_node *node)
{
	struct hopseal_message message;
	enum hopseal_reason reason;
	uint8_t sequence;

	if (!next_message(node, &message, &sequence)) {
		hopseal_sleepers_settle(hopseal_linksec_sleepers(&node->linksec));
		return;
	}
	reason = start_frame(node, &message, sequence);
	hopseal_wipe(message.buffer, sizeof(message.buffer));
	if (reason != HOPSEAL_REASON_NONE) {
		hopseal_count(&node->env, reason);
		hopseal_mesh_unsendable(&node->mesh);
		(void)hopseal_after(&node->env, 0);
	}
}

void hopseal_transmit_service(struct hopseal_node *node)
{
	struct hopseal_transmission *tx = &node->tx;

	if (hopseal_mac_is_idle(&node->mac) && !hopseal_sleep_is_waiting(node)) {
		start_next(node);
	}
	if (!hopseal_mac_is_ready(&node->mac)) {
		return;
	}
	if (!hopseal_frame_is_broadcast(&tx->frame)) {
		tx->dbm = hopseal_txpower_attempt(&node->txpower, tx->link, &tx->frame,
						  hopseal_mac_misses(&node->mac));
	}
	hopseal_mac_transmit(&node->mac, tx->dbm);
}

static void finish(struct hopseal_node *node, enum hopseal_mac_outcome outcome)
{
	int link = node->tx.link;

	node->tx.link = HOPSEAL_NO_LINK;
	if (link != HOPSEAL_NO_LINK && outcome != HOPSEAL_MAC_GAVE_UP) {
		hopseal_txpower_outcome(&node->txpower, link, outcome == HOPSEAL_MAC_DELIVERED,
					hopseal_mac_misses(&node->mac));
	}
	hopseal_mesh_sent(&node->mesh, link, outcome);
}

void hopseal_node_sent(struct hopseal_node *node, enum hopseal_tx_result result)
{
	if (!hopseal_node_enter(node)) {
		return;
	}
	if (hopseal_mac_is_sending(&node->mac)) {
		const struct hopseal_attempt attempt = {.len = node->tx.len,
							.dbm = node->tx.dbm,
							.ack_request = node->tx.frame.ack_request,
							.for_keys = node->tx.for_keys,
							.result = result};
		enum hopseal_mac_outcome outcome = hopseal_mac_sent(&node->mac, result);

		hopseal_meter_attempt(&node->meter, &attempt);
		if (outcome == HOPSEAL_MAC_DELIVERED) {
			hopseal_sleep_sent(node, result);
		}
		if (outcome != HOPSEAL_MAC_TRYING) {
			finish(node, outcome);
		}
	}
	hopseal_node_leave(node);
}

void hopseal_transmit_link_closed(struct hopseal_node *node, int link)
{
	if (node->tx.link != link || hopseal_mac_is_idle(&node->mac)) {
		return;
	}
	node->tx.link = HOPSEAL_NO_LINK;
	hopseal_mac_cancel(&node->mac);
	if (hopseal_mac_is_idle(&node->mac)) {
		finish(node, HOPSEAL_MAC_GAVE_UP);
	}
}

int hopseal_transmit_udp(struct hopseal_node *node, const struct hopseal_addr *to,
			 const struct hopseal_udp *udp)
{
	uint8_t buffer[HOPSEAL_UDP_HEADERS_MAX];
	struct hopseal_writer head = hopseal_writer_of(buffer, sizeof(buffer));

	hopseal_lowpan_put_udp(&head, &node->env.addr, to, udp);
	return hopseal_mesh_send(&node->mesh, to, hopseal_written(&head),
				 hopseal_span_of(udp->payload, udp->len),
				 HOPSEAL_UDP_HEADERS_FULL + HOPSEAL_MIN(udp->len, HOPSEAL_MTU));
}

/* port is 0 for anything but UDP. */
static int check_destination(const struct hopseal_node *node, const struct hopseal_addr *to,
			     uint16_t port)
{
	if (hopseal_addr_equal(to, &node->env.addr) ||
	    (node->env.role == HOPSEAL_ROLE_SINK && hopseal_addr_equal(to, &hopseal_addr_sink))) {
		return -EINVAL;
	}
	return port == HOPSEAL_UDP_HANDSHAKE || port == HOPSEAL_UDP_CONTROL ? -EACCES : 0;
}

int hopseal_node_send_udp(struct hopseal_node *node, const struct hopseal_addr *to,
			  const struct hopseal_udp *udp)
{
	int err;

	if (!hopseal_node_enter(node)) {
		return -ENETDOWN;
	}
	err = check_destination(node, to, udp->destination_port);
	if (err == 0) {
		err = hopseal_transmit_udp(node, to, udp);
	}
	hopseal_node_leave(node);
	return err;
}

int hopseal_node_send(struct hopseal_node *node, const struct hopseal_addr *to, const uint8_t *data,
		      size_t len)
{
	const struct hopseal_datagram datagram = {
		.source = node->env.addr, .destination = *to, .data = data, .len = len};
	struct hopseal_headers headers;
	int err = -EINVAL;

	if (!hopseal_node_enter(node)) {
		return -ENETDOWN;
	}
	if (hopseal_lowpan_parse(&datagram, &headers)) {
		err = check_destination(node, to, headers.udp.destination_port);
	}
	if (err == 0) {
		err = hopseal_mesh_send(&node->mesh, to, hopseal_span_of(data, headers.size),
					hopseal_span_of(headers.udp.payload, headers.udp.len),
					hopseal_lowpan_full_size(&headers));
	}
	hopseal_node_leave(node);
	return err;
}
