/* SPDX-License-Identifier: Apache-2.0 */

/* Linked neighbours: their offers, their place in the tree, and whether they still answer. */

#include "mesh/internal.h"

/* Each failure is a frame with all its retries; this many take two to four seconds. */
#define FAILURES_GONE 6
/* In percent of a delivery. */
#define HOLD_FIRST    48
/* A boot seems later than it was by the time that the HELLO took. */
#define HELLO_DELAY   80

/* A flood makes every frame dear, so a sleeping router then polls its parent only this often. */
#define PROBE_FLOODED HOPSEAL_SECONDS(120)
/* A neighbour that lacked our key without a reboot is greeted again well within this. */
#define RECALL_TIME   HOPSEAL_SECONDS(30)
#define RECALL_POLLS  3

void hopseal_neighbor_set_child(struct hopseal_mesh *mesh, int link, bool child)
{
	if (mesh->links[link].child == child) {
		return;
	}
	if (child && link == mesh->parent) {
		hopseal_count(mesh->env, HOPSEAL_REASON_LOOP);
		hopseal_parent_lose(mesh, false);
	}
	mesh->links[link].child = child;
	mesh->links[link].report_owed |= child && mesh->links[link].renew_owed;
	if (!child) {
		hopseal_route_forget(mesh, link);
		hopseal_parent_reconsider(mesh);
	}
	hopseal_neighbor_update_use(mesh, link);
}

/* A parent's cost may rise without harm, unless it has rebooted and forgotten who is below it. */
static bool may_stay_parent(const struct hopseal_mesh *mesh, int link)
{
	const struct hopseal_mesh_link *l = &mesh->links[link];

	return l->offer.depth < HOPSEAL_DEPTH_MAX &&
	       (!l->unvetted ||
		hopseal_sequence_allows(mesh, hopseal_linksec_peer(mesh->linksec, link),
					&l->offer));
}

enum hopseal_reason hopseal_neighbor_take_offer(struct hopseal_mesh *mesh, int link,
						const struct hopseal_offer *offer, uint16_t pace_ms)
{
	struct hopseal_mesh_link *l = &mesh->links[link];
	enum hopseal_role role = hopseal_mesh_role_of(mesh, link);
	bool moved = offer->epoch != l->offer.epoch;
	/* Only a sink may claim the root, and a leaf is never a parent. */
	bool allowed =
		offer->depth == HOPSEAL_NO_DEPTH ||
		(offer->depth == 0 ? role == HOPSEAL_ROLE_SINK : role == HOPSEAL_ROLE_ROUTER);

	l->offer = *offer;
	if (!allowed) {
		l->offer.depth = HOPSEAL_NO_DEPTH;
	}
	if (hopseal_neighbor_is_gone(mesh, link)) {
		/* We hear it again; one more frame will show whether it hears us. */
		l->failures = FAILURES_GONE - 1;
	}
	if (link == mesh->parent && !may_stay_parent(mesh, link)) {
		hopseal_parent_lose(mesh, false);
		l->offer.depth = allowed ? offer->depth : HOPSEAL_NO_DEPTH;
	} else if (link == mesh->parent) {
		/* A parent that numbers its offers speaks for its sleepers. */
		if (moved && !(offer->numbered && hopseal_mesh_is_asleep(mesh))) {
			hopseal_presence_path_changed(mesh);
		}
	}
	hopseal_pace_heard(mesh, link, pace_ms);
	l->unvetted = false;
	hopseal_sequence_offered(mesh, link);
	hopseal_parent_reconsider(mesh);
	return allowed ? HOPSEAL_REASON_NONE : HOPSEAL_REASON_ROLE;
}

static void put_off_probe(struct hopseal_mesh *mesh)
{
	uint64_t after = hopseal_budget_is_flooded(mesh->mac) ? PROBE_FLOODED : HOPSEAL_PROBE_AFTER;

	mesh->probe_at = mesh->env->now + after + hopseal_random(mesh->env, HOPSEAL_PROBE_JITTER);
}

bool hopseal_neighbor_is_gone(const struct hopseal_mesh *mesh, int link)
{
	return mesh->links[link].failures >= FAILURES_GONE;
}

/* Only a child polls, so one that we had given up is back. Its report will say so. */
void hopseal_mesh_polled(struct hopseal_mesh *mesh, int link)
{
	if (hopseal_neighbor_is_gone(mesh, link)) {
		mesh->links[link].failures = 0;
		mesh->links[link].hold_until = 0;
		mesh->links[link].report_wanted = true;
	}
}

static void note_failure(struct hopseal_mesh *mesh, int link)
{
	struct hopseal_mesh_link *l = &mesh->links[link];
	uint64_t hold = hopseal_mesh_time(mesh, HOPSEAL_NO_LINK, HOLD_FIRST) << l->failures;
	bool was_steady = l->failures < HOPSEAL_FAILURES_SHAKY;

	hold += HOPSEAL_MS(hopseal_window_peer_ms(mesh->mac, link)) * (2U + l->failures);
	l->hold_until = hopseal_after_about(mesh->env, hold);
	/* A frame for a sleeping router fails only after seconds, and at a far higher price. */
	l->failures += hopseal_mesh_peer_dozes(mesh, link) && !hopseal_mac_is_crowded(mesh->mac);
	l->failures = HOPSEAL_MIN(l->failures + 1, FAILURES_GONE);
	if (hopseal_neighbor_is_gone(mesh, link)) {
		l->offer.depth = HOPSEAL_NO_DEPTH;
		l->renew_owed |= l->child;
		hopseal_neighbor_set_child(mesh, link, false);
	}
	if (link != mesh->parent) {
		return;
	}
	if (was_steady && l->failures >= HOPSEAL_FAILURES_SHAKY) {
		hopseal_parent_doubt(mesh);
	} else if (hopseal_neighbor_is_gone(mesh, link)) {
		hopseal_parent_lose(mesh, true);
	}
	hopseal_parent_reconsider(mesh);
}

void hopseal_mesh_sent(struct hopseal_mesh *mesh, const struct hopseal_transmission *tx,
		       enum hopseal_mac_outcome outcome)
{
	int link = tx->link;

	if (link != HOPSEAL_NO_LINK && outcome == HOPSEAL_MAC_DELIVERED) {
		if (link == mesh->parent && mesh->links[link].failures > 0) {
			hopseal_parent_reconsider(mesh);
		}
		mesh->links[link].failures = 0;
	} else if (link != HOPSEAL_NO_LINK && outcome == HOPSEAL_MAC_UNANSWERED &&
		   !hopseal_mesh_sleeps(mesh, link)) {
		note_failure(mesh, link);
	}
	if (link != HOPSEAL_NO_LINK && link == mesh->parent && outcome == HOPSEAL_MAC_DELIVERED) {
		put_off_probe(mesh);
	}
	if (tx->traffic == HOPSEAL_TRAFFIC_DATA) {
		hopseal_scheduler_sent(mesh, tx, outcome);
	} else if (link != HOPSEAL_NO_LINK && tx->token == &mesh->links[link].refused) {
		hopseal_push_back_sent(mesh, link, outcome);
	} else if (link != HOPSEAL_NO_LINK && tx->token == &mesh->links[link].offer) {
		mesh->links[link].report_owed |=
			outcome != HOPSEAL_MAC_DELIVERED && !hopseal_neighbor_is_gone(mesh, link);
	}
}

/* A radio acknowledges frames that its node has no key for, so those go again. */
static void recall_unread(struct hopseal_mesh *mesh, int link, uint64_t booted_at)
{
	uint64_t now = mesh->env->now;
	uint64_t greeted_at = mesh->env->started_at + HOPSEAL_SECONDS(mesh->links[link].greeted_s);
	uint64_t window = RECALL_TIME + RECALL_POLLS * hopseal_mac_own_sleep(mesh->mac);
	uint64_t margin = hopseal_mesh_time(mesh, link, HELLO_DELAY);
	uint64_t since = booted_at;

	if (booted_at < greeted_at && now > since + window) {
		since = now - window;
	}
	/* What was put back on a guess is judged afresh, now that we know when the peer booted. */
	HOPSEAL_EACH_PIECE(mesh, piece) {
		if (piece->unsure && piece->link == link && piece->state == HOPSEAL_PIECE_WAITING &&
		    piece->at < booted_at) {
			hopseal_queue_set_state(mesh, piece, HOPSEAL_PIECE_SENT);
		}
	}
	hopseal_queue_recall_since(mesh, link, since);
	/*
	 * In the margin, a frame that went through at once most likely came before the reboot. A
	 * sink has forgotten which readings it reported, and would report that one twice.
	 */
	HOPSEAL_EACH_PIECE(mesh, piece) {
		if (piece->link != link || piece->state != HOPSEAL_PIECE_SENT ||
		    piece->at + margin < since) {
			continue;
		}
		if (piece->retried || hopseal_mesh_role_of(mesh, link) != HOPSEAL_ROLE_SINK) {
			hopseal_queue_recall(mesh, piece);
		} else {
			hopseal_count(mesh->env, HOPSEAL_REASON_PEER_REBOOTED);
		}
	}
	mesh->links[link].greeted_s = hopseal_mesh_uptime_s(mesh);
}

void hopseal_mesh_greeted(struct hopseal_mesh *mesh, int link, uint64_t booted_at)
{
	struct hopseal_mesh_link *l = &mesh->links[link];

	l->report_owed = true;
	/* A sleeper would not hear the peer's report, and one may have come before the HELLO. */
	l->report_wanted = hopseal_mac_sleeps(mesh->mac) || l->offer.depth != HOPSEAL_NO_DEPTH;
	l->failures = 0;
	l->hold_until = 0;
	l->expects = false;
	recall_unread(mesh, link, booted_at);
	if (link == mesh->parent) {
		l->unvetted = mesh->env->role == HOPSEAL_ROLE_ROUTER && l->offer.depth != 0;
		mesh->place++;
		hopseal_presence_path_changed(mesh);
	} else {
		l->offer.depth = HOPSEAL_NO_DEPTH;
	}
	hopseal_parent_reconsider(mesh);
}

static void link_down(struct hopseal_mesh *mesh, int link)
{
	hopseal_push_back_abandon(mesh, link);
	mesh->links[link] = (struct hopseal_mesh_link){.offer.depth = HOPSEAL_NO_DEPTH};
	hopseal_route_forget(mesh, link);
	hopseal_multicast_link_closed(mesh, link);
	hopseal_queue_link_closed(mesh, link);
	if (link == mesh->parent) {
		hopseal_parent_lose(mesh, false);
	}
}

void hopseal_mesh_link_event(struct hopseal_mesh *mesh, const struct hopseal_event *event, int link)
{
	switch (event->type) {
	case HOPSEAL_EVENT_LINK_UP:
		mesh->links[link] = (struct hopseal_mesh_link){
			.offer.depth = HOPSEAL_NO_DEPTH,
			.sequence = (uint8_t)hopseal_random(mesh->env, 1U << 8)};
		hopseal_parent_handshake_ended(mesh, event->peer, HOPSEAL_REASON_NONE);
		break;
	case HOPSEAL_EVENT_LINK_REKEYED:
		hopseal_parent_handshake_ended(mesh, event->peer, HOPSEAL_REASON_NONE);
		break;
	case HOPSEAL_EVENT_REVOCATION:
	case HOPSEAL_EVENT_CHARTER:
	case HOPSEAL_EVENT_CHANNEL:
		if (event->type == HOPSEAL_EVENT_REVOCATION) {
			hopseal_presence_revoked(mesh);
		}
		/* Beacons name the objects, and those that lack one should hear of it soon. */
		hopseal_beacons_reset(mesh);
		hopseal_beacons_announce(mesh, 2);
		hopseal_scan_note_object(mesh, event->type == HOPSEAL_EVENT_CHANNEL &&
						       event->channel.in_ms == 0);
		break;
	case HOPSEAL_EVENT_LINK_DOWN:
		link_down(mesh, link);
		break;
	case HOPSEAL_EVENT_HANDSHAKE_FAILED:
		if (event->initiator) {
			hopseal_parent_handshake_ended(mesh, event->peer, event->reason);
		}
		break;
	default:
		break;
	}
}
