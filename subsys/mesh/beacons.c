/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The beacons of a node that offers a route: on a Trickle timer (RFC 6206), and in answer to a
 * search. Only authenticated beacons touch Trickle.
 */

#include "mesh/internal.h"

#include "common/cbor.h"

#define INTERVAL_MIN HOPSEAL_SECONDS(2)
#define DOUBLINGS    6
#define REDUNDANCY   4

/* Answers to full searches, which wait for them, and to brief ones, which do not. */
#define ANSWER_SPACING  HOPSEAL_SECONDS(4)
#define ANSWER_BURST    (4 * ANSWER_SPACING)
#define BRIEF_SPACING   HOPSEAL_MS(250)
#define BRIEF_BURST     (8 * BRIEF_SPACING)
/* An answer is a little stronger than the search that it answers. */
#define ANSWER_EXTRA_DB 4

/* Beacons let others find a better parent, so they go further than our dependants need. */
#define DISCOVERY_DBM   0
#define DISCOVERY_EVERY 8
/* So many go at full power when a route returns, since searches have thinned out by then. */
#define LOUD_BEACONS    4

void hopseal_beacons_count(struct hopseal_mesh *mesh)
{
	mesh->beacons.heard += mesh->beacons.heard < REDUNDANCY;
}

static void begin_interval(struct hopseal_mesh *mesh, uint8_t doublings)
{
	struct hopseal_beacons *b = &mesh->beacons;

	b->doublings = doublings;
	b->heard = 0;
	b->send_at = hopseal_after_about(mesh->env, (INTERVAL_MIN << doublings) / 2);
	b->interval_end = mesh->env->now + (INTERVAL_MIN << doublings);
}

void hopseal_beacons_reset(struct hopseal_mesh *mesh)
{
	struct hopseal_beacons *b = &mesh->beacons;

	if (b->doublings > 0 || b->send_at == HOPSEAL_NEVER || mesh->env->now >= b->interval_end) {
		begin_interval(mesh, 0);
	}
}

void hopseal_beacons_cost_changed(struct hopseal_mesh *mesh)
{
	uint32_t stated = mesh->beacons.stated_cost;

	if (mesh->offer.cost > stated + stated / 2 || mesh->offer.cost < stated - stated / 3) {
		hopseal_beacons_reset(mesh);
	}
}

void hopseal_beacons_announce(struct hopseal_mesh *mesh, uint8_t count)
{
	mesh->beacons.announced = HOPSEAL_MAX(mesh->beacons.announced, count);
}

void hopseal_beacons_restart(struct hopseal_mesh *mesh)
{
	hopseal_beacons_reset(mesh);
	hopseal_beacons_announce(mesh, mesh->detached_at != HOPSEAL_NEVER ? 2 : 0);
	mesh->beacons.loud = LOUD_BEACONS;
	mesh->beacons.answer_dbm = DISCOVERY_DBM;
	mesh->beacons.answer_at = hopseal_after_about(mesh->env, HOPSEAL_SEARCH_WINDOW);
}

uint32_t hopseal_short_name(const struct hopseal_addr *addr)
{
	struct hopseal_reader r = hopseal_reader_of(hopseal_span_of(&addr->bytes[4], 4));

	return hopseal_get_be(&r, 4);
}

bool hopseal_beacon_write(struct hopseal_mesh *mesh, struct hopseal_message *message, int8_t dbm,
			  unsigned int seeks)
{
	bool more = hopseal_keymgmt_has_more_versions(mesh->keymgmt);
	struct hopseal_writer *w;

	if (hopseal_linksec_broadcast(mesh->linksec)->index == 0) {
		return false;
	}
	w = hopseal_linksec_begin(mesh->linksec, message, HOPSEAL_TRAFFIC_BEACON, HOPSEAL_NO_LINK,
				  &hopseal_addr_broadcast);
	message->beacon_dbm = dbm;
	hopseal_cbor_put_int(w, HOPSEAL_CONTROL_BEACON);
	hopseal_cbor_put_int(w, dbm);
	hopseal_cbor_put_bool(w, hopseal_keymgmt_has_room(mesh->keymgmt));
	hopseal_cbor_put_int(
		w, mesh->parent == HOPSEAL_NO_LINK
			   ? 0
			   : hopseal_short_name(hopseal_linksec_peer(mesh->linksec, mesh->parent)));
	/* A node that cannot reach a sleeping router must not see its offer. */
	hopseal_offer_put(mesh, w, hopseal_mesh_dozes(mesh));
	hopseal_offer_put_news(mesh, w);
	hopseal_cbor_put_int(w, seeks);
	hopseal_cbor_put_int(w, hopseal_keymgmt_list_version(mesh->keymgmt));
	if (hopseal_mesh_dozes(mesh) || more) {
		hopseal_cbor_put_int(w, hopseal_window_own_ms(mesh->mac));
		hopseal_cbor_put_int(w, hopseal_mesh_has_route(mesh) ? mesh->offer.depth : -1);
	}
	if (more) {
		hopseal_keymgmt_put_more_versions(mesh->keymgmt, w);
	}
	message->expects_answer = (seeks & HOPSEAL_SEEKS_BRIEFLY) != 0;
	mesh->beacons.stated_cost = mesh->offer.cost;
	mesh->pace.stated_ms = hopseal_pace_ms(mesh);
	return true;
}

static bool has_children(const struct hopseal_mesh *mesh)
{
	for (int link = 0; link < mesh->env->link_end; link++) {
		if (mesh->links[link].child) {
			return true;
		}
	}
	return false;
}

void hopseal_beacons_tell_children(struct hopseal_mesh *mesh)
{
	struct hopseal_beacons *b = &mesh->beacons;

	for (int link = 0; link < mesh->env->link_end; link++) {
		mesh->links[link].report_owed |=
			mesh->links[link].child && hopseal_mesh_peer_dozes(mesh, link);
	}
	if (has_children(mesh) && b->answer_at == HOPSEAL_NEVER) {
		b->answer_dbm = DISCOVERY_DBM;
		b->answer_at = hopseal_after_about(mesh->env, INTERVAL_MIN / 2);
	}
}

/* Where nothing has changed for minutes, few beacons need reach past our dependants. */
static int timed_dbm(const struct hopseal_mesh *mesh)
{
	const struct hopseal_beacons *b = &mesh->beacons;

	return hopseal_txpower_is_quiet(mesh->txpower) && b->doublings == DOUBLINGS &&
			       b->timed % DISCOVERY_EVERY != 0
		       ? INT8_MIN
		       : DISCOVERY_DBM;
}

bool hopseal_beacons_next(struct hopseal_mesh *mesh, struct hopseal_message *message)
{
	struct hopseal_beacons *b = &mesh->beacons;
	bool answers;
	bool timed;
	int8_t dbm;

	answers = hopseal_due(mesh->env, b->answer_at);
	timed = hopseal_due(mesh->env, b->send_at);
	if (timed) {
		b->send_at = HOPSEAL_NEVER;
		/* Nobody else's beacon can stand in for ours to our children. */
		timed = b->heard < REDUNDANCY || has_children(mesh) || b->announced > 0;
	}
	if (b->send_at == HOPSEAL_NEVER && hopseal_due(mesh->env, b->interval_end)) {
		begin_interval(mesh, HOPSEAL_MIN(b->doublings + 1, DOUBLINGS));
	}
	if (answers) {
		b->answer_at = HOPSEAL_NEVER;
	}
	if (!answers && !timed) {
		return false;
	}
	b->timed += timed;
	dbm = (int8_t)(answers ? b->answer_dbm : timed_dbm(mesh));
	if (b->loud > 0) {
		b->loud--;
		dbm = INT8_MAX;
	}
	if (!hopseal_beacon_write(mesh, message, hopseal_txpower_broadcast(mesh->txpower, dbm),
				  0)) {
		return false;
	}
	if (b->announced > 0) {
		uint16_t ms = hopseal_window_longest_ms(mesh->mac);

		b->announced--;
		message->call_ms = hopseal_dozing_may_call(mesh, ms) ? ms : 0;
	}
	return true;
}

/* Anyone can search, so answers have a rate of their own. */
void hopseal_beacons_answer(struct hopseal_mesh *mesh, int dbm, bool brief)
{
	struct hopseal_beacons *b = &mesh->beacons;
	uint64_t now = mesh->env->now;
	uint64_t full_at = HOPSEAL_MAX(b->answers_full_at[brief], now);
	bool owed = b->answer_at != HOPSEAL_NEVER;
	uint64_t at;

	if ((brief && full_at >= now + BRIEF_BURST) ||
	    !hopseal_budget_allows(mesh->mac, HOPSEAL_FOR_ANSWER)) {
		return;
	}
	dbm += ANSWER_EXTRA_DB;
	b->answer_dbm = (int8_t)(owed ? HOPSEAL_MAX(b->answer_dbm, dbm) : dbm);
	if (brief) {
		full_at += BRIEF_SPACING;
		at = now + hopseal_random(mesh->env, (uint32_t)HOPSEAL_BRIEF_WINDOW);
	} else if (!owed) {
		full_at += ANSWER_SPACING;
		at = HOPSEAL_MAX(full_at, now + ANSWER_BURST) - ANSWER_BURST +
		     hopseal_random(mesh->env, (uint32_t)HOPSEAL_SEARCH_WINDOW);
	} else {
		return;
	}
	b->answers_full_at[brief] = full_at;
	b->answer_at = HOPSEAL_MIN(b->answer_at, at);
}
