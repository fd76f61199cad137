/* SPDX-License-Identifier: Apache-2.0 */

#include "channel.h"
#include "device/device.h"
#include "services/readings/format.h"
#include "support/printed.h"
#include "support/story.h"

static struct hopseal_readings *readings;

static int empty(void **state)
{
	int err = story_setup(state);
	struct story *story = *state;
	struct member *sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);

	/* These origins are not the story's members. */
	story->network->observer.line = printed_keep;
	readings = &host_node_device(sink->node)->services.readings;
	return err;
}

#define WITH_SINK(test) cmocka_unit_test_setup_teardown(test, empty, story_teardown)

static enum hopseal_reason receive(const struct hopseal_addr *from, const uint8_t *bytes,
				   size_t len)
{
	printed_clear();
	return hopseal_readings_component.receive(
		readings, from, &(struct hopseal_udp){.payload = bytes, .len = len});
}

/* Also checks that the reading is printed if, and only if, the result says so. */
static enum hopseal_reason arrives(uint16_t origin, uint32_t boot_id, uint32_t seq)
{
	const struct hopseal_addr from = {
		{2, 0, 0, 0, 0, 0, (uint8_t)(origin >> 8), (uint8_t)origin}};
	const struct hopseal_reading reading = {boot_id, seq, 2000};
	uint8_t bytes[HOPSEAL_READING_MAX_SIZE];
	enum hopseal_reason reason = receive(&from, bytes, hopseal_reading_encode(&reading, bytes));

	assert_int_equal(printed_count("'celsius':20.00}"),
			 reason == HOPSEAL_REASON_NONE || reason == HOPSEAL_REASON_EVICTED);
	return reason;
}

static void readings_in_any_order_within_the_window_are_printed_once(void **state)
{
	static bool seen[6000];

	for (uint32_t step = 0; step < 10000; step++) {
		uint32_t seq = step / 2 + (uint32_t)(host_mix(step) % (HOPSEAL_LEDGER_WINDOW + 1));

		assert_int_equal(arrives(1, 9, seq),
				 seen[seq] ? HOPSEAL_REASON_DUPLICATE : HOPSEAL_REASON_NONE);
		seen[seq] = true;
	}
}

static void a_backlog_behind_the_window_is_printed_once(void **state)
{
	assert_int_equal(arrives(1, 9, 100), HOPSEAL_REASON_NONE);
	assert_int_equal(arrives(1, 9, 164), HOPSEAL_REASON_NONE);
	assert_int_equal(arrives(1, 9, 100), HOPSEAL_REASON_DUPLICATE);
	for (uint32_t seq = 10; seq < 42; seq++) {
		assert_int_equal(arrives(1, 9, seq), HOPSEAL_REASON_NONE);
		assert_int_equal(arrives(1, 9, 10), HOPSEAL_REASON_DUPLICATE);
		assert_int_equal(arrives(1, 9, 164), HOPSEAL_REASON_DUPLICATE);
	}
	assert_int_equal(arrives(1, 9, UINT32_MAX), HOPSEAL_REASON_NONE);
	assert_int_equal(arrives(1, 9, 164), HOPSEAL_REASON_DUPLICATE);
	assert_int_equal(arrives(1, 9, UINT32_MAX - 64), HOPSEAL_REASON_NONE);
}

static void late_readings_of_the_previous_boot_are_printed_once(void **state)
{
	assert_int_equal(arrives(1, 0, 0), HOPSEAL_REASON_NONE);
	assert_int_equal(arrives(1, 8, 0), HOPSEAL_REASON_NONE);
	assert_int_equal(arrives(1, 0, 1), HOPSEAL_REASON_NONE);
	assert_int_equal(arrives(1, 0, 0), HOPSEAL_REASON_DUPLICATE);
	assert_int_equal(arrives(1, 8, 0), HOPSEAL_REASON_DUPLICATE);
	assert_int_equal(arrives(1, 5, 0), HOPSEAL_REASON_NONE);
	assert_int_equal(arrives(1, 8, 0), HOPSEAL_REASON_DUPLICATE);
}

static void a_full_ledger_forgets_the_quietest_origin_and_says_so(void **state)
{
	for (uint16_t origin = 0; origin < CONFIG_HOPSEAL_LEDGER_ORIGINS; origin++) {
		assert_int_equal(arrives(origin, 9, 0), HOPSEAL_REASON_NONE);
	}
	assert_int_equal(arrives(0, 9, 1), HOPSEAL_REASON_NONE);
	assert_int_equal(arrives(CONFIG_HOPSEAL_LEDGER_ORIGINS, 9, 0), HOPSEAL_REASON_EVICTED);
	assert_int_equal(arrives(0, 9, 0), HOPSEAL_REASON_DUPLICATE);
	assert_int_equal(arrives(2, 9, 0), HOPSEAL_REASON_DUPLICATE);
	assert_int_equal(arrives(1, 9, 0), HOPSEAL_REASON_EVICTED);
}

static void forged_readings_ahead_hide_the_real_ones_for_minutes_only(void **state)
{
	/* Each forges some of the numbers from 11 on: the first, the step and how many. */
	static const uint32_t forgeries[][3] = {{UINT32_MAX, 1, 1}, {11, 1, 64}, {11, 2, 32}};

	for (size_t n = 0; n < COUNT_OF(forgeries); n++) {
		const uint32_t *forgery = forgeries[n];
		uint16_t origin = (uint16_t)n;

		assert_int_equal(arrives(origin, 9, 10), HOPSEAL_REASON_NONE);
		for (uint32_t i = 0; i < forgery[2]; i++) {
			(void)arrives(origin, 9, forgery[0] + i * forgery[1]);
		}
		for (uint32_t seq = 11; seq < 80; seq++) {
			assert_true(arrives(origin, 9, seq) == HOPSEAL_REASON_NONE || seq < 14);
			assert_int_not_equal(arrives(origin, 9, seq), HOPSEAL_REASON_NONE);
			story_run(*state, MINUTES(1));
		}
	}
}

static void true_copies_are_dropped_however_late_they_come(void **state)
{
	for (uint32_t seq = 0; seq < 20; seq++) {
		assert_int_equal(arrives(1, 9, seq), HOPSEAL_REASON_NONE);
	}
	/* A queue's worth after an outage, and then the same one again and again. */
	story_run(*state, HOURS(1));
	for (uint32_t seq = 0; seq < 20; seq++) {
		assert_int_equal(arrives(1, 9, seq), HOPSEAL_REASON_DUPLICATE);
		story_run(*state, SECONDS(1));
	}
	for (int i = 0; i < 3; i++) {
		assert_int_equal(arrives(1, 9, 5), HOPSEAL_REASON_DUPLICATE);
		story_run(*state, HOURS(1));
	}
	/* A slow trickle among new readings. */
	for (uint32_t seq = 20; seq < 30; seq++) {
		assert_int_equal(arrives(1, 9, seq), HOPSEAL_REASON_NONE);
		assert_int_equal(arrives(1, 9, seq - 10), HOPSEAL_REASON_DUPLICATE);
		story_run(*state, MINUTES(10));
	}
}

static void a_malformed_reading_is_counted_and_takes_no_room(void **state)
{
	const struct hopseal_addr from = {{2}};

	assert_int_equal(receive(&from, (const uint8_t *)"\x84", 1),
			 HOPSEAL_REASON_MESSAGE_MALFORMED);
	assert_int_equal(strlen(printed_all()) + readings->ledger.count, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_SINK(readings_in_any_order_within_the_window_are_printed_once),
		WITH_SINK(a_backlog_behind_the_window_is_printed_once),
		WITH_SINK(late_readings_of_the_previous_boot_are_printed_once),
		WITH_SINK(a_full_ledger_forgets_the_quietest_origin_and_says_so),
		WITH_SINK(forged_readings_ahead_hide_the_real_ones_for_minutes_only),
		WITH_SINK(true_copies_are_dropped_however_late_they_come),
		WITH_SINK(a_malformed_reading_is_counted_and_takes_no_room),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
