/* SPDX-License-Identifier: Apache-2.0 */

/*
 * A node that sleeps hears no broadcast. So a multicast is held until each sleeping child has
 * polled for it, and each sleeping router that has a link with us has had a copy in its window.
 */

#include "mesh/internal.h"

/* A child that has missed so many polls is not waited for. */
#define POLLS_MAX 3

static bool is_held_for(const struct hopseal_piece *piece, int link)
{
	return (piece->audience[link / 8] >> link % 8 & 1U) != 0;
}

static void release(struct hopseal_piece *piece, int link)
{
	piece->audience[link / 8] &= (uint8_t) ~(1U << link % 8);
}

static void free_if_done(struct hopseal_mesh *mesh, struct hopseal_piece *piece)
{
	for (size_t i = 0; i < sizeof(piece->audience); i++) {
		if (piece->audience[i] != 0) {
			return;
		}
	}
	hopseal_queue_set_state(mesh, piece, HOPSEAL_PIECE_FREE);
}

bool hopseal_mesh_gets_copy(const struct hopseal_mesh *mesh, int link)
{
	return hopseal_mesh_dozes(mesh) && hopseal_mesh_knows_windows(mesh, link);
}

static bool needs_copy(const struct hopseal_mesh *mesh, int link)
{
	return hopseal_mesh_peer_dozes(mesh, link)
		       ? !hopseal_keymgmt_is_doubted(mesh->keymgmt, link) &&
				 mesh->links[link].failures < HOPSEAL_FAILURES_SHAKY
		       : mesh->links[link].child && hopseal_mesh_sleeps(mesh, link);
}

void hopseal_multicast_sent(struct hopseal_mesh *mesh, struct hopseal_piece *piece, int link)
{
	for (int other = 0; !piece->held && other < mesh->env->link_end; other++) {
		if (needs_copy(mesh, other)) {
			piece->audience[other / 8] |= (uint8_t)(1U << other % 8);
		}
	}
	if (link != HOPSEAL_NO_LINK) {
		release(piece, link);
	}
	piece->held = true;
	hopseal_queue_set_state(mesh, piece, HOPSEAL_PIECE_WAITING);
	free_if_done(mesh, piece);
}

int hopseal_multicast_next_hop(struct hopseal_mesh *mesh, struct hopseal_piece *piece)
{
	int next = HOPSEAL_NO_LINK;

	for (int link = 0; link < mesh->env->link_end; link++) {
		if (!is_held_for(piece, link)) {
			continue;
		}
		if (!needs_copy(mesh, link) || (hopseal_mesh_sleeps(mesh, link) &&
						hopseal_mesh_has_missed(mesh, link, POLLS_MAX))) {
			release(piece, link);
			hopseal_count(mesh->env, HOPSEAL_REASON_UNDELIVERABLE);
		} else if (hopseal_mac_can_reach(mesh->mac, link) &&
			   hopseal_keymgmt_is_ready(mesh->keymgmt, link)) {
			next = link;
		} else {
			hopseal_mac_defer(mesh->mac, link);
		}
	}
	free_if_done(mesh, piece);
	return next;
}

void hopseal_multicast_link_closed(struct hopseal_mesh *mesh, int link)
{
	HOPSEAL_EACH_PIECE(mesh, piece) {
		if (hopseal_piece_waits(piece) && is_held_for(piece, link)) {
			release(piece, link);
			hopseal_count(mesh->env, HOPSEAL_REASON_UNDELIVERABLE);
		}
	}
}
