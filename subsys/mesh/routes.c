/* SPDX-License-Identifier: Apache-2.0 */

/* Routes down the tree, learned from traffic that comes up. A full table drops its oldest. */

#include "mesh/internal.h"

/* Every node reports to the sink well within this, which renews its routes. */
#define ROUTE_LIFE_S       (4U * CONFIG_HOPSEAL_STATUS_INTERVAL_S)
/* A link that is only a short cut is not worth many tries. */
#define FAILURES_SHORT_CUT 2

static bool is_recent(const struct hopseal_mesh *mesh, const struct hopseal_route *route,
		      uint32_t seconds)
{
	return hopseal_mesh_uptime_s(mesh) - route->heard_s <= seconds;
}

/* We sleep through the beacons which would show that a child has rebooted and gone elsewhere. */
static void question_child(struct hopseal_mesh *mesh, const struct hopseal_addr *addr, int via)
{
	int link = hopseal_linksec_find(mesh->linksec, addr);

	if (link != HOPSEAL_NO_LINK && link != via && mesh->links[link].child &&
	    !hopseal_mesh_sleeps(mesh, link)) {
		mesh->links[link].report_wanted = true;
		hopseal_keymgmt_doubt(mesh->keymgmt, link);
	}
}

void hopseal_route_learn(struct hopseal_mesh *mesh, const struct hopseal_addr *to, int link)
{
	struct hopseal_route *oldest = mesh->routes;
	struct hopseal_route *route = NULL;

	for (size_t i = 0; i < mesh->route_end && route == NULL; i++) {
		struct hopseal_route *other = &mesh->routes[i];

		if (hopseal_addr_equal(&other->to, to)) {
			route = other;
		} else if (oldest->via != 0 &&
			   (other->via == 0 || other->heard_s < oldest->heard_s)) {
			oldest = other;
		}
	}
	if (route == NULL) {
		bool grows = mesh->route_end < CONFIG_HOPSEAL_ROUTES &&
			     (mesh->route_end == 0 || oldest->via != 0);

		route = grows ? &mesh->routes[mesh->route_end++] : oldest;
		if (route->via != 0 && is_recent(mesh, route, ROUTE_LIFE_S)) {
			hopseal_count(mesh->env, HOPSEAL_REASON_ROUTE_EVICTED);
		}
	}
	if (hopseal_mesh_dozes(mesh) && route->via != link + 1) {
		question_child(mesh, to, link);
	}
	*route = (struct hopseal_route){
		.to = *to, .heard_s = hopseal_mesh_uptime_s(mesh), .via = (uint8_t)(link + 1)};
}

int hopseal_mesh_route_at(const struct hopseal_mesh *mesh, size_t slot, struct hopseal_addr *to)
{
	if (slot >= mesh->route_end || !is_recent(mesh, &mesh->routes[slot], ROUTE_LIFE_S)) {
		return HOPSEAL_NO_LINK;
	}
	*to = mesh->routes[slot].to;
	return mesh->routes[slot].via - 1;
}

int hopseal_route_find(const struct hopseal_mesh *mesh, const struct hopseal_addr *to)
{
	struct hopseal_addr found;

	for (size_t i = 0; i < mesh->route_end; i++) {
		if (hopseal_addr_equal(&mesh->routes[i].to, to)) {
			return hopseal_mesh_route_at(mesh, i, &found);
		}
	}
	return HOPSEAL_NO_LINK;
}

void hopseal_route_forget_to(struct hopseal_mesh *mesh, const struct hopseal_addr *to)
{
	for (size_t i = 0; i < mesh->route_end; i++) {
		if (hopseal_addr_equal(&mesh->routes[i].to, to)) {
			mesh->routes[i].via = 0;
		}
	}
}

void hopseal_route_forget(struct hopseal_mesh *mesh, int link)
{
	for (size_t i = 0; i < mesh->route_end; i++) {
		if (link == HOPSEAL_NO_LINK || mesh->routes[i].via == link + 1) {
			mesh->routes[i].via = 0;
		}
	}
}

uint32_t hopseal_route_count_active(const struct hopseal_mesh *mesh, uint32_t seconds)
{
	uint32_t now_s = hopseal_mesh_uptime_s(mesh);
	uint32_t count = 0;

	for (size_t i = 0; i < mesh->route_end; i++) {
		count += mesh->routes[i].via != 0 && now_s - mesh->routes[i].heard_s <= seconds;
	}
	return count;
}

/* A sleeper listens only to its parent, and a newer route may show that this is no longer us. */
int hopseal_route_next_hop(const struct hopseal_mesh *mesh, const struct hopseal_addr *final)
{
	const struct hopseal_mesh_link *l;
	int direct;
	int link;

	if (hopseal_addr_equal(final, &hopseal_addr_sink)) {
		return mesh->parent;
	}
	direct = hopseal_linksec_find(mesh->linksec, final);
	link = hopseal_route_find(mesh, final);
	if (direct == HOPSEAL_NO_LINK || !hopseal_linksec_is_up(mesh->linksec, direct)) {
		return link == HOPSEAL_NO_LINK ? mesh->parent : link;
	}
	l = &mesh->links[direct];
	if (hopseal_mesh_sleeps(mesh, direct)
		    ? l->child && link == HOPSEAL_NO_LINK
		    : l->child || (l->failures < FAILURES_SHORT_CUT &&
				   hopseal_keymgmt_is_ready(mesh->keymgmt, direct))) {
		return direct;
	}
	link = link == HOPSEAL_NO_LINK ? mesh->parent : link;
	return link == HOPSEAL_NO_LINK ? direct : link;
}
