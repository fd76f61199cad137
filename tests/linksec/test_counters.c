/* SPDX-License-Identifier: Apache-2.0 */

/* Frame counters: replays, reboots, lost ACKs and the end of the range. */

#include "support/wire.h"

static void play_back(const struct tape *tape, struct member *to)
{
	for (size_t i = 0; i < tape->count; i++) {
		const struct host_frame *frame = &tape->frames[i].frame;
		enum hopseal_reason reason;
		struct hopseal_rx rx;

		reason = hopseal_linksec_open(&member_core(to)->linksec,
					      hopseal_span_of(frame->data, frame->len), &rx);
		assert_int_not_equal(reason, HOPSEAL_REASON_NONE);
		member_hear(to, frame);
		story_run(tape->story, MS(5));
	}
}

/* The story itself fails the test if a key and nonce cover two different frames. */
static void nothing_from_a_capture_of_20_reboots_is_accepted_again(void **state)
{
	struct story *story = *state;
	struct pair pair;
	struct tape tape;

	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 500);
	tape_start(&tape, story);
	pair = story_add_joined_pair(story);
	for (int i = 0; i < 20; i++) {
		host_node_reboot(i % 4 == 0 ? pair.sink->node : pair.router->node);
		assert_true(story_run_until_delivered(story, pair.router, 4, SECONDS(40)));
	}
	story_run(story, SECONDS(10));
	tape_stop(&tape);
	story_run(story, MS(100));
	assert_true(tape_count(&tape, WIRE_CONTROL, HOPSEAL_CONTROL_BEACON) >= 20);

	size_t rotations = member_rotations(pair.sink) + member_rotations(pair.router);

	play_back(&tape, pair.sink);
	play_back(&tape, pair.router);
	assert_true(member_counter(pair.sink, HOPSEAL_REASON_REPLAY) >= 20);
	assert_true(member_counter(pair.sink, HOPSEAL_REASON_UNKNOWN_KEY) >= 60);
	assert_true(story_run_until_delivered(story, pair.router, 4, SECONDS(5)));
	assert_int_equal(member_rotations(pair.sink) + member_rotations(pair.router), rotations);
	assert_int_equal(pair.router->duplicates, 0);
	tape_free(&tape);
}

static void a_node_joins_after_500_quick_reboots(void **state)
{
	struct story *story = *state;
	struct pair pair;

	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 1000);
	pair = story_add_joined_pair(story);
	for (uint64_t i = 0; i < 500; i++) {
		host_node_reboot(pair.router->node);
		story_run(story, MS(i * 37 % 1000));
	}
	host_node_reboot(pair.router->node);
	assert_true(story_run_until_delivered(story, pair.router, 1, SECONDS(30)));
	assert_true(member_rotations(pair.sink) > 0);
	assert_int_equal(pair.router->node->flash.writes + pair.router->node->flash.erases, 0);
	assert_int_equal(pair.sink->node->flash.writes + pair.sink->node->flash.erases, 0);
}

static void a_counter_near_its_end_brings_a_new_key_and_never_wraps(void **state)
{
	static const uint32_t left[] = {1U << 20, 1000, 3, 2, 1, 0};

	for (size_t i = 0; i < COUNT_OF(left); i++) {
		struct story *story = story_new(1);
		struct hopseal_key old;
		struct pair pair;

		story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 500);
		pair = story_add_joined_pair(story);
		old = member_keys(pair.router, pair.sink)->keys[HOPSEAL_KEY_CURRENT];
		member_keys(pair.router, pair.sink)->tx_counter = UINT32_MAX - left[i];
		story_run(story, SECONDS(10));
		assert_true(members_agree(pair.sink, pair.router));
		assert_memory_not_equal(
			member_keys(pair.router, pair.sink)->keys[HOPSEAL_KEY_CURRENT].bytes,
			old.bytes, sizeof(old.bytes));
		assert_true(left[i] < 3 || pair.router->events[HOPSEAL_EVENT_LINK_DOWN] == 0);
		assert_int_equal(member_missing(pair.router, 0, SECONDS(9)), 0);
		story_free(story);
	}
}

static void lose_first_acks(void *ctx, struct host_node *sender, struct host_frame *frame,
			    struct host_fate *fate)
{
	int *last_sequence = ctx;
	const struct host_header header = host_frame_header(frame);

	if (header.audience == HOST_FOR_WAITING) {
		fate->lost = last_sequence[sender->index] != header.sequence;
		last_sequence[sender->index] = header.sequence;
	}
}

static void with_one_ack_lost_at_each_hop_a_reading_arrives_once_and_raises_no_alarm(void **state)
{
	struct story *story = *state;
	int last_sequence[] = {-1, -1, -1};
	struct member *leaf;
	struct pair pair;

	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 1000);
	story_set(story, HOPSEAL_SETTING_KEY_UPDATE_INTERVAL, 5000);
	pair = story_add_joined_pair(story);
	leaf = story_add(story, HOPSEAL_ROLE_LEAF, 20, 0);
	members_set_loss(leaf, pair.sink, 100);
	story_hook(story, lose_first_acks, last_sequence);
	story_run(story, SECONDS(60));
	assert_int_equal(member_missing(leaf, 0, SECONDS(58)), 0);
	assert_int_equal(pair.sink->datagrams, leaf->delivered + pair.router->delivered);
	for (size_t i = 0; i < 2; i++) {
		assert_true(member_counter(story->members[i], HOPSEAL_REASON_DUPLICATE) >= 50);
		assert_int_equal(member_counter(story->members[i], HOPSEAL_REASON_REPLAY), 0);
		assert_int_equal(member_counter(story->members[i], HOPSEAL_REASON_BAD_MIC), 0);
	}
	assert_int_equal(pair.sink->events[HOPSEAL_EVENT_ALARM], 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(nothing_from_a_capture_of_20_reboots_is_accepted_again),
		STORY(a_node_joins_after_500_quick_reboots),
		cmocka_unit_test(a_counter_near_its_end_brings_a_new_key_and_never_wraps),
		STORY(with_one_ack_lost_at_each_hop_a_reading_arrives_once_and_raises_no_alarm),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
