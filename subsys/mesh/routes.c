/* SPDX-License-Identifier: Apache-2.0 */

/* Routes down the tree, learned from traffic that comes up. A full table drops its oldest. */

#include "mesh/internal.h"

/* Every node reports to the sink well within this, which renews its routes. */
#define ROUTE_LIFE_S (4U * CONFIG_HOPSEAL_STATUS_INTERVAL_S)

static uint32_t now_s(const struct hopseal_mesh *mesh)
{
	return (uint32_t)((mesh->env->now - mesh->env->started_at) / HOPSEAL_SECONDS(1));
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
	}
	*route = (struct hopseal_route){
		.to = *to, .heard_s = now_s(mesh), .via = (uint8_t)(link + 1)};
}

int hopseal_mesh_route_at(const struct hopseal_mesh *mesh, size_t slot, struct hopseal_addr *to)
{
	if (slot >= mesh->route_end || now_s(mesh) - mesh->routes[slot].heard_s > ROUTE_LIFE_S) {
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
