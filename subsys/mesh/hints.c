/* SPDX-License-Identifier: Apache-2.0 */

/* The best offers heard from nodes with which we have no link. None of it is authenticated. */

#include "mesh/internal.h"

#define HINT_LIFE        HOPSEAL_SECONDS(900)
/* For a sleeping router, a call to a node that has gone costs as much as a new search. */
#define HINT_LIFE_DOZING HOPSEAL_SECONDS(120)

#define BAN_PASSING    HOPSEAL_SECONDS(1)
#define BAN_LASTING    HOPSEAL_SECONDS(15)
#define BAN_DOUBLINGS  6
/* A node that is heard and never answers may be deaf. Its ban grows to several hours. */
#define DEAF_DOUBLINGS 14

struct hopseal_hint *hopseal_hint_find(struct hopseal_mesh *mesh, const struct hopseal_addr *addr)
{
	for (size_t i = 0; i < HOPSEAL_HINTS; i++) {
		if (mesh->hints[i].path.weight > 0 &&
		    hopseal_addr_equal(&mesh->hints[i].addr, addr)) {
			return &mesh->hints[i];
		}
	}
	return NULL;
}

static bool has_offer(const struct hopseal_mesh *mesh, const struct hopseal_hint *hint)
{
	return hint->path.weight > 0 && hint->offer.depth < HOPSEAL_DEPTH_MAX &&
	       mesh->env->now < hint->heard_at + HINT_LIFE;
}

bool hopseal_hint_is_usable(const struct hopseal_mesh *mesh, const struct hopseal_hint *hint)
{
	return has_offer(mesh, hint) && mesh->env->now >= hint->banned_until &&
	       (!hopseal_mesh_dozes(mesh) || mesh->env->now < hint->heard_at + HINT_LIFE_DOZING) &&
	       (!hint->faint || hopseal_mesh_has_route(mesh) || hopseal_mesh_is_stranded(mesh));
}

static bool seems_deaf(const struct hopseal_hint *hint)
{
	return hint->failures > BAN_DOUBLINGS;
}

/* The higher, the sooner it makes way for another. */
static uint64_t uselessness(const struct hopseal_mesh *mesh, const struct hopseal_hint *hint,
			    bool may_keep_ban)
{
	uint64_t cost = hopseal_cost_sum(hint->offer.cost, hint->path_cost);

	if (hint->path.weight == 0) {
		return UINT64_MAX;
	}
	/* Half the table may keep bans, which would otherwise start afresh with the next beacon. */
	if (hint->failures > 0 && has_offer(mesh, hint) && may_keep_ban) {
		return 0;
	}
	return has_offer(mesh, hint) ? cost << hint->failures : UINT64_MAX - 1;
}

void hopseal_hint_take(struct hopseal_mesh *mesh, const struct hopseal_addr *addr,
		       const struct hopseal_offer *offer, int loss_db)
{
	struct hopseal_hint *slot = hopseal_hint_find(mesh, addr);
	struct hopseal_hint hint = slot != NULL ? *slot : (struct hopseal_hint){.addr = *addr};

	/* A node that answers our search can hear, and one with a new path may have been mended. */
	if (seems_deaf(&hint) && (offer->epoch != hint.offer.epoch ||
				  mesh->env->now < mesh->search.sent_at + HOPSEAL_SEARCH_WINDOW)) {
		hint.banned_until = HOPSEAL_MIN(hint.banned_until, hint.heard_at + BAN_LASTING);
	}
	hint.heard_at = mesh->env->now;
	hint.offer = *offer;
	hopseal_path_add(&hint.path, loss_db);
	hint.path_cost = hopseal_cost_sum(hopseal_txpower_path_cost(mesh->txpower, &hint.path),
					  hopseal_dozing_penalty(mesh, offer->numbered));
	hint.faint = !hopseal_txpower_reaches(mesh->txpower, &hint.path);
	if (slot == NULL) {
		uint64_t most = uselessness(mesh, &hint, false);
		size_t bans = 0;

		for (size_t i = 0; i < HOPSEAL_HINTS; i++) {
			uint64_t its = uselessness(mesh, &mesh->hints[i], bans < HOPSEAL_HINTS / 2);

			bans += its == 0;
			if (its > most) {
				most = its;
				slot = &mesh->hints[i];
			}
		}
	}
	if (slot != NULL) {
		*slot = hint;
		hopseal_parent_reconsider(mesh);
	}
}

void hopseal_hint_ban(struct hopseal_mesh *mesh, struct hopseal_hint *hint,
		      enum hopseal_reason reason)
{
	uint8_t most = reason == HOPSEAL_REASON_HANDSHAKE_TIMEOUT ? DEAF_DOUBLINGS : BAN_DOUBLINGS;
	uint64_t first = BAN_LASTING;

	switch (reason) {
	case HOPSEAL_REASON_PEER_FULL:
		/* Its next beacon will say whether that has changed. */
		hint->offer.depth = HOPSEAL_NO_DEPTH;
		first = BAN_PASSING;
		break;
	/* Fragments of two messages make a malformed, damaged or unproven one. */
	case HOPSEAL_REASON_HANDSHAKE_MALFORMED:
	case HOPSEAL_REASON_CREDENTIAL_DAMAGED:
	case HOPSEAL_REASON_HANDSHAKE_UNPROVEN:
	case HOPSEAL_REASON_HANDSHAKE_BUSY:
	case HOPSEAL_REASON_HANDSHAKE_TIMEOUT:
	case HOPSEAL_REASON_NO_ENTROPY:
		first = BAN_PASSING;
		break;
	default:
		break;
	}
	hint->failures = HOPSEAL_MIN(hint->failures, most);
	hint->banned_until = hopseal_after_about(mesh->env, first << hint->failures);
	hint->failures = HOPSEAL_MIN(hint->failures + 1, most);
}

void hopseal_hints_forget(struct hopseal_mesh *mesh)
{
	for (size_t i = 0; i < HOPSEAL_HINTS; i++) {
		mesh->hints[i].offer.depth = HOPSEAL_NO_DEPTH;
	}
}
