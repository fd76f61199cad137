/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Chooses the parent with the least cost to the sink, and repairs the tree when it goes.
 *
 * It adopts only an offer that cannot come from below it, and asks for a newer sequence number to
 * make a better one so. If it finds none, it withdraws its own offer and searches.
 *
 * A move costs a handshake and a frame from each node below. Where those crowd the air, links look
 * worse and still more nodes move, until little else gets through. So both are damped.
 */

#include "mesh/internal.h"

#include <errno.h>

/* These three and the two for connecting are in percent of a delivery. */
#define REPAIR_TIME   2400
#define HOLD_DOWN     400
/* A new parent may have evicted our link, and its hint should come before any data goes. */
#define ADOPTION_HOLD 40

/* A working parent is kept at least this long, and is left only for a node heard this often. */
#define SETTLE_TIME     HOPSEAL_SECONDS(20)
#define SAMPLES_TO_MOVE 3
#define MOVE_DOUBLINGS  4
/* Where the air is crowded, links look worse than they are, and no parent is left for a gain. */
#define SETTLE_CROWDED  HOPSEAL_SECONDS(300)
/* A node with so many below it lets every other chance to move pass. */
#define SUBTREE_HALVING 4
/* A sleeper looks round this soon after it had to take any parent, and after a promising hint. */
#define LOOK_AFTER_LOSS HOPSEAL_SECONDS(120)
#define LOOK_AFTER_JOIN HOPSEAL_SECONDS(900)
#define LOOK_AGAIN      HOPSEAL_SECONDS(5)
/* A parent that has lost our key says so within this, and two polls, of acknowledging a frame. */
#define HINT_TIME       HOPSEAL_SECONDS(2)
/* For how long others may go on calling on us for a route that we have lost. */
#define HINTS_OUTLIVE   HOPSEAL_SECONDS(15)
/* Requests for a newer sequence number. */
#define ASK_FIRST       HOPSEAL_SECONDS(1)
#define ASK_DOUBLINGS   3
/* Nobody is below a router that has been without a route for so long. */
#define NUMBER_LIFE     HOPSEAL_SECONDS(120)
/* A shaky parent is left for anything that works. */
#define SETTLE_SHAKY    HOPSEAL_SECONDS(5)

/* A handshake ends in an event; this is in case that names another outcome or none. */
#define CONNECT_TIME      8000
#define CONNECT_FIRST     120
#define CONNECT_DOUBLINGS 6

void hopseal_neighbor_update_use(struct hopseal_mesh *mesh, int link)
{
	enum hopseal_link_use use =
		mesh->links[link].child ? HOPSEAL_LINK_CHILD : HOPSEAL_LINK_SPARE;

	if (link == mesh->parent) {
		use = HOPSEAL_LINK_PARENT;
	}
	hopseal_keymgmt_set_use(mesh->keymgmt, link, use);
	hopseal_txpower_set_depends(mesh->txpower, link, use != HOPSEAL_LINK_SPARE);
}

/* Whether a time has come; if not, the choice is made again when it does. */
static bool has_come(struct hopseal_mesh *mesh, uint64_t at)
{
	if (hopseal_due(mesh->env, at)) {
		return true;
	}
	mesh->choose_at = HOPSEAL_MIN(mesh->choose_at, at);
	return false;
}

static uint32_t link_total(const struct hopseal_mesh *mesh, int link)
{
	return hopseal_cost_sum(mesh->links[link].offer.cost,
				hopseal_txpower_link_cost(mesh->txpower, link));
}

static uint32_t hint_total(const struct hopseal_hint *hint)
{
	return hopseal_cost_sum(hint->offer.cost, hint->path_cost);
}

/* Which offers to consider. */
enum scope {
	ALLOWED,
	/* Also those that a newer sequence number would allow. */
	ANY,
	/* Likewise, but only hints that were heard since our last search. */
	ANSWERS,
};

static bool is_candidate(const struct hopseal_mesh *mesh, const struct hopseal_addr *addr,
			 const struct hopseal_offer *offer, enum scope scope)
{
	return offer->depth < HOPSEAL_DEPTH_MAX &&
	       (hopseal_sequence_allows(mesh, addr, offer) ||
		(scope != ALLOWED && offer->numbered &&
		 hopseal_route_find(mesh, addr) == HOPSEAL_NO_LINK));
}

static int best_link(const struct hopseal_mesh *mesh, enum scope scope)
{
	int best = HOPSEAL_NO_LINK;

	for (int link = 0; link < mesh->env->link_end; link++) {
		const struct hopseal_mesh_link *l = &mesh->links[link];

		if (link != mesh->parent && hopseal_keymgmt_is_ready(mesh->keymgmt, link) &&
		    !l->child &&
		    (mesh->parent == HOPSEAL_NO_LINK || l->failures < HOPSEAL_FAILURES_SHAKY) &&
		    link_total(mesh, link) < HOPSEAL_COST_MAX &&
		    (best == HOPSEAL_NO_LINK || link_total(mesh, link) < link_total(mesh, best)) &&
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

static struct hopseal_hint *best_hint(struct hopseal_mesh *mesh, uint8_t samples, enum scope scope)
{
	struct hopseal_hint *best = NULL;

	for (struct hopseal_hint *hint = mesh->hints; hint < &mesh->hints[HOPSEAL_HINTS]; hint++) {
		if (mesh->parent == HOPSEAL_NO_LINK) {
			(void)has_come(mesh, hint->banned_until);
		}
		if (hint->path.weight >= samples && hopseal_hint_is_usable(mesh, hint) &&
		    (best == NULL || hint_total(hint) < hint_total(best)) &&
		    (scope != ANSWERS || hint->heard_at >= mesh->search.sent_at) &&
		    is_candidate(mesh, &hint->addr, &hint->offer, scope) &&
		    needs_handshake(mesh, &hint->addr)) {
			best = hint;
		}
	}
	return best;
}

static void announce(struct hopseal_mesh *mesh)
{
	struct hopseal_event event = {.type = HOPSEAL_EVENT_PARENT};

	if (mesh->parent != HOPSEAL_NO_LINK) {
		event.route.depth = mesh->offer.depth;
		event.route.cost = mesh->offer.cost;
	}
	mesh->env->emit(mesh->env, &event, mesh->parent);
}

static void damp(struct hopseal_mesh *mesh, struct hopseal_damper *damper, uint64_t first,
		 uint8_t most)
{
	if (mesh->env->now > damper->until + (first << most)) {
		damper->doublings = 0;
	}
	damper->until = hopseal_after_about(mesh->env, first << damper->doublings);
	damper->doublings = HOPSEAL_MIN(damper->doublings + 1, most);
}

static void ask(struct hopseal_mesh *mesh, int link)
{
	if (has_come(mesh, mesh->asks.until)) {
		hopseal_sequence_ask(mesh, link);
		damp(mesh, &mesh->asks, ASK_FIRST, ASK_DOUBLINGS);
		(void)has_come(mesh, mesh->asks.until);
	}
}

static void follow_parent(struct hopseal_mesh *mesh)
{
	const struct hopseal_mesh_link *l = &mesh->links[mesh->parent];

	if (l->unvetted) {
		return;
	}
	if (!hopseal_mesh_has_route(mesh)) {
		hopseal_beacons_restart(mesh);
	}
	if (hopseal_mesh_is_settled(mesh)) {
		hopseal_keymgmt_decline(mesh->keymgmt, 0);
	}
	mesh->offer.depth = l->offer.depth + 1;
	mesh->offer.cost = link_total(mesh, mesh->parent);
	mesh->had_numbered_parent = l->offer.numbered;
	hopseal_sequence_follow(mesh);
	hopseal_beacons_cost_changed(mesh);
}

static void set_parent(struct hopseal_mesh *mesh, int link, bool unreachable)
{
	int old = mesh->parent;

	mesh->parent = link;
	hopseal_txpower_set_parent(mesh->txpower, link);
	hopseal_pace_new_parent(mesh);
	if (old != HOPSEAL_NO_LINK) {
		/* Its radio may have acknowledged frames that it had no key for. */
		if (hopseal_keymgmt_is_doubted(mesh->keymgmt, old)) {
			hopseal_queue_recall_since(
				mesh, old,
				mesh->doubted_at -
					HOPSEAL_MIN(mesh->doubted_at,
						    HINT_TIME +
							    2 * hopseal_mac_own_sleep(mesh->mac)));
		}
		mesh->links[old].report_owed = !unreachable;
		hopseal_neighbor_update_use(mesh, old);
	}
}

static void adopt(struct hopseal_mesh *mesh, int link)
{
	mesh->search.brief_at = HOPSEAL_NEVER;
	hopseal_search_look(mesh, mesh->parent == HOPSEAL_NO_LINK && mesh->offer.numbered
					  ? LOOK_AFTER_LOSS
					  : LOOK_AFTER_JOIN);
	set_parent(mesh, link, false);
	hopseal_neighbor_update_use(mesh, link);
	mesh->links[link].report_wanted = true;
	mesh->links[link].hold_until =
		mesh->env->now + hopseal_mesh_time(mesh, link, ADOPTION_HOLD);
	mesh->adopted_at = mesh->env->now;
	mesh->detach_at = HOPSEAL_NEVER;
	mesh->connect_failures = 0;
	damp(mesh, &mesh->moves, SETTLE_TIME, MOVE_DOUBLINGS);
	mesh->asks = (struct hopseal_damper){0};
	mesh->resolved = false;
	mesh->place++;
	follow_parent(mesh);
	hopseal_presence_path_changed(mesh);
	announce(mesh);
}

static void forget_hints(struct hopseal_mesh *mesh)
{
	for (size_t i = 0; i < HOPSEAL_HINTS; i++) {
		mesh->hints[i].offer.depth = HOPSEAL_NO_DEPTH;
	}
}

/* What has cut us off may have cut others off too, so no handshake is spent on an old hint. */
static void look_afresh(struct hopseal_mesh *mesh)
{
	forget_hints(mesh);
	hopseal_search_start(mesh, 0);
	hopseal_keymgmt_decline(mesh->keymgmt, mesh->env->now + HINTS_OUTLIVE);
}

void hopseal_parent_doubt(struct hopseal_mesh *mesh)
{
	if (mesh->env->role == HOPSEAL_ROLE_ROUTER && !hopseal_mesh_is_settled(mesh)) {
		look_afresh(mesh);
	}
}

void hopseal_parent_lose(struct hopseal_mesh *mesh, bool unreachable)
{
	bool was_settled = hopseal_mesh_is_settled(mesh);

	mesh->links[mesh->parent].offer.depth = HOPSEAL_NO_DEPTH;
	set_parent(mesh, HOPSEAL_NO_LINK, unreachable);
	mesh->detach_at =
		hopseal_after(mesh->env, hopseal_mesh_time(mesh, HOPSEAL_NO_LINK, REPAIR_TIME));
	mesh->repairs = unreachable && mesh->env->role == HOPSEAL_ROLE_ROUTER;
	mesh->connect_at = mesh->env->now;
	if (was_settled || !mesh->repairs) {
		look_afresh(mesh);
	}
	hopseal_parent_reconsider(mesh);
	announce(mesh);
}

/* Every offer that we hold may rest on our own, so all are dropped with it. */
static void detach(struct hopseal_mesh *mesh)
{
	mesh->offer.depth = HOPSEAL_NO_DEPTH;
	mesh->detach_at = HOPSEAL_NEVER;
	mesh->adopted_at =
		hopseal_after(mesh->env, hopseal_mesh_time(mesh, HOPSEAL_NO_LINK, HOLD_DOWN));
	hopseal_route_forget(mesh, HOPSEAL_NO_LINK);
	for (int link = 0; link < mesh->env->link_end; link++) {
		mesh->links[link].offer.depth = HOPSEAL_NO_DEPTH;
		mesh->links[link].report_owed |= mesh->links[link].child;
	}
	forget_hints(mesh);
	mesh->connect_at = mesh->env->now;
	mesh->connect_failures = 0;
	(void)has_come(mesh, mesh->adopted_at);
	hopseal_search_start(mesh, hopseal_mesh_time(mesh, HOPSEAL_NO_LINK, HOLD_DOWN));
}

static void delay_connecting(struct hopseal_mesh *mesh)
{
	mesh->connect_at = hopseal_after_about(
		mesh->env, hopseal_mesh_time(mesh, HOPSEAL_NO_LINK, CONNECT_FIRST)
				   << mesh->connect_failures);
	mesh->connect_failures = HOPSEAL_MIN(mesh->connect_failures + 1, CONNECT_DOUBLINGS);
	hopseal_parent_reconsider(mesh);
}

static void court(struct hopseal_mesh *mesh, struct hopseal_hint *hint, bool urgent)
{
	/* An orphan does not sit out a poor handshake once it has heard of a far better parent. */
	bool overtakes = urgent && hint_total(hint) < mesh->courted_cost / 2;
	int err;

	if (!overtakes && !has_come(mesh, mesh->connect_at)) {
		return;
	}
	/* Nodes that hear one beacon together must not all answer it together. */
	if (mesh->connect_failures == 0 && mesh->detach_at == HOPSEAL_NEVER) {
		delay_connecting(mesh);
		if (!urgent && hopseal_mesh_is_settled(mesh)) {
			mesh->connect_at += hopseal_random(mesh->env, SETTLE_TIME);
		}
		return;
	}
	err = hopseal_keymgmt_connect(mesh->keymgmt, &hint->addr, urgent);
	mesh->courted_cost = err == 0 ? hint_total(hint) : 0;
	if (err != 0 && err != -EALREADY) {
		delay_connecting(mesh);
		return;
	}
	hopseal_txpower_expect(mesh->txpower, &hint->addr, &hint->path);
	mesh->courted = hint->addr;
	mesh->connect_at = mesh->env->now + hopseal_mesh_time(mesh, HOPSEAL_NO_LINK, CONNECT_TIME);
	(void)has_come(mesh, mesh->connect_at);
}

void hopseal_parent_handshake_ended(struct hopseal_mesh *mesh, const struct hopseal_addr *peer,
				    enum hopseal_reason reason)
{
	struct hopseal_hint *hint = hopseal_hint_find(mesh, peer);
	int link = hopseal_linksec_find(mesh->linksec, peer);

	if (hint != NULL && reason == HOPSEAL_REASON_NONE) {
		*hint = (struct hopseal_hint){0};
	} else if (hint != NULL) {
		hopseal_hint_ban(mesh, hint, reason);
	}
	if (hopseal_addr_equal(peer, &mesh->courted)) {
		/* If this one turns out to have lost its route too, the rest are as stale. */
		if (reason == HOPSEAL_REASON_NONE && mesh->parent == HOPSEAL_NO_LINK &&
		    mesh->offer.numbered) {
			forget_hints(mesh);
		}
		mesh->courted = hopseal_addr_broadcast;
		mesh->courted_cost = 0;
		if (reason != HOPSEAL_REASON_NONE && mesh->parent != HOPSEAL_NO_LINK) {
			damp(mesh, &mesh->moves, SETTLE_TIME, MOVE_DOUBLINGS);
		}
		delay_connecting(mesh);
		/* Leave a new link time to bring its offer. */
		mesh->connect_at += reason == HOPSEAL_REASON_NONE ? HOPSEAL_SECONDS(1) : 0;
	}
	if (reason == HOPSEAL_REASON_NONE || link == HOPSEAL_NO_LINK) {
		return;
	}
	/* The parent has forgotten us and will not have us back. */
	if (link == mesh->parent && !hopseal_keymgmt_is_ready(mesh->keymgmt, link)) {
		hopseal_parent_lose(mesh, false);
	}
	if (link != mesh->parent && reason == HOPSEAL_REASON_PEER_FULL) {
		hopseal_keymgmt_stop_trying(mesh->keymgmt, link);
	}
}

static void find_parent(struct hopseal_mesh *mesh)
{
	int link = best_link(mesh, ALLOWED);
	struct hopseal_hint *hint = best_hint(mesh, 1, ALLOWED);

	if (!has_come(mesh, mesh->adopted_at)) {
		return;
	}
	if (link != HOPSEAL_NO_LINK) {
		adopt(mesh, link);
		return;
	}
	link = best_link(mesh, ANY);
	if (link != HOPSEAL_NO_LINK) {
		ask(mesh, link);
	}
	/* An offer that is not allowed may well be from below, until that has had time to hear. */
	if (hint == NULL && !hopseal_mesh_has_route(mesh) && mesh->search.sent > 2 &&
	    (link == HOPSEAL_NO_LINK || mesh->asks.doublings > 1)) {
		hint = best_hint(mesh, 1, ANSWERS);
	}
	if (hint != NULL) {
		court(mesh, hint, true);
	} else if (link == HOPSEAL_NO_LINK && hopseal_mesh_has_route(mesh) && !mesh->repairs &&
		   mesh->env->now >= mesh->connect_at) {
		detach(mesh);
	}
}

/* Every node below pays for a move, so the more there are, the longer it is put off. */
static bool hesitates(struct hopseal_mesh *mesh)
{
	if (!mesh->resolved) {
		uint32_t below = hopseal_route_count_active(mesh, UINT32_MAX);

		mesh->resolved =
			hopseal_random(mesh->env, below + SUBTREE_HALVING) < SUBTREE_HALVING;
	}
	if (!mesh->resolved) {
		mesh->moves.until = hopseal_after_about(mesh->env, SETTLE_TIME);
		(void)has_come(mesh, mesh->moves.until);
	}
	return !mesh->resolved;
}

static void improve_parent(struct hopseal_mesh *mesh)
{
	bool shaky = !hopseal_mesh_is_settled(mesh);
	uint32_t hop = HOPSEAL_MIN(hopseal_txpower_link_cost(mesh->txpower, mesh->parent),
				   HOPSEAL_COST_MAX);
	uint32_t total = link_total(mesh, mesh->parent);
	/* The hysteresis: a move must save a share of this hop and of the whole way. */
	uint32_t to_beat = shaky ? HOPSEAL_COST_MAX : total - hop / 8 - total / 16;
	enum scope scope = shaky ? ALLOWED : ANY;
	struct hopseal_hint *hint;
	int link;

	follow_parent(mesh);
	if (hopseal_pace_is_crowded(mesh) && mesh->moves.until < mesh->env->now + SETTLE_TIME) {
		mesh->moves.until =
			mesh->env->now + SETTLE_TIME + hopseal_random(mesh->env, SETTLE_CROWDED);
	}
	if (!has_come(mesh, shaky ? mesh->adopted_at + (SETTLE_SHAKY << mesh->moves.doublings) / 2
				  : mesh->moves.until)) {
		return;
	}
	link = best_link(mesh, scope);
	hint = best_hint(mesh, shaky ? 1 : SAMPLES_TO_MOVE, scope);
	link = link != HOPSEAL_NO_LINK && link_total(mesh, link) < to_beat ? link : HOPSEAL_NO_LINK;
	hint = hint != NULL && hint_total(hint) < to_beat ? hint : NULL;
	if ((link != HOPSEAL_NO_LINK || hint != NULL) && !shaky && hesitates(mesh)) {
		return;
	}
	if (link != HOPSEAL_NO_LINK) {
		if (is_candidate(mesh, hopseal_linksec_peer(mesh->linksec, link),
				 &mesh->links[link].offer, ALLOWED)) {
			adopt(mesh, link);
		} else {
			ask(mesh, link);
		}
	} else if (hint != NULL) {
		court(mesh, hint, false);
	} else if (hopseal_mesh_is_asleep(mesh)) {
		hint = best_hint(mesh, 1, ANSWERS);
		if (hint != NULL && hint_total(hint) < to_beat) {
			hopseal_search_look(mesh, LOOK_AGAIN);
		}
	}
}

static void choose(struct hopseal_mesh *mesh)
{
	mesh->choose_at = HOPSEAL_NEVER;
	/* Numbers wrap, so forged ones can stand in a circle in which no request is ever met. */
	if (mesh->env->role == HOPSEAL_ROLE_ROUTER && !hopseal_mesh_has_route(mesh) &&
	    mesh->offer.numbered && has_come(mesh, mesh->adopted_at + NUMBER_LIFE)) {
		mesh->offer.numbered = false;
	}
	if (mesh->parent == HOPSEAL_NO_LINK) {
		find_parent(mesh);
	} else {
		improve_parent(mesh);
	}
}

void hopseal_parent_service(struct hopseal_mesh *mesh)
{
	if (hopseal_mesh_is_sink(mesh)) {
		return;
	}
	if (mesh->parent != HOPSEAL_NO_LINK &&
	    !hopseal_keymgmt_is_doubted(mesh->keymgmt, mesh->parent)) {
		mesh->doubted_at = HOPSEAL_NEVER;
	} else {
		mesh->doubted_at = HOPSEAL_MIN(mesh->doubted_at, mesh->env->now);
	}
	if (hopseal_due(mesh->env, mesh->detach_at)) {
		detach(mesh);
	}
	if (hopseal_due(mesh->env, mesh->choose_at)) {
		choose(mesh);
	}
}
