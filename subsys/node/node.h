/* SPDX-License-Identifier: Apache-2.0 */

/* One node, for the port that provides its storage. Only subsys/node reads it. */

#ifndef HOPSEAL_NODE_NODE_H_
#define HOPSEAL_NODE_NODE_H_

#include "energy/meter.h"
#include "mesh/mesh.h"
#include "node/ipv6.h"
#include "node/service.h"

struct hopseal_service_entry {
	const struct hopseal_service *service;
	void *ctx;
};

/* When the sink is next told how this node is. */
struct hopseal_reporter {
	uint64_t status_at;
	uint64_t spaced_until;
	/* The place in the tree that the last status gave. */
	uint8_t place;
	uint64_t window_end;
	uint32_t mic_failures;
	bool alarm_owed;
};

struct hopseal_node {
	struct hopseal_env env;
	struct hopseal_linksec linksec;
	struct hopseal_mac mac;
	struct hopseal_keymgmt keymgmt;
	struct hopseal_txpower txpower;
	struct hopseal_mesh mesh;
	struct hopseal_jobs jobs;
	struct hopseal_reporter reporter;
	struct hopseal_meter meter;
	struct hopseal_border border;

	struct hopseal_service_entry services[HOPSEAL_SERVICES_MAX];
	struct hopseal_callbacks callbacks;
	uint64_t timer_at;
	uint32_t boot_id;
	struct hopseal_reset reset;
	/* A bit for each setting whose stored value this image does not allow. */
	uint32_t ignored_settings;
	uint8_t service_count;
	/* Numbers all but data frames, which each link numbers for itself. */
	uint8_t sequence;
	/* How many calls into the node are in progress; callbacks make it more than one. */
	uint8_t depth;
	/* This call has left the services as they were, so their deadlines stand. */
	bool unchanged;
	bool running;
};

#endif /* HOPSEAL_NODE_NODE_H_ */
