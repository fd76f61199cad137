/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Who gets room in the queue. Any one destination may fill most of it, but gives way as soon as
 * another needs its share. What is held for a sleeper is taken whole or not at all.
 */

#include "mesh/internal.h"

/* What is held for sleepers leaves room for traffic that can move, and for a short command. */
#define KEPT_FROM_SLEEPERS (CONFIG_HOPSEAL_QUEUE_FRAMES / 4)
#define KEPT_FROM_COMMANDS 2
#define COMMAND_PIECES     4
/* Each direction leaves room for the other, or two full routers would wait for each other. */
#define KEPT_FROM_ASCENT   COMMAND_PIECES
#define KEPT_FROM_DESCENT  (CONFIG_HOPSEAL_QUEUE_FRAMES / 4)

/* A sleeper that has missed so many polls loses its room to anyone. */
#define POLLS_OVERDUE     2
/* In percent of a delivery. A frame that we sent so lately may yet be pushed back. */
#define UNSETTLED         200
#define UNSETTLED_CROWDED 1600
/* That word may have to wait for windows. */
#define UNSETTLED_WINDOWS 8
/* How long the start of a datagram for a sleeper waits for its next fragment. */
#define GATHER_TIME       HOPSEAL_SECONDS(5)
/* A first fragment covers at least this much more than a later one, since it is compressed. */
#define FIRST_EXTRA       32
/* Where a later fragment gives its offset. */
#define OFFSET_AT         4

static int sleeper_of(const struct hopseal_mesh *mesh, const struct hopseal_addr *final)
{
	int link = hopseal_linksec_find(mesh->linksec, final);

	return link != HOPSEAL_NO_LINK && hopseal_mesh_sleeps(mesh, link) &&
			       hopseal_route_next_hop(mesh, final) == link
		       ? link
		       : HOPSEAL_NO_LINK;
}

static bool is_overdue(const struct hopseal_mesh *mesh, const struct hopseal_addr *final)
{
	int link = sleeper_of(mesh, final);

	return link != HOPSEAL_NO_LINK && hopseal_mesh_has_missed(mesh, link, POLLS_OVERDUE);
}

static size_t pieces_with(struct hopseal_mesh *mesh, const struct hopseal_piece *piece)
{
	size_t count = 0;

	HOPSEAL_EACH_PIECE(mesh, other) {
		count += hopseal_piece_waits(other) && hopseal_pieces_belong_together(piece, other);
	}
	return count;
}

/* A piece whose datagram should give way to one that would bring a destination to share pieces. */
static struct hopseal_piece *find_victim(struct hopseal_mesh *mesh,
					 const struct hopseal_addr *final, size_t share)
{
	struct hopseal_piece *victim = NULL;
	size_t most = 0;

	HOPSEAL_EACH_PIECE(mesh, piece) {
		size_t rest;

		if (piece->state != HOPSEAL_PIECE_WAITING || hopseal_piece_is_for_sink(piece) ||
		    (!piece->held && hopseal_addr_equal(&piece->final, final))) {
			continue;
		}
		if (is_overdue(mesh, &piece->final)) {
			return piece;
		}
		/* A held multicast must not keep the next one from the neighbours that are awake.
		 */
		rest = piece->held && hopseal_addr_equal(&piece->final, final)
			       ? SIZE_MAX
			       : hopseal_mesh_queued_for(mesh, &piece->final) -
					 pieces_with(mesh, piece);
		if (rest >= share && (victim == NULL || rest > most ||
				      (rest == most && hopseal_piece_is_older(victim, piece)))) {
			victim = piece;
			most = rest;
		}
	}
	return victim;
}

/* Whether a frame that we have sent may yet be pushed back. */
static bool is_unsettled(struct hopseal_mesh *mesh, const struct hopseal_piece *piece)
{
	/* A router's word takes longer through a crowd. A sink seldom lacks room. */
	bool far = mesh->offer.depth > 1;
	uint64_t time;

	if (piece->state != HOPSEAL_PIECE_SENT || piece->demoted) {
		return false;
	}
	time = hopseal_mesh_time(mesh, HOPSEAL_NO_LINK,
				 far && (hopseal_mesh_is_crowded(mesh) || mesh->pace.spread_ms > 0)
					 ? UNSETTLED_CROWDED
					 : UNSETTLED);
	/* It takes longer still while a whole network's backlog drains, before a pace is set. */
	if (far && mesh->pace.spread_ms == 0 && hopseal_mesh_is_crowded(mesh) &&
	    mesh->waiting > CONFIG_HOPSEAL_QUEUE_FRAMES * 3 / 4 &&
	    hopseal_window_longest_ms(mesh->mac) == 0) {
		time *= 2;
	}
	if (far) {
		uint16_t own_ms = hopseal_window_own_ms(mesh->mac);

		time += UNSETTLED_WINDOWS *
			HOPSEAL_MS(own_ms != 0 ? own_ms : hopseal_window_longest_ms(mesh->mac));
	}
	return mesh->env->now < piece->at + time;
}

static size_t taken(struct hopseal_mesh *mesh, bool can_wait)
{
	size_t count = mesh->waiting;

	HOPSEAL_EACH_PIECE(mesh, piece) {
		if (piece->state == HOPSEAL_PIECE_WAITING && mesh->env->now < piece->at) {
			count += piece->reserves;
		}
		count += can_wait && is_unsettled(mesh, piece);
	}
	return count;
}

/*
 * Among sleeping routers a frame is sent and refused over and over, and so always takes room. One
 * long datagram may still cross in one window.
 */
static bool descent_has_room(struct hopseal_mesh *mesh, const struct hopseal_addr *final)
{
	bool slow = hopseal_window_longest_ms(mesh->mac) != 0;
	bool alone = true;
	size_t count = 0;

	HOPSEAL_EACH_PIECE(mesh, piece) {
		if (!hopseal_piece_is_for_sink(piece) &&
		    (hopseal_piece_waits(piece) || (slow && is_unsettled(mesh, piece)))) {
			count++;
			alone &= hopseal_is_fragment(piece->data[0]) &&
				 hopseal_addr_equal(&piece->final, final);
		}
	}
	return count + (size_t)(slow && !alone ? 2 : 1) * KEPT_FROM_DESCENT <
	       CONFIG_HOPSEAL_QUEUE_FRAMES;
}

/* can_wait says that the sender would try again. */
static bool make_room(struct hopseal_mesh *mesh, const struct hopseal_addr *final, size_t pieces,
		      bool can_wait)
{
	size_t share = hopseal_mesh_queued_for(mesh, final) + pieces;
	size_t kept = 0;

	if (hopseal_addr_equal(final, &hopseal_addr_sink)) {
		/* What a leaf makes after an outage must not displace what may yet be pushed back.
		 */
		bool orphan = hopseal_mesh_is_asleep(mesh) && mesh->parent == HOPSEAL_NO_LINK &&
			      mesh->had_sleeping_parent;

		kept = can_wait || orphan ? KEPT_FROM_ASCENT : 0;
	} else if (sleeper_of(mesh, final) != HOPSEAL_NO_LINK) {
		kept = share > COMMAND_PIECES ? KEPT_FROM_SLEEPERS : KEPT_FROM_COMMANDS;
	} else if (can_wait && !descent_has_room(mesh, final)) {
		return false;
	}
	while (taken(mesh, false) + pieces + kept > CONFIG_HOPSEAL_QUEUE_FRAMES) {
		struct hopseal_piece *victim =
			is_overdue(mesh, final) ? NULL : find_victim(mesh, final, share);

		if (victim == NULL) {
			return false;
		}
		hopseal_queue_drop(mesh, victim, HOPSEAL_REASON_QUEUE_FULL);
	}
	/* Among sleeping routers a push-back comes so late that no frame may take its place. */
	return taken(mesh, can_wait || (mesh->offer.depth > 1 &&
					hopseal_window_longest_ms(mesh->mac) != 0)) +
		       pieces <=
	       CONFIG_HOPSEAL_QUEUE_FRAMES;
}

bool hopseal_admit_own(struct hopseal_mesh *mesh, const struct hopseal_addr *final, size_t pieces)
{
	return make_room(mesh, final, pieces, false);
}

/* How many pieces a fragment's datagram has. */
static size_t pieces_of(const struct hopseal_mesh *mesh, const struct hopseal_piece *piece,
			size_t size)
{
	size_t each = (hopseal_piece_room(mesh, &piece->final) - HOPSEAL_LATER_HEADER) /
		      HOPSEAL_BLOCK_SIZE * HOPSEAL_BLOCK_SIZE;

	return (HOPSEAL_MAX(size, FIRST_EXTRA + 1) - FIRST_EXTRA + each - 1) / each;
}

static size_t size_of(const struct hopseal_piece *piece)
{
	return (size_t)(piece->data[0] << 8 | piece->data[1]) & HOPSEAL_FRAGMENT_SIZE;
}

static bool is_first(const struct hopseal_piece *piece)
{
	return (piece->data[0] << 8 & HOPSEAL_FRAGMENT_MASK) == HOPSEAL_FRAGMENT_FIRST;
}

/* The first fragment is compressed, so it is taken to reach as far as the next that we hold. */
static bool is_complete(struct hopseal_mesh *mesh, const struct hopseal_piece *piece)
{
	size_t first_end = size_of(piece);
	size_t first_len = 0;
	size_t later = 0;

	HOPSEAL_EACH_PIECE(mesh, other) {
		if (!hopseal_piece_waits(other) || !hopseal_pieces_belong_together(piece, other)) {
			continue;
		}
		if (is_first(other)) {
			first_len = other->len;
		} else {
			first_end = HOPSEAL_MIN(first_end, (size_t)other->data[OFFSET_AT] *
								   HOPSEAL_BLOCK_SIZE);
			later += other->len - HOPSEAL_MIN(other->len, HOPSEAL_LATER_HEADER);
		}
	}
	return first_len + HOPSEAL_UDP_HEADERS_FULL >= first_end &&
	       first_end + later >= size_of(piece);
}

/* A sleeper's poll must find all the fragments, or the rest would come a poll too late. */
static bool gather(struct hopseal_mesh *mesh, const struct hopseal_piece *piece, bool can_wait)
{
	size_t have = pieces_with(mesh, piece);
	size_t all = pieces_of(mesh, piece, size_of(piece));
	uint64_t at;
	struct hopseal_piece *added;

	if (have == 0 ? !(is_first(piece) || can_wait) ||
				!make_room(mesh, &piece->final, all, can_wait)
		      : mesh->waiting == CONFIG_HOPSEAL_QUEUE_FRAMES ||
				have > CONFIG_HOPSEAL_QUEUE_FRAMES - KEPT_FROM_SLEEPERS) {
		return false;
	}
	added = hopseal_queue_add(mesh, piece);
	at = is_complete(mesh, added) ? 0 : mesh->env->now + GATHER_TIME;
	HOPSEAL_EACH_PIECE(mesh, other) {
		if (other->state == HOPSEAL_PIECE_WAITING &&
		    hopseal_pieces_belong_together(added, other)) {
			other->at = at;
			other->reserves = 0;
		}
	}
	added->reserves = (uint8_t)(all - HOPSEAL_MIN(have + 1, all));
	return true;
}

enum hopseal_reason hopseal_admit_forwarded(struct hopseal_mesh *mesh, int link, uint8_t sequence,
					    const struct hopseal_piece *piece)
{
	bool can_wait = hopseal_push_back_works(mesh, link);

	if (hopseal_is_fragment(piece->data[0]) &&
	    sleeper_of(mesh, &piece->final) != HOPSEAL_NO_LINK) {
		if (gather(mesh, piece, can_wait)) {
			return HOPSEAL_REASON_NONE;
		}
	} else if (make_room(mesh, &piece->final, 1,
			     can_wait && !hopseal_mesh_sleeps(mesh, link))) {
		(void)hopseal_queue_add(mesh, piece);
		return HOPSEAL_REASON_NONE;
	}
	hopseal_dozing_note_jam(mesh);
	mesh->pace.overflowed |= hopseal_piece_is_for_sink(piece);
	return !is_overdue(mesh, &piece->final) && hopseal_push_back(mesh, link, sequence)
		       ? HOPSEAL_REASON_PUSHED_BACK
		       : HOPSEAL_REASON_QUEUE_FULL;
}
