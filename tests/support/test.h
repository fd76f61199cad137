/* SPDX-License-Identifier: Apache-2.0 */

/* cmocka, with the headers that it needs first. */

#ifndef SUPPORT_TEST_H_
#define SUPPORT_TEST_H_

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

/* The exit status that ctest reports as skipped. */
#define TEST_SKIPPED 77

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define MS(n)      ((uint64_t)(n)*1000U)
#define SECONDS(n) (MS(n) * 1000U)
#define MINUTES(n) (SECONDS(n) * 60U)
#define HOURS(n)   (MINUTES(n) * 60U)
#define DAYS(n)    (HOURS(n) * 24U)

#endif /* SUPPORT_TEST_H_ */
