/* SPDX-License-Identifier: Apache-2.0 */

/* The best offers heard from nodes with which we have no link. None of it is authenticated. */

#include "mesh/internal.h"

#define HINT_LIFE     HOPSEAL_SECONDS(900)
#define BAN_DOUBLINGS 6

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
	return has_offer(mesh, hint) && mesh->env->now >= hint->banned_until;
}

/* The higher, the sooner it makes way for another. */
static uint64_t uselessness(const struct hopseal_mesh *mesh, const struct hopseal_hint *hint)
{
	uint64_t cost = hopseal_cost_sum(hint->offer.cost, hint->path_cost);

	if (hint->path.weight == 0) {
		return UINT64_MAX;
	}
	return has_offer(mesh, hint) ? cost << hint->failures : UINT64_MAX - 1;
}

void hopseal_hint_take(struct hopseal_mesh *mesh, const struct hopseal_addr *addr,
		       const struct hopseal_offer *offer, int loss_db)
{
	struct hopseal_hint *slot = hopseal_hint_find(mesh, addr);
	struct hopseal_hint hint = slot != NULL ? *slot : (struct hopseal_hint){.addr = *addr};

	hint.heard_at = mesh->env->now;
	hint.offer = *offer;
	hopseal_path_add(&hint.path, loss_db);
	hint.path_cost = hopseal_txpower_path_cost(mesh->txpower, &hint.path);
	if (slot == NULL) {
		slot = mesh->hints;
		for (size_t i = 1; i < HOPSEAL_HINTS; i++) {
			if (uselessness(mesh, &mesh->hints[i]) > uselessness(mesh, slot)) {
				slot = &mesh->hints[i];
			}
		}
		if (uselessness(mesh, &hint) >= uselessness(mesh, slot)) {
			return;
		}
	}
	*slot = hint;
	hopseal_parent_reconsider(mesh);
}

void hopseal_hint_ban(struct hopseal_mesh *mesh, struct hopseal_hint *hint, uint64_t first_ban)
{
	hint->banned_until = hopseal_after_about(mesh->env, first_ban << hint->failures);
	hint->failures = HOPSEAL_MIN(hint->failures + 1, BAN_DOUBLINGS);
}
