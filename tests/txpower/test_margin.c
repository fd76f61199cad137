/* SPDX-License-Identifier: Apache-2.0 */

/* The margin policy on channels that hold still, and on ones that do not. */

#include <math.h>

#include "support/power.h"

#define SEEDS         10
#define FADING_DB     3
#define INTERVAL_MS   8000
#define CHANGES_MAX   6
#define LOSSES_MAX    2
#define TIME_TO_DRAIN SECONDS(15)

struct trial {
	struct story *story;
	struct member *sink;
	struct member *node;
};

/* Odd seeds minimise radiated energy, and even ones charge. */
static struct trial settled_trial(uint64_t seed, double metres)
{
	struct trial trial = {.story = story_new(seed)};

	trial.story->network->medium.air.channel.fading_db = FADING_DB;
	story_set(trial.story, HOPSEAL_SETTING_READING_INTERVAL, INTERVAL_MS);
	story_set(trial.story, HOPSEAL_SETTING_TXPOWER_OBJECTIVE, (int32_t)(seed % 2));
	trial.sink = story_add(trial.story, HOPSEAL_ROLE_SINK, 0, 0);
	trial.node = story_add(trial.story, HOPSEAL_ROLE_ROUTER, metres, 0);
	story_run(trial.story, MINUTES(15));
	return trial;
}

static size_t lost_since(const struct trial *trial, uint64_t since)
{
	uint64_t until = story_now(trial->story);

	story_run(trial->story, TIME_TO_DRAIN);
	return member_missing(trial->node, since, until);
}

static void a_settled_link_seldom_changes_level(void **state)
{
	size_t most = 0;

	(void)state;
	for (uint64_t seed = 1; seed <= 3 * (uint64_t)SEEDS; seed++) {
		struct trial trial = settled_trial(seed, 2.5 * (double)seed);
		size_t before = trial.node->events[HOPSEAL_EVENT_POWER];
		size_t changes;

		story_run(trial.story, HOURS(1));
		changes = trial.node->events[HOPSEAL_EVENT_POWER] - before;
		most = changes > most ? changes : most;
		story_free(trial.story);
	}
	print_message("most changes in an hour: %zu\n", most);
	assert_in_range(most, 0, CHANGES_MAX);
}

static void a_sudden_loss_on_the_way_up_is_met_and_then_undone(void **state)
{
	(void)state;
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		double metres = 15 + 2 * (double)seed;
		struct trial trial = settled_trial(seed, metres);
		int8_t settled = member_dbm(trial.node, trial.sink);
		uint64_t since = story_now(trial.story);

		host_radio_loss(&trial.node->node->radio, &trial.sink->node->radio, 15);
		story_run(trial.story, MINUTES(2));
		/* The signal is back within one fade of the noise, or above it. */
		assert_true(member_dbm(trial.node, trial.sink) - (40 + 30 * log10(metres) + 15) >
			    -100 - FADING_DB);
		assert_in_range(lost_since(&trial, since), 0, LOSSES_MAX);

		host_radio_loss(&trial.node->node->radio, &trial.sink->node->radio, 0);
		story_run(trial.story, MINUTES(30));
		/* Below -4 dBm there is next to no charge to save. */
		assert_true(member_dbm(trial.node, trial.sink) <=
			    (seed % 2 == 0 ? -4 : settled + 4));
		story_free(trial.story);
	}
}

static void a_sudden_loss_on_the_way_down_raises_the_acks(void **state)
{
	(void)state;
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		struct trial trial = settled_trial(seed, 15 + 2 * (double)seed);
		uint64_t since = story_now(trial.story);
		struct hopseal_neighbor_info info;

		host_radio_loss(&trial.sink->node->radio, &trial.node->node->radio, 15);
		story_run(trial.story, MINUTES(30));
		assert_in_range(lost_since(&trial, since), 0, LOSSES_MAX);
		assert_true(member_link(trial.node, trial.sink, &info));
		assert_in_range(info.quality, 65, 100);
		assert_int_equal(trial.node->duplicates, 0);
		story_free(trial.story);
	}
}

static void a_node_that_walks_away_keeps_delivering(void **state)
{
	(void)state;
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		struct trial trial = settled_trial(seed, 2);
		uint64_t since = story_now(trial.story);

		/* At 140 m the highest level is 3.6 dB above the noise. */
		for (int metres = 3; metres <= 140; metres++) {
			trial.node->node->radio.antenna.position.x = metres;
			story_run(trial.story, SECONDS(1));
		}
		assert_in_range(lost_since(&trial, since), 0, LOSSES_MAX);
		/* Retries carry the frames while it walks; the link's own level then catches up. */
		story_run(trial.story, MINUTES(5));
		assert_true(member_dbm(trial.node, trial.sink) >= 4);
		story_free(trial.story);
	}
}

static void a_wider_fading_gets_a_wider_margin(void **state)
{
	int margins[2] = {0};

	(void)state;
	for (int run = 0; run < 2 * SEEDS; run++) {
		int metres = 20 + run / 2;
		struct trial trial = settled_trial(2 * (uint64_t)run + 1, metres);
		struct hopseal_neighbor_info info;

		trial.story->network->medium.air.channel.fading_db = run % 2 == 0 ? 0.5 : 6;
		story_run(trial.story, HOURS(1));
		assert_true(member_link(trial.node, trial.sink, &info));
		margins[run % 2] += info.margin_db;
		story_free(trial.story);
	}
	assert_true(margins[1] >= margins[0] + 2 * SEEDS);
}

/* The radio's table says -100 dBm, so signal strength alone would set the power far too low. */
static void a_noisier_site_is_learned_from_its_losses(void **state)
{
	struct trial trial = settled_trial(1, 15);
	struct hopseal_neighbor_info info;
	size_t before;

	(void)state;
	trial.story->network->medium.air.channel.noise_dbm = -90;
	story_run(trial.story, HOURS(2));
	before = trial.node->events[HOPSEAL_EVENT_POWER];
	story_run(trial.story, HOURS(1));
	assert_in_range(trial.node->events[HOPSEAL_EVENT_POWER] - before, 0, CHANGES_MAX);
	assert_true(member_link(trial.node, trial.sink, &info));
	assert_in_range(info.quality, 65, 100);
	assert_int_equal(lost_since(&trial, 0), 0);
	story_free(trial.story);
}

static void acks_and_beacons_reach_a_near_and_a_far_child(void **state)
{
	(void)state;
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		struct trial near = settled_trial(seed, 3);
		struct story *story = near.story;
		struct member *far = story_add(story, HOPSEAL_ROLE_LEAF, -40, 0);
		struct hopseal_neighbor_info info;
		struct power_watch watch;
		size_t before;

		/* The near child cannot be the far one's parent. */
		members_set_loss(near.node, far, 60);
		story_run(story, MINUTES(15));
		host_radio_loss(&near.sink->node->radio, &far->node->radio, 15);
		story_run(story, MINUTES(30));
		before = far->events[HOPSEAL_EVENT_POWER];
		power_watch_begin(&watch, story, near.sink);
		story_run(story, HOURS(1));

		/* The way to the far child now loses 103 dB. */
		assert_true(watch.last_ack >= 4 && watch.last_broadcast >= 4);
		assert_true(member_link(far, near.sink, &info));
		assert_in_range(info.quality, 60, 100);
		assert_in_range(far->events[HOPSEAL_EVENT_POWER] - before, 0, CHANGES_MAX);
		assert_true(member_dbm(near.node, near.sink) <= -20);
		assert_int_equal(member_missing(far, 0, story_now(story) - TIME_TO_DRAIN), 0);
		story_free(story);
	}
}

static void a_search_rises_in_power_and_thins_out(void **state)
{
	struct story *story = *state;
	struct member *orphan = story_add(story, HOPSEAL_ROLE_ROUTER, 150, 0);
	struct power_watch watch;
	struct member *sink;

	power_watch_begin(&watch, story, orphan);
	story_run(story, MINUTES(5));
	assert_true(watch.lowest < 0 && watch.last_broadcast == 8);
	power_watch_begin(&watch, story, orphan);
	story_run(story, MINUTES(10));
	assert_in_range(watch.secured, 5, 20);
	/* At most five sweeps, with one search on each other channel. */
	assert_in_range(watch.elsewhere, 15, 5 * 15);
	/* Now and then it calls first, in case its neighbours sleep. That takes under 1% of the
	 * air. */
	assert_true((watch.frames - watch.secured) * hopseal_air_us(20) < MINUTES(10) / 100);

	/* Only the highest level spans this distance. */
	sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	assert_true(story_run_until_linked(story, orphan, sink, MINUTES(2)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_settled_link_seldom_changes_level),
		cmocka_unit_test(a_sudden_loss_on_the_way_up_is_met_and_then_undone),
		cmocka_unit_test(a_sudden_loss_on_the_way_down_raises_the_acks),
		cmocka_unit_test(a_node_that_walks_away_keeps_delivering),
		cmocka_unit_test(a_wider_fading_gets_a_wider_margin),
		cmocka_unit_test(a_noisier_site_is_learned_from_its_losses),
		cmocka_unit_test(acks_and_beacons_reach_a_near_and_a_far_child),
		STORY(a_search_rises_in_power_and_thins_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
