/* SPDX-License-Identifier: Apache-2.0 */

/* Reads, records and forges the frames of a story. */

#ifndef SUPPORT_WIRE_H_
#define SUPPORT_WIRE_H_

#include "node/node.h"
#include "story.h"

enum wire_kind {
	WIRE_ACK,
	WIRE_HANDSHAKE,
	WIRE_CONTROL,
	WIRE_DATA,
};

/* What a member's frame holds. */
struct wire {
	enum wire_kind kind;
	struct host_header header;
	/* A hopseal_handshake_type or a hopseal_control. */
	uint8_t type;
	/* Of a handshake datagram: which fragment it is, and whether it is the last. */
	uint8_t fragment;
	bool last;
	/* The UDP payload of a message, or all the payload of a data frame. */
	uint8_t body[HOPSEAL_FRAME_MAX];
	size_t len;
	/* Only if the header says that it is secured. */
	struct opened_frame opened;
};

struct wire wire_read(const struct member *sender, const struct host_frame *frame);

static inline bool wire_is(const struct wire *wire, enum wire_kind kind, unsigned int type)
{
	return wire->kind == kind && wire->type == type;
}

/* A frame that holds UDP to a port. The key may be NULL if the header's level is 0. */
struct host_frame wire_udp(struct hopseal_frame header, const uint8_t *key, uint16_t port,
			   const uint8_t *body, size_t len);

/* An unsecured handshake datagram. */
struct host_frame wire_handshake(const struct hopseal_addr *from, const struct hopseal_addr *to,
				 const uint8_t *body, size_t len);

/* UDP as a captured member could send it: under its link's key and next counter, at any level. */
struct host_frame wire_from(struct member *from, const struct member *to, uint8_t level,
			    uint16_t port, const uint8_t *body, size_t len);

/* Hands a frame to a member's core, past the air. */
void member_hear(struct member *member, const struct host_frame *frame);

/* The keys that it has for a peer. Fails the test if it has none. */
struct hopseal_linksec_link *member_keys(const struct member *member, const struct member *peer);

/* Whether both hold one and the same link key, may send data under it, and keep no older one. */
bool members_agree(const struct member *a, const struct member *b);
bool story_run_until_agreed(struct story *story, const struct member *a, const struct member *b,
			    uint64_t limit);

/* How many handshakes and key updates have replaced a key of its. */
size_t member_rotations(const struct member *member);

struct pair {
	struct member *sink;
	struct member *router;
};

/* A sink and a router 10 m apart. The second also waits until the router has joined. */
struct pair story_add_pair(struct story *story);
struct pair story_add_joined_pair(struct story *story);

struct taped_frame {
	uint64_t time;
	struct member *sender;
	struct host_frame frame;
};

/* What members have sent, without ACKs and the MAC's retries. */
struct tape {
	struct story *story;
	struct taped_frame *frames;
	size_t count;
};

/* Takes over story->observer until tape_stop(). */
void tape_start(struct tape *tape, struct story *story);
void tape_stop(struct tape *tape);
void tape_free(struct tape *tape);

size_t tape_count(const struct tape *tape, enum wire_kind kind, unsigned int type);

/* The first such frame from a sender. Fails the test if there is none. */
struct host_frame tape_find(const struct tape *tape, const struct member *sender,
			    enum wire_kind kind, unsigned int type);

#endif /* SUPPORT_WIRE_H_ */
