/* SPDX-License-Identifier: Apache-2.0 */

/* MIC failures that pass a threshold are reported to the sink. */

#include "support/wire.h"

#define THRESHOLD CONFIG_HOPSEAL_ALARM_MIC_FAILURES

static void forge(struct member *as, struct member *to, int count)
{
	static const uint8_t text[] = "forged";
	struct host_frame frame = wire_from(as, to, 6, 5683, text, sizeof(text));

	frame.data[frame.len - 1] ^= 1;
	for (int i = 0; i < count; i++) {
		member_hear(to, &frame);
	}
	story_run(to->story, SECONDS(1));
}

static void note_alarm(void *ctx, struct host_node *node, const struct hopseal_event *event)
{
	const struct member *router = ctx;

	if (event->type == HOPSEAL_EVENT_ALARM) {
		assert_true(hopseal_addr_equal(event->peer, &router->addr));
		assert_in_range(event->mic_failures, THRESHOLD,
				member_counter(router, HOPSEAL_REASON_BAD_MIC));
	}
}

static void the_sink_gets_one_alarm_a_minute_from_a_node_under_forgery(void **state)
{
	struct story *story = *state;
	struct pair pair = story_add_joined_pair(story);
	const size_t *alarms = &pair.sink->events[HOPSEAL_EVENT_ALARM];

	story->observer = (struct host_observer){.ctx = pair.router, .event = note_alarm};
	forge(pair.sink, pair.router, THRESHOLD - 1);
	assert_int_equal(*alarms, 0);
	forge(pair.sink, pair.router, 1);
	assert_int_equal(*alarms, 1);
	forge(pair.sink, pair.router, 1000);
	assert_int_equal(*alarms, 1);
	story_run(story, SECONDS(60));
	forge(pair.sink, pair.router, THRESHOLD);
	assert_int_equal(*alarms, 2);
	assert_true(members_agree(pair.sink, pair.router));
	assert_int_equal(member_rotations(pair.router), 0);
}

static void failures_that_are_spread_out_raise_none(void **state)
{
	struct pair pair = story_add_joined_pair(*state);

	for (int minute = 0; minute < 5; minute++) {
		forge(pair.sink, pair.router, THRESHOLD - 1);
		story_run(*state, SECONDS(60));
	}
	assert_int_equal(pair.sink->events[HOPSEAL_EVENT_ALARM], 0);
}

static void the_sink_raises_its_own(void **state)
{
	struct pair pair = story_add_joined_pair(*state);

	forge(pair.router, pair.sink, THRESHOLD);
	assert_int_equal(pair.sink->events[HOPSEAL_EVENT_ALARM], 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(the_sink_gets_one_alarm_a_minute_from_a_node_under_forgery),
		STORY(failures_that_are_spread_out_raise_none),
		STORY(the_sink_raises_its_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
