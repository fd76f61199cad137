/* SPDX-License-Identifier: Apache-2.0 */

#include "../../port/cortex_m/memory.c" /* NOLINT(bugprone-suspicious-include) */

#include "support/test.h"

/* Two unrolled turns, then some words and some bytes. */
#define LONGEST 79
#define SIZE    (LONGEST + 8)

static void a_copy_is_exact_at_any_length_and_alignment(void **state)
{
	uint8_t from[SIZE];

	for (size_t i = 0; i < sizeof(from); i++) {
		from[i] = (uint8_t)(i + 1);
	}
	for (size_t offsets = 0; offsets < 16; offsets++) {
		for (size_t len = 0; len <= LONGEST; len++) {
			uint8_t expected[SIZE] = {0};
			uint8_t to[SIZE] = {0};

			memcpy(&expected[offsets / 4], &from[offsets % 4], len);
			assert_ptr_equal(__wrap_memcpy(&to[offsets / 4], &from[offsets % 4], len),
					 &to[offsets / 4]);
			assert_memory_equal(to, expected, sizeof(to));
		}
	}
}

static void a_fill_uses_the_low_byte_at_any_length_and_alignment(void **state)
{
	for (size_t offset = 0; offset < 4; offset++) {
		for (size_t len = 0; len <= LONGEST; len++) {
			uint8_t expected[SIZE] = {0};
			uint8_t to[SIZE] = {0};

			memset(&expected[offset], 0xa5, len);
			assert_ptr_equal(__wrap_memset(&to[offset], 0x7a5, len), &to[offset]);
			assert_memory_equal(to, expected, sizeof(to));
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_copy_is_exact_at_any_length_and_alignment),
		cmocka_unit_test(a_fill_uses_the_low_byte_at_any_length_and_alignment),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
