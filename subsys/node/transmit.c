/* SPDX-License-Identifier: Apache-2.0 */

/* The way down: from a datagram or an owed message to a secured frame on the air. */

#include "node/internal.h"

#include <errno.h>

/* What services owe goes first, then data and polls; answers to strangers come last. */
static bool next_message(struct hopseal_node *node, struct hopseal_message *message, bool *for_keys)
{
	message->sequence = node->sequence;
	HOPSEAL_EACH_SERVICE(node, entry)
	{
		*for_keys = entry->service == &hopseal_keymgmt_entry;
		if (entry->service->next_message != NULL &&
		    entry->service->next_message(entry->ctx, message)) {
			return true;
		}
	}
	if (hopseal_mesh_next_data(&node->mesh, message) ||
	    hopseal_mac_next_poll(&node->mac, hopseal_mesh_parent(&node->mesh), message)) {
		return true;
	}
	*for_keys = true;
	return hopseal_keymgmt_next_notice(&node->keymgmt, message);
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

static enum hopseal_reason seal(struct hopseal_node *node, const struct hopseal_message *message,
				struct hopseal_transmission *tx)
{
	struct hopseal_writer out = hopseal_writer_of(tx->bytes, sizeof(tx->bytes));
	uint8_t buffer[HOPSEAL_PAYLOAD_MAX];
	struct hopseal_writer payload = hopseal_writer_of(buffer, sizeof(buffer));
	enum hopseal_reason reason = HOPSEAL_REASON_TOO_BIG;

	tx->frame = (struct hopseal_frame){
		.destination = message->peer,
		.sequence = message->sequence,
		.poll = message->traffic == HOPSEAL_TRAFFIC_POLL,
		.pending = hopseal_mac_promises(&node->mac, message),
	};
	tx->traffic = message->traffic;
	tx->link = message->link;
	tx->token = message->token;
	tx->expects_answer = message->expects_answer;
	tx->searches = message->searches;
	tx->ascends = message->link == hopseal_mesh_parent(&node->mesh);
	tx->call_ms = message->call_ms;
	node->sequence++;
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
	tx->len = (uint8_t)out.len;
	/* A HELLO holds a key. */
	hopseal_wipe(buffer, sizeof(buffer));
	return reason;
}

static void start_next(struct hopseal_node *node, struct hopseal_transmission *tx)
{
	struct hopseal_message message;
	enum hopseal_reason reason;

	if (!next_message(node, &message, &tx->for_keys)) {
		hopseal_mac_settle(&node->mac);
		return;
	}
	if (hopseal_window_peer_ms(&node->mac, message.link) != 0) {
		message.more |= hopseal_mesh_has_more(&node->mesh, message.link);
	}
	reason = seal(node, &message, tx);
	hopseal_wipe(message.buffer, sizeof(message.buffer));
	if (reason == HOPSEAL_REASON_NONE) {
		hopseal_mac_start(&node->mac, tx);
		return;
	}
	hopseal_count(&node->env, reason);
	if (message.traffic == HOPSEAL_TRAFFIC_DATA) {
		hopseal_mesh_unsendable(&node->mesh, &message);
	}
	(void)hopseal_after(&node->env, 0);
}

void hopseal_transmit_service(struct hopseal_node *node)
{
	struct hopseal_transmission *tx = hopseal_mac_room(&node->mac);

	if (tx != NULL) {
		start_next(node, tx);
	}
	tx = hopseal_mac_due(&node->mac);
	if (tx == NULL) {
		return;
	}
	if (!hopseal_frame_is_broadcast(&tx->frame)) {
		tx->dbm = hopseal_txpower_attempt(&node->txpower, tx->link, &tx->frame, tx->misses);
	}
	hopseal_mac_transmit(&node->mac, tx);
}

static void finish(struct hopseal_node *node, const struct hopseal_transmission *tx,
		   enum hopseal_mac_outcome outcome)
{
	if (tx->link != HOPSEAL_NO_LINK && outcome != HOPSEAL_MAC_GAVE_UP) {
		hopseal_txpower_outcome(&node->txpower, tx->link, outcome == HOPSEAL_MAC_DELIVERED,
					tx->misses);
	}
	hopseal_mesh_sent(&node->mesh, tx, outcome);
}

void hopseal_node_sent(struct hopseal_node *node, enum hopseal_tx_result result)
{
	const struct hopseal_transmission *tx = hopseal_mac_sending(&node->mac);

	if (!hopseal_node_enter(node)) {
		return;
	}
	if (tx != NULL) {
		enum hopseal_mac_outcome outcome = hopseal_mac_sent(&node->mac, result);

		if (outcome != HOPSEAL_MAC_TRYING) {
			finish(node, tx, outcome);
		}
	}
	hopseal_node_leave(node);
}

void hopseal_transmit_link_closed(struct hopseal_node *node, int link)
{
	const struct hopseal_transmission *tx = hopseal_mac_cancel(&node->mac, link);

	if (tx != NULL) {
		finish(node, tx, HOPSEAL_MAC_GAVE_UP);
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

int hopseal_transmit_ipv6(struct hopseal_node *node, const struct hopseal_addr *to,
			  const uint8_t *prefix, const struct hopseal_headers *headers)
{
	uint8_t buffer[HOPSEAL_UDP_HEADERS_FULL];
	struct hopseal_writer head = hopseal_writer_of(buffer, sizeof(buffer));
	int err = check_destination(node, to, headers->udp.destination_port);

	if (err != 0) {
		return err;
	}
	hopseal_lowpan_put_with(&head, &node->env.addr, to, prefix, headers);
	return hopseal_mesh_send(&node->mesh, to, hopseal_written(&head),
				 hopseal_span_of(headers->udp.payload, headers->udp.len),
				 hopseal_lowpan_full_size(headers));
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
