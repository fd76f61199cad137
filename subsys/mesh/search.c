/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Searches: beacons with no route, at rising power, which nodes that have a route answer.
 *
 * A full search costs a sleeping leaf half a second of listening, so those back off to half an
 * hour. Between them it makes brief ones, which cost about as much as five polls. It also uses
 * those to look for a better parent, since it hears no other beacon. A sleeping router does much
 * the same.
 *
 * Other sleeping routers hear a search only if it calls them first, which takes a whole interval.
 */

#include "mesh/internal.h"

#include "energy/gate.h"

/* In percent of a delivery. */
#define FIRST            400
#define DOUBLINGS        6
#define DOUBLINGS_ASLEEP 11

/* A leaf is to be back within two polls and this long, and has so many tries in that time. */
#define RETURN_TIME  HOPSEAL_SECONDS(60)
#define RETURN_TRIES 4
/* Answers of routers that cannot hear each other collide, so for this long it has one try more. */
#define HOPEFUL_FOR  HOPSEAL_SECONDS(6 * 3600)
/* A leaf whose parent would have answered a brief search makes a full one only after this. */
#define FULL_DELAY   HOPSEAL_SECONDS(10)
/* A search for which the budget could not pay is no reason to back off. */
#define UNPAID_RETRY HOPSEAL_SECONDS(240)
/* This also bounds how long a revoked parent can keep a leaf from hearing of the list. */
#define LOOK_EVERY   HOPSEAL_SECONDS(360)

/* A node that has heard of no sleeping router calls them from this round on, in case. */
#define BLIND_ROUND       5
/* After its first tries it does so only with one full search in so many. */
#define BLIND_FIRST       2
#define BLIND_EVERY       8
#define BLIND_QUIET       HOPSEAL_SECONDS(5)
/* Every so many calls are long enough for any interval. */
#define LONG_CALL_EVERY   4
/* From one survey to the next, and the first after we had to take any parent. */
#define SURVEY_ROUTER     HOPSEAL_SECONDS(1200)
#define SURVEY_LEAF       HOPSEAL_SECONDS(3 * 3600)
#define SURVEY_SOON_SHARE 10
#define SURVEY_LIFE       HOPSEAL_SECONDS(120)

static uint64_t first_wait(const struct hopseal_mesh *mesh)
{
	return hopseal_mesh_time(mesh, HOPSEAL_NO_LINK, FIRST);
}

static bool knows_sleeping_routers(const struct hopseal_mesh *mesh)
{
	return hopseal_window_longest_ms(mesh->mac) != 0;
}

void hopseal_search_start(struct hopseal_mesh *mesh, uint64_t delay)
{
	uint64_t at = hopseal_after(mesh->env,
				    delay + hopseal_random(mesh->env, (uint32_t)first_wait(mesh)));

	if (hopseal_mesh_is_asleep(mesh) && mesh->had_numbered_parent &&
	    !mesh->had_sleeping_parent) {
		mesh->search = (struct hopseal_search){.full_at = at + FULL_DELAY,
						       .full_round = knows_sleeping_routers(mesh)
									     ? BLIND_ROUND
									     : DOUBLINGS_ASLEEP + 1,
						       .brief_at = at};
	} else {
		mesh->search = (struct hopseal_search){.full_at = at,
						       .brief_at = at + FULL_DELAY,
						       .brief_round = HOPSEAL_SEARCHES_STRANDED};
	}
}

void hopseal_search_look(struct hopseal_mesh *mesh, uint64_t delay)
{
	if (hopseal_mesh_is_asleep(mesh)) {
		mesh->search.brief_at =
			HOPSEAL_MIN(mesh->search.brief_at, hopseal_after_about(mesh->env, delay));
	}
}

static void plan_brief(struct hopseal_mesh *mesh)
{
	struct hopseal_search *s = &mesh->search;
	bool hopeful = !knows_sleeping_routers(mesh) && mesh->detached_at <= mesh->env->now &&
		       mesh->env->now - mesh->detached_at < HOPEFUL_FOR;
	uint64_t most =
		(2 * hopseal_mac_own_sleep(mesh->mac) + RETURN_TIME) / (RETURN_TRIES + hopeful);
	uint64_t wait = first_wait(mesh) << s->brief_round;

	if (hopseal_mesh_has_route(mesh) && hopseal_mesh_is_asleep(mesh)) {
		s->brief_at = hopseal_after_about(mesh->env, LOOK_EVERY);
		return;
	}
	s->brief_round += wait < most;
	wait = HOPSEAL_MIN(wait, most);
	s->brief_at = hopseal_after_about(mesh->env, wait / 4) + wait / 8 * 5;
}

static void plan_full(struct hopseal_mesh *mesh)
{
	struct hopseal_search *s = &mesh->search;

	s->full_at = hopseal_after_about(mesh->env, first_wait(mesh) << s->full_round);
	s->full_round =
		HOPSEAL_MIN(s->full_round + 1 + (s->calls > 2 && hopseal_mac_sleeps(mesh->mac)),
			    hopseal_mac_sleeps(mesh->mac) ? DOUBLINGS_ASLEEP : DOUBLINGS);
}

/* Whether to call in case there are sleeping routers, although we have heard of none. */
static bool calls_blindly(const struct hopseal_mesh *mesh)
{
	const struct hopseal_search *s = &mesh->search;
	bool now_and_then = s->fulls % BLIND_EVERY == BLIND_FIRST;

	if (!HOPSEAL_HAS_WINDOWS || !hopseal_mesh_is_stranded(mesh)) {
		return false;
	}
	if (hopseal_mesh_is_asleep(mesh)) {
		return s->full_round > BLIND_ROUND && (!mesh->offer.numbered || now_and_then);
	}
	/* Where other routers search too, a network is forming, and calls would be in its way. */
	return s->full_round >= BLIND_ROUND && mesh->detached_at == HOPSEAL_NEVER &&
	       mesh->env->now >= mesh->check_at + BLIND_QUIET && (s->calls < 2 || now_and_then);
}

/* For how long a full search calls sleeping routers first. */
static uint16_t call_ms(const struct hopseal_mesh *mesh)
{
	const struct hopseal_search *s = &mesh->search;
	uint16_t ms = hopseal_window_longest_ms(mesh->mac);
	/* Routers that have just booted with us are still awake. */
	bool early = !mesh->offer.numbered && s->full_round <= HOPSEAL_SEARCHES_STRANDED;

	if (early || (ms == 0 && !calls_blindly(mesh))) {
		return 0;
	}
	if (s->calls % LONG_CALL_EVERY == LONG_CALL_EVERY - 1) {
		ms = HOPSEAL_WAKE_MAX_MS;
	}
	ms = ms == 0 ? HOPSEAL_WAKE_USUAL_MS : ms;
	return hopseal_dozing_may_call(mesh, ms) ? ms : 0;
}

/* An offer that we have yet to try makes a search needless. */
static bool has_untried_hint(const struct hopseal_mesh *mesh)
{
	for (const struct hopseal_hint *h = mesh->hints; h < &mesh->hints[HOPSEAL_HINTS]; h++) {
		if (hopseal_hint_is_usable(mesh, h) && h->failures == 0 &&
		    hopseal_sequence_allows(mesh, &h->addr, &h->offer)) {
			return true;
		}
	}
	return false;
}

static bool write_search(struct hopseal_mesh *mesh, struct hopseal_message *message, int8_t dbm,
			 unsigned int seeks, uint16_t calls_for)
{
	if (!hopseal_beacon_write(mesh, message, dbm, seeks)) {
		return false;
	}
	message->searches = true;
	message->call_ms = calls_for;
	return true;
}

bool hopseal_search_next(struct hopseal_mesh *mesh, struct hopseal_message *message)
{
	struct hopseal_search *s = &mesh->search;
	bool looks = hopseal_mesh_has_route(mesh) && mesh->env->role == HOPSEAL_ROLE_LEAF;
	unsigned int seeks = mesh->env->role == HOPSEAL_ROLE_ROUTER ? HOPSEAL_SEEKS_AS_ROUTER : 0;
	uint16_t calls_for = 0;
	int8_t dbm;

	if (!looks && hopseal_due(mesh->env, s->full_at)) {
		plan_full(mesh);
		calls_for = call_ms(mesh);
		s->fulls++;
		if (!hopseal_budget_allows(mesh->mac, HOPSEAL_FOR_LOOKING)) {
			seeks |= HOPSEAL_SEEKS_BRIEFLY;
			s->full_at = HOPSEAL_MIN(s->full_at,
						 hopseal_after_about(mesh->env, UNPAID_RETRY));
		}
	} else if (hopseal_mac_sleeps(mesh->mac) && hopseal_due(mesh->env, s->brief_at)) {
		plan_brief(mesh);
		seeks |= HOPSEAL_SEEKS_BRIEFLY;
	} else {
		return false;
	}
	if (!looks && hopseal_mesh_has_route(mesh)) {
		seeks |= HOPSEAL_SEEKS_REPAIR;
	}
	/* A node that has had a parent has outgrown the weakest search. */
	dbm = hopseal_txpower_search(mesh->txpower, looks || calls_for != 0
							    ? HOPSEAL_SEARCHES_STRANDED
							    : s->sent + mesh->offer.numbered);
	s->sent += s->sent < HOPSEAL_SEARCHES_STRANDED;
	if (hopseal_mesh_is_stranded(mesh)) {
		hopseal_parent_reconsider(mesh);
	}
	if (!hopseal_gate_allows(mesh->env, HOPSEAL_WORK_HANDSHAKE)) {
		hopseal_count(mesh->env, looks ? HOPSEAL_REASON_NONE : HOPSEAL_REASON_NO_ENERGY);
		return false;
	}
	if (!looks && has_untried_hint(mesh)) {
		return false;
	}
	s->sent_at = mesh->env->now + HOPSEAL_MS(calls_for);
	seeks |= hopseal_mesh_is_stranded(mesh) ? HOPSEAL_SEEKS_ANYONE : 0;
	s->calls += calls_for != 0;
	s->full_at += calls_for != 0 ? HOPSEAL_MS(calls_for) + HOPSEAL_SEARCH_WINDOW : 0;
	return write_search(mesh, message, dbm, seeks, calls_for);
}

void hopseal_search_plan_survey(struct hopseal_mesh *mesh, bool soon)
{
	uint64_t every = hopseal_mesh_dozes(mesh) ? SURVEY_ROUTER : SURVEY_LEAF;

	if (hopseal_mac_sleeps(mesh->mac)) {
		mesh->search.survey_at =
			hopseal_after_about(mesh->env, soon ? every / SURVEY_SOON_SHARE : every);
	}
}

bool hopseal_search_next_survey(struct hopseal_mesh *mesh, struct hopseal_message *message)
{
	uint16_t ms = hopseal_window_longest_ms(mesh->mac);

	if (ms == 0 || !hopseal_mac_sleeps(mesh->mac) || !hopseal_mesh_is_settled(mesh) ||
	    !hopseal_due(mesh->env, mesh->search.survey_at)) {
		return false;
	}
	hopseal_search_plan_survey(mesh, false);
	if (!hopseal_dozing_may_call(mesh, ms)) {
		return false;
	}
	mesh->search.surveyed_until = mesh->env->now + SURVEY_LIFE;
	return write_search(mesh, message,
			    hopseal_txpower_search(mesh->txpower, HOPSEAL_SEARCHES_STRANDED),
			    hopseal_mesh_dozes(mesh) ? HOPSEAL_SEEKS_BETTER : 0, ms);
}
