/* SPDX-License-Identifier: Apache-2.0 */

/*
 * A network for a test to tell its story in:
 *
 *	static void a_rebooted_router_reports_again(void **state)
 *	{
 *		struct story *story = *state;
 *		struct member *sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
 *		struct member *router = story_add(story, HOPSEAL_ROLE_ROUTER, 10, 0);
 *
 *		assert_true(story_run_until_linked(story, router, sink, SECONDS(10)));
 *		host_node_reboot(router->node);
 *		assert_true(story_run_until_delivered(story, router, 1, SECONDS(60)));
 *	}
 *
 * listed as STORY(a_rebooted_router_reports_again) among cmocka's tests. Every run fails the test
 * if a key and nonce cover two different frames, a frame passes 127 bytes, or a core breaks the
 * port's contract. port/host/network.h has the rest: power, flash, clocks and injection.
 * With HOPSEAL_TRACE=1 in the environment, console lines are printed; with 2, frames too.
 */

#ifndef SUPPORT_STORY_H_
#define SUPPORT_STORY_H_

#include "authority.h"
#include "network.h"
#include "sniffer.h"
#include "test.h"

#define STORY_CHANNEL 20
#define STORY_PAN_ID  0x4853

/* A test whose state is story_new(1). */
#define STORY(test) cmocka_unit_test_setup_teardown(test, story_setup, story_teardown)

enum credential_kind {
	CREDENTIAL_GOOD,
	/* From story->foreign, which the node trusts in place of story->authority. */
	CREDENTIAL_FOREIGN,
	/* From story->foreign, on a node that trusts story->authority and so goes on to show it. */
	CREDENTIAL_IMPOSTOR,
	/* One bit of its signature is wrong. */
	CREDENTIAL_BAD_SIGNATURE,
	/* Good in flash; the node presents it with a role that does not exist. */
	CREDENTIAL_DAMAGED,
	/* Good, but for another EUI-64: the story changes that to the member's on the air. */
	CREDENTIAL_WRONG_ADDRESS,
};

struct member_spec {
	enum hopseal_role role;
	struct host_position at;
	enum credential_kind credential;
	/* Leaves the node off, for the test to adjust and then pass to member_power_on(). */
	bool off;
};

struct made_reading {
	uint64_t time;
	uint32_t boot_id;
	uint32_t seq;
};

struct member {
	struct story *story;
	struct host_node *node;
	struct hopseal_addr addr;
	uint32_t serial;
	enum credential_kind credential;
	struct identity identity;

	/* The rest adds up over all boots. Readings that it made, and those refused at once: */
	size_t made;
	size_t refused;
	/* Its readings that a sink printed, and printed again. */
	size_t delivered;
	size_t duplicates;
	/* When the last was first printed. */
	uint64_t delivered_at;
	/* By hopseal_event_type, and by the reason for a closed link or a failed handshake. */
	size_t events[HOPSEAL_EVENT_CHANNEL + 1];
	size_t reasons[HOPSEAL_REASON_COUNT];
	/* What it put on the air, ACKs included. */
	size_t frames;
	/* Datagrams that it received, and the last of them. */
	size_t datagrams;
	struct hopseal_datagram datagram;
	/* The last line that it printed. */
	char *line;

	struct key_log keys;
	struct made_reading *readings;
	uint8_t datagram_data[HOPSEAL_MTU + 1];
};

struct story {
	struct host_network *network;
	struct key_pair authority;
	struct key_pair foreign;
	/* The test's own observer, called after the story's. A node's `user` is its member. */
	struct host_observer observer;
	struct member **members;
	size_t member_count;
	/* Of every frame and its time: equal in two runs if the air was the same. */
	uint64_t air_digest;

	host_hook_t hook;
	void *hook_ctx;
	struct provisioned_settings settings;
	uint32_t revocation_version;
	struct table nonces;
	struct table printed;
	int trace;
};

/* The default channel with no shadowing or fading; change network->medium.air.channel for more. */
struct story *story_new(uint64_t seed);
void story_free(struct story *story);
int story_setup(void **state);
int story_teardown(void **state);

/* Provisions a setting into the nodes that are added from now on. */
void story_set(struct story *story, enum hopseal_setting setting, int32_t value);

/* From now on the hook, or NULL for none, decides the fate of each frame and ACK. */
void story_hook(struct story *story, host_hook_t hook, void *ctx);

/* Adds a node with a good credential, metres east and north of the origin, and powers it. */
struct member *story_add(struct story *story, enum hopseal_role role, double x, double y);
struct member *story_add_spec(struct story *story, struct member_spec spec);

/* Signs the next version of the revocation list, which names just these members. */
struct blob story_revocations(struct story *story, struct member *const *members, size_t count);

uint64_t story_now(const struct story *story);
void story_run(struct story *story, uint64_t duration);

/* These run for at most `limit`, and return whether the condition came to hold. */
bool story_run_until(struct story *story, bool (*done)(void *ctx), void *ctx, uint64_t limit);
bool story_run_until_linked(struct story *story, const struct member *a, const struct member *b,
			    uint64_t limit);
/* Until sinks have printed `more` further readings of the member's. */
bool story_run_until_delivered(struct story *story, const struct member *member, size_t more,
			       uint64_t limit);

/* host_node_power_on(), and whatever a bad credential needs after it. */
void member_power_on(struct member *member);

/* Writes member->identity to its flash, after a test has changed it. */
void member_provision(struct member *member);

/* For the calls of <hopseal/node.h>. Fails the test if the node has no power. */
struct hopseal_node *member_core(const struct member *member);

/* Since its last boot. */
uint32_t member_counter(const struct member *member, enum hopseal_reason reason);

/* Whether it has a link to the peer. info may be NULL. */
bool member_link(const struct member *member, const struct member *peer,
		 struct hopseal_neighbor_info *info);

/* Whether each has a link to the other. */
bool members_linked(const struct member *a, const struct member *b);

/* NULL if it has none. */
struct member *member_parent(const struct member *member);

/* Readings that it made from `from` up to `to`, and that no sink has printed. */
size_t member_missing(const struct member *member, uint64_t from, uint64_t to);

/* Extra loss, both ways. */
void members_set_loss(struct member *a, struct member *b, double db);

/* Sends UDP to a port that the application ignores. Returns hopseal_node_send_udp()'s result. */
int member_send(struct member *member, const struct hopseal_addr *to, const uint8_t *payload,
		size_t len);

#endif /* SUPPORT_STORY_H_ */
