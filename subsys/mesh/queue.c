/* SPDX-License-Identifier: Apache-2.0 */

/* The pool of data frames that wait for a key, a route or the radio, or were lately sent. */

#include "mesh/internal.h"

bool hopseal_pieces_belong_together(const struct hopseal_piece *a, const struct hopseal_piece *b)
{
	/* The tag follows the two bytes that hold the size. */
	return a == b || (hopseal_is_fragment(a->data[0]) && hopseal_is_fragment(b->data[0]) &&
			  a->data[2] == b->data[2] && a->data[3] == b->data[3] &&
			  hopseal_addr_equal(&a->originator, &b->originator) &&
			  hopseal_addr_equal(&a->final, &b->final));
}

void hopseal_queue_set_state(struct hopseal_mesh *mesh, struct hopseal_piece *piece,
			     enum hopseal_piece_state state)
{
	mesh->waiting -= hopseal_piece_waits(piece);
	piece->state = (uint8_t)state;
	mesh->waiting += hopseal_piece_waits(piece);
}

void hopseal_queue_drop(struct hopseal_mesh *mesh, struct hopseal_piece *piece,
			enum hopseal_reason reason)
{
	HOPSEAL_EACH_PIECE(mesh, other) {
		if (other->state == HOPSEAL_PIECE_WAITING &&
		    hopseal_pieces_belong_together(piece, other)) {
			hopseal_queue_set_state(mesh, other, HOPSEAL_PIECE_FREE);
		}
	}
	hopseal_count(mesh->env, reason);
}

struct hopseal_piece *hopseal_queue_add(struct hopseal_mesh *mesh,
					const struct hopseal_piece *model)
{
	struct hopseal_piece *chosen = mesh->queue;

	HOPSEAL_EACH_PIECE(mesh, piece) {
		if (piece->state == HOPSEAL_PIECE_FREE) {
			chosen = piece;
			break;
		}
		if (piece->state == HOPSEAL_PIECE_SENT &&
		    (chosen->state != HOPSEAL_PIECE_SENT || piece->at < chosen->at)) {
			chosen = piece;
		}
	}
	*chosen = *model;
	chosen->since = mesh->env->now;
	chosen->ticket = mesh->next_ticket++;
	chosen->link = HOPSEAL_NO_LINK;
	hopseal_queue_set_state(mesh, chosen, HOPSEAL_PIECE_WAITING);
	return chosen;
}

size_t hopseal_mesh_queued_for(const struct hopseal_mesh *mesh, const struct hopseal_addr *final)
{
	size_t count = 0;

	for (size_t i = 0; i < HOPSEAL_COUNT(mesh->queue); i++) {
		count += hopseal_piece_waits(&mesh->queue[i]) &&
			 hopseal_addr_equal(&mesh->queue[i].final, final);
	}
	return count;
}

void hopseal_mesh_demote_newest(struct hopseal_mesh *mesh)
{
	HOPSEAL_EACH_PIECE(mesh, piece) {
		piece->demoted |= piece->ticket == mesh->next_ticket - 1;
	}
}

void hopseal_queue_recall(struct hopseal_mesh *mesh, struct hopseal_piece *piece)
{
	piece->since = mesh->env->now;
	piece->paced = false;
	hopseal_queue_set_state(mesh, piece, HOPSEAL_PIECE_WAITING);
}

void hopseal_queue_recall_since(struct hopseal_mesh *mesh, int link, uint64_t since)
{
	HOPSEAL_EACH_PIECE(mesh, piece) {
		if (piece->link == link && piece->state == HOPSEAL_PIECE_SENT &&
		    piece->at >= since) {
			piece->unsure = true;
			hopseal_queue_recall(mesh, piece);
		}
	}
}

void hopseal_queue_link_closed(struct hopseal_mesh *mesh, int link)
{
	HOPSEAL_EACH_PIECE(mesh, piece) {
		if (piece->link == link) {
			piece->link = HOPSEAL_NO_LINK;
			if (piece->state == HOPSEAL_PIECE_SENT) {
				hopseal_queue_set_state(mesh, piece, HOPSEAL_PIECE_FREE);
			}
		}
	}
}
