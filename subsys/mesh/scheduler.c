/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Which waiting frame goes next. The next hop is chosen at the last moment, so a new parent takes
 * over whatever is queued. A frame for the sink waits as long as it must.
 */

#include "mesh/internal.h"

#define WAIT_MAX     HOPSEAL_SECONDS(60)
#define FAILURES_MAX 8
/* The air time in which a fragment clears the next two hops, which would drown its successor. */
#define FRAGMENT_GAP HOPSEAL_MS(12)
/* Times are stretched by this many polls where a sleeping leaf is concerned. */
#define POLLS_MAX    3
/* How many older frames a whole datagram passes if they are fragments, or a command if they rise.
 */
#define HEAD_START   CONFIG_HOPSEAL_QUEUE_FRAMES

static bool is_broadcast(const struct hopseal_piece *piece)
{
	return hopseal_addr_equal(&piece->final, &hopseal_addr_broadcast);
}

static uint32_t rank(const struct hopseal_piece *piece)
{
	if (piece->demoted) {
		return piece->ticket + 4 * HEAD_START;
	}
	if (hopseal_is_fragment(piece->data[0])) {
		return piece->ticket;
	}
	return piece->ticket - (hopseal_piece_is_for_sink(piece) ? HEAD_START : 2 * HEAD_START);
}

/* Whether the piece can go now, and on which link. */
static bool can_go(struct hopseal_mesh *mesh, struct hopseal_piece *piece, int *link)
{
	if (piece->held) {
		*link = hopseal_multicast_next_hop(mesh, piece);
		return *link != HOPSEAL_NO_LINK;
	}
	if (!hopseal_due(mesh->env, piece->at) ||
	    (hopseal_piece_is_for_sink(piece) && !hopseal_pace_allows(mesh, piece))) {
		return false;
	}
	if (is_broadcast(piece)) {
		*link = HOPSEAL_NO_LINK;
		return hopseal_linksec_broadcast(mesh->linksec)->index != 0 &&
		       hopseal_mac_can_reach(mesh->mac, HOPSEAL_NO_LINK);
	}
	*link = hopseal_route_next_hop(mesh, &piece->final);
	if (*link == HOPSEAL_NO_LINK || !hopseal_keymgmt_is_ready(mesh->keymgmt, *link) ||
	    (*link == mesh->parent && mesh->links[*link].unvetted) ||
	    !hopseal_due(mesh->env, mesh->links[*link].hold_until)) {
		return false;
	}
	if (!hopseal_mac_can_reach(mesh->mac, *link)) {
		hopseal_mac_defer(mesh->mac, *link);
		return false;
	}
	return true;
}

/*
 * Only our own frames may go without a mesh header. Without one a frame may hold a control
 * message, which a forwarded one must never be able to pass for.
 */
static bool needs_header(const struct hopseal_piece *piece, const struct hopseal_message *message)
{
	return !piece->held && (!piece->own || !hopseal_addr_equal(&piece->final, &message->peer));
}

/* A frame that goes again keeps its number, by which the neighbour knows a copy, until one passes
 * it. */
static void number(struct hopseal_mesh *mesh, struct hopseal_piece *piece, int link)
{
	HOPSEAL_EACH_PIECE(mesh, other) {
		/* A push-back must not take one that was sent a round of numbers ago for this. */
		if (other->link == link && (other->state == HOPSEAL_PIECE_WAITING ||
					    (other->state == HOPSEAL_PIECE_SENT &&
					     other->sequence == mesh->links[link].sequence))) {
			other->link = HOPSEAL_NO_LINK;
		}
	}
	piece->link = (int8_t)link;
	piece->sequence = mesh->links[link].sequence++;
}

bool hopseal_mesh_next_data(struct hopseal_mesh *mesh, struct hopseal_message *message)
{
	struct hopseal_piece *next = NULL;
	struct hopseal_writer *w;
	int link = HOPSEAL_NO_LINK;

	if (mesh->waiting == 0) {
		return false;
	}
	HOPSEAL_EACH_PIECE(mesh, piece) {
		int hop;

		if (piece->state == HOPSEAL_PIECE_WAITING &&
		    (next == NULL || (int32_t)(rank(piece) - rank(next)) < 0) &&
		    can_go(mesh, piece, &hop)) {
			next = piece;
			link = hop;
		}
	}
	if (next == NULL) {
		return false;
	}
	if (link != HOPSEAL_NO_LINK && next->link != link) {
		number(mesh, next, link);
	}
	/* Its originator has left us since, so it must not teach anyone the way there. */
	if (!next->own && hopseal_route_find(mesh, &next->originator) == HOPSEAL_NO_LINK) {
		next->hops_left = HOPSEAL_MIN(next->hops_left, HOPSEAL_HOPS_TURNED);
	}
	w = hopseal_linksec_begin(mesh->linksec, message, HOPSEAL_TRAFFIC_DATA, link, &next->final);
	if (needs_header(next, message)) {
		hopseal_header_put(w, next);
	}
	hopseal_put(w, next->data, next->len);
	message->sequence = link == HOPSEAL_NO_LINK ? (uint8_t)next->ticket : next->sequence;
	hopseal_queue_set_state(mesh, next, HOPSEAL_PIECE_SENDING);
	message->token = next;
	return true;
}

void hopseal_mesh_unsendable(struct hopseal_mesh *mesh, const struct hopseal_message *message)
{
	hopseal_queue_set_state(mesh, message->token, HOPSEAL_PIECE_FREE);
}

/* The pace is for whole datagrams: once one has begun, its other fragments follow. */
static void note_ascent(struct hopseal_mesh *mesh, const struct hopseal_piece *piece)
{
	hopseal_pace_sent(mesh, piece);
	if (piece->own) {
		mesh->presence_owed = false;
	}
	HOPSEAL_EACH_PIECE(mesh, other) {
		if (piece->paced && other->paced && other != piece && hopseal_piece_waits(other) &&
		    hopseal_pieces_belong_together(piece, other)) {
			hopseal_pace_sent(mesh, other);
			other->paced = false;
		}
	}
}

void hopseal_scheduler_sent(struct hopseal_mesh *mesh, const struct hopseal_transmission *tx,
			    enum hopseal_mac_outcome outcome)
{
	struct hopseal_piece *piece = tx->token;
	int link = tx->link;

	piece->unsure = false;
	piece->retried = tx->misses > 0;
	if (hopseal_piece_is_for_sink(piece)) {
		hopseal_pace_tried(mesh, tx, outcome == HOPSEAL_MAC_DELIVERED);
	}
	if (piece->refused) {
		hopseal_push_back_obey(mesh, piece);
	} else if (outcome != HOPSEAL_MAC_DELIVERED) {
		hopseal_queue_set_state(mesh, piece, HOPSEAL_PIECE_WAITING);
		if (outcome == HOPSEAL_MAC_UNANSWERED && !hopseal_piece_is_for_sink(piece) &&
		    ++piece->failures == FAILURES_MAX) {
			hopseal_queue_drop(mesh, piece, HOPSEAL_REASON_UNDELIVERABLE);
		}
	} else if (is_broadcast(piece)) {
		hopseal_multicast_sent(mesh, piece, link);
	} else if (link == HOPSEAL_NO_LINK) {
		hopseal_queue_set_state(mesh, piece, HOPSEAL_PIECE_FREE);
	} else {
		piece->at = mesh->env->now;
		hopseal_queue_set_state(mesh, piece, HOPSEAL_PIECE_SENT);
		if (hopseal_piece_is_for_sink(piece)) {
			note_ascent(mesh, piece);
		}
		if (hopseal_is_fragment(piece->data[0]) && mesh->waiting > 0 &&
		    !hopseal_mesh_sleeps(mesh, link) && !hopseal_mesh_peer_dozes(mesh, link)) {
			mesh->links[link].hold_until = mesh->env->now + FRAGMENT_GAP;
		}
	}
}

static bool has_waited_out(struct hopseal_mesh *mesh, const struct hopseal_piece *piece)
{
	int link;

	if (piece->held || hopseal_piece_is_for_sink(piece) ||
	    !hopseal_due(mesh->env, piece->since + WAIT_MAX)) {
		return false;
	}
	link = hopseal_linksec_find(mesh->linksec, &piece->final);
	return link == HOPSEAL_NO_LINK ||
	       hopseal_due(mesh->env, piece->since + POLLS_MAX * hopseal_mac_wait(mesh->mac, link));
}

void hopseal_scheduler_service(struct hopseal_mesh *mesh)
{
	if (mesh->waiting == 0) {
		return;
	}
	HOPSEAL_EACH_PIECE(mesh, piece) {
		if (piece->state == HOPSEAL_PIECE_WAITING && has_waited_out(mesh, piece)) {
			hopseal_queue_drop(mesh, piece,
					   piece->link == HOPSEAL_NO_LINK && piece->failures == 0
						   ? HOPSEAL_REASON_NO_ROUTE
						   : HOPSEAL_REASON_UNDELIVERABLE);
		}
	}
}
