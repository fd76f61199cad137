/* SPDX-License-Identifier: Apache-2.0 */

/* Datagrams and status reports over several hops. */

#include "graph.h"

#define PAYLOAD_MAX (HOPSEAL_MTU - 48)

static struct member **quiet(struct story *story, const char *edges)
{
	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 0);
	return graph_settled(story, edges);
}

static void any_two_nodes_exchange_datagrams_up_down_and_across(void **state)
{
	struct story *story = *state;

	(void)quiet(story, "01 02 13 14 25 36");
	(void)graph_add(story, HOPSEAL_ROLE_LEAF, "5");
	story_run(story, SECONDS(30));
	for (size_t a = 0; a < story->member_count; a++) {
		for (size_t b = 0; b < story->member_count; b++) {
			assert_true(a == b || pattern_crosses(story->members[a], story->members[b],
							      10 + 40 * a + b));
		}
	}
}

static void a_subtree_that_moved_is_reached_from_its_old_branch(void **state)
{
	struct story *story = *state;
	struct member **m = quiet(story, "01 12 23 34 45 06 17");

	members_set_loss(m[3], m[4], OUT_OF_RANGE_DB);
	members_set_loss(m[6], m[4], 0);
	assert_int_equal(pattern_send(m[4], &hopseal_addr_sink, 1), 0);
	story_run(story, SECONDS(60));
	assert_ptr_equal(member_parent(m[4]), m[6]);

	assert_true(pattern_crosses(m[7], m[5], 300));
	for (size_t i = 0; i < story->member_count; i++) {
		assert_true(i == 5 || pattern_crosses(m[i], m[5], 300));
		assert_true(i == 4 || pattern_crosses(m[i], m[4], 300));
		/* Frames that were sent back up have taught nobody a wrong way to their source. */
		assert_true(i == 7 || pattern_crosses(m[i], m[7], 300));
	}
}

static void every_length_up_to_the_mtu_crosses_one_hop_and_three(void **state)
{
	struct member **m = quiet(*state, "01 12 23");

	for (size_t len = 0; len <= PAYLOAD_MAX; len++) {
		assert_true(pattern_crosses(m[len % 2], m[1 - len % 2], len));
		assert_true(pattern_crosses(m[3 * (len % 2)], m[3 - 3 * (len % 2)], len));
	}
	assert_int_equal(m[0]->datagrams + m[1]->datagrams + m[3]->datagrams,
			 2 * (PAYLOAD_MAX + 1));
}

static void the_mtu_fits_at_the_shortest_mic_and_at_the_longest(void **state)
{
	const int32_t levels[] = {1, 7};

	for (size_t i = 0; i < COUNT_OF(levels); i++) {
		struct story *story = story_new(1);
		struct member **m;

		story_set(story, HOPSEAL_SETTING_SECURITY_LEVEL, levels[i]);
		m = quiet(story, "01 12 23");
		for (size_t len = 40; len < 160; len++) {
			assert_true(pattern_crosses(m[3], m[0], len));
		}
		assert_true(pattern_crosses(m[0], m[3], PAYLOAD_MAX));
		story_free(story);
	}
}

/* ctx has a flag for each node, which is set once it has lost an ACK. */
static void lose_first_ack(void *ctx, struct host_node *sender, struct host_frame *frame,
			   struct host_fate *fate)
{
	bool *lost = &((bool *)ctx)[sender->index];

	fate->lost = !*lost && host_frame_header(frame).audience == HOST_FOR_WAITING;
	*lost |= fate->lost;
}

static void a_lost_ack_at_each_hop_makes_no_copy_and_no_alarm(void **state)
{
	struct story *story = *state;
	struct member **m = quiet(story, "01 12 23");
	bool lost[4] = {false};

	story_hook(story, lose_first_ack, lost);
	assert_int_equal(pattern_send(m[3], &hopseal_addr_sink, 12), 0);
	story_run(story, SECONDS(5));
	assert_int_equal(m[0]->datagrams, 1);
	pattern_check(m[3], m[0], 12);
	for (size_t i = 0; i < 3; i++) {
		assert_true(member_counter(m[i], HOPSEAL_REASON_DUPLICATE) > 0);
	}
	assert_int_equal(graph_counter(story, HOPSEAL_REASON_REPLAY), 0);
	assert_int_equal(graph_counter(story, HOPSEAL_REASON_BAD_MIC), 0);
	assert_int_equal(m[0]->events[HOPSEAL_EVENT_ALARM], 0);
}

static void a_hundred_rotations_with_skewed_clocks_lose_no_fragment(void **state)
{
	struct story *story = *state;
	struct member **m;
	size_t rounds = 0;

	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 0);
	story_set(story, HOPSEAL_SETTING_KEY_UPDATE_INTERVAL, 1000);
	story_set(story, HOPSEAL_SETTING_HANDSHAKE_INTERVAL, 15000);
	m = graph_new(story, "01 12 23");
	for (size_t i = 0; i < 4; i++) {
		m[i]->node->skew_ppm = i % 2 == 0 ? 20000 : -20000;
		host_node_reboot(m[i]->node);
	}
	story_run(story, SECONDS(30));
	m[3]->events[HOPSEAL_EVENT_LINK_UPDATED] = 0;
	for (; m[3]->events[HOPSEAL_EVENT_LINK_UPDATED] < 100 && rounds < 1000; rounds++) {
		assert_int_equal(pattern_send(m[3], &hopseal_addr_sink, 300), 0);
		assert_int_equal(pattern_send(m[0], &m[3]->addr, 200), 0);
		story_run(story, MS(700));
	}
	story_run(story, SECONDS(5));
	assert_true(rounds < 1000);
	assert_true(m[3]->events[HOPSEAL_EVENT_LINK_REKEYED] >= 5);
	assert_int_equal(m[0]->datagrams, rounds);
	assert_int_equal(m[3]->datagrams, rounds);
}

static void multicast_reaches_linked_neighbours_and_no_further(void **state)
{
	struct story *story = *state;
	struct member **m = quiet(story, "01 12 23");

	assert_int_equal(pattern_send(m[1], &hopseal_addr_broadcast, 200), 0);
	story_run(story, SECONDS(5));
	pattern_check(m[1], m[0], 200);
	pattern_check(m[1], m[2], 200);
	assert_int_equal(m[3]->datagrams, 0);
}

static void keep_status(void *ctx, struct host_node *node, const struct hopseal_event *event)
{
	if (event->type == HOPSEAL_EVENT_STATUS) {
		((struct hopseal_status *)ctx)[event->peer->bytes[7] - 1] = *event->status;
	}
}

static void the_sink_learns_each_nodes_parent_power_quality_and_counters(void **state)
{
	struct story *story = *state;
	struct hopseal_status status[4] = {0};
	struct member **m;

	story_set(story, HOPSEAL_SETTING_TXPOWER_POLICY, HOPSEAL_TXPOWER_FIXED);
	story_set(story, HOPSEAL_SETTING_TXPOWER_FIXED_DBM, -8);
	m = quiet(story, "01 12 23");
	story->observer = (struct host_observer){.ctx = status, .event = keep_status};
	/* So many that the status needs fragments. */
	for (enum hopseal_reason reason = 1; reason < HOPSEAL_REASON_COUNT; reason++) {
		hopseal_node_count(member_core(m[3]), reason);
	}
	story_run(story, SECONDS(CONFIG_HOPSEAL_STATUS_INTERVAL_S * 4 / 3));
	for (size_t i = 1; i < 4; i++) {
		assert_true(hopseal_addr_equal(&status[i].parent, &m[i - 1]->addr));
		assert_int_equal(status[i].depth, i);
		assert_int_equal(status[i].dbm, -8);
		assert_in_range(status[i].quality, 70, 100);
		assert_int_equal(status[i].counters[HOPSEAL_REASON_PORT_OVERRUN], i == 3);
	}
	assert_int_equal(m[0]->datagrams, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(any_two_nodes_exchange_datagrams_up_down_and_across),
		STORY(a_subtree_that_moved_is_reached_from_its_old_branch),
		STORY(every_length_up_to_the_mtu_crosses_one_hop_and_three),
		cmocka_unit_test(the_mtu_fits_at_the_shortest_mic_and_at_the_longest),
		STORY(a_lost_ack_at_each_hop_makes_no_copy_and_no_alarm),
		STORY(a_hundred_rotations_with_skewed_clocks_lose_no_fragment),
		STORY(multicast_reaches_linked_neighbours_and_no_further),
		STORY(the_sink_learns_each_nodes_parent_power_quality_and_counters),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
