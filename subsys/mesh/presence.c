/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Routes down are learned from frames that go up. So when a path changes, the news runs down the
 * tree as a new epoch, and every node below sends the sink an empty packet. A sleeper would hear of
 * it too late, so its parent sends that packet in its name.
 *
 * A router that has been revoked may have drawn any route to itself, so each new list has every
 * node send that packet too.
 */

#include "mesh/internal.h"

#define EPOCH_SPACING HOPSEAL_SECONDS(5)
/* A whole subtree sends these, so they are spread out, and leave half the queue to data. */
#define DELAY         HOPSEAL_SECONDS(2)
#define QUEUED_MAX    (CONFIG_HOPSEAL_QUEUE_FRAMES / 2)
#define SLEEPER_GAP   HOPSEAL_MS(50)
#define SLEEPER_RETRY HOPSEAL_SECONDS(2)
/* Time for a list to reach the revoked node's neighbours, and for its last frames to drain. */
#define RESTATE_DELAY HOPSEAL_SECONDS(60)

/* IPv6 with both addresses elided and "no next header", which any IP stack drops in silence. */
static const uint8_t empty_packet[HOPSEAL_PRESENCE_SIZE] = {0x7a, 0x33, 59};

bool hopseal_mesh_is_presence(const struct hopseal_datagram *datagram)
{
	return datagram->len == sizeof(empty_packet) &&
	       hopseal_addr_equal(&datagram->destination, &hopseal_addr_sink) &&
	       memcmp(datagram->data, empty_packet, sizeof(empty_packet)) == 0;
}

/* For ourselves if there is no link. */
static void send_presence(struct hopseal_mesh *mesh, int link)
{
	struct hopseal_piece piece = {.originator = mesh->env->addr,
				      .final = hopseal_addr_sink,
				      .hops_left = HOPSEAL_HOPS_FIRST,
				      .own = link == HOPSEAL_NO_LINK,
				      .len = sizeof(empty_packet)};

	if (link != HOPSEAL_NO_LINK) {
		piece.originator = *hopseal_linksec_peer(mesh->linksec, link);
		hopseal_route_learn(mesh, &piece.originator, link);
	}
	memcpy(piece.data, empty_packet, sizeof(empty_packet));
	(void)hopseal_queue_add(mesh, &piece);
}

/* For us and our sleepers. */
static void owe_presence(struct hopseal_mesh *mesh, bool tell_children)
{
	mesh->presence_owed = true;
	mesh->presence_at = HOPSEAL_MIN(mesh->presence_at, hopseal_after_about(mesh->env, DELAY));
	for (int link = 0; link < mesh->env->link_end; link++) {
		struct hopseal_mesh_link *l = &mesh->links[link];

		l->presence_owed = l->child && hopseal_mesh_sleeps(mesh, link);
		l->report_owed |= tell_children && l->child && !l->presence_owed;
	}
}

static void begin_epoch(struct hopseal_mesh *mesh)
{
	mesh->epoch_owed = false;
	mesh->offer.epoch++;
	mesh->epoch_at = mesh->env->now + EPOCH_SPACING;
	owe_presence(mesh, true);
}

void hopseal_presence_revoked(struct hopseal_mesh *mesh)
{
	mesh->restate_at = hopseal_after_about(mesh->env, RESTATE_DELAY);
}

/* The parent's report replaces whatever was forged under its broadcast key. */
static void restate(struct hopseal_mesh *mesh)
{
	mesh->restate_at = HOPSEAL_NEVER;
	mesh->links[mesh->parent].report_wanted = true;
	owe_presence(mesh, false);
}

/* Sends one, and gives the time until the next. */
static uint64_t send_next(struct hopseal_mesh *mesh)
{
	uint64_t wait = HOPSEAL_NEVER;

	if (mesh->waiting >= QUEUED_MAX) {
		return DELAY / 4;
	}
	if (mesh->presence_owed) {
		mesh->presence_owed = false;
		send_presence(mesh, HOPSEAL_NO_LINK);
		return SLEEPER_GAP;
	}
	for (int link = 0; link < mesh->env->link_end; link++) {
		struct hopseal_mesh_link *l = &mesh->links[link];

		if (!l->presence_owed || !l->child) {
			continue;
		}
		/* One that has missed its poll may have gone to another parent. */
		if (!hopseal_mesh_has_missed(mesh, link, 1)) {
			l->presence_owed = false;
			send_presence(mesh, link);
			return SLEEPER_GAP;
		}
		wait = SLEEPER_RETRY;
	}
	return wait;
}

void hopseal_presence_service(struct hopseal_mesh *mesh)
{
	if (mesh->parent == HOPSEAL_NO_LINK) {
		return;
	}
	if (mesh->epoch_owed && hopseal_due(mesh->env, mesh->epoch_at)) {
		begin_epoch(mesh);
	}
	if (hopseal_due(mesh->env, mesh->restate_at)) {
		restate(mesh);
	}
	if (hopseal_due(mesh->env, mesh->presence_at)) {
		uint64_t wait = send_next(mesh);

		mesh->presence_at = wait == HOPSEAL_NEVER ? wait : hopseal_after(mesh->env, wait);
	}
}
