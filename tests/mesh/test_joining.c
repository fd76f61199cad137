/* SPDX-License-Identifier: Apache-2.0 */

/* How a tree forms when tables are small, or many nodes start at once. */

#include "graph.h"

static void ten_neighbours_with_four_slots_report_to_a_sink_that_starts_late(void **state)
{
	struct story *story = *state;
	struct member *sink;

	story->network->medium.air.channel.fading_db = 3;
	story_set(story, HOPSEAL_SETTING_MAX_NEIGHBORS, 4);
	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 10000);
	sink = story_add_spec(story, (struct member_spec){.role = HOPSEAL_ROLE_SINK, .off = true});
	for (int i = 0; i < 10; i++) {
		(void)story_add(story, HOPSEAL_ROLE_ROUTER, 2 + i, i % 3);
	}
	story_run(story, MINUTES(30));
	member_power_on(sink);
	assert_true(graph_run_until_all_report(story, SECONDS(60)));

	story_run(story, MINUTES(5));
	for (size_t i = 1; i < story->member_count; i++) {
		assert_int_equal(member_missing(story->members[i], MINUTES(31), MINUTES(35)), 0);
	}
}

/* Router 1 has two slots, for the sink and for leaf 2. Leaf 3 hears only the router. */
static struct member **full_router(struct story *story)
{
	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 5000);
	(void)graph_new(story, "01");
	assert_int_equal(host_node_set(story->members[1]->node, HOPSEAL_SETTING_MAX_NEIGHBORS, 2),
			 0);
	(void)graph_add(story, HOPSEAL_ROLE_LEAF, "1");
	assert_true(graph_run_until_all_report(story, SECONDS(30)));
	(void)graph_add(story, HOPSEAL_ROLE_LEAF, "1");
	return story->members;
}

static void a_leaf_at_a_full_router_reports_the_refusal_and_displaces_nobody(void **state)
{
	struct story *story = *state;
	struct member **m = full_router(story);

	story_run(story, MINUTES(3));
	assert_null(member_parent(m[3]));
	assert_true(m[3]->reasons[HOPSEAL_REASON_PEER_FULL] > 0);
	assert_true(member_counter(m[1], HOPSEAL_REASON_TABLE_FULL) > 0);
	assert_int_equal(member_missing(m[2], 0, story_now(story) - SECONDS(1)), 0);
}

static void a_leaf_at_a_full_router_goes_to_a_worse_one(void **state)
{
	struct story *story = *state;
	struct member *leaf = full_router(story)[3];
	struct member *other = graph_add(story, HOPSEAL_ROLE_ROUTER, "03");

	members_set_loss(leaf, other, 15);
	assert_true(graph_run_until_all_report(story, SECONDS(60)));
	assert_ptr_equal(member_parent(leaf), other);
}

static void a_child_that_has_missed_four_polls_makes_way_for_a_live_one(void **state)
{
	struct story *story = *state;
	struct member **m = full_router(story);

	host_node_power_off(m[2]->node);
	story_run(story, 4 * SECONDS(CONFIG_HOPSEAL_POLL_INTERVAL_S));
	assert_null(member_parent(m[3]));
	assert_true(story_run_until_delivered(story, m[3], 1, MINUTES(8)));
}

/* How many key updates fell in each second. */
static size_t updates_in[400];

static void note_update(void *ctx, struct host_node *node, const struct hopseal_event *event)
{
	if (event->type == HOPSEAL_EVENT_LINK_UPDATED) {
		updates_in[story_now(ctx) / SECONDS(1)]++;
	}
}

static void nodes_that_boot_together_all_report_and_rotate_apart(void **state)
{
	struct story *story = *state;
	size_t total = 0;
	size_t most = 0;

	story->network->medium.air.channel = host_channel_default(1);
	story->observer = (struct host_observer){.ctx = story, .event = note_update};
	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 10000);
	story_set(story, HOPSEAL_SETTING_KEY_UPDATE_INTERVAL, 300000);
	(void)story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	for (int i = 0; i < 25; i++) {
		(void)story_add(story, HOPSEAL_ROLE_ROUTER, 3 + 4 * (i % 5), 4 * (i - i % 5) / 5.0);
	}
	assert_true(graph_run_until_all_report(story, SECONDS(60)));

	story_run(story, SECONDS(COUNT_OF(updates_in)) - story_now(story));
	for (size_t i = 0; i < COUNT_OF(updates_in); i++) {
		total += updates_in[i];
		most = updates_in[i] > most ? updates_in[i] : most;
	}
	/* Both ends announce each update. */
	assert_true(total / 2 >= 25);
	assert_true(most <= total / 6);
}

static void a_node_holds_64_secured_neighbours(void **state)
{
	struct story *story = *state;
	struct member *sink;

	story_set(story, HOPSEAL_SETTING_MAX_NEIGHBORS, 64);
	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 20000);
	graph_begin(story);
	sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	for (int i = 0; i < 64; i++) {
		(void)story_add(story, HOPSEAL_ROLE_LEAF, 0, 0);
	}
	assert_true(graph_run_until_all_report(story, MINUTES(3)));
	for (size_t i = 1; i <= 64; i++) {
		assert_true(members_linked(sink, story->members[i]));
		assert_true(pattern_crosses(sink, story->members[i], i));
	}
	assert_int_equal(sink->events[HOPSEAL_EVENT_LINK_DOWN], 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(ten_neighbours_with_four_slots_report_to_a_sink_that_starts_late),
		STORY(a_leaf_at_a_full_router_reports_the_refusal_and_displaces_nobody),
		STORY(a_leaf_at_a_full_router_goes_to_a_worse_one),
		STORY(a_child_that_has_missed_four_polls_makes_way_for_a_live_one),
		STORY(nodes_that_boot_together_all_report_and_rotate_apart),
		STORY(a_node_holds_64_secured_neighbours),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
