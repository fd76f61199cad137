/* SPDX-License-Identifier: Apache-2.0 */

#ifndef HOPSEAL_CORTEX_M_MEMORY_H_
#define HOPSEAL_CORTEX_M_MEMORY_H_

#include <stddef.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming): ld's names. */
void *__wrap_memcpy(void *restrict to, const void *restrict from, size_t len);
void *__wrap_memset(void *to, int value, size_t len);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming) */

#endif /* HOPSEAL_CORTEX_M_MEMORY_H_ */
