/* SPDX-License-Identifier: Apache-2.0 */

#include "channel.h"
#include "sink.h"
#include "support/test.h"

static struct app_ledger ledger;
static struct app_console console;
static size_t lines;

static void count_line(void *ctx, const char *line, size_t len)
{
	lines++;
}

static int empty(void **state)
{
	app_ledger_init(&ledger);
	app_console_init(&console, count_line, NULL);
	lines = 0;
	return 0;
}

/* Also checks that the reading is printed if, and only if, the result says so. */
static enum hopseal_reason arrives(uint16_t origin, uint32_t boot_id, uint32_t seq)
{
	const struct hopseal_addr from = {
		{2, 0, 0, 0, 0, 0, (uint8_t)(origin >> 8), (uint8_t)origin}};
	const struct app_reading reading = {boot_id, seq, 2000};
	uint8_t bytes[APP_READING_MAX_SIZE];
	size_t before = lines;
	enum hopseal_reason reason = app_sink_receive(&ledger, &console, &from, bytes,
						      app_reading_encode(&reading, bytes));

	assert_int_equal(lines - before,
			 reason == HOPSEAL_REASON_NONE || reason == HOPSEAL_REASON_EVICTED);
	return reason;
}

static void readings_in_any_order_within_the_window_are_printed_once(void **state)
{
	static bool seen[6000];

	for (uint32_t step = 0; step < 10000; step++) {
		uint32_t seq = step / 2 + (uint32_t)(host_mix(step) % (APP_LEDGER_WINDOW + 1));

		assert_int_equal(arrives(1, 9, seq),
				 seen[seq] ? HOPSEAL_REASON_DUPLICATE : HOPSEAL_REASON_NONE);
		seen[seq] = true;
	}
}

static void a_reading_behind_the_window_is_counted_and_not_printed(void **state)
{
	assert_int_equal(arrives(1, 9, 100), HOPSEAL_REASON_NONE);
	assert_int_equal(arrives(1, 9, 164), HOPSEAL_REASON_NONE);
	assert_int_equal(arrives(1, 9, 100), HOPSEAL_REASON_DUPLICATE);
	assert_int_equal(arrives(1, 9, 99), HOPSEAL_REASON_UNDELIVERABLE);
	assert_int_equal(arrives(1, 9, UINT32_MAX), HOPSEAL_REASON_NONE);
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
	for (uint16_t origin = 0; origin < CONFIG_APP_LEDGER_ORIGINS; origin++) {
		assert_int_equal(arrives(origin, 9, 0), HOPSEAL_REASON_NONE);
	}
	assert_int_equal(arrives(0, 9, 1), HOPSEAL_REASON_NONE);
	assert_int_equal(arrives(CONFIG_APP_LEDGER_ORIGINS, 9, 0), HOPSEAL_REASON_EVICTED);
	assert_int_equal(arrives(0, 9, 0), HOPSEAL_REASON_DUPLICATE);
	assert_int_equal(arrives(2, 9, 0), HOPSEAL_REASON_DUPLICATE);
	assert_int_equal(arrives(1, 9, 0), HOPSEAL_REASON_EVICTED);
}

static void a_malformed_reading_is_counted_and_takes_no_room(void **state)
{
	const struct hopseal_addr from = {{2}};

	assert_int_equal(app_sink_receive(&ledger, &console, &from, (const uint8_t *)"\x84", 1),
			 HOPSEAL_REASON_MESSAGE_MALFORMED);
	assert_int_equal(lines + ledger.count, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(readings_in_any_order_within_the_window_are_printed_once,
				       empty),
		cmocka_unit_test_setup(a_reading_behind_the_window_is_counted_and_not_printed,
				       empty),
		cmocka_unit_test_setup(late_readings_of_the_previous_boot_are_printed_once, empty),
		cmocka_unit_test_setup(a_full_ledger_forgets_the_quietest_origin_and_says_so,
				       empty),
		cmocka_unit_test_setup(a_malformed_reading_is_counted_and_takes_no_room, empty),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
