/* SPDX-License-Identifier: Apache-2.0 */

/* Neighbours that die quietly, hear nothing or lose a frame, and the limits of the tree. */

#include "tree.h"

#include "mesh/internal.h"
#include "node/node.h"
#include "support/wire.h"

static struct member **quiet(struct story *story, const char *edges)
{
	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 0);
	return graph_settled(story, edges);
}

static void a_router_with_nothing_to_send_leaves_a_dead_parent(void **state)
{
	struct story *story = *state;
	struct member **m = quiet(story, "01 02 13");

	members_set_loss(m[2], m[3], 20);
	host_node_power_off(m[1]->node);
	story_run(story, SECONDS(30));
	assert_ptr_equal(member_parent(m[3]), m[2]);
	assert_true(pattern_crosses(m[0], m[3], 20));
}

static void a_child_that_was_out_of_reach_for_a_moment_is_reached_again(void **state)
{
	struct story *story = *state;
	struct member **m = quiet(story, "01 12 23");

	/* Just after a poll, so that the child notices nothing. */
	while (member_core(m[2])->mesh.probe_at < story_now(story) + SECONDS(13)) {
		story_run(story, MS(100));
	}
	members_set_loss(m[1], m[2], OUT_OF_RANGE_DB);
	assert_int_equal(pattern_send(m[0], &m[3]->addr, 10), 0);
	story_run(story, SECONDS(8));
	assert_int_equal(m[2]->events[HOPSEAL_EVENT_PARENT], 1);
	members_set_loss(m[1], m[2], 0);
	story_run(story, SECONDS(20));
	assert_true(pattern_crosses(m[0], m[3], 20));
	assert_true(member_core(m[1])->mesh.links[1].child);
}

static void the_only_way_out_is_taken_once_the_sink_has_given_a_newer_number(void **state)
{
	struct story *story = *state;
	struct member **m = quiet(story, "01 02 13 24 45 56");
	uint16_t before = member_core(m[0])->mesh.offer.number;

	members_set_loss(m[3], m[6], 0);
	host_node_power_off(m[1]->node);
	story_run(story, SECONDS(45));
	assert_int_equal(graph_depth(m[3]), 5);
	assert_int_equal(member_core(m[0])->mesh.offer.number, before + 1);
}

/* A sink that boots starts again from 0, and the other tree has never left it. */
static void a_node_moves_to_a_sink_whose_number_is_far_behind(void **state)
{
	static const uint16_t numbers[] = {1000, 0x7fff, 0x8000, 0xffff};

	for (size_t i = 0; i < COUNT_OF(numbers); i++) {
		struct story *story = story_new(1);
		struct member **m;

		story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 0);
		m = graph_new(story, "01 12 34");
		member_core(m[0])->mesh.offer.number = numbers[i];
		(void)graph_add(story, HOPSEAL_ROLE_SINK, "4");
		m = story->members;
		story_run(story, SECONDS(60));
		assert_int_equal(member_core(m[2])->mesh.offer.number, numbers[i]);

		host_node_power_off(m[0]->node);
		members_set_loss(m[2], m[3], 0);
		story_run(story, SECONDS(60));
		assert_ptr_equal(tree_sink_of(m[1]), m[5]);
		assert_true(pattern_crosses(m[5], m[1], 20));
		story_free(story);
	}
}

static void a_parent_that_has_just_rebooted_is_heard_at_the_second_attempt(void **state)
{
	struct story *story = *state;
	struct member **m = quiet(story, "01");

	host_node_reboot(m[0]->node);
	assert_int_equal(pattern_send(m[1], &hopseal_addr_sink, 1), 0);
	story_run(story, MS(20));
	assert_true(m[0]->node->radio.ack_dbm >= 0);
	story_run(story, SECONDS(5));
	assert_int_equal(m[0]->datagrams, 1);
	assert_true(member_counter(m[0], HOPSEAL_REASON_UNKNOWN_KEY) <= 4);
}

static void a_node_that_is_heard_but_deaf_is_tried_less_and_less(void **state)
{
	struct story *story = *state;
	struct member **m = graph_new(story, "01");
	size_t tries;

	host_radio_loss(&m[1]->node->radio, &m[0]->node->radio, OUT_OF_RANGE_DB);
	story_run(story, HOURS(12));
	tries = m[1]->reasons[HOPSEAL_REASON_HANDSHAKE_TIMEOUT];
	assert_true(tries > 5);
	story_run(story, HOURS(24));
	assert_in_range(m[1]->reasons[HOPSEAL_REASON_HANDSHAKE_TIMEOUT] - tries, 1, 20);

	host_radio_loss(&m[1]->node->radio, &m[0]->node->radio, 0);
	assert_true(story_run_until_linked(story, m[1], m[0], MINUTES(2)));
}

static void spoil_first_data(void *ctx, struct host_node *sender, struct host_frame *frame,
			     struct host_fate *fate)
{
	bool *done = ctx;

	if (!*done && wire_read(sender->user, frame).kind == WIRE_DATA) {
		frame->data[frame->len - 1] ^= 1U;
		*done = true;
	}
}

static void a_frame_that_was_acknowledged_and_never_read_goes_again(void **state)
{
	struct story *story = *state;
	struct member **m = quiet(story, "01");
	bool done = false;

	story_hook(story, spoil_first_data, &done);
	assert_int_equal(pattern_send(m[1], &hopseal_addr_sink, 1), 0);
	story_run(story, SECONDS(2));
	assert_int_equal(m[0]->datagrams, 0);
	assert_int_equal(pattern_send(m[1], &hopseal_addr_sink, 2), 0);
	story_run(story, SECONDS(2));
	assert_int_equal(m[0]->datagrams, 2);
	pattern_check(m[1], m[0], 1);
}

static void four_full_queues_pass_through_one_router_with_no_loss(void **state)
{
	struct story *story = *state;
	struct member **m = quiet(story, "01 12 13 14 15");

	for (size_t i = 2; i <= 5; i++) {
		for (size_t n = 0; n < CONFIG_HOPSEAL_QUEUE_FRAMES; n++) {
			assert_int_equal(pattern_send(m[i], &hopseal_addr_sink, 1 + n), 0);
		}
	}
	story_run(story, SECONDS(60));
	assert_true(member_counter(m[1], HOPSEAL_REASON_PUSHED_BACK) > 0);
	assert_int_equal(m[0]->datagrams, 4 * CONFIG_HOPSEAL_QUEUE_FRAMES);
	assert_int_equal(graph_counter(story, HOPSEAL_REASON_QUEUE_FULL), 0);
}

static void a_short_datagram_passes_a_long_one(void **state)
{
	struct story *story = *state;
	struct member **m = quiet(story, "01 12");

	assert_int_equal(pattern_send(m[0], &m[2]->addr, 1232), 0);
	assert_true(pattern_crosses(m[0], m[2], 10));
	assert_int_equal(m[2]->datagrams, 1);
	story_run(story, SECONDS(2));
	pattern_check(m[0], m[2], 1232);
}

static void a_route_that_a_full_table_forgets_is_counted(void **state)
{
	struct member **m = quiet(*state, "01");
	struct hopseal_addr addr = {{6}};

	for (size_t n = 0; n <= CONFIG_HOPSEAL_ROUTES; n++) {
		addr.bytes[6] = (uint8_t)(n >> 8);
		addr.bytes[7] = (uint8_t)n;
		hopseal_route_learn(&member_core(m[0])->mesh, &addr, 0);
	}
	assert_int_equal(member_counter(m[0], HOPSEAL_REASON_ROUTE_EVICTED), 2);
}

static void the_33rd_router_of_a_chain_counts_why_it_cannot_join(void **state)
{
	struct story *story = *state;
	struct member *last;

	graph_begin(story);
	last = graph_add(story, HOPSEAL_ROLE_SINK, "");
	for (int depth = 1; depth <= HOPSEAL_DEPTH_MAX + 1; depth++) {
		struct member *next = graph_add(story, HOPSEAL_ROLE_ROUTER, "");

		members_set_loss(last, next, 0);
		last = next;
	}
	story_run(story, MINUTES(3));
	assert_int_equal(graph_depth(story->members[HOPSEAL_DEPTH_MAX]), HOPSEAL_DEPTH_MAX);
	assert_null(member_parent(last));
	assert_true(member_counter(last, HOPSEAL_REASON_TOO_DEEP) > 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(a_router_with_nothing_to_send_leaves_a_dead_parent),
		STORY(a_child_that_was_out_of_reach_for_a_moment_is_reached_again),
		STORY(the_only_way_out_is_taken_once_the_sink_has_given_a_newer_number),
		cmocka_unit_test(a_node_moves_to_a_sink_whose_number_is_far_behind),
		STORY(a_parent_that_has_just_rebooted_is_heard_at_the_second_attempt),
		STORY(a_node_that_is_heard_but_deaf_is_tried_less_and_less),
		STORY(a_frame_that_was_acknowledged_and_never_read_goes_again),
		STORY(four_full_queues_pass_through_one_router_with_no_loss),
		STORY(a_short_datagram_passes_a_long_one),
		STORY(a_route_that_a_full_table_forgets_is_counted),
		STORY(the_33rd_router_of_a_chain_counts_why_it_cannot_join),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
