/* SPDX-License-Identifier: Apache-2.0 */

/* Watches the power of what members put on the air. */

#ifndef SUPPORT_POWER_H_
#define SUPPORT_POWER_H_

#include "wire.h"

struct power_watch {
	/* Only this member's frames, or everybody's if NULL. */
	const struct member *member;
	size_t frames;
	size_t secured;
	/* Secured frames on another channel than the network's. They are in no other count. */
	size_t elsewhere;
	int8_t lowest;
	int8_t highest;
	int8_t last_ack;
	int8_t last_broadcast;
};

/* Starts, or starts again, as the story's observer. */
void power_watch_begin(struct power_watch *watch, struct story *story, const struct member *member);

/* A sink, and a router that reports every second and has come down to -20 dBm. */
struct pair power_add_settled_pair(struct story *story);

/* The level of a member's link. Fails the test if there is no link. */
int8_t member_dbm(const struct member *member, const struct member *peer);

#endif /* SUPPORT_POWER_H_ */
