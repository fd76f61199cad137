/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Taking a parent and losing one. A router whose parent stops answering keeps up its own offer for
 * a while, in which it may find another. Otherwise it withdraws that offer and searches.
 */

#include "mesh/internal.h"

/* These three are in percent of a delivery. */
#define REPAIR_TIME   2400
#define HOLD_DOWN     400
/* A new parent may have evicted our link, and its hint should come before any data goes. */
#define ADOPTION_HOLD 40

/* Among sleeping routers, a repair takes up to so many intervals more. */
#define REPAIR_CALLS 10

/* A sleeper looks round this soon after it had to take any parent, or else this soon. */
#define LOOK_AFTER_LOSS HOPSEAL_SECONDS(120)
#define LOOK_AFTER_JOIN HOPSEAL_SECONDS(360)
/* A parent that has lost our key says so within this, and two polls, of acknowledging a frame. */
#define HINT_TIME       HOPSEAL_SECONDS(2)
/* For how long others may go on calling on us for a route that we have lost. */
#define HINTS_OUTLIVE   HOPSEAL_SECONDS(15)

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

static void announce(struct hopseal_mesh *mesh)
{
	struct hopseal_event event = {.type = HOPSEAL_EVENT_PARENT};

	if (mesh->parent != HOPSEAL_NO_LINK) {
		event.route.depth = mesh->offer.depth;
		event.route.cost = mesh->offer.cost;
	}
	mesh->env->emit(mesh->env, &event, mesh->parent);
}

void hopseal_parent_follow(struct hopseal_mesh *mesh)
{
	const struct hopseal_mesh_link *l = &mesh->links[mesh->parent];

	if (l->unvetted) {
		return;
	}
	if (!hopseal_mesh_has_route(mesh)) {
		hopseal_beacons_restart(mesh);
		hopseal_dozing_attached(mesh);
	}
	if (hopseal_mesh_is_settled(mesh)) {
		hopseal_keymgmt_decline(mesh->keymgmt, 0);
	}
	mesh->offer.depth = l->offer.depth + 1;
	mesh->offer.cost =
		hopseal_cost_sum(hopseal_link_total(mesh, mesh->parent) -
					 hopseal_txpower_link_loudness(mesh->txpower, mesh->parent),
				 hopseal_dozing_surcharge(mesh));
	mesh->had_numbered_parent = l->offer.numbered;
	mesh->had_sleeping_parent = hopseal_mesh_peer_dozes(mesh, mesh->parent);
	hopseal_sequence_follow(mesh);
	hopseal_beacons_cost_changed(mesh);
}

/* A parent's radio may have acknowledged frames that it had no key for. */
static void recall_unread(struct hopseal_mesh *mesh, int link)
{
	uint64_t before =
		HINT_TIME + 2 * hopseal_mac_own_sleep(mesh->mac) +
		(hopseal_mesh_dozes(mesh) ? HOPSEAL_PROBE_AFTER + HOPSEAL_PROBE_JITTER : 0);

	if (hopseal_keymgmt_is_doubted(mesh->keymgmt, link)) {
		hopseal_queue_recall_since(
			mesh, link, mesh->doubted_at - HOPSEAL_MIN(mesh->doubted_at, before));
	}
}

static void set_parent(struct hopseal_mesh *mesh, int link, bool unreachable)
{
	int old = mesh->parent;

	mesh->parent = link;
	hopseal_txpower_set_parent(mesh->txpower, link);
	hopseal_pace_new_parent(mesh);
	if (old != HOPSEAL_NO_LINK) {
		recall_unread(mesh, old);
		mesh->links[old].report_owed = !unreachable;
		hopseal_neighbor_update_use(mesh, old);
	}
}

void hopseal_parent_adopt(struct hopseal_mesh *mesh, int link)
{
	mesh->search.brief_at = HOPSEAL_NEVER;
	hopseal_search_look(mesh, mesh->parent == HOPSEAL_NO_LINK && mesh->offer.numbered
					  ? LOOK_AFTER_LOSS
					  : LOOK_AFTER_JOIN);
	hopseal_search_plan_survey(mesh, mesh->parent == HOPSEAL_NO_LINK ||
						 !hopseal_mesh_is_settled(mesh));
	set_parent(mesh, link, false);
	hopseal_neighbor_update_use(mesh, link);
	mesh->links[link].report_wanted = true;
	mesh->links[link].hold_until =
		mesh->env->now + hopseal_mesh_time(mesh, link, ADOPTION_HOLD);
	mesh->adopted_at = mesh->env->now;
	mesh->detach_at = HOPSEAL_NEVER;
	mesh->connect_failures = 0;
	mesh->place++;
	hopseal_parent_follow(mesh);
	hopseal_presence_path_changed(mesh);
	announce(mesh);
}

/* What has cut us off may have cut others off too, so no handshake is spent on an old hint. */
static void look_afresh(struct hopseal_mesh *mesh)
{
	hopseal_hints_forget(mesh);
	hopseal_search_start(mesh, 0);
	hopseal_keymgmt_decline(mesh->keymgmt, mesh->env->now + HINTS_OUTLIVE);
}

void hopseal_mesh_distrust_parent(struct hopseal_mesh *mesh, bool distrusted)
{
	if (mesh->parent != HOPSEAL_NO_LINK && mesh->links[mesh->parent].distrusted != distrusted) {
		mesh->links[mesh->parent].distrusted = distrusted;
		/* The search must state the new cost, or nobody would answer it. */
		hopseal_search_look(mesh, HOPSEAL_SECONDS(1));
		hopseal_parent_reconsider(mesh);
	}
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
	uint16_t calls_ms = hopseal_window_longest_ms(mesh->mac);

	mesh->links[mesh->parent].offer.depth = HOPSEAL_NO_DEPTH;
	set_parent(mesh, HOPSEAL_NO_LINK, unreachable);
	mesh->detach_at =
		hopseal_after(mesh->env, hopseal_mesh_time(mesh, HOPSEAL_NO_LINK, REPAIR_TIME) +
						 REPAIR_CALLS * HOPSEAL_MS(calls_ms));
	mesh->repairs = unreachable && mesh->env->role == HOPSEAL_ROLE_ROUTER;
	mesh->connect_at = mesh->env->now;
	if (was_settled || !mesh->repairs) {
		look_afresh(mesh);
	}
	hopseal_parent_reconsider(mesh);
	announce(mesh);
}

/* Every offer that we hold may rest on our own, so all are dropped with it. */
void hopseal_parent_detach(struct hopseal_mesh *mesh)
{
	mesh->offer.depth = HOPSEAL_NO_DEPTH;
	mesh->detach_at = HOPSEAL_NEVER;
	mesh->detached_at = mesh->env->now;
	mesh->adopted_at =
		hopseal_after(mesh->env, hopseal_mesh_time(mesh, HOPSEAL_NO_LINK, HOLD_DOWN));
	hopseal_route_forget(mesh, HOPSEAL_NO_LINK);
	for (int link = 0; link < mesh->env->link_end; link++) {
		mesh->links[link].offer.depth = HOPSEAL_NO_DEPTH;
		mesh->links[link].report_owed |= mesh->links[link].child;
	}
	hopseal_hints_forget(mesh);
	mesh->connect_at = mesh->env->now;
	mesh->connect_failures = 0;
	(void)hopseal_parent_has_come(mesh, mesh->adopted_at);
	hopseal_search_start(mesh, hopseal_mesh_time(mesh, HOPSEAL_NO_LINK, HOLD_DOWN));
}
