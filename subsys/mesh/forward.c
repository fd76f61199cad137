/* SPDX-License-Identifier: Apache-2.0 */

/* Received data frames: RFC 4944's mesh header, duplicates, loops and forwarding. */

#include "mesh/internal.h"

#define MESH_MASK        0xc0
#define MESH             0x80
#define SHORT_ORIGINATOR 0x20
#define SHORT_FINAL      0x10
/* This count means that the real one follows in a byte of its own. */
#define HOPS_DEEP        0x0f
#define SHORT_SINK       0x0001

/* Frames that we sent before a change of parent may come back through the old one. */
#define RETURN_TIME HOPSEAL_SECONDS(5)

size_t hopseal_forward_header_size(const struct hopseal_addr *final)
{
	if (hopseal_addr_equal(final, &hopseal_addr_broadcast)) {
		return 0;
	}
	return 2 + sizeof(final->bytes) +
	       (hopseal_addr_equal(final, &hopseal_addr_sink) ? 2 : sizeof(final->bytes));
}

void hopseal_forward_put_header(struct hopseal_writer *w, const struct hopseal_piece *piece)
{
	bool for_sink = hopseal_addr_equal(&piece->final, &hopseal_addr_sink);

	hopseal_put_u8(w, MESH | (for_sink ? SHORT_FINAL : 0) | HOPS_DEEP);
	hopseal_put_u8(w, piece->hops_left);
	hopseal_put(w, piece->originator.bytes, sizeof(piece->originator.bytes));
	if (for_sink) {
		hopseal_put_be(w, SHORT_SINK, 2);
	} else {
		hopseal_put(w, piece->final.bytes, sizeof(piece->final.bytes));
	}
}

/* Returns the hops left. */
static uint8_t get_header(struct hopseal_reader *r, struct hopseal_datagram *datagram)
{
	uint8_t first = hopseal_get_u8(r);
	uint8_t hops_left =
		(first & HOPS_DEEP) == HOPS_DEEP ? hopseal_get_u8(r) : first & HOPS_DEEP;

	hopseal_get(r, datagram->source.bytes, sizeof(datagram->source.bytes));
	hopseal_require(r,
			(first & SHORT_ORIGINATOR) == 0 && hopseal_addr_is_node(&datagram->source));
	if ((first & SHORT_FINAL) != 0) {
		hopseal_require(r, hopseal_get_be(r, 2) == SHORT_SINK);
		datagram->destination = hopseal_addr_sink;
	} else {
		hopseal_get(r, datagram->destination.bytes, sizeof(datagram->destination.bytes));
		hopseal_require(r, hopseal_addr_is_node(&datagram->destination));
	}
	return hops_left;
}

/* Compares a frame with the one before by FNV-1a; its sender is authenticated and gains nothing. */
static bool is_copy(struct hopseal_mesh_link *l, const struct hopseal_rx *rx)
{
	uint32_t digest = (2166136261U ^ rx->frame.sequence) * 16777619U;
	bool same;

	for (size_t i = 0; i < rx->payload.len; i++) {
		digest = (digest ^ rx->payload.data[i]) * 16777619U;
	}
	same = digest == l->last_digest;
	l->last_digest = digest;
	return same;
}

/* What a frame on its way to the sink shows about the tree. */
static void note_ascent(struct hopseal_mesh *mesh, int link, const struct hopseal_addr *originator)
{
	hopseal_neighbor_set_child(mesh, link, true);
	if (mesh->parent != HOPSEAL_NO_LINK && mesh->env->now > mesh->adopted_at + RETURN_TIME &&
	    (hopseal_addr_equal(originator, &mesh->env->addr) ||
	     hopseal_addr_equal(originator, hopseal_linksec_peer(mesh->linksec, mesh->parent)))) {
		hopseal_count(mesh->env, HOPSEAL_REASON_LOOP);
		hopseal_parent_lose(mesh, false);
	}
	/* The child has missed that we have no route. */
	mesh->links[link].report_owed |= mesh->offer.depth == HOPSEAL_NO_DEPTH;
}

/*
 * A node with no route down sends a frame to its parent, even if it came from there. So a frame
 * that comes back along our route shows that the route is stale, and it climbs to a newer one.
 */
static bool has_way_on(struct hopseal_mesh *mesh, int link, const struct hopseal_addr *final)
{
	if (hopseal_route_find(mesh, final) == link) {
		hopseal_route_forget_to(mesh, final);
	}
	return !hopseal_mesh_is_sink(mesh) ||
	       hopseal_queue_next_hop(mesh, final) != HOPSEAL_NO_LINK;
}

static enum hopseal_reason forward(struct hopseal_mesh *mesh, int link,
				   const struct hopseal_datagram *addresses, uint8_t hops_left,
				   struct hopseal_reader *r)
{
	struct hopseal_piece *piece;

	if (hops_left <= 1) {
		return HOPSEAL_REASON_HOP_LIMIT;
	}
	if (r->left > HOPSEAL_PIECE_MAX) {
		return HOPSEAL_REASON_TOO_BIG;
	}
	if (!has_way_on(mesh, link, &addresses->destination)) {
		return HOPSEAL_REASON_NO_ROUTE;
	}
	if (hopseal_queue_room(mesh, &addresses->destination) == 0) {
		return HOPSEAL_REASON_QUEUE_FULL;
	}
	piece = hopseal_queue_add(mesh);
	piece->originator = addresses->source;
	piece->final = addresses->destination;
	piece->hops_left = mesh->links[link].child
				   ? hops_left - 1
				   : HOPSEAL_MIN(hops_left - 1, HOPSEAL_HOPS_TURNED);
	piece->len = (uint8_t)r->left;
	hopseal_get(r, piece->data, r->left);
	return HOPSEAL_REASON_NONE;
}

static enum hopseal_reason deliver(struct hopseal_mesh *mesh, struct hopseal_reader *r,
				   struct hopseal_datagram *datagram)
{
	if (hopseal_is_fragment(hopseal_peek(r))) {
		return hopseal_fragments_take(mesh, r, datagram);
	}
	datagram->data = r->next;
	datagram->len = r->left;
	return r->left == 0 ? HOPSEAL_REASON_MESSAGE_MALFORMED : HOPSEAL_REASON_NONE;
}

enum hopseal_reason hopseal_mesh_receive(struct hopseal_mesh *mesh, const struct hopseal_rx *rx,
					 struct hopseal_datagram *datagram)
{
	struct hopseal_reader r = hopseal_reader_of(rx->payload);
	bool broadcast = hopseal_frame_is_broadcast(&rx->frame);
	uint8_t hops_left;
	bool for_sink;
	bool for_us;

	*datagram = (struct hopseal_datagram){.source = rx->frame.source,
					      .destination = rx->frame.destination};
	if (!broadcast && is_copy(&mesh->links[rx->link], rx)) {
		return HOPSEAL_REASON_DUPLICATE;
	}
	if ((hopseal_peek(&r) & MESH_MASK) != MESH) {
		return deliver(mesh, &r, datagram);
	}
	hops_left = get_header(&r, datagram);
	if (r.failed || r.left == 0 || broadcast) {
		return HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
	for_sink = hopseal_addr_equal(&datagram->destination, &hopseal_addr_sink);
	for_us = for_sink ? hopseal_mesh_is_sink(mesh)
			  : hopseal_addr_equal(&datagram->destination, &mesh->env->addr);
	/* A leaf forwards nothing, so it can speak for nobody else. */
	if ((!for_us && mesh->env->role == HOPSEAL_ROLE_LEAF) ||
	    (hopseal_mesh_role_of(mesh, rx->link) == HOPSEAL_ROLE_LEAF &&
	     !hopseal_addr_equal(&datagram->source, &rx->frame.source))) {
		return HOPSEAL_REASON_ROLE;
	}
	if (for_sink) {
		note_ascent(mesh, rx->link, &datagram->source);
	}
	if (mesh->links[rx->link].child && hops_left > HOPSEAL_HOPS_TURNED &&
	    !hopseal_addr_equal(&datagram->source, &mesh->env->addr)) {
		hopseal_route_learn(mesh, &datagram->source, rx->link);
	}
	return for_us ? deliver(mesh, &r, datagram)
		      : forward(mesh, rx->link, datagram, hops_left, &r);
}
