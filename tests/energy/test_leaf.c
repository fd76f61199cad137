/* SPDX-License-Identifier: Apache-2.0 */

/* Sleeping leaves: what they spend, and that nothing which works awake stops working. */

#include <hopseal/energy.h>

#include "support/story.h"

struct chain {
	struct story *story;
	struct member *sink;
	struct member *router;
	struct member *leaf;
};

/* The leaf hears only the router. */
static struct chain settled_chain(struct story *story)
{
	struct chain chain = {.story = story};

	chain.sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	chain.router = story_add(story, HOPSEAL_ROLE_ROUTER, 30, 0);
	chain.leaf = story_add(story, HOPSEAL_ROLE_LEAF, 60, 0);
	members_set_loss(chain.sink, chain.leaf, 60);
	story_run(story, MINUTES(2));
	assert_ptr_equal(member_parent(chain.leaf), chain.router);
	return chain;
}

static uint64_t radio_on_us(const struct member *member)
{
	struct host_radio_time time = host_radio_time(&member->node->radio);

	return time.listen_us + time.transmit_us;
}

static void assert_nothing_lost(const struct member *leaf, uint64_t from)
{
	assert_int_equal(member_missing(leaf, from, story_now(leaf->story) - SECONDS(15)), 0);
	assert_int_equal(leaf->duplicates, 0);
}

static void a_week_of_readings_takes_little_radio_and_less_for_keys(void **state)
{
	struct story *story = *state;
	struct hopseal_energy_report energy;
	struct chain chain;

	story->network->medium.air.channel.fading_db = 3;
	chain = settled_chain(story);
	story_run(story, DAYS(7));
	assert_int_equal(hopseal_node_energy(member_core(chain.leaf), &energy), 0);
	print_message("radio on %.4f%%, keys %.2f%% of %.1f J, %zu of %zu delivered\n",
		      100.0 * (double)radio_on_us(chain.leaf) / (double)story_now(story),
		      100.0 * (double)energy.key_microjoules / (double)energy.total_microjoules,
		      (double)energy.total_microjoules / 1e6, chain.leaf->delivered,
		      chain.leaf->made);

	assert_true(radio_on_us(chain.leaf) * 1000 < story_now(story));
	assert_true(chain.leaf->made >= 10000 &&
		    chain.leaf->delivered * 1000 >= chain.leaf->made * 999);
	assert_true(chain.leaf->events[HOPSEAL_EVENT_LINK_UPDATED] >= 160);
	assert_true(chain.leaf->events[HOPSEAL_EVENT_LINK_REKEYED] >= 7);
	assert_true(energy.key_microjoules > 0 &&
		    energy.key_microjoules * 100 < energy.total_microjoules);
}

static void traffic_down_waits_for_the_next_poll(void **state)
{
	static const size_t sizes[] = {1, 60, 300, 1232};
	struct chain chain = settled_chain(*state);
	uint8_t payload[1232];

	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		memset(payload, (int)i + 1, sizeof(payload));
		assert_int_equal(member_send(chain.sink, &chain.leaf->addr, payload, sizes[i]), 0);
		story_run(chain.story, SECONDS(31));
		assert_int_equal(chain.leaf->datagrams, i + 1);
		assert_memory_equal(&chain.leaf->datagram.data[chain.leaf->datagram.len - sizes[i]],
				    payload, sizes[i]);
	}
}

static void a_long_poll_interval_does_not_time_traffic_out(void **state)
{
	struct story *story = *state;
	struct chain chain;

	story_set(story, HOPSEAL_SETTING_POLL_INTERVAL, 3600 * 1000);
	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 0);
	chain = settled_chain(story);
	story_run(story, HOURS(5));
	assert_int_equal(member_send(chain.sink, &chain.leaf->addr, (const uint8_t *)"x", 1), 0);
	story_run(story, MINUTES(61));
	assert_int_equal(chain.leaf->datagrams, 1);
	assert_int_equal(chain.leaf->events[HOPSEAL_EVENT_LINK_UP], 1);
}

static void traffic_held_for_a_leaf_cannot_block_the_way_up(void **state)
{
	struct story *story = *state;
	struct chain chain;

	story_set(story, HOPSEAL_SETTING_POLL_INTERVAL, 3600 * 1000);
	chain = settled_chain(story);
	host_node_power_off(chain.leaf->node);
	for (int i = 0; i < 2 * CONFIG_HOPSEAL_QUEUE_FRAMES; i++) {
		(void)member_send(chain.sink, &chain.leaf->addr, (const uint8_t *)"x", 1);
		story_run(story, MS(100));
	}
	assert_true(member_counter(chain.router, HOPSEAL_REASON_PUSHED_BACK) > 0);
	assert_true(member_counter(chain.sink, HOPSEAL_REASON_QUEUE_FULL) > 0);
	assert_true(story_run_until_delivered(story, chain.router, 3, MINUTES(5)));
}

static void a_parent_can_rotate_a_sleeping_leafs_key(void **state)
{
	struct chain chain = settled_chain(*state);

	for (int full = 0; full <= 1; full++) {
		assert_int_equal(
			hopseal_node_rekey(member_core(chain.router), &chain.leaf->addr, full), 0);
		story_run(chain.story, SECONDS(35));
		assert_int_equal(chain.leaf->events[full ? HOPSEAL_EVENT_LINK_REKEYED
							 : HOPSEAL_EVENT_LINK_UPDATED],
				 1);
	}
	assert_nothing_lost(chain.leaf, 0);
}

static void a_leaf_that_is_silent_for_three_rotations_loses_nothing(void **state)
{
	struct story *story = *state;
	struct chain chain;

	story_set(story, HOPSEAL_SETTING_KEY_UPDATE_INTERVAL, 60 * 1000);
	story_set(story, HOPSEAL_SETTING_HANDSHAKE_INTERVAL, 150 * 1000);
	story_set(story, HOPSEAL_SETTING_POLL_INTERVAL, 600 * 1000);
	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 600 * 1000);
	chain = settled_chain(story);
	story_run(story, HOURS(2));
	assert_true(chain.leaf->delivered >= 11);
	assert_nothing_lost(chain.leaf, 0);
}

static void a_leaf_returns_after_its_router_was_off_for_three_rotations(void **state)
{
	struct story *story = *state;
	struct chain chain;

	story_set(story, HOPSEAL_SETTING_KEY_UPDATE_INTERVAL, 60 * 1000);
	story_set(story, HOPSEAL_SETTING_HANDSHAKE_INTERVAL, 120 * 1000);
	chain = settled_chain(story);
	host_node_power_off(chain.router->node);
	story_run(story, MINUTES(7));
	host_node_power_on(chain.router->node);
	story_run(story, MINUTES(20));
	assert_ptr_equal(member_parent(chain.leaf), chain.router);
	assert_nothing_lost(chain.leaf, 0);
}

/* The parent's radio goes on acknowledging frames that the parent can no longer read. */
static void leaves_notice_that_their_parent_has_rebooted(void **state)
{
	struct story *story = *state;
	struct member *sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	struct member *leaves[12];
	uint64_t rebooted_at;

	for (size_t i = 0; i < COUNT_OF(leaves); i++) {
		leaves[i] = story_add(story, HOPSEAL_ROLE_LEAF, 10, (double)i);
	}
	story_run(story, MINUTES(5));
	host_node_reboot(sink->node);
	rebooted_at = story_now(story);
	story_run(story, MINUTES(2));
	for (size_t i = 0; i < COUNT_OF(leaves); i++) {
		assert_true(members_linked(leaves[i], sink));
		assert_nothing_lost(leaves[i], rebooted_at);
	}
}

static void a_leaf_without_a_parent_for_a_day_mostly_sleeps(void **state)
{
	struct chain chain = settled_chain(*state);
	uint64_t before = radio_on_us(chain.leaf);

	host_node_power_off(chain.router->node);
	story_run(chain.story, DAYS(1));
	print_message("radio on %.4f%%\n",
		      100.0 * (double)(radio_on_us(chain.leaf) - before) / (double)DAYS(1));
	assert_true((radio_on_us(chain.leaf) - before) * 1000 < DAYS(1));

	host_node_power_on(chain.router->node);
	assert_true(story_run_until_delivered(chain.story, chain.leaf, 1, MINUTES(2)));
}

static void a_revocation_reaches_a_sleeping_leaf_and_can_remove_it(void **state)
{
	struct chain chain = settled_chain(*state);
	struct member *other = story_add(chain.story, HOPSEAL_ROLE_ROUTER, -10, 0);
	struct member *both[] = {other, chain.leaf};
	struct blob list = story_revocations(chain.story, both, 1);
	size_t delivered;

	assert_int_equal(hopseal_node_revoke(member_core(chain.sink), list.data, list.len), 0);
	story_run(chain.story, SECONDS(35));
	assert_int_equal(chain.leaf->events[HOPSEAL_EVENT_REVOCATION], 1);

	list = story_revocations(chain.story, both, 2);
	assert_int_equal(hopseal_node_revoke(member_core(chain.sink), list.data, list.len), 0);
	story_run(chain.story, SECONDS(2));
	delivered = chain.leaf->delivered;
	story_run(chain.story, HOURS(6));
	assert_int_equal(chain.leaf->delivered, delivered);
	assert_false(member_link(chain.router, chain.leaf, NULL));
	assert_true(radio_on_us(chain.leaf) * 200 < story_now(chain.story));
}

static void always_say_pending(void *ctx, struct host_node *sender, struct host_frame *frame,
			       struct host_fate *fate)
{
	struct host_header header = host_frame_header(frame);

	(void)ctx;
	(void)sender;
	(void)fate;
	if (header.audience == HOST_FOR_WAITING) {
		*frame = host_frame_ack(header.sequence, true, frame->dbm);
	}
}

static void forged_pending_bits_cannot_keep_a_leaf_awake(void **state)
{
	struct chain chain = settled_chain(*state);
	uint64_t before = radio_on_us(chain.leaf);

	story_hook(chain.story, always_say_pending, NULL);
	story_run(chain.story, HOURS(1));
	assert_true((radio_on_us(chain.leaf) - before) * 200 < HOURS(1));
	assert_nothing_lost(chain.leaf, 0);
}

static void a_leaf_can_be_told_to_stay_awake(void **state)
{
	struct chain chain = settled_chain(*state);

	assert_int_equal(host_node_set(chain.leaf->node, HOPSEAL_SETTING_POLL_INTERVAL, 0), 0);
	story_run(chain.story, SECONDS(1));
	assert_int_equal(member_send(chain.sink, &chain.leaf->addr, (const uint8_t *)"x", 1), 0);
	story_run(chain.story, MS(100));
	assert_int_equal(chain.leaf->datagrams, 1);
}

static void assert_close(uint64_t counted, uint64_t seen)
{
	assert_in_range(counted, seen - seen / 20, seen + seen / 20);
}

static void the_account_agrees_with_the_radio_and_adds_up(void **state)
{
	struct chain chain = settled_chain(*state);
	struct member *members[] = {chain.sink, chain.router, chain.leaf};

	story_run(chain.story, HOURS(3));
	for (size_t i = 0; i < COUNT_OF(members); i++) {
		struct host_radio_time radio = host_radio_time(&members[i]->node->radio);
		struct hopseal_energy_report energy;

		assert_int_equal(hopseal_node_energy(member_core(members[i]), &energy), 0);
		assert_close(energy.listen.us, radio.listen_us);
		assert_close(energy.send.us, radio.transmit_us);
		assert_int_equal(energy.crypto.us, members[i]->node->curve_total_us);
		/* 6.53 mA at 3 V. */
		assert_close(energy.listen.microjoules, radio.listen_us * 1959 / 100000);
		/* 2000 mAh last 306 hours at that current; a leaf's would age first, in 10 years.
		 */
		assert_in_range(energy.lifetime_hours, i < 2 ? 300 : 87660, i < 2 ? 307 : 87660);
		assert_int_equal(energy.lifetime_capped, i == 2);
		assert_true(i < 2 ||
			    (energy.mean_nanowatts > 9600 && energy.mean_nanowatts < 18000));
		assert_close(energy.wake.us, members[i]->node->radio.wakeups * 1400);
		assert_close(energy.total_microjoules,
			     (uint64_t)(3 * host_supply_totals(members[i]->node).microcoulombs));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(a_week_of_readings_takes_little_radio_and_less_for_keys),
		STORY(traffic_down_waits_for_the_next_poll),
		STORY(a_long_poll_interval_does_not_time_traffic_out),
		STORY(traffic_held_for_a_leaf_cannot_block_the_way_up),
		STORY(a_parent_can_rotate_a_sleeping_leafs_key),
		STORY(a_leaf_that_is_silent_for_three_rotations_loses_nothing),
		STORY(a_leaf_returns_after_its_router_was_off_for_three_rotations),
		STORY(leaves_notice_that_their_parent_has_rebooted),
		STORY(a_leaf_without_a_parent_for_a_day_mostly_sleeps),
		STORY(a_revocation_reaches_a_sleeping_leaf_and_can_remove_it),
		STORY(forged_pending_bits_cannot_keep_a_leaf_awake),
		STORY(a_leaf_can_be_told_to_stay_awake),
		STORY(the_account_agrees_with_the_radio_and_adds_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
