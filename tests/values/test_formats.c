/* SPDX-License-Identifier: Apache-2.0 */

/* CoAP's messages, and SenML's packs. */

#include "support/test.h"

#include "crypto/bytes.h"
#include "services/values/coap.h"
#include "services/values/senml.h"

static uint8_t buffer[400];

static struct hopseal_span hex(const char *text)
{
	return hopseal_span_of(buffer, from_hex(text, buffer, sizeof(buffer)));
}

static void malformed_coap_is_refused(void **state)
{
	static const char *const malformed[] = {
		"500200",                     /* no whole header */
		"90020001",                   /* version 2 */
		"59020001000000000000000000", /* a token of nine bytes */
		"50000001",                   /* an empty message */
		"50020001ff",                 /* a marker with no payload */
		"50020001f0",                 /* a reserved delta */
		"500200011f",                 /* a reserved length */
		"50020001b276",               /* an option that is cut short */
		"50020001e0ffff",             /* an option's number past 65,535 */
	};
	struct hopseal_coap message;

	for (size_t i = 0; i < COUNT_OF(malformed); i++) {
		assert_false(hopseal_coap_parse(hex(malformed[i]), &message));
	}
	assert_true(hopseal_coap_parse(hex("50020001b176"), &message));
}

static void options_are_found_across_each_change_of_encoding(void **state)
{
	static const uint16_t edges[] = {0, 12, 13, 268, 269, 300};
	static const uint8_t value[300];

	for (size_t i = 0; i < COUNT_OF(edges) * COUNT_OF(edges); i++) {
		uint16_t number = edges[i / COUNT_OF(edges)];
		uint16_t len = edges[i % COUNT_OF(edges)];
		struct hopseal_writer w = hopseal_writer_of(buffer, sizeof(buffer));
		struct hopseal_coap message;
		struct hopseal_span found;
		uint16_t last = 0;

		hopseal_coap_put_header(&w, HOPSEAL_COAP_PUT, 7, HOPSEAL_COAP_TEXT("t"));
		hopseal_coap_put_option(&w, &last, number, hopseal_span_of(value, len));
		hopseal_coap_put_option(&w, &last, number, HOPSEAL_COAP_TEXT("again"));
		assert_true(hopseal_coap_parse(hopseal_written(&w), &message));
		assert_int_equal(hopseal_coap_find(&message, number, &found), 2);
		assert_int_equal(found.len, len);
		assert_int_equal(hopseal_coap_find(&message, number + 1, &found), 0);
	}
}

static void a_pack_states_an_age_only_when_it_changes(void **state)
{
	const struct hopseal_senml_record celsius = {.mantissa = 2150, .decimals = 2};
	const struct hopseal_senml_record valve = {.index = 12, .is_bool = true, .mantissa = 1};
	struct hopseal_writer w = hopseal_writer_of(buffer, sizeof(buffer));
	struct hopseal_senml_pack pack = {.w = &w, .clock = 100, .first = 5};

	assert_true(hopseal_senml_add(&pack, &celsius, 80));
	assert_true(hopseal_senml_add(&pack, &valve, 80));
	hopseal_senml_end(&pack);
	/* [{"c": 100, "s": 5, bt: -2, n: "0", v: 21.5}, {n: "12", vb: true}] */
	assert_hex(w.data, w.len, "82a561631864617305222100613002c4822018d7a20062313204f5");
}

static void a_sample_that_does_not_fit_leaves_the_pack_whole(void **state)
{
	const struct hopseal_senml_record record = {.mantissa = 1};
	struct hopseal_writer w = hopseal_writer_of(buffer, 16);
	struct hopseal_senml_pack pack = {.w = &w};

	assert_true(hopseal_senml_add(&pack, &record, 0));
	assert_false(hopseal_senml_add(&pack, &record, 0));
	hopseal_senml_end(&pack);
	assert_hex(w.data, w.len, "81a46163006173000061300201");
}

static void a_number_is_scaled_exactly_or_refused(void **state)
{
	static const struct {
		const char *record;
		int result;
		int32_t hundredths;
	} cases[] = {
		{"a20061300215", 0, 2100},
		{"a200613002c4822038d6", 0, -2150},
		{"a200613002c482221853", -EINVAL, 0},
		{"a200613002c4821201", -ERANGE, 0},
		{"a200613002c482211a7fffffff", 0, INT32_MAX},
		{"a200613002c482211a80000000", -ERANGE, 0},
		{"a2006130021b7fffffffffffffff", -ERANGE, 0},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct hopseal_reader r = hopseal_reader_of(hex(cases[i].record));
		const struct hopseal_senml_record record = hopseal_senml_get(&r);
		int32_t scaled = 0;

		assert_true(hopseal_reader_done(&r));
		assert_int_equal(hopseal_senml_scale(&record, 2, &scaled), cases[i].result);
		assert_int_equal(scaled, cases[i].hundredths);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(malformed_coap_is_refused),
		cmocka_unit_test(options_are_found_across_each_change_of_encoding),
		cmocka_unit_test(a_pack_states_an_age_only_when_it_changes),
		cmocka_unit_test(a_sample_that_does_not_fit_leaves_the_pack_whole),
		cmocka_unit_test(a_number_is_scaled_exactly_or_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
