/* SPDX-License-Identifier: Apache-2.0 */

/* The application on real nodes, and the means that the host port and the harness give a test. */

#include "support/story.h"

struct pair {
	struct member *sink;
	struct member *router;
};

static struct pair reporting_pair(struct story *story)
{
	struct pair pair;

	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 1000);
	pair.sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	pair.router = story_add(story, HOPSEAL_ROLE_ROUTER, 10, 0);
	assert_true(story_run_until_delivered(story, pair.router, 1, SECONDS(30)));
	return pair;
}

static void every_reading_arrives_once(void **state)
{
	struct story *story = *state;
	struct pair pair = reporting_pair(story);

	story_run(story, SECONDS(100) - story_now(story));
	assert_ptr_equal(member_parent(pair.router), pair.sink);
	assert_in_range(pair.router->made, 98, 102);
	assert_int_equal(member_missing(pair.router, 0, SECONDS(99)), 0);
	assert_int_equal(pair.router->duplicates + pair.sink->made, 0);
}

static uint64_t air_of(uint64_t seed)
{
	struct story *story = story_new(seed);
	uint64_t digest;

	story->network->medium.air.channel = host_channel_default(seed);
	(void)reporting_pair(story);
	(void)story_add(story, HOPSEAL_ROLE_LEAF, 60, 0);
	story_run(story, SECONDS(30));
	digest = story->air_digest;
	story_free(story);
	return digest;
}

static void one_seed_gives_one_result(void **state)
{
	uint64_t first = air_of(41);

	assert_true(air_of(42) != first);
	assert_true(air_of(41) == first);
}

static void lose_all(void *ctx, struct host_node *sender, struct host_frame *frame,
		     struct host_fate *fate)
{
	fate->lost = true;
}

static void readings_that_never_arrive_are_missing(void **state)
{
	struct story *story = *state;
	struct pair pair = reporting_pair(story);

	story_run(story, SECONDS(5));
	story_hook(story, lose_all, NULL);
	story_run(story, SECONDS(10));
	assert_in_range(member_missing(pair.router, 0, HOPSEAL_NEVER), 9, 12);
}

static void keep_secured(void *ctx, struct host_node *sender, struct host_frame *frame,
			 struct host_fate *fate)
{
	const struct host_header header = host_frame_header(frame);

	if (sender->index == 1 && header.secured && header.wants_ack) {
		*(struct host_frame *)ctx = *frame;
	}
}

static void the_sniffer_notices_a_nonce_used_twice(void **state)
{
	struct story *story = *state;
	struct pair pair = reporting_pair(story);
	struct host_frame frame = {0};
	struct opened_frame opened;

	story_hook(story, keep_secured, &frame);
	story_run(story, SECONDS(2));
	assert_true(sniffer_open(&pair.router->keys, &frame, &opened));
	frame = sniffer_seal(&opened);
	assert_null(sniffer_check(&story->nonces, &pair.router->keys, &frame));

	opened.plain.data[opened.plain.len - 1] ^= 1U;
	frame = sniffer_seal(&opened);
	assert_string_equal(sniffer_check(&story->nonces, &pair.router->keys, &frame),
			    "one key and nonce covered two different frames");
	assert_non_null(sniffer_check(&story->nonces, &(struct key_log){0}, &frame));
}

static void each_bad_credential_reaches_the_sink_and_is_refused(void **state)
{
	static const struct {
		enum credential_kind kind;
		enum hopseal_reason reason;
	} cases[] = {
		{CREDENTIAL_IMPOSTOR, HOPSEAL_REASON_CREDENTIAL_FOREIGN},
		{CREDENTIAL_BAD_SIGNATURE, HOPSEAL_REASON_CREDENTIAL_FOREIGN},
		{CREDENTIAL_DAMAGED, HOPSEAL_REASON_CREDENTIAL_DAMAGED},
		{CREDENTIAL_WRONG_ADDRESS, HOPSEAL_REASON_CREDENTIAL_ADDRESS},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct story *story = story_new(1);
		struct member *sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);

		(void)story_add_spec(story, (struct member_spec){.role = HOPSEAL_ROLE_ROUTER,
								 .at.x = 10,
								 .credential = cases[i].kind});
		story_run(story, SECONDS(20));
		assert_true(member_counter(sink, cases[i].reason) > 0);
		assert_int_equal(sink->events[HOPSEAL_EVENT_LINK_UP], 0);
		story_free(story);
	}
}

static void a_node_that_cannot_start_says_why_and_sends_nothing(void **state)
{
	struct story *story = *state;
	struct member *member =
		story_add_spec(story, (struct member_spec){.role = HOPSEAL_ROLE_SINK, .off = true});

	member->node->entropy_fails = true;
	member_power_on(member);
	assert_string_equal(member->line, "{\"event\":\"halted\",\"reason\":\"hardware\"}");
	story_run(story, MINUTES(1));

	member->node->entropy_fails = false;
	host_flash_init(&member->node->flash);
	host_node_reboot(member->node);
	assert_string_equal(member->line, "{\"event\":\"halted\",\"reason\":\"unprovisioned\"}");
	host_node_type(member->node, "hopseal counters");
	story_run(story, MINUTES(1));
	assert_int_equal(member->frames, 0);
}

static void a_clock_has_its_offset_and_skew(void **state)
{
	struct story *story = *state;
	struct member *member;

	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 1000);
	member =
		story_add_spec(story, (struct member_spec){.role = HOPSEAL_ROLE_LEAF, .off = true});
	member->node->uptime_us = DAYS(50);
	member->node->skew_ppm = 100000;
	member_power_on(member);
	story_run(story, SECONDS(200));
	assert_int_equal(host_node_clock(member->node), DAYS(50) + SECONDS(220));
	assert_in_range(member->made, 216, 224);
	host_node_reboot(member->node);
	assert_int_equal(host_node_clock(member->node), 0);
}

static void curve_jobs_take_the_time_that_they_are_given(void **state)
{
	struct story *story = *state;
	struct member *sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	struct member *router = story_add(story, HOPSEAL_ROLE_ROUTER, 10, 0);

	router->node->curve_us[HOPSEAL_CURVE_ECDH] = SECONDS(2);
	assert_true(story_run_until_linked(story, router, sink, SECONDS(30)));
	assert_true(story_now(story) > SECONDS(2));
	assert_true(router->node->curve_total_us > SECONDS(2));
	assert_in_range(sink->node->curve_total_us, MS(55), MS(65));
}

static void flash_cuts_the_power_half_way_and_can_be_put_back(void **state)
{
	struct story *story = *state;
	struct member *sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	struct host_flash *flash = &sink->node->flash;
	struct host_flash_image saved;

	assert_int_equal(host_node_set(sink->node, HOPSEAL_SETTING_MAX_NEIGHBORS, 5), 0);
	assert_true(flash->writes > 0);
	saved = flash->image;
	assert_int_equal(host_node_set(sink->node, HOPSEAL_SETTING_MAX_NEIGHBORS, 6), 0);

	flash->cut_in = 2;
	assert_int_equal(host_node_set(sink->node, HOPSEAL_SETTING_MAX_NEIGHBORS, 7), -EIO);
	assert_false(sink->node->powered);
	story_run(story, MINUTES(1));
	assert_int_equal(sink->frames, 0);
	member_power_on(sink);
	assert_int_equal(hopseal_node_get(member_core(sink), HOPSEAL_SETTING_MAX_NEIGHBORS), 6);

	flash->image = saved;
	host_node_reboot(sink->node);
	assert_int_equal(hopseal_node_get(member_core(sink), HOPSEAL_SETTING_MAX_NEIGHBORS), 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(every_reading_arrives_once),
		cmocka_unit_test(one_seed_gives_one_result),
		STORY(readings_that_never_arrive_are_missing),
		STORY(the_sniffer_notices_a_nonce_used_twice),
		cmocka_unit_test(each_bad_credential_reaches_the_sink_and_is_refused),
		STORY(a_node_that_cannot_start_says_why_and_sends_nothing),
		STORY(a_clock_has_its_offset_and_skew),
		STORY(curve_jobs_take_the_time_that_they_are_given),
		STORY(flash_cuts_the_power_half_way_and_can_be_put_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
