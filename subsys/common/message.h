/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Hopseal's own messages. None is queued: a subsystem remembers that it owes one, and writes it
 * when the node has the radio free and asks, so it is never stale and never lacks a buffer.
 */

#ifndef HOPSEAL_COMMON_MESSAGE_H_
#define HOPSEAL_COMMON_MESSAGE_H_

#include "common/cursor.h"
#include "common/env.h"

/* What a frame carries, which decides how it is secured. */
enum hopseal_traffic {
	/* A handshake datagram outside any link. */
	HOPSEAL_TRAFFIC_OPEN,
	/* The same, to an address that has proved nothing: one attempt, with no ACK. */
	HOPSEAL_TRAFFIC_OPEN_ONCE,
	/* A handshake datagram inside a link. */
	HOPSEAL_TRAFFIC_REKEY,
	HOPSEAL_TRAFFIC_CONTROL,
	HOPSEAL_TRAFFIC_BEACON,
	HOPSEAL_TRAFFIC_DATA,
	HOPSEAL_TRAFFIC_POLL,
};

/* The first item of a message on HOPSEAL_UDP_CONTROL. Items after the known ones are ignored. */
enum hopseal_control {
	HOPSEAL_CONTROL_HELLO = 1,
	HOPSEAL_CONTROL_UPDATE = 2,
	HOPSEAL_CONTROL_LIST_GET = 3,
	HOPSEAL_CONTROL_LIST_PART = 4,
	HOPSEAL_CONTROL_REPORT = 5,
	HOPSEAL_CONTROL_BEACON = 6,
	HOPSEAL_CONTROL_STATUS = 7,
	HOPSEAL_CONTROL_ALARM = 8,
	HOPSEAL_CONTROL_PUSH_BACK = 9,
	HOPSEAL_CONTROL_PREFIX = 16,
	HOPSEAL_CONTROL_HOLDING = 17,
};

/* What a unicast frame holds after its addresses, if it is not secured. */
#define HOPSEAL_PAYLOAD_MAX  104
/* The compressed IPv6 and UDP headers of a message to a neighbour. */
#define HOPSEAL_UDP_OVERHEAD 6

struct hopseal_message {
	enum hopseal_traffic traffic;
	struct hopseal_addr peer;
	int link;
	/* A beacon states its power, so its writer chooses it. */
	int8_t beacon_dbm;
	/* A node that sleeps listens after a message that will be answered. */
	bool expects_answer;
	/* Another frame for the same neighbour follows at once. */
	bool more;
	/* A beacon that asks for others. Until it goes, sleeping routers are called for so long. */
	bool searches;
	uint16_t call_ms;
	/* Its writer gets this back with the outcome. */
	void *token;
	/* Of the frame. The node sets it, but for data, which each link numbers for itself. */
	uint8_t sequence;
	struct hopseal_writer body;
	uint8_t buffer[HOPSEAL_PAYLOAD_MAX];
};

#endif /* HOPSEAL_COMMON_MESSAGE_H_ */
