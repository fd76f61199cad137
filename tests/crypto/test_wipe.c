/* SPDX-License-Identifier: Apache-2.0 */

/* Only Arm builds replace mbedTLS's wipe, so this compiles that code under another name. */
#define MBEDTLS_PLATFORM_ZEROIZE_ALT
#define mbedtls_platform_zeroize wipe_of_arm /* NOLINT(readability-identifier-naming) */

#include "crypto/wipe.c" /* NOLINT(bugprone-suspicious-include) */

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static void a_wipe_clears_its_bytes_and_no_others_at_any_alignment(void **state)
{
	uint8_t memory[80];

	for (size_t start = 0; start < 8; start++) {
		for (size_t len = 0; start + len <= sizeof(memory); len++) {
			memset(memory, 0xa5, sizeof(memory));
			hopseal_wipe(&memory[start], len);
			for (size_t i = 0; i < sizeof(memory); i++) {
				bool inside = i >= start && i < start + len;

				assert_int_equal(memory[i], inside ? 0 : 0xa5);
			}
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_wipe_clears_its_bytes_and_no_others_at_any_alignment),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
