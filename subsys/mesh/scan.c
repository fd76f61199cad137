/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Keeps the radio on the network's channel, and looks on the others for a network that has moved.
 *
 * A visit is one search. Whoever answers it with a newer channel order is asked for that, and only
 * the verified order moves us. No parent is ever taken on a visit.
 */

#include "mesh/internal.h"

#include "energy/gate.h"

#define FIRST_SWEEP  HOPSEAL_SECONDS(120)
/* At home between two visits, to hear a parent that comes back. */
#define BETWEEN      HOPSEAL_SECONDS(2)
#define VISIT_MAX    HOPSEAL_SECONDS(4)
#define ANSWER_SLACK HOPSEAL_MS(100)

/* A node that listens anyway sweeps often at first. */
#define EAGER_SWEEPS 12
#define LATER_SWEEP  HOPSEAL_SECONDS(600)

/* A sleeper's waits, in minutes. Calling sleeping routers is dear, so the first sweep does not. */
static const uint16_t asleep_min[] = {10, 21, 25, 25, 25, 120, 240, 480, 720};
#define SILENT_SWEEPS   1
#define LONG_CALL_EVERY 4

static void plan_sweep(struct hopseal_mesh *mesh)
{
	struct hopseal_scan *scan = &mesh->scan;
	uint64_t wait = scan->sweeps < EAGER_SWEEPS ? FIRST_SWEEP : LATER_SWEEP;

	if (hopseal_mac_sleeps(mesh->mac)) {
		wait = HOPSEAL_SECONDS(
			60U * asleep_min[HOPSEAL_MIN(scan->sweeps, HOPSEAL_COUNT(asleep_min) - 1)]);
	}
	scan->visits = 0;
	/* Nodes that were cut off together sweep at different times. */
	scan->at = mesh->env->now + wait + wait / 1024 * mesh->env->addr.bytes[7];
}

static uint16_t call_ms(const struct hopseal_mesh *mesh)
{
	const struct hopseal_scan *scan = &mesh->scan;
	uint16_t ms = hopseal_window_longest_ms(mesh->mac);
	/* A member that has met no sleeping router has little reason to expect one. */
	size_t silent =
		ms == 0 && mesh->offer.numbered ? HOPSEAL_COUNT(asleep_min) - 1 : SILENT_SWEEPS;

	/* Where the air is jammed, nobody would hear a call. */
	if (!HOPSEAL_HAS_WINDOWS || hopseal_mac_is_crowded(mesh->mac) ||
	    (hopseal_mac_sleeps(mesh->mac) ? scan->sweeps < silent
					   : ms == 0 && scan->sweeps % 2 == 0)) {
		return 0;
	}
	if (ms == 0) {
		ms = scan->sweeps % LONG_CALL_EVERY == LONG_CALL_EVERY - 1 ? HOPSEAL_WAKE_MAX_MS
									   : HOPSEAL_WAKE_USUAL_MS;
	}
	return hopseal_dozing_may_call(mesh, ms) ? ms : 0;
}

static void begin_visit(struct hopseal_mesh *mesh)
{
	struct hopseal_scan *scan = &mesh->scan;
	unsigned int place = hopseal_keymgmt_channel(mesh->keymgmt) - HOPSEAL_FIRST_CHANNEL;

	if (!hopseal_mac_is_idle(mesh->mac) || hopseal_keymgmt_awaits_peer(mesh->keymgmt) ||
	    hopseal_keymgmt_is_fetching(mesh->keymgmt)) {
		scan->at = mesh->env->now + BETWEEN;
	} else if (!hopseal_gate_allows(mesh->env, HOPSEAL_WORK_HANDSHAKE) ||
		   hopseal_budget_is_flooded(mesh->mac)) {
		scan->at = mesh->env->now + FIRST_SWEEP;
	} else {
		scan->away = (uint8_t)(HOPSEAL_FIRST_CHANNEL +
				       (place + ++scan->visits) % HOPSEAL_CHANNELS);
		scan->search_owed = true;
		scan->at = mesh->env->now + VISIT_MAX;
	}
}

static void end_visit(struct hopseal_mesh *mesh)
{
	struct hopseal_scan *scan = &mesh->scan;

	scan->away = 0;
	scan->at = hopseal_after_about(mesh->env, BETWEEN);
	if (scan->visits == HOPSEAL_CHANNELS - 1) {
		/* A sleeper has called everywhere else, and its searches at home are rare by now.
		 */
		if (hopseal_mac_sleeps(mesh->mac) && call_ms(mesh) != 0) {
			mesh->search.full_at = HOPSEAL_MIN(mesh->search.full_at, scan->at);
		}
		/* It stays odd and even in turn. */
		scan->sweeps = scan->sweeps < UINT8_MAX ? scan->sweeps + 1 : UINT8_MAX - 3;
		plan_sweep(mesh);
	}
}

void hopseal_scan_service(struct hopseal_mesh *mesh)
{
	struct hopseal_scan *scan = &mesh->scan;
	bool busy = hopseal_keymgmt_is_fetching(mesh->keymgmt);

	if (hopseal_mesh_has_route(mesh) || mesh->parent != HOPSEAL_NO_LINK) {
		*scan = (struct hopseal_scan){0};
	} else {
		if (scan->at == 0) {
			plan_sweep(mesh);
		} else if (mesh->env->now >= scan->at && scan->away == 0) {
			begin_visit(mesh);
		} else if (mesh->env->now >= scan->at && !busy) {
			end_visit(mesh);
		}
		(void)hopseal_due(mesh->env, scan->at);
	}
	/* If the radio is in use, the end of that gives us another turn. */
	(void)hopseal_mac_tune(mesh->mac, scan->away != 0 ? scan->away
							  : hopseal_keymgmt_channel(mesh->keymgmt));
}

bool hopseal_scan_next(struct hopseal_mesh *mesh, struct hopseal_message *message)
{
	struct hopseal_scan *scan = &mesh->scan;
	bool brief = hopseal_mac_sleeps(mesh->mac);
	uint16_t calls_for = call_ms(mesh);

	if (!scan->search_owed || !hopseal_mac_tune(mesh->mac, scan->away) ||
	    !hopseal_beacon_write(mesh, message,
				  hopseal_txpower_search(mesh->txpower, HOPSEAL_SEARCHES_STRANDED),
				  brief ? HOPSEAL_SEEKS_BRIEFLY : 0)) {
		return false;
	}
	message->searches = true;
	message->call_ms = calls_for;
	scan->search_owed = false;
	scan->at = hopseal_after(mesh->env, HOPSEAL_MS(calls_for) + ANSWER_SLACK +
						    (brief ? 0 : HOPSEAL_SEARCH_WINDOW));
	return true;
}

void hopseal_scan_note_object(struct hopseal_mesh *mesh, bool moved)
{
	struct hopseal_scan *scan = &mesh->scan;

	if (moved) {
		*scan = (struct hopseal_scan){0};
		if (!hopseal_mesh_has_route(mesh)) {
			hopseal_search_start(mesh, 0);
		}
	} else if (scan->away != 0) {
		/* Whoever gave us this may have the order too. */
		scan->search_owed = true;
		scan->at = hopseal_after(mesh->env, VISIT_MAX);
	}
}
