/* SPDX-License-Identifier: Apache-2.0 */

/* What the mesh owes its neighbours: reports, word of refused frames, polls and beacons. */

#include "mesh/internal.h"

#include "common/cbor.h"

/* Anyone can search, so that makes us check only so often. */
#define CHECK_SPACING HOPSEAL_SECONDS(10)
#define CHECK_JITTER  HOPSEAL_MS(300)
/* Losses make power control ask for reports, and those must not add much to a crowd. */
#define ASK_SPACING   HOPSEAL_SECONDS(2)
#define ASK_BURST     (4 * ASK_SPACING)

static bool is_report_due(struct hopseal_mesh *mesh, int link)
{
	const struct hopseal_mesh_link *l = &mesh->links[link];

	return l->report_owed || l->report_wanted ||
	       (hopseal_window_is_owed(mesh->mac, link) && hopseal_mesh_knows_windows(mesh, link) &&
		!hopseal_neighbor_is_gone(mesh, link)) ||
	       (hopseal_txpower_owes_report(mesh->txpower, link) &&
		!hopseal_neighbor_is_gone(mesh, link) &&
		(!hopseal_txpower_wants_report(mesh->txpower, link) ||
		 hopseal_due(mesh->env,
			     mesh->asks_full_at - HOPSEAL_MIN(mesh->asks_full_at, ASK_BURST))));
}

static void write_report(struct hopseal_mesh *mesh, int link, struct hopseal_message *message)
{
	struct hopseal_mesh_link *l = &mesh->links[link];
	struct hopseal_writer *w =
		hopseal_linksec_begin(mesh->linksec, message, HOPSEAL_TRAFFIC_CONTROL, link, NULL);
	bool renews = l->renew_owed && l->child;
	bool dozes = hopseal_mesh_dozes(mesh);

	if (hopseal_txpower_wants_report(mesh->txpower, link)) {
		mesh->asks_full_at = HOPSEAL_MIN(HOPSEAL_MAX(mesh->asks_full_at, mesh->env->now),
						 mesh->env->now + ASK_BURST) +
				     ASK_SPACING;
	}
	hopseal_cbor_put_int(w, HOPSEAL_CONTROL_REPORT);
	message->expects_answer = l->report_wanted || l->unvetted ||
				  hopseal_txpower_wants_report(mesh->txpower, link);
	hopseal_cbor_put_bool(w, message->expects_answer);
	hopseal_cbor_put_bool(w, link == mesh->parent);
	hopseal_offer_put(mesh, w, dozes && !hopseal_mesh_knows_windows(mesh, link));
	hopseal_txpower_put_feedback(mesh->txpower, link, w);
	hopseal_offer_put_news(mesh, w);
	if (l->asking || renews || dozes) {
		hopseal_cbor_put_int(w, l->asking ? l->asked : -1);
		hopseal_cbor_put_bool(w, renews);
	}
	hopseal_window_put(mesh->mac, link, w);
	l->renew_owed &= !renews;
	/* One that has news goes again if it does not arrive. */
	message->token = l->report_owed || l->report_wanted ? &l->offer : NULL;
	l->report_owed = false;
	l->report_wanted = false;
}

/* A message that fails may make power control want another, so they back off as data does. */
static bool next_on_link(struct hopseal_mesh *mesh, int link, struct hopseal_message *message)
{
	struct hopseal_mesh_link *l = &mesh->links[link];
	bool pushes =
		(l->refused.frames != 0 || l->misses) && !hopseal_neighbor_is_gone(mesh, link);

	if ((!pushes && !is_report_due(mesh, link)) ||
	    !hopseal_keymgmt_is_ready(mesh->keymgmt, link) ||
	    (l->failures > 0 && !hopseal_due(mesh->env, l->hold_until))) {
		return false;
	}
	if (!hopseal_mac_can_reach(mesh->mac, link)) {
		hopseal_mac_defer(mesh->mac, link);
		return false;
	}
	if (pushes) {
		hopseal_push_back_write(mesh, link, message);
	} else {
		write_report(mesh, link, message);
	}
	return true;
}

bool hopseal_mesh_has_more(struct hopseal_mesh *mesh, int link)
{
	if (is_report_due(mesh, link)) {
		return true;
	}
	HOPSEAL_EACH_PIECE(mesh, piece) {
		if (piece->state == HOPSEAL_PIECE_WAITING && !piece->held &&
		    hopseal_route_next_hop(mesh, &piece->final) == link) {
			return true;
		}
	}
	return false;
}

void hopseal_reports_check_parent(struct hopseal_mesh *mesh)
{
	if (mesh->env->now >= mesh->check_at) {
		mesh->check_at = mesh->env->now + CHECK_SPACING;
		mesh->probe_at = HOPSEAL_MIN(
			mesh->probe_at, mesh->env->now + hopseal_random(mesh->env, CHECK_JITTER));
	}
}

/* A sleeper's own polls do this, until one fails. */
static bool next_probe(struct hopseal_mesh *mesh, struct hopseal_message *message)
{
	struct hopseal_mesh_link *l = &mesh->links[mesh->parent];
	bool fails = l->failures > 0;

	if ((!fails && hopseal_mesh_is_asleep(mesh)) ||
	    !hopseal_due(mesh->env, fails ? l->hold_until : mesh->probe_at) ||
	    !hopseal_keymgmt_is_ready(mesh->keymgmt, mesh->parent)) {
		return false;
	}
	if (!hopseal_mac_can_reach(mesh->mac, mesh->parent)) {
		hopseal_mac_defer(mesh->mac, mesh->parent);
		return false;
	}
	l->report_wanted |= l->unvetted;
	(void)hopseal_linksec_begin(mesh->linksec, message, HOPSEAL_TRAFFIC_POLL, mesh->parent,
				    NULL);
	return true;
}

/* A searcher does not listen for as long as it takes to ask a parent that sleeps. */
static bool is_route_in_doubt(const struct hopseal_mesh *mesh)
{
	return mesh->links[mesh->parent].failures > 0 ||
	       (!hopseal_mesh_peer_dozes(mesh, mesh->parent) &&
		(mesh->probe_at <= mesh->env->now + CHECK_JITTER ||
		 !hopseal_mac_is_free(mesh->mac, mesh->parent)));
}

bool hopseal_mesh_next_message(struct hopseal_mesh *mesh, struct hopseal_message *message)
{
	if (hopseal_scan_is_away(mesh)) {
		return hopseal_scan_next(mesh, message);
	}
	for (int link = 0; link < mesh->env->link_end; link++) {
		if (next_on_link(mesh, link, message)) {
			return true;
		}
	}
	if (mesh->parent != HOPSEAL_NO_LINK && next_probe(mesh, message)) {
		return true;
	}
	if (!hopseal_mac_can_reach(mesh->mac, HOPSEAL_NO_LINK)) {
		return false;
	}
	if (hopseal_search_next_survey(mesh, message)) {
		return true;
	}
	if (mesh->env->role == HOPSEAL_ROLE_LEAF ||
	    (!hopseal_mesh_is_sink(mesh) && !hopseal_mesh_is_settled(mesh))) {
		return hopseal_search_next(mesh, message);
	}
	return (hopseal_mesh_is_sink(mesh) || !is_route_in_doubt(mesh)) &&
	       hopseal_beacons_next(mesh, message);
}

enum hopseal_reason hopseal_mesh_report(struct hopseal_mesh *mesh, int link,
					struct hopseal_reader *r)
{
	bool wants_answer = hopseal_cbor_get_bool(r);
	bool is_child = hopseal_cbor_get_bool(r);
	struct hopseal_offer offer = hopseal_offer_get(r);
	struct hopseal_reader rest;
	uint16_t pace_ms;
	int64_t asked;

	hopseal_txpower_get_feedback(mesh->txpower, link, r, wants_answer);
	if (r->failed) {
		return HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
	mesh->links[link].report_owed |= wants_answer;
	hopseal_neighbor_set_child(mesh, link, is_child);
	rest = *r;
	pace_ms = hopseal_offer_get_news(&rest, &offer);
	asked = hopseal_cbor_get_int(&rest, -1, UINT16_MAX);
	if (!rest.failed && asked >= 0 && hopseal_mesh_role_of(mesh, link) == HOPSEAL_ROLE_ROUTER) {
		hopseal_sequence_asked(mesh, link, (uint16_t)asked);
	}
	if (hopseal_cbor_get_bool(&rest) && link == mesh->parent) {
		hopseal_presence_path_changed(mesh);
	}
	hopseal_aim_get(mesh->mac, link, &rest);
	return hopseal_neighbor_take_offer(mesh, link, &offer, pace_ms);
}
