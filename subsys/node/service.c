/* SPDX-License-Identifier: Apache-2.0 */

/* The table of services. */

#include "node/internal.h"

#include <errno.h>

int hopseal_service_add(struct hopseal_node *node, const struct hopseal_service *service, void *ctx)
{
	if (!node->running) {
		return -ENETDOWN;
	}
	if (node->service_count == HOPSEAL_SERVICES_MAX) {
		return -ENOSPC;
	}
	node->services[node->service_count++] = (struct hopseal_service_entry){service, ctx};
	return 0;
}

void hopseal_service_wake(struct hopseal_node *node)
{
	if (hopseal_node_enter(node)) {
		hopseal_node_leave(node);
	}
}

void hopseal_service_expect(struct hopseal_node *node, bool expects)
{
	if (hopseal_node_enter(node)) {
		hopseal_mac_hurry(&node->mac, expects);
		hopseal_node_leave(node);
	}
}

int hopseal_service_send_last(struct hopseal_node *node, const struct hopseal_addr *to,
			      uint16_t port, struct hopseal_span payload)
{
	const struct hopseal_udp udp = {port, port, payload.data, payload.len};
	int err = hopseal_transmit_udp(node, to, &udp);

	if (err == 0) {
		hopseal_mesh_demote_newest(&node->mesh);
	}
	return err;
}

void hopseal_service_be_brisk(struct hopseal_node *node, uint64_t time)
{
	if (hopseal_node_enter(node)) {
		hopseal_mesh_be_brisk(&node->mesh, time);
		hopseal_node_leave(node);
	}
}

void hopseal_service_distrust_parent(struct hopseal_node *node, bool distrusted)
{
	if (hopseal_node_enter(node)) {
		hopseal_mesh_distrust_parent(&node->mesh, distrusted);
		hopseal_node_leave(node);
	}
}

static bool covers(const struct hopseal_claim *claim, uint16_t port,
		   const struct hopseal_delivery *delivery)
{
	return claim->port == port && (claim->ways & delivery->way) != 0 &&
	       delivery->type >= claim->first_type && delivery->type <= claim->last_type;
}

const struct hopseal_claim *hopseal_services_find(const struct hopseal_node *node, uint16_t port,
						  const struct hopseal_delivery *delivery,
						  void **ctx)
{
	HOPSEAL_EACH_SERVICE(node, entry)
	{
		for (size_t i = 0; i < entry->service->claim_count; i++) {
			if (covers(&entry->service->claims[i], port, delivery)) {
				*ctx = entry->ctx;
				return &entry->service->claims[i];
			}
		}
	}
	return NULL;
}

static void start_job(struct hopseal_node *node)
{
	HOPSEAL_EACH_SERVICE(node, entry)
	{
		if (entry->service->start_job != NULL && hopseal_jobs_is_free(&node->jobs)) {
			entry->service->start_job(entry->ctx, &node->jobs);
		}
	}
	if (hopseal_jobs_is_free(&node->jobs)) {
		hopseal_keymgmt_start_spare(&node->keymgmt);
	}
}

/* Key management comes first, and has its curve job before the others hear of its progress. */
void hopseal_services_turn(struct hopseal_node *node)
{
	HOPSEAL_EACH_SERVICE(node, entry)
	{
		if (entry->service->turn != NULL) {
			entry->service->turn(entry->ctx);
		}
		if (entry == node->services) {
			start_job(node);
		}
	}
}
