/* SPDX-License-Identifier: Apache-2.0 */

/* The harvest gate, and the host's model of a capacitor that it is tested on. */

#include <math.h>

#include <hopseal/energy.h>

#include "energy/gate.h"
#include "support/story.h"

static int read_store(void *ctx)
{
	return *(int *)ctx;
}

static bool allows(int32_t microfarads, int millivolts, enum hopseal_work work)
{
	static const struct hopseal_port port = {.store_millivolts = read_store};
	struct hopseal_env env = {.port = &port, .ctx = &millivolts};

	env.settings[HOPSEAL_SETTING_STORE_CAPACITANCE] = microfarads;
	return hopseal_gate_allows(&env, work);
}

/* V = sqrt(1.8^2 + 2 * (2 * E + 5 mJ) / C), where E is 12 mJ, 1 mJ or nothing. */
static void the_gate_opens_at_the_voltage_of_the_rule(void **state)
{
	static const struct {
		int32_t microfarads;
		enum hopseal_work work;
		int millivolts;
	} opens[] = {
		{10000, HOPSEAL_WORK_HANDSHAKE, 3007}, {10000, HOPSEAL_WORK_SIGNATURE, 2155},
		{10000, HOPSEAL_WORK_WAITING, 2060},   {470000, HOPSEAL_WORK_HANDSHAKE, 1834},
		{1000, HOPSEAL_WORK_HANDSHAKE, 7826},  {1000000000, HOPSEAL_WORK_HANDSHAKE, 1801},
	};

	for (size_t i = 0; i < COUNT_OF(opens); i++) {
		assert_false(allows(opens[i].microfarads, opens[i].millivolts - 1, opens[i].work));
		assert_true(allows(opens[i].microfarads, opens[i].millivolts, opens[i].work));
	}
	assert_true(allows(1000000000, INT32_MAX, HOPSEAL_WORK_HANDSHAKE));
	assert_true(allows(0, 0, HOPSEAL_WORK_HANDSHAKE));
}

static void a_store_that_cannot_be_read_is_empty(void **state)
{
	struct hopseal_env env = {.port = &(struct hopseal_port){0}};

	env.settings[HOPSEAL_SETTING_STORE_CAPACITANCE] = 470000;
	assert_false(hopseal_gate_allows(&env, HOPSEAL_WORK_SIGNATURE));
	assert_false(allows(470000, -EIO, HOPSEAL_WORK_SIGNATURE));
	assert_false(allows(470000, INT32_MIN, HOPSEAL_WORK_WAITING));
}

/* A leaf beside a sink, full at 3.6 V and lit all day. */
static struct member *add_leaf(struct story *story, double farads, double panel_watts)
{
	struct member *leaf;

	story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	story_set(story, HOPSEAL_SETTING_STORE_CAPACITANCE, (int32_t)lround(farads * 1e6));
	leaf = story_add(story, HOPSEAL_ROLE_LEAF, 10, 0);
	assert_true(host_supply_fit(
		leaf->node, &(struct host_harvester){farads, 3.6, 2.0, panel_watts, DAYS(1)}));
	return leaf;
}

static void nothing_costly_starts_until_the_store_can_be_read(void **state)
{
	struct story *story = *state;
	struct member *leaf = add_leaf(story, 0.47, 1e-3);

	leaf->node->supply.unreadable = true;
	host_node_reboot(leaf->node);
	assert_int_equal(hopseal_node_sign(member_core(leaf), (const uint8_t *)"x", 1), 0);
	story_run(story, HOURS(1));
	assert_int_equal(leaf->node->curve_total_us, 0);
	assert_true(member_counter(leaf, HOPSEAL_REASON_NO_ENERGY) > 0);

	leaf->node->supply.unreadable = false;
	assert_true(story_run_until_delivered(story, leaf, 1, HOURS(1)));
	assert_int_equal(leaf->events[HOPSEAL_EVENT_SIGNED], 1);
}

static void the_old_key_serves_for_three_intervals_and_ten_minutes(void **state)
{
	struct story *story = *state;
	struct member *leaf;
	uint64_t limit;

	story_set(story, HOPSEAL_SETTING_HANDSHAKE_INTERVAL, 3600 * 1000);
	leaf = add_leaf(story, 0.47, 1e-3);
	assert_true(story_run_until_linked(story, leaf, story->members[0], MINUTES(5)));
	limit = story_now(story) + HOURS(3) + MINUTES(10);
	leaf->node->supply.unreadable = true;

	story_run(story, limit - story_now(story) - SECONDS(5));
	assert_true(members_linked(leaf, story->members[0]));
	assert_int_equal(leaf->events[HOPSEAL_EVENT_LINK_REKEYED], 0);
	assert_true(leaf->delivered >= 180);
	assert_int_equal(member_missing(leaf, 0, story_now(story) - SECONDS(15)), 0);

	story_run(story, SECONDS(10));
	assert_false(member_link(leaf, story->members[0], NULL));
	assert_int_equal(leaf->reasons[HOPSEAL_REASON_KEY_EXPIRED], 1);

	leaf->node->supply.unreadable = false;
	assert_true(story_run_until_delivered(story, leaf, 1, HOURS(1)));
}

static void the_capacitor_loses_what_the_account_says(void **state)
{
	struct member *leaf = add_leaf(*state, 0.1, 0);
	struct hopseal_energy_report energy;
	double volts;

	story_run(*state, HOURS(6));
	assert_int_equal(hopseal_node_energy(member_core(leaf), &energy), 0);
	volts = host_supply_millivolts(leaf->node) / 1e3;
	assert_in_range(lround(0.1 * (3.6 * 3.6 - volts * volts) / 2 * 1e6),
			energy.total_microjoules * 99 / 100, energy.total_microjoules * 101 / 100);
}

static bool is_off(void *ctx)
{
	return !((struct host_node *)ctx)->powered;
}

static bool is_on(void *ctx)
{
	return !is_off(ctx);
}

static void a_node_browns_out_and_boots_when_the_store_has_recovered(void **state)
{
	struct story *story = *state;
	struct member *leaf = add_leaf(story, 0.01, 5e-6);
	uint64_t off_at;

	assert_true(story_run_until(story, is_off, leaf->node, DAYS(1)));
	assert_in_range(host_supply_millivolts(leaf->node), 1798, 1800);
	off_at = story_now(story);
	/* 3.8 mJ lie between 1.8 V and 2 V. */
	assert_true(story_run_until(story, is_on, leaf->node, DAYS(1)));
	assert_in_range(story_now(story) - off_at, SECONDS(759), SECONDS(762));

	assert_true(story_run_until(story, is_off, leaf->node, DAYS(1)));
	host_node_power_off(leaf->node);
	assert_false(story_run_until(story, is_on, leaf->node, DAYS(1)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_gate_opens_at_the_voltage_of_the_rule),
		cmocka_unit_test(a_store_that_cannot_be_read_is_empty),
		STORY(nothing_costly_starts_until_the_store_can_be_read),
		STORY(the_old_key_serves_for_three_intervals_and_ten_minutes),
		STORY(the_capacitor_loses_what_the_account_says),
		STORY(a_node_browns_out_and_boots_when_the_store_has_recovered),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
