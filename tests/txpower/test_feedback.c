/* SPDX-License-Identifier: Apache-2.0 */

/* Only a neighbour's fresh, authentic report can lower the power of a link. */

#include "support/power.h"

static struct tape tape;

/* Records both ends while the link is strong, then weakens it until it needs much more power. */
static void record_then_weaken(struct story *story, struct member **sink, struct member **node)
{
	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 1000);
	*sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	*node = story_add(story, HOPSEAL_ROLE_ROUTER, 8, 0);
	tape_start(&tape, story);
	story_run(story, MINUTES(2));
	tape_stop(&tape);
	assert_int_equal(member_dbm(*node, *sink), -20);

	members_set_loss(*node, *sink, 28);
	story_run(story, MINUTES(5));
	assert_true(member_dbm(*node, *sink) >= -4);
}

/* From right beside both nodes, so that each hears it as loud as can be. */
static void play(struct story *story, void (*change)(struct host_frame *frame, size_t place))
{
	for (size_t i = 0; i < tape.count; i++) {
		struct host_frame frame = tape.frames[i].frame;

		if (!host_frame_header(&frame).secured) {
			continue;
		}
		frame.dbm = 8;
		if (change != NULL) {
			change(&frame, i);
		}
		host_network_inject(story->network, story_now(story) + MS(500) * (i + 1),
				    (struct host_position){.x = 4}, &frame);
	}
}

static void assert_power_holds(struct story *story, struct member *sink, struct member *node)
{
	int8_t up = member_dbm(node, sink);
	int8_t down = member_dbm(sink, node);

	for (size_t i = 0; i < tape.count + 100; i++) {
		story_run(story, MS(500));
		assert_true(member_dbm(node, sink) >= up);
		assert_true(member_dbm(sink, node) >= down);
	}
	tape_free(&tape);
}

static void replayed_reports_lower_nothing(void **state)
{
	struct member *sink;
	struct member *node;

	record_then_weaken(*state, &sink, &node);
	play(*state, NULL);
	assert_power_holds(*state, sink, node);
	assert_true(member_counter(node, HOPSEAL_REASON_REPLAY) >= 5);
}

static void raise_counter(struct host_frame *frame, size_t place)
{
	/* The top byte of the frame counter, which follows the security control byte. */
	frame->data[host_frame_header(frame).len + 4] = (uint8_t)(1 + place % 200);
}

static void forged_reports_lower_nothing(void **state)
{
	struct member *sink;
	struct member *node;

	record_then_weaken(*state, &sink, &node);
	play(*state, raise_counter);
	assert_power_holds(*state, sink, node);
	assert_true(member_counter(node, HOPSEAL_REASON_BAD_MIC) >= 5);
}

static void echo_loudly(void *ctx, struct host_node *sender, const struct host_frame *frame)
{
	struct story *story = ctx;
	struct host_frame echo = *frame;

	if (sender != NULL && host_frame_header(frame).secured) {
		echo.dbm = 8;
		host_network_inject(story->network, story_now(story) + MS(100),
				    (struct host_position){.x = 4}, &echo);
	}
}

static void a_loud_echo_of_the_latest_frame_lowers_nothing(void **state)
{
	struct story *story = *state;
	struct member *sink;
	struct member *node;

	record_then_weaken(story, &sink, &node);
	story->observer = (struct host_observer){.ctx = story, .frame = echo_loudly};
	assert_power_holds(story, sink, node);
	assert_true(member_counter(sink, HOPSEAL_REASON_DUPLICATE) >= 50);
}

/* ACKs get through, as forged ones would, but nothing else does. */
static void silence_the_sink(void *ctx, struct host_node *sender, struct host_frame *frame,
			     struct host_fate *fate)
{
	fate->lost = sender->user == ctx && host_frame_header(frame).audience != HOST_FOR_WAITING;
}

static void power_climbs_when_feedback_stops(void **state)
{
	struct story *story = *state;
	struct pair pair = power_add_settled_pair(story);
	struct member *sink = pair.sink;
	struct member *node = pair.router;

	story_hook(story, silence_the_sink, sink);
	story_run(story, MINUTES(4));
	assert_int_equal(member_dbm(node, sink), 8);

	story_hook(story, NULL, NULL);
	story_run(story, MINUTES(20));
	assert_int_equal(member_dbm(node, sink), -20);
}

static void lose_every_other(void *ctx, struct host_node *sender, struct host_frame *frame,
			     struct host_fate *fate)
{
	const struct member *node = sender->user;
	static size_t sent;

	if (node == ctx && host_frame_header(frame).secured) {
		fate->lost = sent++ % 2 == 0;
		for (unsigned int copy = 1; !fate->lost && copy <= 3; copy++) {
			host_network_inject(node->story->network,
					    story_now(node->story) + MS(100) * copy,
					    (struct host_position){.x = 1}, frame);
		}
	}
}

static void echoes_do_not_hide_losses_from_the_threshold_policy(void **state)
{
	struct story *story = *state;
	struct pair pair;

	story_set(story, HOPSEAL_SETTING_TXPOWER_POLICY, HOPSEAL_TXPOWER_THRESHOLD);
	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 1000);
	pair = story_add_joined_pair(story);
	story_hook(story, lose_every_other, pair.router);
	story_run(story, MINUTES(10));
	assert_true(member_counter(pair.sink, HOPSEAL_REASON_DUPLICATE) > 1000);
	assert_int_equal(member_dbm(pair.router, pair.sink), 8);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(replayed_reports_lower_nothing),
		STORY(forged_reports_lower_nothing),
		STORY(a_loud_echo_of_the_latest_frame_lowers_nothing),
		STORY(power_climbs_when_feedback_stops),
		STORY(echoes_do_not_hide_losses_from_the_threshold_policy),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
