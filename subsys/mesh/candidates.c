/* SPDX-License-Identifier: Apache-2.0 */

/* The cheapest of the offers that we hold, from linked neighbours and from strangers. */

#include "mesh/internal.h"

/* Forged offers must not use up what a sleeping router needs to search for a true one. */
#define TRIES_AT_ANY_PRICE 2

/* It is as much as over a hundred hops, so any other way is better. */
#define DISTRUST 1000000U

uint32_t hopseal_link_total(const struct hopseal_mesh *mesh, int link)
{
	uint32_t penalty = hopseal_dozing_penalty(mesh, hopseal_mesh_knows_windows(mesh, link)) +
			   (mesh->links[link].distrusted ? DISTRUST : 0);

	return hopseal_cost_sum(mesh->links[link].offer.cost + penalty,
				hopseal_txpower_link_cost(mesh->txpower, link));
}

uint32_t hopseal_hint_total(const struct hopseal_hint *hint)
{
	return hopseal_cost_sum(hint->offer.cost, hint->path_cost);
}

static bool is_candidate(const struct hopseal_mesh *mesh, const struct hopseal_addr *addr,
			 const struct hopseal_offer *offer, enum hopseal_scope scope)
{
	return offer->depth < HOPSEAL_DEPTH_MAX &&
	       (hopseal_sequence_allows(mesh, addr, offer) ||
		(scope != HOPSEAL_ALLOWED && offer->numbered &&
		 hopseal_route_find(mesh, addr) == HOPSEAL_NO_LINK));
}

int hopseal_best_link(const struct hopseal_mesh *mesh, enum hopseal_scope scope)
{
	int best = HOPSEAL_NO_LINK;

	for (int link = 0; link < mesh->env->link_end; link++) {
		const struct hopseal_mesh_link *l = &mesh->links[link];

		if (link != mesh->parent && hopseal_keymgmt_is_ready(mesh->keymgmt, link) &&
		    !l->child &&
		    (mesh->parent == HOPSEAL_NO_LINK || l->failures < HOPSEAL_FAILURES_SHAKY) &&
		    hopseal_link_total(mesh, link) < HOPSEAL_COST_MAX &&
		    (best == HOPSEAL_NO_LINK ||
		     hopseal_link_total(mesh, link) < hopseal_link_total(mesh, best)) &&
		    is_candidate(mesh, hopseal_linksec_peer(mesh->linksec, link), &l->offer,
				 scope)) {
			best = link;
		}
	}
	return best;
}

/* A link whose peer has lost the key needs a handshake too. */
static bool needs_handshake(const struct hopseal_mesh *mesh, const struct hopseal_addr *addr)
{
	int link = hopseal_linksec_find(mesh->linksec, addr);

	return link == HOPSEAL_NO_LINK ||
	       (link != mesh->parent && hopseal_keymgmt_is_doubted(mesh->keymgmt, link));
}

/* A handshake with a sleeping router outlasts the first bans, so those alone give no other a turn.
 */
static uint64_t rank_of(const struct hopseal_hint *hint)
{
	return (uint64_t)hopseal_hint_total(hint) *
	       (hint->offer.wake_ms != 0 ? 1U + hint->failures : 1U);
}

struct hopseal_hint *hopseal_best_hint(struct hopseal_mesh *mesh, uint8_t samples,
				       enum hopseal_scope scope)
{
	bool affords = hopseal_budget_allows(mesh->mac, HOPSEAL_FOR_LOOKING);
	struct hopseal_hint *best = NULL;

	for (struct hopseal_hint *hint = mesh->hints; hint < &mesh->hints[HOPSEAL_HINTS]; hint++) {
		if (mesh->parent == HOPSEAL_NO_LINK) {
			(void)hopseal_parent_has_come(mesh, hint->banned_until);
		}
		if (hint->path.weight >= samples && hopseal_hint_is_usable(mesh, hint) &&
		    (hint->failures < TRIES_AT_ANY_PRICE || affords) &&
		    (best == NULL || rank_of(hint) < rank_of(best)) &&
		    (scope != HOPSEAL_ANSWERS || hint->heard_at >= mesh->search.sent_at) &&
		    is_candidate(mesh, &hint->addr, &hint->offer, scope) &&
		    needs_handshake(mesh, &hint->addr)) {
			best = hint;
		}
	}
	return best;
}
