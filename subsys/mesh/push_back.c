/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The radio acknowledges a frame before the node has found room for it. So the sender keeps what it
 * lately sent, and a node with no room names the frames that it must send again later.
 *
 * An ACK holds only a sequence number, so in a crowd a sender now and then takes another's for its
 * own. The gap in its numbers shows that, and the frame is named too.
 */

#include "mesh/internal.h"

#include "common/cbor.h"

#define WINDOW 32
/* Frames that went unanswered at first come after ones with higher numbers. */
#define BEHIND 4

/* In percent of a delivery: the wait after a refusal, and between the frames that follow it. */
#define HOLD_FIRST       100
#define HOLD_SPACING     25
#define DOUBLINGS        3
#define DOUBLINGS_ASLEEP 7
/* About five minutes. A frame for the sink waits as long as it must. */
#define REFUSALS_MAX     200

bool hopseal_push_back_works(const struct hopseal_mesh *mesh, int link)
{
	return (hopseal_keymgmt_capabilities(mesh->keymgmt, link) & HOPSEAL_CAPABILITY_PUSH_BACK) !=
	       0;
}

/* Moves the start of the window up, as far as is needed and no refused frame falls out. */
static void make_way(struct hopseal_mesh_link *l, uint8_t sequence)
{
	while ((int8_t)(sequence - l->refused.first) >= WINDOW && (l->refused.frames & 1U) == 0) {
		l->refused.first++;
		l->refused.frames >>= 1;
		l->telling >>= 1;
	}
}

bool hopseal_push_back(struct hopseal_mesh *mesh, int link, uint8_t sequence)
{
	struct hopseal_refused *refused = &mesh->links[link].refused;

	if (refused->frames == 0) {
		refused->first = sequence - BEHIND;
	}
	make_way(&mesh->links[link], sequence);
	if (!hopseal_push_back_works(mesh, link) ||
	    (uint8_t)(sequence - refused->first) >= WINDOW) {
		return false;
	}
	refused->frames |= UINT32_C(1) << (uint8_t)(sequence - refused->first);
	return true;
}

void hopseal_push_back_gap(struct hopseal_mesh *mesh, int link, uint8_t sequence)
{
	struct hopseal_mesh_link *l = &mesh->links[link];
	int8_t ahead = (int8_t)(sequence - l->expected);

	if (l->expects && ahead == 1 && hopseal_push_back_works(mesh, link)) {
		l->missed = l->expected;
		l->misses = true;
	}
	l->misses &= sequence != l->missed;
	if (!l->expects || ahead >= 0 || ahead < -WINDOW) {
		l->expected = sequence + 1;
	}
	l->expects = true;
}

void hopseal_push_back_write(struct hopseal_mesh *mesh, int link, struct hopseal_message *message)
{
	struct hopseal_mesh_link *l = &mesh->links[link];
	struct hopseal_writer *w =
		hopseal_linksec_begin(mesh->linksec, message, HOPSEAL_TRAFFIC_CONTROL, link, NULL);

	hopseal_cbor_put_int(w, HOPSEAL_CONTROL_PUSH_BACK);
	hopseal_cbor_put_int(w, l->refused.first);
	hopseal_cbor_put_int(w, l->refused.frames);
	if (l->misses) {
		hopseal_cbor_put_int(w, l->missed);
	}
	l->tells_miss = l->misses;
	l->telling = l->refused.frames;
	message->token = &l->refused;
}

void hopseal_push_back_sent(struct hopseal_mesh *mesh, int link, enum hopseal_mac_outcome outcome)
{
	struct hopseal_mesh_link *l = &mesh->links[link];

	if (outcome == HOPSEAL_MAC_DELIVERED) {
		l->refused.frames &= ~l->telling;
		l->misses &= !l->tells_miss;
	}
}

static void count_lost(struct hopseal_mesh *mesh, uint32_t frames)
{
	for (; frames != 0; frames &= frames - 1) {
		hopseal_count(mesh->env, HOPSEAL_REASON_QUEUE_FULL);
	}
}

void hopseal_push_back_abandon(struct hopseal_mesh *mesh, int link)
{
	count_lost(mesh, mesh->links[link].refused.frames);
	mesh->links[link].refused.frames = 0;
}

/* A sink that has no buffer for one datagram is waiting for the rest of another. */
static bool waits_with(const struct hopseal_piece *piece, const struct hopseal_piece *refused)
{
	if (hopseal_piece_is_for_sink(refused) && hopseal_is_fragment(refused->data[0]) &&
	    hopseal_is_fragment(piece->data[0])) {
		return hopseal_pieces_belong_together(piece, refused);
	}
	return hopseal_addr_equal(&piece->final, &refused->final);
}

void hopseal_push_back_obey(struct hopseal_mesh *mesh, struct hopseal_piece *piece)
{
	int most = hopseal_mesh_is_asleep(mesh) ? DOUBLINGS_ASLEEP : DOUBLINGS;
	/* If we sleep, the next refusal has to wait for our window, and can name only so many. */
	uint64_t own = HOPSEAL_MS(hopseal_window_own_ms(mesh->mac));
	uint64_t spacing = HOPSEAL_MAX(hopseal_mesh_time(mesh, piece->link, HOLD_SPACING), own / 2);
	uint64_t hold = HOPSEAL_MAX(hopseal_mesh_time(mesh, piece->link, HOLD_FIRST), 2 * own)
			<< HOPSEAL_MIN(piece->refusals, most);

	hopseal_dozing_note_jam(mesh);
	/* With a new number, it does not pass for a copy. */
	piece->link = HOPSEAL_NO_LINK;
	piece->refused = false;
	piece->refusals += piece->refusals < REFUSALS_MAX;
	hopseal_queue_recall(mesh, piece);
	if (piece->refusals == REFUSALS_MAX && !hopseal_piece_is_for_sink(piece)) {
		hopseal_queue_drop(mesh, piece, HOPSEAL_REASON_QUEUE_FULL);
		return;
	}
	hold = hopseal_after_about(mesh->env, hold);
	HOPSEAL_EACH_PIECE(mesh, other) {
		if (other->state == HOPSEAL_PIECE_WAITING && waits_with(other, piece)) {
			uint64_t ahead = 0;

			HOPSEAL_EACH_PIECE(mesh, third) {
				ahead += third->state == HOPSEAL_PIECE_WAITING &&
					 hopseal_piece_is_older(third, other);
			}
			other->since = mesh->env->now;
			other->at = hold + ahead * spacing;
		}
	}
}

enum hopseal_reason hopseal_mesh_push_back(struct hopseal_mesh *mesh, int link,
					   struct hopseal_reader *r)
{
	struct hopseal_refused *last = &mesh->links[link].returned;
	struct hopseal_refused now;
	int missed = -1;
	uint32_t news;
	uint8_t moved;

	now.first = (uint8_t)hopseal_cbor_get_uint(r, UINT8_MAX);
	now.frames = hopseal_cbor_get_uint(r, UINT32_MAX);
	if (r->left > 0) {
		missed = (int)hopseal_cbor_get_uint(r, UINT8_MAX);
	}
	if (r->failed) {
		return HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
	/* It repeats itself until our radio has acknowledged it. */
	moved = now.first - last->first;
	news = moved < WINDOW ? now.frames & ~(last->frames >> moved) : now.frames;
	*last = now.frames != 0 ? now : *last;
	HOPSEAL_EACH_PIECE(mesh, piece) {
		uint8_t bit = piece->sequence - now.first;

		if (piece->state == HOPSEAL_PIECE_SENT && piece->link == link &&
		    piece->sequence == missed) {
			piece->link = HOPSEAL_NO_LINK;
			hopseal_queue_recall(mesh, piece);
		}
		if (piece->state == HOPSEAL_PIECE_FREE || piece->link != link || bit >= WINDOW ||
		    (now.frames >> bit & 1U) == 0 || piece->held) {
			continue;
		}
		news &= ~(UINT32_C(1) << bit);
		piece->refused = true;
		if (piece->state != HOPSEAL_PIECE_SENDING) {
			hopseal_push_back_obey(mesh, piece);
		}
	}
	count_lost(mesh, news);
	return HOPSEAL_REASON_NONE;
}
