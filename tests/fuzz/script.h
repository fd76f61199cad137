/* SPDX-License-Identifier: Apache-2.0 */

/*
 * An input to the world is a script: actions with a separator between them, so that a mutation can
 * change an action's length. An action is its code, a route (SCRIPT_ROUTE), and what is listed
 * here.
 */

#ifndef FUZZ_SCRIPT_H_
#define FUZZ_SCRIPT_H_

#include "world.h"

/* Inputs in findings/ depend on these numbers, so a new action goes at the end. */
enum script_action {
	/* How many steps. */
	SCRIPT_RUN,
	/* The logarithm of the microseconds. */
	SCRIPT_JUMP,
	/* Nothing: the sender starts again. */
	SCRIPT_BOOT,
	/* The pattern of world_disturb(). */
	SCRIPT_DISTURB,
	/* 1 for a handshake or 0 for an update, on each of the sender's links. */
	SCRIPT_REKEY,
	/* A setting of the sender, and its value in 4 bytes. */
	SCRIPT_SET,
	/* A revocation list for the sender. */
	SCRIPT_REVOKE,
	/* Signal strength, and a frame as it is on the air. */
	SCRIPT_RAW,
	/* Signal strength, a hopseal_traffic, and a payload that the sender secures. */
	SCRIPT_FRAME,
	/* The same, and the payload is put in UDP with the right port and checksum. */
	SCRIPT_MESSAGE,
	/* The low byte of a port, and a payload that the sender passes through the mesh. */
	SCRIPT_DATAGRAM,
	/* A compressed IPv6 packet from the sender's application. */
	SCRIPT_PACKET,
	/* What the next node to prove itself in a handshake encrypts. */
	SCRIPT_PLAINTEXT,
	/* A hopseal_record, and its content for the sender's flash. */
	SCRIPT_RECORD,
	/* Which of the sender's six pages, 1 to correct its checksum, and how the page starts. */
	SCRIPT_PAGE,
	/* Bytes typed at the sender's console. */
	SCRIPT_TYPE,
	SCRIPT_ACTIONS,
};

/* A sender from WORLD_MEMBERS to 7 is a stranger where that has a meaning. */
#define SCRIPT_ROUTE(from, to) ((from) | (to) << 3)
/* Flags of a route. A broadcast frame reaches only the route's receiver. */
#define SCRIPT_BROADCAST       0x20
#define SCRIPT_TO_SINK         0x40
#define SCRIPT_POLL            0x80

struct script {
	uint8_t bytes[4096];
	size_t len;
};

/* Restores the world and plays a script, leaving out actions whose bit is clear in allowed. */
void script_play(struct hopseal_span script, uint32_t allowed);

/* For seeds: these add an action, and more bytes to the last action. */
void script_add(struct script *script, enum script_action action, unsigned int route);
void script_add_byte(struct script *script, unsigned int byte);
void script_add_bytes(struct script *script, const void *bytes, size_t len);
void script_add_run(struct script *script, unsigned int steps);
void script_append(struct script *script, const struct script *more);

static inline struct hopseal_span script_span(const struct script *script)
{
	return hopseal_span_of(script->bytes, script->len);
}

#endif /* FUZZ_SCRIPT_H_ */
