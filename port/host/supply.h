/* SPDX-License-Identifier: Apache-2.0 */

/*
 * What a node draws, by the currents of its energy account.
 *
 * A harvested node has a capacitor, a panel that is lit for the first part of each day, and a
 * lossless converter. When the capacitor is down
 * to CONFIG_HOPSEAL_BROWNOUT_MV the node loses power, and its log gets the line
 * {"event":"brownout","during":"handshake"|"signature"|null}.
 */

#ifndef HOST_SUPPLY_H_
#define HOST_SUPPLY_H_

#include "queue.h"

struct host_node;

struct host_harvester {
	double farads;
	/* The panel charges no further. */
	double full_volts;
	/* After a brown-out, the node boots here. */
	double restart_volts;
	double panel_watts;
	uint64_t daylight_us;
};

/* Since the network was made. */
struct host_totals {
	uint64_t powered_us;
	uint64_t radio_us;
	double microcoulombs;
};

/* Zeroed, it never runs out. */
struct host_supply {
	/* Up to `since`, and what has been drawn from then on. */
	struct host_totals totals;
	double microamps;
	/* Those of the radio's that have been paid for. */
	uint64_t wakeups;

	struct host_harvester harvester;
	/* The capacitor's energy at `since`, and how fast it has changed from then on. */
	double joules;
	double net_watts;
	uint64_t since;
	struct host_timer timer;
	/* The node is switched on, but waits for the restart voltage. */
	bool waiting;
	/* The node's queue has not been empty since it made a signature. */
	bool signed_queued;
	/* The caller may set this, to make the voltage's sensor fail. */
	bool unreadable;
};

/* Gives a node a full capacitor. Returns false, and does nothing, if it could never boot on it. */
bool host_supply_fit(struct host_node *node, const struct host_harvester *harvester);

struct host_totals host_supply_totals(struct host_node *node);

/* As struct hopseal_port's store_millivolts. */
int host_supply_millivolts(struct host_node *node);

/* The rest is for the port. Call this after whatever changes the node's current. */
void host_supply_update(struct host_node *node);

/* Pays for the CPU's work on one frame. */
void host_supply_frame(struct host_node *node);

/* Likewise for any other work of the processor's that takes no virtual time. */
void host_supply_work(struct host_node *node, uint64_t us);

/* Returns whether the node can boot now. If not, it boots once it can. */
bool host_supply_switch_on(struct host_node *node);

#endif /* HOST_SUPPLY_H_ */
