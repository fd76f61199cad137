/* SPDX-License-Identifier: Apache-2.0 */

/* What an application may declare and report, and the buffer that holds its samples. */

#include "support/story.h"

#include "device/device.h"
#include "services/values/values.h"

static struct hopseal_device *device_of(const struct member *member)
{
	return host_node_device(member->node);
}

static void values_are_declared_all_or_none(void **state)
{
	static const struct hopseal_value wrong[][2] = {
		{{.name = "soil"}, {.name = NULL}},
		{{.name = "soil"}, {.name = ""}},
		{{.name = "soil"}, {.name = "a name that has 33 bytes in it..."}},
		{{.name = "soil"}, {.name = "rain", .unit = "a unit of 17 byte"}},
		{{.name = "soil"}, {.name = "rain", .decimals = 10}},
		{{.name = "soil"}, {.name = "rain", .min = 2, .max = 1}},
	};
	static const struct hopseal_value taken[] = {{.name = "soil"}, {.name = "temperature"}};
	static struct hopseal_value many[CONFIG_HOPSEAL_VALUES_MAX];
	static char names[CONFIG_HOPSEAL_VALUES_MAX][2];
	struct hopseal_device *device = device_of(story_add(*state, HOPSEAL_ROLE_LEAF, 0, 0));

	for (size_t i = 0; i < COUNT_OF(wrong); i++) {
		assert_int_equal(hopseal_values_declare(device, wrong[i], 2, NULL), -EINVAL);
	}
	for (size_t i = 0; i < COUNT_OF(many); i++) {
		names[i][0] = (char)('A' + i);
		many[i].name = names[i];
	}
	assert_int_equal(hopseal_values_declare(device, many, COUNT_OF(many), NULL), -ENOSPC);
	assert_int_equal(hopseal_values_declare(device, taken, 2, NULL), -EEXIST);
	assert_int_equal(hopseal_value_report(device, taken, 1, NULL), -ENOENT);
	assert_int_equal(hopseal_values_declare(device, taken, 1, NULL), 0);
	assert_int_equal(hopseal_value_report(device, taken, 1, NULL), 0);
}

static void a_change_is_measured_from_the_last_sample_that_was_kept(void **state)
{
	static const struct hopseal_value level = {.name = "level", .change = 10};
	struct hopseal_device *device = device_of(story_add(*state, HOPSEAL_ROLE_LEAF, 0, 0));

	assert_int_equal(hopseal_values_declare(device, &level, 1, NULL), 0);
	assert_int_equal(hopseal_value_report(device, &level, 0, NULL), 0);
	assert_int_equal(hopseal_value_report(device, &level, 9, NULL), -EALREADY);
	assert_int_equal(hopseal_value_report(device, &level, 10, NULL), 0);
	assert_int_equal(hopseal_value_report(device, &level, INT32_MIN, NULL), 0);
	assert_int_equal(hopseal_value_report(device, &level, INT32_MAX, NULL), 0);
}

static int count_read(void *state, const struct hopseal_value *value, int32_t *sample)
{
	*sample = ++*(int32_t *)state;
	return 0;
}

static void a_value_is_read_on_its_own_schedule(void **state)
{
	static const struct hopseal_value soil = {
		.name = "soil", .read = count_read, .interval_ms = 10000};
	static int32_t reads;
	struct member *leaf = story_add(*state, HOPSEAL_ROLE_LEAF, 0, 0);

	assert_int_equal(hopseal_values_declare(device_of(leaf), &soil, 1, &reads), 0);
	story_run(*state, MINUTES(10));
	assert_in_range(reads, 59, 61);
}

static void the_buffer_holds_a_day_and_then_drops_and_counts_the_oldest(void **state)
{
	static const struct hopseal_value soil = {.name = "soil"};
	const uint32_t day = 4 * 24 * 12;
	struct hopseal_device *device;
	struct member *leaf;

	story_set(*state, HOPSEAL_SETTING_READING_INTERVAL, 0);
	story_set(*state, HOPSEAL_SETTING_PLAIN_READINGS, HOPSEAL_PLAIN_OFF);
	leaf = story_add(*state, HOPSEAL_ROLE_LEAF, 0, 0);
	device = device_of(leaf);
	assert_int_equal(hopseal_values_declare(device, &soil, 1, NULL), 0);
	for (uint32_t number = 0; number != HOPSEAL_SAMPLES + 4;) {
		assert_int_equal(hopseal_value_report(device, &soil, 1, &number), 0);
		assert_true(number > day ||
			    member_counter(leaf, HOPSEAL_REASON_SAMPLE_DROPPED) == 0);
	}
	assert_int_equal(member_counter(leaf, HOPSEAL_REASON_SAMPLE_DROPPED), 5);
	assert_int_equal(device->services.values.samples.oldest, 5);
}

static void a_sample_goes_only_once_it_is_stored(void **state)
{
	static struct hopseal_samples samples;

	for (int32_t i = 0; i < 6; i++) {
		assert_false(hopseal_samples_add(&samples, &(struct hopseal_sample){.value = i}));
	}
	hopseal_samples_mark(&samples, 0, 6, HOPSEAL_FATE_SENT);
	hopseal_samples_mark(&samples, 3, UINT32_MAX, HOPSEAL_FATE_STORED);
	hopseal_samples_mark(&samples, 0, 1, HOPSEAL_FATE_STORED);
	hopseal_samples_turn(&samples, HOPSEAL_FATE_SENT, HOPSEAL_FATE_UNSENT);
	assert_int_equal(samples.oldest, 1);
	assert_int_equal(hopseal_samples_first_unsent(&samples), 1);
	assert_int_equal(hopseal_samples_get(&samples, 2).value, 2);
	hopseal_samples_mark(&samples, 1, 2, HOPSEAL_FATE_STORED);
	assert_int_equal(samples.oldest, 6);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(values_are_declared_all_or_none),
		STORY(a_change_is_measured_from_the_last_sample_that_was_kept),
		STORY(a_value_is_read_on_its_own_schedule),
		STORY(the_buffer_holds_a_day_and_then_drops_and_counts_the_oldest),
		cmocka_unit_test(a_sample_goes_only_once_it_is_stored),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
