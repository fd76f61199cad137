/* SPDX-License-Identifier: Apache-2.0 */

/* Received data frames: duplicates, loops and forwarding. */

#include "mesh/internal.h"

/*
 * A frame may well come back to its originator once, through a former parent. One that has so few
 * hops left has gone round and round.
 */
#define HOPS_CIRCLED (HOPSEAL_HOPS_TURNED - HOPSEAL_DEPTH_MAX * 3 / 4)
/* A frame of ours that comes back later than this may have been kept by a former parent. */
#define RETURN_TIME  HOPSEAL_SECONDS(30)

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
static void note_ascent(struct hopseal_mesh *mesh, int link)
{
	hopseal_neighbor_set_child(mesh, link, true);
	/* The child has missed that we have no route. */
	mesh->links[link].report_owed |= !hopseal_mesh_has_route(mesh);
}

/*
 * Any child can put our name on a frame. So only one that we lately sent up counts as ours, and not
 * if it is easy to guess, as a presence packet or the end of a datagram is.
 */
static bool has_returned(struct hopseal_mesh *mesh, const struct hopseal_piece *piece)
{
	if (piece->len <= HOPSEAL_PRESENCE_SIZE ||
	    (piece->data[0] << 8 & HOPSEAL_FRAGMENT_MASK) == HOPSEAL_FRAGMENT_LATER ||
	    !hopseal_addr_equal(&piece->originator, &mesh->env->addr)) {
		return false;
	}
	HOPSEAL_EACH_PIECE(mesh, sent) {
		if ((sent->own || sent->returned) && hopseal_piece_is_for_sink(sent) &&
		    (hopseal_piece_waits(sent) || mesh->env->now < sent->at + RETURN_TIME) &&
		    memcmp(sent->data, piece->data, sizeof(piece->data)) == 0) {
			return true;
		}
	}
	return false;
}

/*
 * A node with no route down sends a frame to its parent, even if it came from there. So a frame
 * that comes back along our route shows that the route is stale, and it climbs to a newer one.
 */
static bool has_way_on(struct hopseal_mesh *mesh, int link, const struct hopseal_addr *final)
{
	bool came_back = hopseal_route_find(mesh, final) == link;

	if (came_back) {
		hopseal_route_forget_to(mesh, final);
	}
	/* At the sink it waits, since word of the new route is on its way. */
	return !hopseal_mesh_is_sink(mesh) || came_back ||
	       hopseal_route_next_hop(mesh, final) != HOPSEAL_NO_LINK;
}

static enum hopseal_reason forward(struct hopseal_mesh *mesh, const struct hopseal_rx *rx,
				   const struct hopseal_datagram *addresses, uint8_t hops_left,
				   struct hopseal_reader *r)
{
	struct hopseal_piece piece = {.originator = addresses->source,
				      .final = addresses->destination};

	if (hops_left <= 1) {
		return HOPSEAL_REASON_HOP_LIMIT;
	}
	if (r->left > HOPSEAL_PIECE_MAX) {
		return HOPSEAL_REASON_TOO_BIG;
	}
	if (!has_way_on(mesh, rx->link, &addresses->destination)) {
		return HOPSEAL_REASON_NO_ROUTE;
	}
	piece.hops_left = mesh->links[rx->link].child
				  ? hops_left - 1
				  : HOPSEAL_MIN(hops_left - 1, HOPSEAL_HOPS_TURNED);
	piece.len = (uint8_t)r->left;
	hopseal_get(r, piece.data, r->left);
	piece.returned = has_returned(mesh, &piece);
	if (piece.returned && hops_left < HOPS_CIRCLED && mesh->parent != HOPSEAL_NO_LINK) {
		hopseal_count(mesh->env, HOPSEAL_REASON_LOOP);
		hopseal_parent_lose(mesh, false);
	}
	return hopseal_admit_forwarded(mesh, rx->link, rx->frame.sequence, &piece);
}

static enum hopseal_reason deliver(struct hopseal_mesh *mesh, const struct hopseal_rx *rx,
				   struct hopseal_reader *r, struct hopseal_datagram *datagram)
{
	if (hopseal_is_fragment(hopseal_peek(r))) {
		enum hopseal_reason reason = hopseal_fragments_take(mesh, r, datagram);

		return reason == HOPSEAL_REASON_REASSEMBLY_FULL &&
				       !hopseal_frame_is_broadcast(&rx->frame) &&
				       hopseal_push_back(mesh, rx->link, rx->frame.sequence)
			       ? HOPSEAL_REASON_PUSHED_BACK
			       : reason;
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
	if (!broadcast) {
		hopseal_push_back_gap(mesh, rx->link, rx->frame.sequence);
	}
	if (!hopseal_is_mesh_header(hopseal_peek(&r))) {
		return deliver(mesh, rx, &r, datagram);
	}
	hops_left = hopseal_header_get(&r, datagram);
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
		note_ascent(mesh, rx->link);
	}
	if (mesh->links[rx->link].child && hops_left > HOPSEAL_HOPS_TURNED &&
	    !hopseal_addr_equal(&datagram->source, &mesh->env->addr)) {
		/* The sink lies below nobody. */
		if (hopseal_addr_equal(&datagram->source, hopseal_keymgmt_sink(mesh->keymgmt))) {
			return HOPSEAL_REASON_ROLE;
		}
		hopseal_route_learn(mesh, &datagram->source, rx->link);
	}
	return for_us ? deliver(mesh, rx, &r, datagram)
		      : forward(mesh, rx, datagram, hops_left, &r);
}
