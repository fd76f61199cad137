/* SPDX-License-Identifier: Apache-2.0 */

/* What the mesh does differently in a sleeping router: its price, and when it stays awake. */

#include "mesh/internal.h"

#include "energy/gate.h"

/*
 * In the battery objective's unit, in which a hop at 0 dBm costs about 6,000: for being on
 * batteries, and for each node that already sends through us.
 */
#define SURCHARGE   6000U
#define PER_ORIGIN  250U
#define ORIGINS_MAX 64U
#define ACTIVE_S    900

/* A parent that would keep us awake is taken only if there is no other. */
#define PENALTY 1000000U

/* A network forms, and leaves come back, faster and more cheaply while its routers listen. */
#define AFTER_BOOT      HOPSEAL_SECONDS(30)
#define WELCOME         HOPSEAL_SECONDS(60)
/* Two answers to a search can collide, so each search prolongs the welcome, up to a limit. */
#define WELCOME_MORE    HOPSEAL_SECONDS(40)
#define WELCOME_MOST    HOPSEAL_SECONDS(130)
#define WELCOME_AFTER   HOPSEAL_SECONDS(10)
/* After so long an outage, it is our own searches that have used up the budget. */
#define WELCOME_ALWAYS  HOPSEAL_SECONDS(600)
#define WELCOME_SPACING HOPSEAL_SECONDS(6 * 3600)
#define WELCOME_BURST   (3 * WELCOME_SPACING)

/* After a move, the old window is kept until a leaf has polled twice. */
#define GRACE_LEAST HOPSEAL_SECONDS(40)
#define GRACE_MOST  HOPSEAL_SECONDS(300)

/*
 * A tree of sleeping routers carries only a few frames a second, and once it jams, repeats keep it
 * so. A router that sees more frames pushed back than this listens at the shortest interval.
 */
#define JAM_SPACING HOPSEAL_SECONDS(2)
#define JAM_BURST   (24 * JAM_SPACING)
#define JAM_TIME    HOPSEAL_SECONDS(240)

uint32_t hopseal_dozing_least_surcharge(const struct hopseal_mesh *mesh)
{
	return mesh->env->settings[HOPSEAL_SETTING_TXPOWER_OBJECTIVE] == HOPSEAL_OBJECTIVE_BATTERY
		       ? SURCHARGE
		       : 0;
}

uint32_t hopseal_dozing_surcharge(const struct hopseal_mesh *mesh)
{
	if (!hopseal_mesh_dozes(mesh) || hopseal_dozing_least_surcharge(mesh) == 0) {
		return 0;
	}
	return SURCHARGE +
	       PER_ORIGIN * HOPSEAL_MIN(hopseal_route_count_active(mesh, ACTIVE_S), ORIGINS_MAX);
}

uint32_t hopseal_dozing_penalty(const struct hopseal_mesh *mesh, bool knows_windows)
{
	return hopseal_mesh_dozes(mesh) && !knows_windows ? PENALTY : 0;
}

bool hopseal_dozing_may_call(const struct hopseal_mesh *mesh, uint16_t ms)
{
	return hopseal_budget_allows(mesh->mac, HOPSEAL_FOR_LOOKING) &&
	       hopseal_gate_allows_radio(mesh->env, HOPSEAL_MS(ms) + HOPSEAL_SEARCH_WINDOW);
}

static void stay_awake(struct hopseal_mesh *mesh, uint64_t time)
{
	if (hopseal_mesh_dozes(mesh) && hopseal_gate_allows_radio(mesh->env, time)) {
		hopseal_window_open(mesh->mac, time);
	}
}

void hopseal_dozing_stay_awake(struct hopseal_mesh *mesh)
{
	stay_awake(mesh, AFTER_BOOT);
}

void hopseal_dozing_attached(struct hopseal_mesh *mesh)
{
	uint64_t now = mesh->env->now;
	uint64_t full_at = HOPSEAL_MAX(mesh->welcomes_full_at, now) + WELCOME_SPACING;
	bool first = mesh->detached_at == HOPSEAL_NEVER;

	if (!(first || now >= mesh->detached_at + WELCOME_AFTER) || full_at > now + WELCOME_BURST) {
		return;
	}
	mesh->welcomes_full_at = full_at;
	if ((first || mesh->had_sleepers) &&
	    (hopseal_budget_allows(mesh->mac, HOPSEAL_FOR_LOOKING) ||
	     now >= (first ? mesh->env->started_at : mesh->detached_at) + WELCOME_ALWAYS)) {
		mesh->welcome_ends_by = now + WELCOME_MOST;
		stay_awake(mesh, WELCOME);
	}
	/* The other orphans' searches may have used up what their handshakes now need. */
	hopseal_budget_proved(mesh->mac, false);
}

void hopseal_dozing_heard_orphan(struct hopseal_mesh *mesh)
{
	uint64_t now = mesh->env->now;

	if (now < mesh->welcome_ends_by && hopseal_window_is_open(mesh->mac)) {
		stay_awake(mesh, HOPSEAL_MIN(WELCOME_MORE, mesh->welcome_ends_by - now));
	}
}

static uint64_t grace_of(const struct hopseal_mesh *mesh)
{
	uint64_t grace = GRACE_LEAST;

	for (int link = 0; link < mesh->env->link_end; link++) {
		if (mesh->links[link].child) {
			grace = HOPSEAL_MAX(grace, 2 * hopseal_mac_peer_sleep(mesh->mac, link));
		}
	}
	return HOPSEAL_MIN(grace, GRACE_MOST);
}

void hopseal_dozing_note_jam(struct hopseal_mesh *mesh)
{
	uint64_t now = mesh->env->now;

	/* During an outage the queues are full too, and listening would not empty them. */
	if (!hopseal_mesh_dozes(mesh) || !hopseal_mesh_is_settled(mesh) ||
	    hopseal_budget_is_flooded(mesh->mac)) {
		return;
	}
	mesh->jam_full_at = HOPSEAL_MAX(mesh->jam_full_at, now) + JAM_SPACING;
	if (mesh->jam_full_at > now + JAM_BURST) {
		mesh->jam_full_at = now + JAM_BURST;
		mesh->brisk_until = HOPSEAL_MAX(mesh->brisk_until, now + JAM_TIME);
	}
}

static void keep_pace(struct hopseal_mesh *mesh)
{
	bool brisk = !hopseal_due(mesh->env, mesh->brisk_until) && !hopseal_gate_is_on(mesh->env);

	if (brisk != hopseal_window_is_brisk(mesh->mac) &&
	    hopseal_window_set_brisk(mesh->mac, brisk, grace_of(mesh))) {
		hopseal_keymgmt_greet_all(mesh->keymgmt);
	}
}

void hopseal_dozing_service(struct hopseal_mesh *mesh)
{
	bool needed = false;

	if (!hopseal_mesh_dozes(mesh)) {
		return;
	}
	keep_pace(mesh);
	for (int link = 0; link < mesh->env->link_end; link++) {
		if (link == mesh->parent || mesh->links[link].child) {
			needed |= !hopseal_mesh_knows_windows(mesh, link);
			mesh->had_sleepers |=
				link != mesh->parent && (hopseal_mesh_sleeps(mesh, link) ||
							 hopseal_mesh_peer_dozes(mesh, link));
		}
	}
	hopseal_window_hold_open(mesh->mac,
				 needed && hopseal_gate_allows(mesh->env, HOPSEAL_WORK_HANDSHAKE));
	if (hopseal_window_clashes(mesh->mac)) {
		hopseal_window_move(mesh->mac, grace_of(mesh));
		/* The answer brings a frame whose time our next report can name. */
		if (mesh->parent != HOPSEAL_NO_LINK) {
			mesh->links[mesh->parent].report_wanted = true;
		}
	}
}
