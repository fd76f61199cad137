/* SPDX-License-Identifier: Apache-2.0 */

/*
 * memcpy() and memset() by words, which the linker puts in place of the C library's. A picolibc
 * that is built for size takes four or five instructions a byte, and Cortex-M4 has unaligned
 * access.
 */

#include "memory.h"

#include <stdint.h>

typedef uint32_t __attribute__((aligned(1), may_alias)) loose_word;

#define WORD sizeof(loose_word)
/* Words in each turn of an unrolled loop. */
#define RUN  8

void *__wrap_memcpy(void *restrict to, const void *restrict from, size_t len)
{
	const uint8_t *in = from;
	uint8_t *out = to;

	for (; len >= RUN * WORD; len -= RUN * WORD) {
#pragma GCC unroll 8
		for (size_t i = 0; i < RUN; i++, in += WORD, out += WORD) {
			*(loose_word *)out = *(const loose_word *)in;
		}
	}
	for (; len >= WORD; len -= WORD, in += WORD, out += WORD) {
		*(loose_word *)out = *(const loose_word *)in;
	}
	while (len-- > 0) {
		out[len] = in[len];
	}
	return to;
}

void *__wrap_memset(void *to, int value, size_t len)
{
	const uint32_t pattern = 0x01010101U * (uint8_t)value;
	uint8_t *out = to;

	for (; len >= RUN * WORD; len -= RUN * WORD) {
#pragma GCC unroll 8
		for (size_t i = 0; i < RUN; i++, out += WORD) {
			*(loose_word *)out = pattern;
		}
	}
	for (; len >= WORD; len -= WORD, out += WORD) {
		*(loose_word *)out = pattern;
	}
	while (len-- > 0) {
		out[len] = (uint8_t)value;
	}
	return to;
}
