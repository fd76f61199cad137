/* SPDX-License-Identifier: Apache-2.0 */

/* The fixed and threshold policies, the cap, the objectives, and switching between them. */

#include "support/power.h"

static void fixed_sends_everything_at_the_level_below_its_setting(void **state)
{
	struct story *story = *state;
	struct power_watch watch;
	struct member *node;

	story_set(story, HOPSEAL_SETTING_TXPOWER_POLICY, HOPSEAL_TXPOWER_FIXED);
	story_set(story, HOPSEAL_SETTING_TXPOWER_FIXED_DBM, -5);
	power_watch_begin(&watch, story, NULL);
	story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	node = story_add(story, HOPSEAL_ROLE_ROUTER, 5, 0);
	assert_true(story_run_until_delivered(story, node, 10, MINUTES(15)));
	assert_int_equal(watch.lowest, -8);
	assert_int_equal(watch.highest, -8);
}

static void no_policy_passes_the_cap(void **state)
{
	(void)state;
	for (int32_t policy = 0; policy <= HOPSEAL_TXPOWER_THRESHOLD_FLOOR; policy++) {
		struct story *story = story_new(1);
		struct power_watch watch;
		struct member *sink;
		struct member *node;

		story_set(story, HOPSEAL_SETTING_TXPOWER_POLICY, policy);
		story_set(story, HOPSEAL_SETTING_TXPOWER_MAX_DBM, -3);
		story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 1000);
		power_watch_begin(&watch, story, NULL);
		sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
		node = story_add(story, HOPSEAL_ROLE_ROUTER, 30, 0);
		assert_true(story_run_until_delivered(story, node, 60, MINUTES(2)));
		members_set_loss(node, sink, 40);
		story_run(story, MINUTES(5));
		assert_int_equal(watch.highest, -4);
		story_free(story);
	}
}

static void the_policy_can_change_at_run_time_and_outlasts_a_reboot(void **state)
{
	struct story *story = *state;
	struct pair pair = power_add_settled_pair(story);
	struct member *sink = pair.sink;
	struct member *node = pair.router;

	assert_int_equal(
		host_node_set(node->node, HOPSEAL_SETTING_TXPOWER_POLICY, HOPSEAL_TXPOWER_FIXED),
		0);
	assert_int_equal(member_dbm(node, sink), 0);
	host_node_reboot(node->node);
	story_run(story, MINUTES(2));
	assert_int_equal(member_dbm(node, sink), 0);

	assert_int_equal(
		host_node_set(node->node, HOPSEAL_SETTING_TXPOWER_POLICY, HOPSEAL_TXPOWER_MARGIN),
		0);
	story_run(story, MINUTES(3));
	assert_int_equal(member_dbm(node, sink), -20);
}

static void radiated_takes_short_hops_and_battery_few(void **state)
{
	(void)state;
	for (int32_t objective = 0; objective <= HOPSEAL_OBJECTIVE_RADIATED; objective++) {
		struct story *story = story_new(1);
		struct member *sink;
		struct member *middle;
		struct member *end;

		story_set(story, HOPSEAL_SETTING_TXPOWER_OBJECTIVE, objective);
		story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 8000);
		sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
		middle = story_add(story, HOPSEAL_ROLE_ROUTER, 25, 0);
		end = story_add(story, HOPSEAL_ROLE_ROUTER, 50, 0);
		story_run(story, MINUTES(15));
		assert_ptr_equal(member_parent(end),
				 objective == HOPSEAL_OBJECTIVE_RADIATED ? middle : sink);
		story_free(story);
	}
}

struct steps {
	struct story *story;
	const struct member *node;
	uint64_t at[64];
	int8_t dbm[64];
	size_t count;
};

static void note_step(void *ctx, struct host_node *node, const struct hopseal_event *event)
{
	struct steps *steps = ctx;

	if (node->user == steps->node && event->type == HOPSEAL_EVENT_POWER &&
	    steps->count < COUNT_OF(steps->at)) {
		steps->at[steps->count] = story_now(steps->story);
		steps->dbm[steps->count++] = event->power.dbm;
	}
}

/* At 33 m, -12 dBm loses nothing and -16 dBm loses most frames. */
static void run_threshold(struct steps *steps, enum hopseal_txpower_policy policy)
{
	struct story *story = steps->story;
	struct member *sink;
	struct member *node;

	story_set(story, HOPSEAL_SETTING_TXPOWER_POLICY, policy);
	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 2000);
	sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	node = story_add(story, HOPSEAL_ROLE_ROUTER, 33, 0);
	while (node->frames < 45) {
		story_run(story, SECONDS(5));
		assert_int_equal(member_dbm(node, sink), 0);
	}
	steps->node = node;
	story->observer = (struct host_observer){.ctx = steps, .event = note_step};
	story_run(story, MINUTES(15));
}

static void threshold_steps_one_level_at_a_time_and_oscillates(void **state)
{
	static const int8_t expected[] = {-4, -8, -12, -16, -12, -16, -12};
	struct steps steps = {.story = *state};

	run_threshold(&steps, HOPSEAL_TXPOWER_THRESHOLD);
	assert_true(steps.count >= COUNT_OF(expected));
	assert_memory_equal(steps.dbm, expected, sizeof(expected));
	for (size_t i = 1; i < steps.count; i++) {
		assert_true(steps.at[i] - steps.at[i - 1] >= SECONDS(40));
	}
}

static void the_floor_keeps_threshold_above_a_level_that_failed(void **state)
{
	static const int8_t expected[] = {-4, -8, -12, -16, -12};
	struct steps steps = {.story = *state};

	run_threshold(&steps, HOPSEAL_TXPOWER_THRESHOLD_FLOOR);
	assert_int_equal(steps.count, COUNT_OF(expected));
	assert_memory_equal(steps.dbm, expected, sizeof(expected));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(fixed_sends_everything_at_the_level_below_its_setting),
		cmocka_unit_test(no_policy_passes_the_cap),
		STORY(the_policy_can_change_at_run_time_and_outlasts_a_reboot),
		cmocka_unit_test(radiated_takes_short_hops_and_battery_few),
		STORY(threshold_steps_one_level_at_a_time_and_oscillates),
		STORY(the_floor_keeps_threshold_above_a_level_that_failed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
