/* SPDX-License-Identifier: Apache-2.0 */

/* The entry points of the mesh that only hand work to its parts. */

#include "mesh/internal.h"

#include <errno.h>

#define SPARE_LINK_LIFE    HOPSEAL_SECONDS(5)
/* A sleeping router gets so many of its intervals more. */
#define SPARE_LINK_WINDOWS 30

void hopseal_mesh_init(struct hopseal_mesh *mesh, struct hopseal_env *env,
		       struct hopseal_linksec *linksec, struct hopseal_mac *mac,
		       struct hopseal_keymgmt *keymgmt, struct hopseal_txpower *txpower)
{
	mesh->env = env;
	mesh->linksec = linksec;
	mesh->mac = mac;
	mesh->keymgmt = keymgmt;
	mesh->txpower = txpower;
	mesh->parent = HOPSEAL_NO_LINK;
	mesh->offer.depth = hopseal_mesh_is_sink(mesh) ? 0 : HOPSEAL_NO_DEPTH;
	mesh->offer.epoch = (uint8_t)hopseal_random(env, 1U << 8);
	mesh->next_tag = (uint16_t)hopseal_random(env, 1U << 16);
	mesh->detach_at = HOPSEAL_NEVER;
	mesh->choose_at = HOPSEAL_NEVER;
	mesh->presence_at = HOPSEAL_NEVER;
	mesh->restate_at = HOPSEAL_NEVER;
	mesh->detached_at = HOPSEAL_NEVER;
	hopseal_dozing_stay_awake(mesh);
	hopseal_beacons_restart(mesh);
	hopseal_search_start(mesh, 0);
}

/* A sleeping leaf cannot keep up a link that it does not poll, once that has had its chance. */
static void drop_spare_links(struct hopseal_mesh *mesh)
{
	for (int link = 0; link < mesh->env->link_end; link++) {
		/* A former parent is told first, so that it stops holding frames for us. */
		bool tells = mesh->parent != HOPSEAL_NO_LINK &&
			     (!hopseal_mac_is_free(mesh->mac, link) ||
			      (mesh->links[link].report_owed && mesh->links[link].failures == 0 &&
			       hopseal_keymgmt_is_ready(mesh->keymgmt, link)));

		if (link != mesh->parent && hopseal_linksec_is_up(mesh->linksec, link) && !tells &&
		    hopseal_due(mesh->env,
				hopseal_keymgmt_keyed_at(mesh->keymgmt, link) + SPARE_LINK_LIFE +
					SPARE_LINK_WINDOWS * HOPSEAL_MS(hopseal_window_peer_ms(
								     mesh->mac, link)))) {
			hopseal_keymgmt_drop(mesh->keymgmt, link);
		}
	}
}

void hopseal_mesh_service(struct hopseal_mesh *mesh)
{
	bool was_brisk = hopseal_window_is_brisk(mesh->mac);

	if (hopseal_mesh_is_asleep(mesh)) {
		drop_spare_links(mesh);
	}
	if (!hopseal_scan_is_away(mesh)) {
		hopseal_parent_service(mesh);
	}
	hopseal_scan_service(mesh);
	hopseal_dozing_service(mesh);
	if (was_brisk != hopseal_window_is_brisk(mesh->mac)) {
		hopseal_mesh_restate(mesh);
	}
	hopseal_presence_service(mesh);
	hopseal_pace_service(mesh);
	hopseal_scheduler_service(mesh);
	hopseal_fragments_service(mesh);
}

/* Neighbours may not have the news yet, so we listen until they do. */
void hopseal_mesh_restate(struct hopseal_mesh *mesh)
{
	for (int link = 0; link < mesh->env->link_end; link++) {
		mesh->links[link].report_owed |= mesh->links[link].child;
	}
	hopseal_dozing_stay_awake(mesh);
	hopseal_search_plan_survey(mesh, false);
	hopseal_parent_reconsider(mesh);
}

/* Starts a handshake with a destination that is, or may be, a neighbour without a link. */
static bool contact(struct hopseal_mesh *mesh, const struct hopseal_addr *to, bool has_way)
{
	struct hopseal_hint *hint = hopseal_hint_find(mesh, to);
	int err;

	/* One that offers no route may be a sleeping leaf, which would not hear us. */
	if (hint != NULL ? mesh->env->now < hint->banned_until ||
				   (has_way && hint->offer.depth == HOPSEAL_NO_DEPTH)
			 : has_way || hopseal_mesh_is_sink(mesh)) {
		return false;
	}
	err = hopseal_keymgmt_connect(mesh->keymgmt, to, false);
	if (err == 0 && hint != NULL) {
		hopseal_txpower_expect(mesh->txpower, to, &hint->path);
		hopseal_window_expect(mesh->mac, to, hint->offer.wake_ms);
	}
	return err == 0 || err == -EALREADY;
}

int hopseal_mesh_send(struct hopseal_mesh *mesh, const struct hopseal_addr *to,
		      struct hopseal_span head, struct hopseal_span rest, size_t full_size)
{
	if (full_size > HOPSEAL_MTU) {
		hopseal_count(mesh->env, HOPSEAL_REASON_TOO_BIG);
		return -EMSGSIZE;
	}
	if (hopseal_addr_is_node(to)) {
		bool has_way = hopseal_route_next_hop(mesh, to) != HOPSEAL_NO_LINK;

		/* Any other node waits for a parent. */
		if (!contact(mesh, to, has_way) && !has_way && hopseal_mesh_is_sink(mesh)) {
			hopseal_count(mesh->env, HOPSEAL_REASON_NO_ROUTE);
			return -EHOSTUNREACH;
		}
	}
	return hopseal_fragments_queue(mesh, to, head, rest, full_size);
}
