/* SPDX-License-Identifier: Apache-2.0 */

/* The beacons of others: a search to answer, a linked neighbour's offer, or a stranger's hint. */

#include "mesh/internal.h"

#include "common/cbor.h"

#define DBM_MIN (-60)
#define DBM_MAX 30

struct beacon {
	const struct hopseal_addr *from;
	struct hopseal_offer offer;
	int dbm;
	int loss_db;
	bool has_room;
	bool names_us;
	uint16_t pace_ms;
	uint32_t seeks;
	struct hopseal_versions versions;
};

static void get_sleeping_offer(struct hopseal_reader *rest, struct hopseal_offer *offer)
{
	int64_t wake_ms = hopseal_cbor_get_int(rest, 0, HOPSEAL_WAKE_MAX_MS);
	int64_t depth = hopseal_cbor_get_int(rest, -1, HOPSEAL_DEPTH_MAX);

	if (HOPSEAL_HAS_WINDOWS && !rest->failed && wake_ms >= HOPSEAL_WAKE_MIN_MS) {
		offer->wake_ms = (uint16_t)wake_ms;
		offer->depth = depth < 0 ? HOPSEAL_NO_DEPTH : (uint8_t)depth;
	}
}

static struct beacon get_beacon(const struct hopseal_mesh *mesh, struct hopseal_reader *r)
{
	struct hopseal_reader rest;
	struct beacon b = {0};

	b.dbm = (int)hopseal_cbor_get_int(r, DBM_MIN, DBM_MAX);
	b.has_room = hopseal_cbor_get_bool(r);
	b.names_us = hopseal_cbor_get_uint(r, UINT32_MAX) == hopseal_short_name(&mesh->env->addr);
	b.offer = hopseal_offer_get(r);
	rest = *r;
	b.pace_ms = hopseal_offer_get_news(&rest, &b.offer);
	b.seeks = hopseal_cbor_get_uint(&rest, UINT32_MAX);
	b.versions.of[HOPSEAL_OBJECT_LIST] = hopseal_cbor_get_uint(&rest, UINT32_MAX);
	if (HOPSEAL_HAS_WINDOWS || HOPSEAL_HAS_ORDERS) {
		get_sleeping_offer(&rest, &b.offer);
		hopseal_keymgmt_get_more_versions(&rest, &b.versions);
	}
	return b;
}

static bool is_search(const struct beacon *b)
{
	return b->offer.depth == HOPSEAL_NO_DEPTH || (b->seeks & HOPSEAL_SEEKS_REPAIR) != 0;
}

/* A node that has a parent states its cost, and wants to hear only of a lower one. */
static bool would_gain(const struct hopseal_mesh *mesh, const struct beacon *b)
{
	uint32_t markup = b->offer.wake_ms != 0 ? hopseal_dozing_least_surcharge(mesh) : 0;
	struct hopseal_path path = {0};

	hopseal_path_add(&path, b->loss_db);
	return !b->names_us &&
	       hopseal_cost_sum(mesh->offer.cost, hopseal_txpower_path_cost(mesh->txpower, &path)) <
		       b->offer.cost - HOPSEAL_MIN(b->offer.cost, markup);
}

static bool deserves_answer(struct hopseal_mesh *mesh, const struct beacon *b)
{
	const uint32_t stranded_router = HOPSEAL_SEEKS_ANYONE | HOPSEAL_SEEKS_AS_ROUTER;
	bool looks = (b->offer.depth == HOPSEAL_NO_DEPTH && b->offer.cost != 0) ||
		     (b->seeks & HOPSEAL_SEEKS_BETTER) != 0;

	/* It could not reach us. */
	if (hopseal_mesh_dozes(mesh) && !b->offer.numbered) {
		return false;
	}
	if (looks && !would_gain(mesh, b)) {
		return false;
	}
	if (hopseal_linksec_find(mesh->linksec, b->from) != HOPSEAL_NO_LINK ||
	    hopseal_keymgmt_has_room(mesh->keymgmt)) {
		return true;
	}
	/* The first release does not say what it is, or how long it has searched. */
	if (!b->offer.numbered || (b->seeks & stranded_router) == stranded_router) {
		return hopseal_keymgmt_expect_router(mesh->keymgmt, b->from) || b->offer.numbered;
	}
	return (b->seeks & HOPSEAL_SEEKS_ANYONE) != 0;
}

/* Whatever else its sender seeks, it should hear of our objects. The first release cannot ask.
 */
static bool lacks_our_news(const struct hopseal_mesh *mesh, const struct beacon *b)
{
	return b->offer.numbered && hopseal_keymgmt_has_news_for(mesh->keymgmt, &b->versions);
}

/* A few calls to a forged slow sleeper would use up what we need to find a real parent. */
static bool is_too_dear(const struct hopseal_mesh *mesh, const struct beacon *b)
{
	return hopseal_mesh_dozes(mesh) &&
	       b->offer.wake_ms >
		       HOPSEAL_MAX(hopseal_window_own_ms(mesh->mac), HOPSEAL_WAKE_USUAL_MS) &&
	       mesh->offer.numbered &&
	       (hopseal_mesh_has_route(mesh) || hopseal_budget_is_flooded(mesh->mac));
}

static void take_hint(struct hopseal_mesh *mesh, struct beacon *b)
{
	int link = hopseal_linksec_find(mesh->linksec, b->from);

	if (link != HOPSEAL_NO_LINK &&
	    (link == mesh->parent || b->offer.depth != HOPSEAL_NO_DEPTH)) {
		/* It has a broadcast key that it has not given us, so it may have rebooted. */
		hopseal_keymgmt_doubt(mesh->keymgmt, link);
	}
	if ((link == HOPSEAL_NO_LINK || link != mesh->parent) && !is_too_dear(mesh, b)) {
		if (is_search(b) || (!b->has_room && !hopseal_mesh_is_stranded(mesh))) {
			b->offer.depth = HOPSEAL_NO_DEPTH;
		}
		hopseal_hint_take(mesh, b->from, &b->offer, b->loss_db);
	}
}

/* Whether it says that our parent has moved or has no route, or that a router has left us. */
static bool upsets_tree(const struct hopseal_mesh *mesh, int link, const struct beacon *b)
{
	const struct hopseal_mesh_link *l = &mesh->links[link];

	if (link == mesh->parent) {
		return b->offer.depth != l->offer.depth;
	}
	return l->child && !b->names_us && !hopseal_mesh_sleeps(mesh, link);
}

enum hopseal_reason hopseal_mesh_beacon(struct hopseal_mesh *mesh, int link,
					const struct hopseal_addr *from, struct hopseal_reader *r,
					int8_t rssi_dbm)
{
	struct beacon b = get_beacon(mesh, r);

	if (r->failed) {
		return HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
	b.from = from;
	b.loss_db = b.dbm - rssi_dbm;
	hopseal_keymgmt_announced(mesh->keymgmt, from, &b.versions, b.offer.wake_ms);
	hopseal_window_heard_of(mesh->mac, b.offer.wake_ms);
	if (hopseal_scan_is_away(mesh)) {
		return HOPSEAL_REASON_NONE;
	}
	if (hopseal_mesh_has_route(mesh) && mesh->env->role != HOPSEAL_ROLE_LEAF &&
	    (((is_search(&b) || (b.seeks & HOPSEAL_SEEKS_BETTER) != 0) &&
	      deserves_answer(mesh, &b)) ||
	     lacks_our_news(mesh, &b))) {
		hopseal_beacons_answer(mesh, b.dbm, (b.seeks & HOPSEAL_SEEKS_BRIEFLY) != 0);
	}
	if (b.seeks == (HOPSEAL_SEEKS_BRIEFLY | HOPSEAL_SEEKS_ANYONE)) {
		hopseal_dozing_heard_orphan(mesh);
	}
	/* Our answer waits for that check, which a brief search would not. */
	if ((b.seeks & (HOPSEAL_SEEKS_AS_ROUTER | HOPSEAL_SEEKS_BRIEFLY)) ==
	    HOPSEAL_SEEKS_AS_ROUTER) {
		hopseal_reports_check_parent(mesh);
	}
	if (b.offer.depth == HOPSEAL_DEPTH_MAX && !hopseal_mesh_has_route(mesh)) {
		hopseal_count(mesh->env, HOPSEAL_REASON_TOO_DEEP);
	}
	if (link == HOPSEAL_NO_LINK) {
		take_hint(mesh, &b);
		return HOPSEAL_REASON_NONE;
	}
	/* Any of its neighbours could have made the beacon, so such news must come in a report. */
	if (upsets_tree(mesh, link, &b)) {
		mesh->links[link].report_wanted = true;
		return HOPSEAL_REASON_NONE;
	}
	if (!is_search(&b)) {
		hopseal_beacons_count(mesh);
	} else if (link != mesh->parent) {
		b.offer.depth = HOPSEAL_NO_DEPTH;
	}
	hopseal_txpower_heard_beacon(mesh->txpower, link, b.loss_db);
	/* A short name may be shared, so it can only show that a node is not our child. */
	if (!b.names_us) {
		hopseal_neighbor_set_child(mesh, link, false);
	}
	return hopseal_neighbor_take_offer(mesh, link, &b.offer, b.pace_ms);
}
