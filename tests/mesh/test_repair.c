/* SPDX-License-Identifier: Apache-2.0 */

/* The tree after a node dies, reboots or forgets, and when it has tied itself in a loop. */

#include "graph.h"

#include "keymgmt/internal.h"
#include "node/node.h"

#define SEEDS 4

struct layout {
	const char *edges;
	/* Comes in range once the tree stands, and is poor enough not to be taken for a gain. */
	const char *way_out;
};

/* In each, router 1 carries others and loses power. */
static const struct layout layouts[] = {
	/* Another router at the same depth. */
	{"01 02 13", "23"},
	/* Only a longer way, for a whole subtree. */
	{"01 02 23 34 15 56 57", "45"},
	/* Only through a sibling. */
	{"01 02 13 14 15 34 45", "25"},
	/* Only through a former descendant, so that the chain turns round. */
	{"01 02 13 34 45 56", "26"},
	/* Orphans that all hear each other, and hold offers that rest on the dead router. */
	{"01 02 13 14 15 34 35 45 36 46 56 67", "27"},
};

static void lose_router(const struct layout *layout, uint64_t seed)
{
	struct story *story = story_new(seed);
	struct member **m;
	uint64_t healed;

	story->network->medium.air.channel.fading_db = 3;
	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 5000);
	m = graph_settled(story, layout->edges);
	members_set_loss(m[layout->way_out[0] - '0'], m[layout->way_out[1] - '0'], 20);
	/* With odd seeds nobody has heard of the way out before it is needed. */
	story_run(story, seed % 2 == 0 ? MINUTES(5) : 0);
	host_node_power_off(m[1]->node);
	if (!graph_run_until_all_report(story, SECONDS(60))) {
		fail_msg("\"%s\", seed %d: not healed", layout->edges, (int)seed);
	}
	healed = story_now(story);
	story_run(story, SECONDS(40));
	for (size_t i = 2; i < story->member_count; i++) {
		assert_true(graph_depth(m[i]) > 0);
		assert_int_equal(member_missing(m[i], healed, healed + SECONDS(30)), 0);
		assert_int_equal(m[i]->duplicates, 0);
		assert_true(pattern_crosses(m[0], m[i], 20));
	}
	story_free(story);
}

static void children_of_a_dead_router_deliver_again_within_60_s(void **state)
{
	for (size_t i = 0; i < COUNT_OF(layouts); i++) {
		for (uint64_t seed = 1; seed <= SEEDS; seed++) {
			lose_router(&layouts[i], seed);
		}
	}
}

static void orphans_with_no_way_out_form_no_loop_and_keep_their_readings(void **state)
{
	struct story *story = *state;
	struct member **m;

	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 20000);
	m = graph_settled(story, "01 12 23 24 34 35 45");
	host_node_power_off(m[1]->node);
	story_run(story, MINUTES(3));
	for (size_t i = 2; i <= 5; i++) {
		assert_null(member_parent(m[i]));
	}
	member_power_on(m[1]);
	assert_true(graph_run_until_all_report(story, SECONDS(60)));
	for (size_t i = 2; i <= 5; i++) {
		assert_int_equal(member_missing(m[i], SECONDS(60), MINUTES(4)), 0);
	}
}

static void a_dead_parent_is_given_a_few_seconds_and_then_left_in_peace(void **state)
{
	struct story *story = *state;
	struct member **m = graph_settled(story, "01");
	size_t frames = m[1]->frames;

	host_node_power_off(m[0]->node);
	assert_int_equal(pattern_send(m[1], &hopseal_addr_sink, 1), 0);
	story_run(story, SECONDS(1));
	assert_non_null(member_parent(m[1]));
	story_run(story, SECONDS(60));
	assert_null(member_parent(m[1]));
	assert_in_range(m[1]->frames - frames, 1, 100);
}

static void both_directions_recover(struct story *story, struct member *sink)
{
	uint64_t deadline = story_now(story) + SECONDS(30);

	assert_true(graph_run_until_all_report(story, SECONDS(30)));
	story_run(story, deadline - story_now(story));
	for (size_t i = 1; i <= 4; i++) {
		assert_int_equal(graph_depth(story->members[i]), i);
		assert_true(pattern_crosses(sink, story->members[i], 200));
		assert_true(pattern_crosses(story->members[i], sink, 200));
		assert_int_equal(story->members[i]->duplicates, 0);
	}
	assert_int_equal(graph_counter(story, HOPSEAL_REASON_LOOP), 0);
	assert_int_equal(graph_counter(story, HOPSEAL_REASON_HOP_LIMIT), 0);
}

static void a_chain_recovers_when_its_sink_reboots_and_when_it_is_replaced(void **state)
{
	struct story *story = *state;
	struct member *sink;

	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 5000);
	sink = graph_settled(story, "01 12 23 34")[0];
	host_node_reboot(sink->node);
	both_directions_recover(story, sink);

	host_node_power_off(sink->node);
	both_directions_recover(story, graph_add(story, HOPSEAL_ROLE_SINK, "1"));
}

static void a_rebooted_sink_regains_its_routes_with_no_readings_to_learn_from(void **state)
{
	struct story *story = *state;
	struct member **m;

	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 0);
	m = graph_settled(story, "01 12 23 34");
	host_node_reboot(m[0]->node);
	story_run(story, SECONDS(60));
	assert_true(pattern_crosses(m[0], m[4], 20));
}

static void a_child_notices_that_only_its_parent_forgot_the_link(void **state)
{
	struct story *story = *state;
	struct hopseal_node *parent;
	struct member **m;

	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 2000);
	m = graph_settled(story, "01 12 23");
	parent = member_core(m[1]);
	hopseal_links_close(&parent->keymgmt, hopseal_linksec_find(&parent->linksec, &m[2]->addr),
			    HOPSEAL_REASON_EVICTED);
	assert_true(story_run_until_linked(story, m[1], m[2], SECONDS(5)));
	assert_true(member_counter(m[1], HOPSEAL_REASON_UNKNOWN_KEY) > 0);

	story_run(story, SECONDS(10));
	assert_int_equal(member_missing(m[2], 0, story_now(story) - SECONDS(1)), 0);
	assert_int_equal(member_missing(m[3], 0, story_now(story) - SECONDS(1)), 0);
	assert_true(pattern_crosses(m[0], m[3], 20));
}

static void a_router_that_was_off_for_three_rotations_returns_with_its_children(void **state)
{
	struct story *story = *state;
	struct member **m;

	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 10000);
	story_set(story, HOPSEAL_SETTING_KEY_UPDATE_INTERVAL, 20000);
	story_set(story, HOPSEAL_SETTING_HANDSHAKE_INTERVAL, 50000);
	m = graph_settled(story, "01 12 23 34 25");
	host_node_power_off(m[2]->node);
	story_run(story, SECONDS(3 * 50 + 10));
	member_power_on(m[2]);
	assert_true(graph_run_until_all_report(story, SECONDS(60)));
	assert_true(pattern_crosses(m[0], m[4], 20));
	assert_true(pattern_crosses(m[4], m[5], 20));
}

/* Makes a node take a parent whatever the rules say, as offers that were out of date could. */
static void force_parent(struct member *child, const struct member *parent)
{
	struct hopseal_node *node = member_core(child);
	int link = hopseal_linksec_find(&node->linksec, &parent->addr);

	assert_int_not_equal(link, HOPSEAL_NO_LINK);
	node->mesh.links[node->mesh.parent].offer.depth = HOPSEAL_NO_DEPTH;
	node->mesh.links[link].offer = (struct hopseal_offer){.depth = 1, .cost = 1};
	node->mesh.parent = link;
}

static void loop_is_undone(struct story *story, const char *edges, size_t last)
{
	struct member **m;

	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 2000);
	m = graph_settled(story, edges);
	members_set_loss(m[1], m[last], 0);
	(void)hopseal_node_connect(member_core(m[1]), &m[last]->addr);
	assert_true(story_run_until_linked(story, m[1], m[last], SECONDS(5)));
	story_run(story, MS(100));
	force_parent(m[1], m[last]);
	assert_int_equal(graph_depth(m[1]), -1);

	assert_int_equal(pattern_send(m[1], &hopseal_addr_sink, 1), 0);
	assert_true(graph_run_until_all_report(story, SECONDS(30)));
	assert_true(graph_counter(story, HOPSEAL_REASON_LOOP) > 0);
	for (size_t i = 1; i <= last; i++) {
		assert_true(graph_depth(m[i]) > 0);
		assert_int_equal(member_missing(m[i], 0, SECONDS(62)), 0);
	}
}

static void a_loop_of_two_is_found_and_undone(void **state)
{
	loop_is_undone(*state, "01 12", 2);
}

static void a_loop_of_four_is_found_and_undone(void **state)
{
	loop_is_undone(*state, "01 12 23 34", 4);
}

/* The child is so near that it hears the weakest ACK of a parent that has no key yet. */
static void send_during_reboot(uint64_t seed, bool through_router, uint64_t downtime)
{
	struct story *story = story_new(seed);
	struct member *sink;
	struct member *parent;
	struct member *child;

	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 0);
	sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	parent = through_router ? story_add(story, HOPSEAL_ROLE_ROUTER, 10, 0) : sink;
	child = story_add(story, HOPSEAL_ROLE_ROUTER, through_router ? 12 : 2, 0);
	members_set_loss(sink, child, through_router ? OUT_OF_RANGE_DB : 0);
	story_run(story, SECONDS(90));

	host_node_power_off(parent->node);
	assert_int_equal(pattern_send(child, &hopseal_addr_sink, 1), 0);
	story_run(story, downtime);
	member_power_on(parent);
	story_run(story, MINUTES(1));

	assert_int_equal(sink->datagrams, 1);
	story_free(story);
}

static void a_frame_first_tried_while_its_parent_reboots_is_delivered_once(void **state)
{
	static const unsigned int downtimes_ms[] = {20, 300, 1500};

	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		for (size_t i = 0; i < HOPSEAL_COUNT(downtimes_ms); i++) {
			send_during_reboot(seed, true, MS(downtimes_ms[i]));
			send_during_reboot(seed, false, MS(downtimes_ms[i]));
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(children_of_a_dead_router_deliver_again_within_60_s),
		STORY(orphans_with_no_way_out_form_no_loop_and_keep_their_readings),
		STORY(a_dead_parent_is_given_a_few_seconds_and_then_left_in_peace),
		STORY(a_chain_recovers_when_its_sink_reboots_and_when_it_is_replaced),
		STORY(a_rebooted_sink_regains_its_routes_with_no_readings_to_learn_from),
		STORY(a_child_notices_that_only_its_parent_forgot_the_link),
		STORY(a_router_that_was_off_for_three_rotations_returns_with_its_children),
		STORY(a_loop_of_two_is_found_and_undone),
		STORY(a_loop_of_four_is_found_and_undone),
		cmocka_unit_test(a_frame_first_tried_while_its_parent_reboots_is_delivered_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
