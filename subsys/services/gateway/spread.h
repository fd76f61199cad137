/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Offers the prefix to every node that a sink has a route to, until each says that it holds it.
 *
 * An offer is repeated only after the node has been heard again. A sleeping leaf has then collected
 * its mail, so offers do not pile up at its parent however seldom it polls.
 */

#ifndef HOPSEAL_SERVICES_GATEWAY_SPREAD_H_
#define HOPSEAL_SERVICES_GATEWAY_SPREAD_H_

#include <hopseal/node.h>

struct hopseal_spread_entry {
	uint8_t state: 3;
	uint8_t offers: 5;
	/* In seconds, modulo 256. */
	uint8_t due;
};

/* Starts zeroed. An entry belongs to the route in the same slot. */
struct hopseal_spread {
	struct hopseal_spread_entry entries[CONFIG_HOPSEAL_ROUTES];
	size_t cursor;
	uint64_t next_at;
};

/* The sink has a new prefix. */
void hopseal_spread_restart(struct hopseal_spread *spread);

/* Sends an offer if one is due, and returns when to call again. The sink must have a prefix. */
uint64_t hopseal_spread_poll(struct hopseal_spread *spread, struct hopseal_node *node,
			     uint64_t now);

/* What is learned of a node: a datagram came from it or is on its way to it, */
void hopseal_spread_active(struct hopseal_spread *spread, const struct hopseal_node *node,
			   const struct hopseal_addr *addr, uint64_t now);
/* it holds the prefix, */
void hopseal_spread_holds(struct hopseal_spread *spread, const struct hopseal_node *node,
			  const struct hopseal_addr *addr);
/* or it has sent its status. */
void hopseal_spread_status(struct hopseal_spread *spread, const struct hopseal_node *node,
			   const struct hopseal_event *event, uint64_t now);

#endif /* HOPSEAL_SERVICES_GATEWAY_SPREAD_H_ */
