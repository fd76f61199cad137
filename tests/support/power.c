/* SPDX-License-Identifier: Apache-2.0 */

#include "power.h"

#define SECURITY_ENABLED 0x08

static void see(void *ctx, struct host_node *sender, const struct host_frame *frame)
{
	struct power_watch *watch = ctx;
	enum host_audience audience = host_frame_header(frame).audience;

	if (sender == NULL || (watch->member != NULL && sender->user != watch->member)) {
		return;
	}
	if (sender->radio.antenna.channel != STORY_CHANNEL) {
		watch->elsewhere += (frame->data[0] & SECURITY_ENABLED) != 0;
		return;
	}
	watch->frames++;
	watch->secured += (frame->data[0] & SECURITY_ENABLED) != 0;
	if (frame->dbm < watch->lowest) {
		watch->lowest = frame->dbm;
	}
	if (frame->dbm > watch->highest) {
		watch->highest = frame->dbm;
	}
	if (audience == HOST_FOR_WAITING) {
		watch->last_ack = frame->dbm;
	} else if (audience == HOST_FOR_ALL) {
		watch->last_broadcast = frame->dbm;
	}
}

void power_watch_begin(struct power_watch *watch, struct story *story, const struct member *member)
{
	*watch = (struct power_watch){.member = member,
				      .lowest = INT8_MAX,
				      .highest = INT8_MIN,
				      .last_ack = INT8_MIN,
				      .last_broadcast = INT8_MIN};
	story->observer = (struct host_observer){.ctx = watch, .frame = see};
}

int8_t member_dbm(const struct member *member, const struct member *peer)
{
	struct hopseal_neighbor_info info;

	assert_true(member_link(member, peer, &info));
	return info.dbm;
}

struct pair power_add_settled_pair(struct story *story)
{
	struct pair pair;

	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 1000);
	pair.sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	pair.router = story_add(story, HOPSEAL_ROLE_ROUTER, 8, 0);
	story_run(story, MINUTES(2));
	assert_int_equal(member_dbm(pair.router, pair.sink), -20);
	return pair;
}
