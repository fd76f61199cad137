/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Babel's feasibility condition (RFC 8966, 3.5.1), which keeps the tree free of loops.
 *
 * A node remembers the least cost that it has stated under its sequence number. Every node below it
 * states an older number or a higher cost, however stale its offer. So an offer with a newer number
 * or a lower cost cannot come from below. A node that finds no such offer asks for a newer number,
 * and the request climbs until it meets a node that has it, or a sink.
 *
 * A sink lies below nobody, so its own offer is always allowed, and it takes on any number that it
 * is asked for. That is why it may reboot, be replaced, or be one of several.
 */

#include "mesh/internal.h"

#define HALF_WAY 0x8000U

/* In percent of a delivery. One request a while is enough, and none can go round for ever. */
#define RELAY_SPACING   400
/* A router of the first release states no number, so only time shows that it is not below us. */
#define UNNUMBERED_HOLD HOPSEAL_SECONDS(2)

/* Numbers go round. Of any two that differ, exactly one is the newer. */
static bool is_newer(uint16_t number, uint16_t other)
{
	uint16_t ahead = number - other;

	return ahead == HALF_WAY ? number > other : ahead != 0 && ahead < HALF_WAY;
}

bool hopseal_sequence_allows(const struct hopseal_mesh *mesh, const struct hopseal_addr *addr,
			     const struct hopseal_offer *offer)
{
	const struct hopseal_offer *ours = &mesh->offer;

	if (offer->depth == 0 || !ours->numbered || mesh->env->role == HOPSEAL_ROLE_LEAF) {
		return true;
	}
	if (offer->numbered) {
		return is_newer(offer->number, ours->number) ||
		       (offer->number == ours->number && offer->cost < mesh->least_cost);
	}
	if (!hopseal_mesh_has_route(mesh)) {
		return mesh->env->now >= mesh->adopted_at + UNNUMBERED_HOLD;
	}
	return offer->cost < ours->cost && offer->depth <= ours->depth &&
	       hopseal_route_find(mesh, addr) == HOPSEAL_NO_LINK;
}

static void answer_requests(struct hopseal_mesh *mesh)
{
	for (int link = 0; link < mesh->env->link_end; link++) {
		struct hopseal_mesh_link *l = &mesh->links[link];

		if (l->awaiting && !is_newer(l->awaited, mesh->offer.number)) {
			l->awaiting = false;
			l->report_owed = true;
		}
	}
}

static void advance(struct hopseal_mesh *mesh, uint16_t number)
{
	mesh->offer.number = number;
	mesh->offer.numbered = true;
	mesh->least_cost = mesh->offer.cost;
	answer_requests(mesh);
}

void hopseal_sequence_follow(struct hopseal_mesh *mesh)
{
	const struct hopseal_offer *theirs = &mesh->links[mesh->parent].offer;
	uint16_t number = theirs->numbered ? theirs->number : mesh->offer.number;

	if (!mesh->offer.numbered || is_newer(number, mesh->offer.number)) {
		advance(mesh, number);
	} else if (number == mesh->offer.number || theirs->depth == 0) {
		mesh->least_cost = HOPSEAL_MIN(mesh->least_cost, mesh->offer.cost);
	}
}

static void request(struct hopseal_mesh_link *l, uint16_t number)
{
	l->asked = l->asking && is_newer(l->asked, number) ? l->asked : number;
	l->asking = true;
	l->report_owed = true;
	l->report_wanted |= !l->offer.numbered;
}

void hopseal_sequence_ask(struct hopseal_mesh *mesh, int link)
{
	struct hopseal_mesh_link *l = &mesh->links[link];
	uint16_t behind = mesh->offer.number - l->offer.number;

	/* One that is far behind catches up first, since our next number could look older to it. */
	request(l,
		mesh->offer.number + (l->offer.cost >= mesh->least_cost && behind < HALF_WAY / 2));
}

void hopseal_sequence_asked(struct hopseal_mesh *mesh, int link, uint16_t number)
{
	mesh->links[link].awaiting = true;
	mesh->links[link].awaited = number;
	if (!is_newer(number, mesh->offer.number)) {
		if (hopseal_mesh_has_route(mesh)) {
			answer_requests(mesh);
		}
	} else if (hopseal_mesh_is_sink(mesh)) {
		advance(mesh, number);
	} else if (mesh->parent != HOPSEAL_NO_LINK) {
		struct hopseal_mesh_link *l = &mesh->links[mesh->parent];

		if (!l->asking || is_newer(number, l->asked) || mesh->env->now >= mesh->relay_at) {
			request(l, number);
			mesh->relay_at = mesh->env->now +
					 hopseal_mesh_time(mesh, mesh->parent, RELAY_SPACING);
		}
	}
}

/* A parent of the first release cannot pass a request on, so its answer lets us grant it. */
void hopseal_sequence_offered(struct hopseal_mesh *mesh, int link)
{
	struct hopseal_mesh_link *l = &mesh->links[link];

	if (!l->asking || (l->offer.numbered && is_newer(l->asked, l->offer.number))) {
		return;
	}
	l->asking = false;
	if (link == mesh->parent && !l->offer.numbered && is_newer(l->asked, mesh->offer.number)) {
		advance(mesh, l->asked);
	}
}
