/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Chooses the parent with the least cost to the sink.
 *
 * It adopts only an offer that cannot come from below it, and asks for a newer sequence number to
 * make a better one so.
 *
 * A move costs a handshake and a frame from each node below. Where those crowd the air, links look
 * worse and still more nodes move, until little else gets through. So both are damped.
 */

#include "mesh/internal.h"

#include <errno.h>

/* A working parent is kept at least this long, and is left only for a node heard this often. */
#define SETTLE_TIME     HOPSEAL_SECONDS(20)
#define SAMPLES_TO_MOVE 3
#define MOVE_DOUBLINGS  4
/* Where the air is crowded, links look worse than they are, and no parent is left for a gain. */
#define SETTLE_CROWDED  HOPSEAL_SECONDS(300)
/* A node with so many below it lets every other chance to move pass. */
#define SUBTREE_HALVING 4
/* A sleeper looks round again this soon after a promising hint. */
#define LOOK_AGAIN      HOPSEAL_SECONDS(5)
/* Requests for a newer sequence number. */
#define ASK_FIRST       HOPSEAL_SECONDS(1)
#define ASK_DOUBLINGS   3
/* Nobody is below a router that has been without a route for so long. */
#define NUMBER_LIFE     HOPSEAL_SECONDS(120)
/* After an outage a whole network hears of a route at once, and most of it needs no handshake. */
#define RETURN_SPREAD   HOPSEAL_SECONDS(3)
/* A shaky parent is left for anything that works. */
#define SETTLE_SHAKY    HOPSEAL_SECONDS(5)

/* In percent of a delivery. A handshake ends in an event; the first is in case none comes. */
#define CONNECT_TIME      8000
#define CONNECT_PATIENCE  800
#define CONNECT_FIRST     120
#define CONNECT_DOUBLINGS 6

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
	if (hopseal_parent_has_come(mesh, mesh->asks.until)) {
		hopseal_sequence_ask(mesh, link);
		damp(mesh, &mesh->asks, ASK_FIRST, ASK_DOUBLINGS);
		(void)hopseal_parent_has_come(mesh, mesh->asks.until);
	}
}

static void move_to(struct hopseal_mesh *mesh, int link)
{
	damp(mesh, &mesh->moves, SETTLE_TIME, MOVE_DOUBLINGS);
	mesh->asks = (struct hopseal_damper){0};
	mesh->resolved = false;
	hopseal_parent_adopt(mesh, link);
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
	bool overtakes = urgent && hopseal_hint_total(hint) < mesh->courted_cost / 2 &&
			 mesh->env->now + hopseal_mesh_time(mesh, HOPSEAL_NO_LINK,
							    CONNECT_TIME - CONNECT_PATIENCE) >
				 mesh->connect_at;
	int err;

	if (!overtakes && !hopseal_parent_has_come(mesh, mesh->connect_at)) {
		return;
	}
	/* Nodes that hear one beacon together must not all answer it together. */
	if (mesh->connect_failures == 0 && mesh->detach_at == HOPSEAL_NEVER) {
		delay_connecting(mesh);
		if (!urgent && hopseal_mesh_is_settled(mesh)) {
			mesh->connect_at += hopseal_random(mesh->env, SETTLE_TIME);
		} else if (hopseal_mesh_is_stranded(mesh) && mesh->offer.numbered) {
			mesh->connect_at += hopseal_random(mesh->env, RETURN_SPREAD);
		}
		return;
	}
	err = hopseal_keymgmt_connect(mesh->keymgmt, &hint->addr, urgent);
	mesh->courted_cost = err == 0 ? hopseal_hint_total(hint) : 0;
	if (err != 0 && err != -EALREADY) {
		delay_connecting(mesh);
		return;
	}
	hopseal_txpower_expect(mesh->txpower, &hint->addr, &hint->path);
	hopseal_window_expect(mesh->mac, &hint->addr, hint->offer.wake_ms);
	mesh->courted = hint->addr;
	mesh->connect_at = mesh->env->now + hopseal_mesh_time(mesh, HOPSEAL_NO_LINK, CONNECT_TIME);
	(void)hopseal_parent_has_come(mesh, mesh->connect_at);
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
			hopseal_hints_forget(mesh);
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
	int link = hopseal_best_link(mesh, HOPSEAL_ALLOWED);
	struct hopseal_hint *hint = hopseal_best_hint(mesh, 1, HOPSEAL_ALLOWED);

	if (!hopseal_parent_has_come(mesh, mesh->adopted_at)) {
		return;
	}
	if (link != HOPSEAL_NO_LINK) {
		move_to(mesh, link);
		return;
	}
	link = hopseal_best_link(mesh, HOPSEAL_ANY);
	if (link != HOPSEAL_NO_LINK) {
		ask(mesh, link);
	}
	/* An offer that is not allowed may well be from below, until that has had time to hear. */
	if (hint == NULL && !hopseal_mesh_has_route(mesh) && mesh->search.sent > 2 &&
	    (link == HOPSEAL_NO_LINK || mesh->asks.doublings > 1)) {
		hint = hopseal_best_hint(mesh, 1, HOPSEAL_ANSWERS);
	}
	if (hint != NULL) {
		court(mesh, hint, true);
	} else if (link == HOPSEAL_NO_LINK && hopseal_mesh_has_route(mesh) && !mesh->repairs &&
		   mesh->env->now >= mesh->connect_at) {
		hopseal_parent_detach(mesh);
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
		(void)hopseal_parent_has_come(mesh, mesh->moves.until);
	}
	return !mesh->resolved;
}

static void improve_parent(struct hopseal_mesh *mesh)
{
	bool shaky = !hopseal_mesh_is_settled(mesh);
	uint32_t hop = HOPSEAL_MIN(hopseal_txpower_link_cost(mesh->txpower, mesh->parent),
				   HOPSEAL_COST_MAX);
	uint32_t total = hopseal_link_total(mesh, mesh->parent);
	/* The hysteresis: a move must save a share of this hop and of the whole way. */
	uint32_t to_beat = shaky ? HOPSEAL_COST_MAX : total - hop / 8 - total / 16;
	enum hopseal_scope scope = shaky ? HOPSEAL_ALLOWED : HOPSEAL_ANY;
	/* A call is too dear to repeat, and the link will be measured before we move. */
	bool surveyed = mesh->env->now < mesh->search.surveyed_until;
	struct hopseal_hint *hint;
	int link;

	hopseal_parent_follow(mesh);
	if (hopseal_mesh_is_crowded(mesh) && mesh->moves.until < mesh->env->now + SETTLE_TIME) {
		mesh->moves.until =
			mesh->env->now + SETTLE_TIME + hopseal_random(mesh->env, SETTLE_CROWDED);
	}
	if (!hopseal_parent_has_come(
		    mesh, shaky ? mesh->adopted_at + (SETTLE_SHAKY << mesh->moves.doublings) / 2
				: mesh->moves.until)) {
		return;
	}
	link = hopseal_best_link(mesh, scope);
	hint = hopseal_best_hint(mesh, shaky || surveyed ? 1 : SAMPLES_TO_MOVE, scope);
	hint = shaky || hopseal_budget_allows(mesh->mac, HOPSEAL_FOR_LOOKING) ? hint : NULL;
	link = link != HOPSEAL_NO_LINK && hopseal_link_total(mesh, link) < to_beat
		       ? link
		       : HOPSEAL_NO_LINK;
	hint = hint != NULL && hopseal_hint_total(hint) < to_beat ? hint : NULL;
	if ((link != HOPSEAL_NO_LINK || hint != NULL) && !shaky && hesitates(mesh)) {
		return;
	}
	if (link != HOPSEAL_NO_LINK) {
		if (hopseal_sequence_allows(mesh, hopseal_linksec_peer(mesh->linksec, link),
					    &mesh->links[link].offer)) {
			move_to(mesh, link);
		} else {
			ask(mesh, link);
		}
	} else if (hint != NULL) {
		court(mesh, hint, false);
	} else if (hopseal_mesh_is_asleep(mesh)) {
		hint = hopseal_best_hint(mesh, 1, HOPSEAL_ANSWERS);
		if (hint != NULL && hopseal_hint_total(hint) < to_beat) {
			hopseal_search_look(mesh, LOOK_AGAIN);
		}
	}
}

static void choose(struct hopseal_mesh *mesh)
{
	mesh->choose_at = HOPSEAL_NEVER;
	/* Numbers wrap, so forged ones can stand in a circle in which no request is ever met. */
	if (mesh->env->role == HOPSEAL_ROLE_ROUTER && !hopseal_mesh_has_route(mesh) &&
	    mesh->offer.numbered && hopseal_parent_has_come(mesh, mesh->adopted_at + NUMBER_LIFE)) {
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
		hopseal_parent_detach(mesh);
	}
	if (hopseal_due(mesh->env, mesh->choose_at)) {
		choose(mesh);
	}
}
