/* SPDX-License-Identifier: Apache-2.0 */

/* Firmware updates over the air. docs/update-protocol.md describes the messages. */

#ifndef HOPSEAL_SERVICES_UPDATE_UPDATE_H_
#define HOPSEAL_SERVICES_UPDATE_UPDATE_H_

#include <hopseal/device.h>

#include "services/update/image.h"
#include "services/update/pages.h"
#include "services/values/values.h"

#define HOPSEAL_UPDATE_CLIENTS 4
#define HOPSEAL_UPDATE_LIARS   4

enum hopseal_update_task {
	HOPSEAL_UPDATE_NOTHING,
	HOPSEAL_UPDATE_INSTALL,
	/* Hold the image only for the nodes below, which may be of another kind. */
	HOPSEAL_UPDATE_CARRY,
	HOPSEAL_UPDATE_PAUSE,
};

/* What the gateway has asked for, and how often we have tried it. All of it is stored. */
struct hopseal_update_offer {
	enum hopseal_update_task task;
	/* Names one run of `hopseal update`. */
	uint32_t rollout;
	uint32_t size;
	uint8_t root[HOPSEAL_PAGE_HASH_SIZE];
	/* The start of the image's own digest, by which we know whether we run it. */
	uint8_t digest[HOPSEAL_PAGE_HASH_SIZE];
	uint8_t swaps;
	bool reverted;
	/* We asked for a swap, and have not booted this image since. */
	bool swapping;
};

/* In the order in which they are tried. */
enum hopseal_update_source {
	HOPSEAL_FROM_PARENT,
	HOPSEAL_FROM_ABOVE,
	HOPSEAL_FROM_GATEWAY,
};

struct hopseal_update_fetch {
	enum hopseal_update_source source;
	/*
	 * By the gateway's word: all zeros if our parent has the image or soon will, and otherwise
	 * a node further up that has it, or the sink's anycast address for the gateway itself.
	 */
	struct hopseal_addr above;
	/* Sources of a bad page. */
	struct hopseal_addr liars[HOPSEAL_UPDATE_LIARS];
	uint8_t next_liar;
	/* The mesh's place when we last chose, and whether that parent has ever answered. */
	uint8_t place;
	bool parent_speaks;
	uint8_t pages_from_afar;
	/* Pages of this image from each kind of source, since we started. */
	uint16_t pages_from[HOPSEAL_FROM_GATEWAY + 1];

	/* Whom we asked. Nobody off the way there knows the token. */
	struct hopseal_addr asked;
	uint16_t token;
	uint8_t part_size;
	/* A bit for each part that the page lacks, and for each that the last request named. */
	uint32_t missing;
	uint32_t requested;
	bool begun;

	uint8_t silences;
	uint8_t waits;
	uint8_t failures;
	/* Between pages, and whether this one has needed a second request. */
	uint16_t gap_ms;
	bool laboured;
	uint64_t due;
	uint64_t progress_at;
	uint8_t page[HOPSEAL_PAGE_SIZE];
};

/* A node that is being sent a page. */
struct hopseal_update_client {
	struct hopseal_addr addr;
	uint64_t until;
	/* A bit for each part that has yet to go. With none, the slot is free. */
	uint32_t parts;
	uint16_t token;
	uint16_t page;
	uint8_t part_size;
};

enum hopseal_update_check {
	HOPSEAL_CHECK_OWED,
	HOPSEAL_CHECK_SIGNATURE,
	HOPSEAL_CHECK_RUNNING,
	HOPSEAL_CHECK_DONE,
};

struct hopseal_update {
	struct hopseal_device *device;
	struct hopseal_node *node;
	/* NULL if this node cannot take updates. */
	const struct hopseal_slots *slots;
	struct hopseal_resource resource;
	struct hopseal_image running;

	struct hopseal_update_offer offer;
	struct hopseal_pages pages;
	struct hopseal_update_fetch fetch;
	struct hopseal_update_client clients[HOPSEAL_UPDATE_CLIENTS];
	/* The earliest for the next part, unless that is for a sleeper. */
	uint64_t part_at;
	enum hopseal_update_check check;
	enum hopseal_verdict verdict;

	/* Each is HOPSEAL_NEVER unless it is under way. */
	uint64_t trial_ends_at;
	uint64_t restart_at;
	uint64_t flush_at;
	/* Why the last restart did not take place, or NULL. */
	const char *obstacle;
	const char *printed;
};

extern const struct hopseal_component hopseal_update_component;

#endif /* HOPSEAL_SERVICES_UPDATE_UPDATE_H_ */
