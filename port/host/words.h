/* SPDX-License-Identifier: Apache-2.0 */

/* A cursor over the words of a line. An error sticks, and later reads give zeroes. */

#ifndef HOST_WORDS_H_
#define HOST_WORDS_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct host_words {
	/* The line is cut up in place. */
	char *rest;
	bool failed;
};

const char *host_word(struct host_words *words);
uint64_t host_word_uint(struct host_words *words, uint64_t max);
/* A finite number, from -limit to limit. */
double host_word_real(struct host_words *words, double limit);
/* "x" and then hexadecimal digits, so that no bytes are still a word. Returns their number. */
size_t host_word_bytes(struct host_words *words, uint8_t *out, size_t size);

/* Whether the whole line was read, with no error. */
bool host_words_done(const struct host_words *words);

#endif /* HOST_WORDS_H_ */
