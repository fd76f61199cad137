/* SPDX-License-Identifier: Apache-2.0 */

/* Small helpers, prefixed so that they cannot clash with a platform's. */

#ifndef HOPSEAL_COMMON_UTIL_H_
#define HOPSEAL_COMMON_UTIL_H_

#include <stdint.h>

#define HOPSEAL_COUNT(array)            (sizeof(array) / sizeof((array)[0]))
#define HOPSEAL_MIN(a, b)               ((a) < (b) ? (a) : (b))
#define HOPSEAL_MAX(a, b)               ((a) > (b) ? (a) : (b))
#define HOPSEAL_CLAMP(value, low, high) HOPSEAL_MIN(HOPSEAL_MAX(value, low), high)

/* Times are in microseconds. */
#define HOPSEAL_MS(n)      ((uint64_t)(n)*1000U)
#define HOPSEAL_SECONDS(n) ((uint64_t)(n)*1000000U)

#endif /* HOPSEAL_COMMON_UTIL_H_ */
