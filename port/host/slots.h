/* SPDX-License-Identifier: Apache-2.0 */

/*
 * A node's two slots for firmware, and a stand-in for MCUboot. Every node goes on running the same
 * program, and takes only its version from the running slot. The stand-in checks no signature, and
 * swaps in one step after the time that MCUboot takes.
 */

#ifndef HOST_SLOTS_H_
#define HOST_SLOTS_H_

#include <hopseal/update.h>
#include <hopseal/version.h>

#include "queue.h"

/* As on the nRF52840 DK. */
#define HOST_SLOT_SIZE 0x76000U

struct host_node;

/* What an image does, as the words at the start of its body say. */
enum host_conduct {
	HOST_IMAGE_WORKS,
	/* "fault: silent": its radio sends nothing. */
	HOST_IMAGE_SILENT,
	/* "fault: hang": it never starts, and the watchdog bites. */
	HOST_IMAGE_HANGS,
};

struct host_slots {
	/* Both slots, or NULL for a node with no bootloader. */
	uint8_t *cells;
	struct hopseal_slots ops;
	/* Set while the node is on its way to a start. */
	struct host_timer timer;
};

/* Gives a node slots, and this confirmed image. Returns false if it is too large. */
bool host_slots_fit(struct host_node *node, const uint8_t *image, size_t len);
void host_slots_free(struct host_slots *slots);

/* How long the swap takes that is due at this boot, or 0 if none is. */
uint64_t host_slots_swap_us(const struct host_slots *slots);
void host_slots_swap(struct host_node *node);

/* Leaves the version alone unless the running slot has one. */
enum host_conduct host_slots_running(const struct host_slots *slots,
				     struct hopseal_version *version);

#endif /* HOST_SLOTS_H_ */
