/* SPDX-License-Identifier: Apache-2.0 */

#include "common/cursor.h"
#include "support/test.h"

static const uint8_t bytes[] = {0x81, 0x02, 0x03, 0xf4, 0x05, 0x06, 0x07, 0x08};

static struct hopseal_reader reader(size_t len)
{
	return hopseal_reader_of(hopseal_span_of(bytes, len));
}

static void numbers_are_read_in_either_order(void **state)
{
	struct hopseal_reader r = reader(8);

	assert_int_equal(hopseal_peek(&r), 0x81);
	assert_int_equal(hopseal_get_le(&r, 4), 0xf4030281);
	assert_int_equal(hopseal_get_be(&r, 3), 0x050607);
	assert_false(hopseal_reader_done(&r));
	assert_int_equal(hopseal_get_u8(&r), 0x08);
	assert_int_equal(hopseal_peek(&r), 0);
	assert_true(hopseal_reader_done(&r));
}

static void a_read_past_the_end_gives_zeroes_from_then_on(void **state)
{
	struct hopseal_reader r = reader(3);
	uint8_t out[2] = {0xff, 0xff};

	assert_int_equal(hopseal_get_be(&r, 4), 0);
	assert_true(r.failed);
	assert_int_equal(hopseal_peek(&r), 0);
	assert_int_equal(hopseal_get_u8(&r), 0);
	assert_int_equal(hopseal_get_le(&r, 2), 0);
	assert_int_equal(hopseal_take_rest(&r).len, 0);
	hopseal_get(&r, out, sizeof(out));
	assert_memory_equal(out, "\0\0", sizeof(out));
	hopseal_require(&r, true);
	assert_true(r.failed);
}

static void a_failed_reader_is_not_done_even_at_the_end(void **state)
{
	struct hopseal_reader r = reader(2);
	struct hopseal_span rest = hopseal_take_rest(&r);

	assert_ptr_equal(rest.data, bytes);
	assert_int_equal(rest.len, 2);
	hopseal_require(&r, false);
	assert_false(hopseal_reader_done(&r));
}

static void a_huge_length_does_not_wrap(void **state)
{
	struct hopseal_reader r = reader(8);
	uint8_t buffer[8];
	struct hopseal_writer w = hopseal_writer_of(buffer, sizeof(buffer));

	hopseal_put_u8(&w, hopseal_get_u8(&r));
	assert_int_equal(hopseal_take(&r, SIZE_MAX).len, 0);
	assert_null(hopseal_reserve(&w, SIZE_MAX));
	assert_true(r.failed && w.failed);
}

static void nothing_can_be_read_from_nowhere_and_written(void **state)
{
	struct hopseal_reader r = hopseal_reader_of(hopseal_span_of(NULL, 0));
	struct hopseal_span nothing = hopseal_take_rest(&r);
	uint8_t buffer[1];
	struct hopseal_writer w = hopseal_writer_of(buffer, 0);

	hopseal_put(&w, nothing.data, nothing.len);
	assert_true(hopseal_reader_done(&r));
	assert_false(w.failed);
}

static void a_writer_can_be_filled_exactly(void **state)
{
	uint8_t buffer[8];
	struct hopseal_writer w = hopseal_writer_of(buffer, sizeof(buffer));

	hopseal_put_le(&w, 0xf4030281, 4);
	hopseal_put_be(&w, 0xff0506, 2);
	hopseal_put(&w, &bytes[6], 1);
	hopseal_put_u8(&w, 0x08);
	assert_false(w.failed);
	assert_int_equal(hopseal_written(&w).len, sizeof(bytes));
	assert_memory_equal(buffer, bytes, sizeof(bytes));
}

static void a_write_that_does_not_fit_stops_all_writing(void **state)
{
	uint8_t buffer[4] = {0};
	struct hopseal_writer w = hopseal_writer_of(buffer, sizeof(buffer));

	hopseal_put_u8(&w, 9);
	hopseal_put(&w, bytes, 4);
	hopseal_put_le(&w, 1, 1);
	hopseal_put_be(&w, 1, 1);
	assert_true(w.failed);
	assert_int_equal(w.len, 1);
	assert_memory_equal(buffer, "\x09\0\0\0", sizeof(buffer));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_are_read_in_either_order),
		cmocka_unit_test(a_read_past_the_end_gives_zeroes_from_then_on),
		cmocka_unit_test(a_failed_reader_is_not_done_even_at_the_end),
		cmocka_unit_test(a_huge_length_does_not_wrap),
		cmocka_unit_test(nothing_can_be_read_from_nowhere_and_written),
		cmocka_unit_test(a_writer_can_be_filled_exactly),
		cmocka_unit_test(a_write_that_does_not_fit_stops_all_writing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
