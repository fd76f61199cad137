/* SPDX-License-Identifier: Apache-2.0 */

/* Routers that sleep between short windows. */

#include "dozers.h"

#include "support/wire.h"

/* The windows alone take 0.6%. */
#define ASLEEP_PERCENT 0.9

static bool has_parent(void *ctx)
{
	return graph_depth(ctx) > 0;
}

static void assert_nothing_missing(struct story *story, uint64_t from)
{
	uint64_t until = story_now(story);

	story_run(story, MINUTES(2));
	for (size_t i = 1; i < story->member_count; i++) {
		assert_true(story->members[i]->made > 0);
		assert_int_equal(member_missing(story->members[i], from, until), 0);
		assert_int_equal(story->members[i]->duplicates, 0);
	}
}

static void assert_sleeps(struct member *router)
{
	struct usage start = usage_start(router);

	story_run(router->story, MINUTES(30));
	assert_true(usage_percent(router, &start) > 0.6);
	assert_true(usage_percent(router, &start) < ASLEEP_PERCENT);
}

static void a_chain_sleeps_through_key_rotations_and_loses_nothing(void **state)
{
	struct story *story = *state;
	struct member **m;

	story_set(story, HOPSEAL_SETTING_KEY_UPDATE_INTERVAL, 300000);
	story_set(story, HOPSEAL_SETTING_HANDSHAKE_INTERVAL, 1200000);
	m = dozers_chain(story);
	assert_sleeps(m[1]);
	assert_sleeps(m[2]);
	assert_nothing_missing(story, 0);
	assert_true(m[3]->events[HOPSEAL_EVENT_LINK_REKEYED] >= 2);
	assert_true(m[2]->events[HOPSEAL_EVENT_LINK_UPDATED] >= 16);
	assert_int_equal(m[2]->events[HOPSEAL_EVENT_LINK_DOWN], 0);
}

static void a_router_that_has_learnt_the_drift_needs_no_calls(void **state)
{
	struct member **m = dozers_chain(*state);

	/* Clocks 80 ppm apart leave a window of 3 ms in 20 s. */
	assert_in_range(run_counting_calls(m[2], MINUTES(60)), 0, 20);
	assert_in_range(run_counting_calls(m[3], MINUTES(60)), 0, 30);
}

static void a_step_in_any_clock_loses_nothing(void **state)
{
	struct story *story = *state;
	struct member **m = dozers_chain(story);

	for (size_t i = 0; i < story->member_count; i++) {
		host_node_drift(m[i]->node, m[i]->node->skew_ppm + (i % 2 == 0 ? 70 : -70));
		story_run(story, MINUTES(10));
		assert_true(pattern_crosses(m[0], m[3], 20));
	}
	assert_nothing_missing(story, 0);
	assert_int_equal(m[2]->events[HOPSEAL_EVENT_PARENT] + m[3]->events[HOPSEAL_EVENT_PARENT],
			 2);
	assert_sleeps(m[2]);
}

static bool has_datagram(void *ctx)
{
	return ((const struct member *)ctx)->datagrams > 0;
}

static void fragments_cross_each_hop_in_one_window(void **state)
{
	struct story *story = *state;
	struct member **m;

	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 0);
	m = dozers_chain(story);
	/* One window for each of its 16 fragments would take 8 s a hop. */
	assert_int_equal(pattern_send(m[3], &hopseal_addr_sink, 1200), 0);
	assert_true(story_run_until(story, has_datagram, m[0], MS(2500)));
	pattern_check(m[3], m[0], 1200);
	assert_int_equal(pattern_send(m[0], &m[2]->addr, 1200), 0);
	assert_true(story_run_until(story, has_datagram, m[2], MS(2500)));
	assert_true(pattern_crosses(m[0], m[3], 1200));
}

static void newcomers_of_every_kind_find_a_router_that_is_asleep(void **state)
{
	struct story *story = *state;

	(void)dozers_chain(story);
	assert_true(story_run_until(story, has_parent, dozers_add(story, HOPSEAL_ROLE_ROUTER, "2"),
				    SECONDS(40)));
	story_run(story, MINUTES(5));
	assert_true(story_run_until(story, has_parent, dozers_add(story, HOPSEAL_ROLE_LEAF, "2"),
				    SECONDS(90)));
	/* One that listens all the time waits for a routine beacon. */
	assert_true(story_run_until(story, has_parent, graph_add(story, HOPSEAL_ROLE_ROUTER, "1"),
				    SECONDS(200)));
	assert_nothing_missing(story, 0);
}

static void a_leaf_finds_a_router_with_the_longest_interval(void **state)
{
	struct story *story = *state;
	struct member **m = dozers_chain(story);

	assert_int_equal(host_node_set(m[1]->node, HOPSEAL_SETTING_WAKE_INTERVAL, 2000), 0);
	story_run(story, MINUTES(5));
	assert_true(story_run_until(story, has_parent, dozers_add(story, HOPSEAL_ROLE_LEAF, "1"),
				    MINUTES(20)));
	assert_nothing_missing(story, 0);
}

static void the_interval_can_be_changed_while_the_network_runs(void **state)
{
	static const int32_t intervals[] = {0, 100, 1000, WAKE_MS};
	struct story *story = *state;
	struct member **m = dozers_chain(story);

	for (size_t i = 0; i < HOPSEAL_COUNT(intervals); i++) {
		assert_int_equal(
			host_node_set(m[2]->node, HOPSEAL_SETTING_WAKE_INTERVAL, intervals[i]), 0);
		story_run(story, MINUTES(5));
		assert_true(pattern_crosses(m[0], m[3], 20 + i));
	}
	assert_int_equal(host_node_set(m[2]->node, HOPSEAL_SETTING_WAKE_INTERVAL, 99), -ERANGE);
	assert_nothing_missing(story, 0);
	assert_sleeps(m[2]);
}

static void any_node_can_reboot(void **state)
{
	struct story *story = *state;
	struct member **m = dozers_chain(story);

	for (size_t i = 0; i < story->member_count; i++) {
		host_node_reboot(m[i]->node);
		story_run(story, MINUTES(3));
		assert_true(pattern_crosses(m[0], m[3], 20 + i));
	}
	assert_nothing_missing(story, 0);
	assert_sleeps(m[2]);
}

static void a_multicast_reaches_each_sleeping_neighbour_once(void **state)
{
	struct story *story = *state;
	struct member **m;

	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 0);
	m = dozers_chain(story);
	assert_int_equal(pattern_send(m[1], &hopseal_addr_broadcast, 30), 0);
	story_run(story, SECONDS(40));
	assert_int_equal(m[0]->datagrams + m[2]->datagrams, 2);
	pattern_check(m[1], m[2], 30);
	assert_memory_equal(&m[2]->datagram.destination, &hopseal_addr_broadcast,
			    sizeof(hopseal_addr_broadcast));

	/* One that happens to be awake hears the broadcast as well as its copy. */
	hopseal_window_open(&member_core(m[1])->mac, SECONDS(10));
	story_run(story, SECONDS(1));
	assert_int_equal(pattern_send(m[2], &hopseal_addr_broadcast, 300), 0);
	story_run(story, SECONDS(40));
	assert_int_equal(m[1]->datagrams, 1);
	assert_int_equal(m[3]->datagrams, 1);
	pattern_check(m[2], m[1], 300);
}

static void revoke(struct member *sink, struct member *outcast)
{
	struct blob list = story_revocations(sink->story, &outcast, 1);

	assert_int_equal(hopseal_node_revoke(member_core(sink), list.data, list.len), 0);
}

static void a_revocation_list_spreads_through_sleeping_routers(void **state)
{
	struct story *story = *state;
	struct member **m = dozers_chain(story);
	struct member *outcast = dozers_add(story, HOPSEAL_ROLE_LEAF, "2");

	assert_true(story_run_until(story, has_parent, outcast, MINUTES(2)));
	revoke(m[0], outcast);
	story_run(story, SECONDS(20));
	assert_false(member_link(m[2], outcast, NULL));
	story_run(story, SECONDS(60));
	assert_int_equal(m[3]->events[HOPSEAL_EVENT_REVOCATION], 1);
}

static void a_list_reaches_sleepers_below_a_revoked_router(void **state)
{
	struct story *story = *state;
	struct member **m = dozers_chain(story);
	struct member *other = dozers_add(story, HOPSEAL_ROLE_ROUTER, "0");

	story_run(story, MINUTES(5));
	members_set_loss(other, m[2], 10);
	revoke(m[0], m[1]);
	story_run(story, MINUTES(10));
	assert_ptr_equal(member_parent(m[2]), other);
	assert_int_equal(m[3]->events[HOPSEAL_EVENT_REVOCATION], 1);
	assert_true(pattern_crosses(m[0], m[3], 20));
}

static void a_router_that_is_always_on_is_preferred(void **state)
{
	struct story *story = *state;
	struct member *plug;
	struct member *leaf;

	graph_begin(story);
	(void)dozers_add(story, HOPSEAL_ROLE_SINK, "");
	(void)dozers_add(story, HOPSEAL_ROLE_ROUTER, "0");
	leaf = dozers_add(story, HOPSEAL_ROLE_LEAF, "1");
	story_run(story, MINUTES(5));
	plug = graph_add(story, HOPSEAL_ROLE_ROUTER, "0");
	members_set_loss(plug, leaf, 6);
	story_run(story, MINUTES(30));
	assert_ptr_equal(member_parent(leaf), plug);
}

static void load_spreads_over_sleeping_routers(void **state)
{
	struct story *story = *state;
	struct member *first;
	size_t stayed = 0;

	graph_begin(story);
	(void)dozers_add(story, HOPSEAL_ROLE_SINK, "");
	first = dozers_add(story, HOPSEAL_ROLE_ROUTER, "0");
	host_node_power_off(dozers_add(story, HOPSEAL_ROLE_ROUTER, "0")->node);
	for (int i = 0; i < 24; i++) {
		(void)dozers_add(story, HOPSEAL_ROLE_LEAF, "12");
		story_run(story, SECONDS(2));
	}
	story_run(story, MINUTES(10));
	member_power_on(story->members[2]);
	story_run(story, MINUTES(7 * 60));
	for (size_t i = 3; i < story->member_count; i++) {
		stayed += member_parent(story->members[i]) == first;
	}
	assert_in_range(stayed, 8, 16);
}

static void a_window_that_meets_the_parents_is_moved(void **state)
{
	struct story *story = *state;
	struct member **m = dozers_chain(story);
	struct hopseal_windows *ours = &member_core(m[2])->mac.windows;
	uint8_t generation;

	host_node_drift(m[1]->node, 0);
	host_node_drift(m[2]->node, 0);
	ours->middle = member_core(m[1])->mac.windows.middle - host_node_clock(m[1]->node) +
		       host_node_clock(m[2]->node);
	generation = ++ours->generation;
	story_run(story, MINUTES(20));
	assert_int_equal(ours->generation, generation + 1);
	assert_nothing_missing(story, 0);
	assert_true(pattern_crosses(m[0], m[3], 20));
	assert_sleeps(m[2]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(a_chain_sleeps_through_key_rotations_and_loses_nothing),
		STORY(a_router_that_has_learnt_the_drift_needs_no_calls),
		STORY(a_step_in_any_clock_loses_nothing),
		STORY(fragments_cross_each_hop_in_one_window),
		STORY(newcomers_of_every_kind_find_a_router_that_is_asleep),
		STORY(a_leaf_finds_a_router_with_the_longest_interval),
		STORY(the_interval_can_be_changed_while_the_network_runs),
		STORY(any_node_can_reboot),
		STORY(a_multicast_reaches_each_sleeping_neighbour_once),
		STORY(a_revocation_list_spreads_through_sleeping_routers),
		STORY(a_list_reaches_sleepers_below_a_revoked_router),
		STORY(a_router_that_is_always_on_is_preferred),
		STORY(load_spreads_over_sleeping_routers),
		STORY(a_window_that_meets_the_parents_is_moved),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
