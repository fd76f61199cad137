/* SPDX-License-Identifier: Apache-2.0 */

/* A clock that passes a power of two, with every kind of timer pending, changes nothing. */

#include "support/wire.h"

struct timeline {
	struct story *story;
	uint64_t digest;
};

static void note_event(void *ctx, struct host_node *node, const struct hopseal_event *event)
{
	struct timeline *timeline = ctx;
	const uint64_t entry[] = {story_now(timeline->story), node->index, event->type};

	timeline->digest = table_digest(timeline->digest, entry, sizeof(entry));
}

/* Every frame and event of two minutes, each with its time to the microsecond. */
static uint64_t history_from(uint64_t uptime_us)
{
	struct story *story = story_new(1);
	struct timeline timeline = {.story = story};
	const struct member *router;

	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 2000);
	story_set(story, HOPSEAL_SETTING_KEY_UPDATE_INTERVAL, 7000);
	story_set(story, HOPSEAL_SETTING_HANDSHAKE_INTERVAL, 25000);
	story->observer = (struct host_observer){.ctx = &timeline, .event = note_event};
	for (int i = 0; i < 2; i++) {
		struct member *member =
			story_add_spec(story, (struct member_spec){i == 0 ? HOPSEAL_ROLE_SINK
									  : HOPSEAL_ROLE_ROUTER,
								   {10.0 * i, 0, 0},
								   .off = true});

		member->node->uptime_us = uptime_us;
		member_power_on(member);
	}
	story_run(story, MINUTES(2));
	router = story->members[1];
	assert_int_equal(member_missing(router, 0, SECONDS(119)), 0);
	assert_in_range(router->events[HOPSEAL_EVENT_LINK_REKEYED], 4, 5);
	assert_in_range(router->events[HOPSEAL_EVENT_LINK_UPDATED], 12, 20);
	timeline.digest ^= story->air_digest;
	story_free(story);
	return timeline.digest;
}

static void timers_fire_once_and_on_time_across_2_to_the_31_and_32(void **state)
{
	const uint64_t edges[] = {UINT64_C(1) << 31, UINT64_C(1) << 32, MS(UINT64_C(1) << 31),
				  MS(UINT64_C(1) << 32)};
	/* During the first handshake, and in the middle of the run. */
	const uint64_t leads[] = {MS(700), SECONDS(60)};
	uint64_t expected = history_from(0);

	for (size_t i = 0; i < COUNT_OF(edges); i++) {
		for (size_t j = 0; j < COUNT_OF(leads); j++) {
			assert_int_equal(history_from(edges[i] - leads[j]), expected);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(timers_fire_once_and_on_time_across_2_to_the_31_and_32),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
