/* SPDX-License-Identifier: Apache-2.0 */

#include <stdlib.h>

#include "common/cbor.h"
#include "support/test.h"

#define SPAN(text)                                                                                 \
	{                                                                                          \
		(const uint8_t *)(text), sizeof(text) - 1                                          \
	}
#define READER(text) hopseal_reader_of((struct hopseal_span)SPAN(text))

/* Each side of each change of width. */
static const struct {
	int64_t value;
	struct hopseal_span encoded;
} integers[] = {
	{0, SPAN("\x00")},
	{23, SPAN("\x17")},
	{24, SPAN("\x18\x18")},
	{255, SPAN("\x18\xff")},
	{256, SPAN("\x19\x01\x00")},
	{65535, SPAN("\x19\xff\xff")},
	{65536, SPAN("\x1a\x00\x01\x00\x00")},
	{4294967295, SPAN("\x1a\xff\xff\xff\xff")},
	{4294967296, SPAN("\x1b\x00\x00\x00\x01\x00\x00\x00\x00")},
	{INT64_MAX, SPAN("\x1b\x7f\xff\xff\xff\xff\xff\xff\xff")},
	{-1, SPAN("\x20")},
	{-24, SPAN("\x37")},
	{-25, SPAN("\x38\x18")},
	{-257, SPAN("\x39\x01\x00")},
	{-65537, SPAN("\x3a\x00\x01\x00\x00")},
	{INT64_MIN, SPAN("\x3b\x7f\xff\xff\xff\xff\xff\xff\xff")},
};

/* [{-1: h'0102'}, "hi", true, false] */
static const struct hopseal_span mixture = SPAN("\x84\xa1\x20\x42\x01\x02\x62hi\xf5\xf4");

/* Whether the bytes are one item, read from a block of their exact size. */
static bool is_item(struct hopseal_span bytes)
{
	uint8_t *copy = bytes.len == 0 ? NULL : malloc(bytes.len);
	struct hopseal_reader r = hopseal_reader_of(hopseal_span_of(copy, bytes.len));
	size_t len;

	if (copy != NULL) {
		memcpy(copy, bytes.data, bytes.len);
	}
	len = hopseal_cbor_get_item(&r).len;
	free(copy);
	assert_int_equal(len, r.failed ? 0 : bytes.len - r.left);
	return hopseal_reader_done(&r);
}

static void assert_only_the_whole_is_an_item(struct hopseal_span bytes)
{
	for (size_t len = 0; len <= bytes.len; len++) {
		assert_int_equal(is_item(hopseal_span_of(bytes.data, len)), len == bytes.len);
	}
}

static void integers_take_their_shortest_form(void **state)
{
	for (size_t i = 0; i < COUNT_OF(integers); i++) {
		struct hopseal_reader r = hopseal_reader_of(integers[i].encoded);
		uint8_t buffer[9];
		struct hopseal_writer w = hopseal_writer_of(buffer, sizeof(buffer));

		hopseal_cbor_put_int(&w, integers[i].value);
		assert_int_equal(w.len, integers[i].encoded.len);
		assert_memory_equal(buffer, integers[i].encoded.data, w.len);
		assert_true(hopseal_cbor_get_int(&r, INT64_MIN, INT64_MAX) == integers[i].value);
		assert_true(hopseal_reader_done(&r));
		assert_only_the_whole_is_an_item(integers[i].encoded);
	}
}

static void an_integer_out_of_range_is_refused(void **state)
{
	static const struct hopseal_span outside[] = {
		SPAN("\x06"),
		SPAN("\x25"),
		SPAN("\x1b\x00\x00\x00\x01\x00\x00\x00\x01"),
		SPAN("\x1b\x80\x00\x00\x00\x00\x00\x00\x01"),
		SPAN("\x1b\xff\xff\xff\xff\xff\xff\xff\xff"),
		SPAN("\x3b\x80\x00\x00\x00\x00\x00\x00\x00"),
		SPAN("\x3b\xff\xff\xff\xff\xff\xff\xff\xff"),
	};
	struct hopseal_reader r = READER("\x05\x24\x20");

	assert_int_equal(hopseal_cbor_get_int(&r, -5, 5), 5);
	hopseal_cbor_expect_int(&r, -5);
	assert_false(r.failed);
	assert_int_equal(hopseal_cbor_get_uint(&r, UINT32_MAX), 0);
	assert_true(r.failed);
	for (size_t i = 0; i < COUNT_OF(outside); i++) {
		r = hopseal_reader_of(outside[i]);
		assert_int_equal(hopseal_cbor_get_int(&r, -5, 5), 0);
		assert_true(r.failed);
	}
}

static void every_type_is_written_and_read(void **state)
{
	uint8_t buffer[11];
	struct hopseal_writer w = hopseal_writer_of(buffer, sizeof(buffer));
	struct hopseal_reader r = hopseal_reader_of(mixture);
	uint8_t pair[2] = {1, 2};

	hopseal_cbor_put_array(&w, 4);
	hopseal_cbor_put_map(&w, 1);
	hopseal_cbor_put_int(&w, -1);
	hopseal_cbor_put_bytes(&w, pair, sizeof(pair));
	hopseal_cbor_put_text(&w, "hi", 2);
	hopseal_cbor_put_bool(&w, true);
	hopseal_cbor_put_bool(&w, false);
	assert_false(w.failed);
	assert_memory_equal(buffer, mixture.data, mixture.len);
	hopseal_cbor_put_bytes_head(&w, 0);
	assert_true(w.failed);

	assert_int_equal(hopseal_cbor_peek(&r), HOPSEAL_CBOR_ARRAY);
	assert_int_equal(hopseal_cbor_get_array(&r), 4);
	assert_int_equal(hopseal_cbor_peek(&r), HOPSEAL_CBOR_MAP);
	assert_int_equal(hopseal_cbor_get_map(&r), 1);
	assert_int_equal(hopseal_cbor_peek(&r), HOPSEAL_CBOR_INT);
	hopseal_cbor_expect_int(&r, -1);
	assert_int_equal(hopseal_cbor_peek(&r), HOPSEAL_CBOR_BYTES);
	hopseal_cbor_get_fixed(&r, buffer, 2);
	assert_memory_equal(buffer, pair, 2);
	assert_int_equal(hopseal_cbor_peek(&r), HOPSEAL_CBOR_OTHER);
	assert_memory_equal(hopseal_cbor_get_text(&r).data, "hi", 2);
	assert_true(hopseal_cbor_get_bool(&r));
	assert_false(hopseal_cbor_get_bool(&r));
	assert_true(hopseal_reader_done(&r));
}

static void after_a_wrong_type_everything_reads_as_zero(void **state)
{
	struct hopseal_reader r = READER("\x61x\x01");
	uint8_t byte = 0xff;

	assert_int_equal(hopseal_cbor_get_bytes(&r).len, 0);
	assert_true(r.failed);
	assert_int_equal(hopseal_cbor_get_text(&r).len, 0);
	assert_int_equal(hopseal_cbor_get_item(&r).len, 0);
	assert_int_equal(hopseal_cbor_get_int(&r, 1, 1), 0);
	assert_int_equal(hopseal_cbor_peek(&r), HOPSEAL_CBOR_OTHER);
	hopseal_cbor_get_fixed(&r, &byte, 1);
	assert_int_equal(byte, 0);
}

static void a_fixed_string_of_another_length_is_refused(void **state)
{
	for (size_t len = 1; len <= 3; len++) {
		struct hopseal_reader r = READER("\x42xyz");
		uint8_t out[3];

		hopseal_cbor_get_fixed(&r, out, len);
		assert_int_equal(r.failed, len != 2);
	}
}

static void long_indefinite_and_unsupported_forms_are_refused(void **state)
{
	static const struct hopseal_span refused[] = {
		SPAN("\x18\x17"),
		SPAN("\x19\x00\xff"),
		SPAN("\x1a\x00\x00\xff\xff"),
		SPAN("\x1b\x00\x00\x00\x00\xff\xff\xff\xff"),
		SPAN("\x38\x00"),
		SPAN("\x58\x01x"),
		SPAN("\x78\x01x"),
		SPAN("\x98\x00"),
		SPAN("\xb8\x00"),
		SPAN("\xd8\x01\x00"),
		SPAN("\x5f\x41x\xff"),
		SPAN("\x7f\xff"),
		SPAN("\x9f\xff"),
		SPAN("\xbf\xff"),
		SPAN("\xf8\x14"),
		SPAN("\xf9\x3c\x00"),
		SPAN("\xfb\x00\x00\x00\x00\x00\x00\x00\x00"),
		SPAN("\x81\x18\x00"),
	};

	for (size_t i = 0; i < COUNT_OF(refused); i++) {
		assert_false(is_item(refused[i]));
	}
}

static void only_these_single_bytes_are_items(void **state)
{
	for (unsigned int value = 0; value <= UINT8_MAX; value++) {
		uint8_t byte = (uint8_t)value;
		bool integer = value <= 0x17 || (value >= 0x20 && value <= 0x37);
		bool empty = value == 0x40 || value == 0x60 || value == 0x80 || value == 0xa0;

		assert_int_equal(is_item(hopseal_span_of(&byte, 1)),
				 integer || empty || value == 0xf4 || value == 0xf5);
	}
}

static void a_count_beyond_the_input_is_refused_at_its_head(void **state)
{
	struct hopseal_reader array = READER("\x9a\xff\xff\xff\xf0\x00");
	struct hopseal_reader map = READER("\xbb\x80\x00\x00\x00\x00\x00\x00\x00\x00");
	struct hopseal_reader string = READER("\x5b\x00\x00\x00\x01\x00\x00\x00\x01x");

	assert_int_equal(hopseal_cbor_get_array(&array), 0);
	assert_int_equal(hopseal_cbor_get_map(&map), 0);
	assert_int_equal(hopseal_cbor_get_bytes(&string).len, 0);
	assert_true(array.failed && map.failed && string.failed);
}

static void an_item_is_passed_over_whole_at_any_depth(void **state)
{
	static uint8_t deep[100000];
	struct hopseal_reader r = READER("\xd2\x81\x01\x02");

	assert_int_equal(hopseal_cbor_get_item(&r).len, 3);
	assert_int_equal(r.left, 1);
	assert_only_the_whole_is_an_item(mixture);
	memset(deep, 0x81, sizeof(deep) - 1);
	assert_true(is_item(hopseal_span_of(deep, sizeof(deep))));
	assert_false(is_item(hopseal_span_of(deep, sizeof(deep) - 1)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(integers_take_their_shortest_form),
		cmocka_unit_test(an_integer_out_of_range_is_refused),
		cmocka_unit_test(every_type_is_written_and_read),
		cmocka_unit_test(after_a_wrong_type_everything_reads_as_zero),
		cmocka_unit_test(a_fixed_string_of_another_length_is_refused),
		cmocka_unit_test(long_indefinite_and_unsupported_forms_are_refused),
		cmocka_unit_test(only_these_single_bytes_are_items),
		cmocka_unit_test(a_count_beyond_the_input_is_refused_at_its_head),
		cmocka_unit_test(an_item_is_passed_over_whole_at_any_depth),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
