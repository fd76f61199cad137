/* SPDX-License-Identifier: Apache-2.0 */

/*
 * What rides on a node. Key management, the mesh and the status reports are the first entries of
 * its table of services. Others add themselves, so the node knows nothing of them.
 */

#ifndef HOPSEAL_NODE_SERVICE_H_
#define HOPSEAL_NODE_SERVICE_H_

#include "common/jobs.h"
#include "linksec/linksec.h"

#define HOPSEAL_SERVICES_MAX 8

/* How a UDP message arrived, which says how far it can be trusted. */
enum hopseal_way {
	/* Unsecured, from anybody in range. Only the handshake's port has these. */
	HOPSEAL_WAY_STRANGER = 1U << 0,
	/* Encrypted, from a linked neighbour itself. Only Hopseal's two ports have these. */
	HOPSEAL_WAY_LINK = 1U << 1,
	/* A broadcast to one of those ports. Nothing in it is authentic unless it has a link. */
	HOPSEAL_WAY_BROADCAST = 1U << 2,
	/* Data, over any number of hops. Each router on the way could have changed it. */
	HOPSEAL_WAY_ROUTED = 1U << 3,
};

/* A message whose checksum holds. */
struct hopseal_delivery {
	enum hopseal_way way;
	const struct hopseal_addr *source;
	const struct hopseal_addr *destination;
	/* Of the last hop. */
	int link;
	enum hopseal_key_slot key;
	int8_t rssi_dbm;
	/* On the control port, the first item, which the body has passed. Otherwise 0. */
	uint8_t type;
	struct hopseal_reader body;
};

/* The messages that one function takes. */
struct hopseal_claim {
	uint16_t port;
	/* Of hopseal_way. */
	uint8_t ways;
	uint8_t first_type;
	uint8_t last_type;
	/* Returns the reason for which it refused the message, which the node counts. */
	enum hopseal_reason (*take)(void *ctx, struct hopseal_delivery *delivery);
};

/* Any function may be NULL. Services have their turns in the order in which they were added. */
struct hopseal_service {
	const struct hopseal_claim *claims;
	size_t claim_count;
	/* Does whatever has come due. */
	void (*turn)(void *ctx);
	/* No curve job is running: may fill one in and start it. */
	void (*start_job)(void *ctx, struct hopseal_jobs *jobs);
	/* Writes a message that it owes to a neighbour, which goes before any data. */
	bool (*next_message)(void *ctx, struct hopseal_message *message);
	/* link is the slot that the event concerns, or HOPSEAL_NO_LINK. */
	void (*event)(void *ctx, const struct hopseal_event *event, int link);
};

/*
 * Adds a service until the node next starts. Of two claims to a message, the earlier holds.
 * Returns 0, -ENETDOWN, or -ENOSPC past HOPSEAL_SERVICES_MAX.
 */
int hopseal_service_add(struct hopseal_node *node, const struct hopseal_service *service,
			void *ctx);

/* Gives the services a turn, in which one may start a curve job. */
void hopseal_service_wake(struct hopseal_node *node);

/* An answer is on its way, or no longer is. A sleeping leaf then polls for it sooner. */
void hopseal_service_expect(struct hopseal_node *node, bool expects);

/*
 * Queues link-local UDP that fits one frame, which all other data may pass. It is for a service's
 * turn or claim. Errors are those of hopseal_node_send().
 */
int hopseal_service_send_last(struct hopseal_node *node, const struct hopseal_addr *to,
			      uint16_t port, struct hopseal_span payload);

/* Much traffic is coming for so long. A sleeping router meanwhile listens more often. */
void hopseal_service_be_brisk(struct hopseal_node *node, uint64_t time);

/* The parent has passed on something false, or no longer does. Any other is then preferred. */
void hopseal_service_distrust_parent(struct hopseal_node *node, bool distrusted);

/* As hopseal_node_set(), but the flash keeps the old value, so a restart undoes it. */
int hopseal_node_try(struct hopseal_node *node, enum hopseal_setting setting, int32_t value);

#endif /* HOPSEAL_NODE_SERVICE_H_ */
