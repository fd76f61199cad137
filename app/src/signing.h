/* SPDX-License-Identifier: Apache-2.0 */

/*
 * When a sensor signs a reading, and how the sink hands out the verifier's challenge. Hold the
 * node's lock if it has one. app_signing_receive() needs little stack; the others run the core.
 */

#ifndef APP_SIGNING_H_
#define APP_SIGNING_H_

#include "commands.h"
#include "schedule.h"
#include "signed.h"

/* Any member can send a challenge, so a node answers at most one in this time. */
#define APP_ANSWER_GAP_US 10000000U

struct app_signing_port {
	struct hopseal_node *node;
	struct app_console *console;
	/* Returns 0 or a negative errno. */
	int (*temperature)(void *ctx, int32_t *centi_celsius);
	/* `due` has moved. */
	void (*wake)(void *ctx);
	void *ctx;
};

struct app_signing {
	/* When to call app_signing_poll() next, or HOPSEAL_NEVER. */
	uint64_t due;
	struct app_signing_port port;
	bool sink;
	/* The latest that was typed at the sink, or that reached the sensor. */
	struct app_challenge challenge;

	/* On a sensor. */
	struct app_schedule schedule;
	struct app_reading next;
	uint64_t answer_at;
	bool periodic_owed;
	bool answer_owed;
	/* The core holds a payload, perhaps for hours if the harvest gate is shut. */
	bool in_progress;

	/* On the sink: the next route to challenge, and a node that showed an older challenge. */
	size_t round_slot;
	uint64_t round_at;
	struct hopseal_addr behind;
	bool has_behind;
};

void app_signing_init(struct app_signing *signing, const struct hopseal_node_info *self,
		      const struct app_signing_port *port);

/* Call this once after init, whenever `due` has come, and at any other time. */
void app_signing_poll(struct app_signing *signing, uint64_t now);

/* Give it every event of the node's. */
void app_signing_event(struct app_signing *signing, const struct hopseal_event *event);

/* Takes a datagram whose app_signed_kind() is not OTHER. Returns what the caller is to count. */
enum hopseal_reason app_signing_receive(struct app_signing *signing,
					const struct hopseal_addr *from, const uint8_t *data,
					size_t len);

/* `hopseal challenge EUI64|all HEX`. */
int app_challenge_command(struct app_commands *commands, char *const arguments[]);

#endif /* APP_SIGNING_H_ */
