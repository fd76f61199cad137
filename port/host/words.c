/* SPDX-License-Identifier: Apache-2.0 */

#include "words.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *host_word(struct host_words *words)
{
	char *word = words->rest;
	size_t len = strcspn(word, " \n");

	words->failed |= len == 0;
	if (words->failed) {
		return "";
	}
	words->rest += word[len] == '\0' ? len : len + 1;
	word[len] = '\0';
	return word;
}

uint64_t host_word_uint(struct host_words *words, uint64_t max)
{
	const char *word = host_word(words);
	uint64_t value;

	errno = 0;
	value = strtoull(word, NULL, 10);
	words->failed |= errno != 0 || value > max || strspn(word, "0123456789") != strlen(word);
	return words->failed ? 0 : value;
}

double host_word_real(struct host_words *words, double limit)
{
	char *end;
	double value = strtod(host_word(words), &end);

	words->failed |= *end != '\0' || isnan(value) || fabs(value) > limit;
	return words->failed ? 0 : value;
}

size_t host_word_bytes(struct host_words *words, uint8_t *out, size_t size)
{
	const char *word = host_word(words);
	size_t len = strlen(word) / 2;

	words->failed |= word[0] != 'x' || len > size || strlen(word) != 2 * len + 1 ||
			 strspn(&word[1], "0123456789abcdef") != 2 * len;
	if (words->failed) {
		return 0;
	}
	for (size_t i = 0; i < len; i++) {
		const char digits[] = {word[2 * i + 1], word[2 * i + 2], '\0'};

		out[i] = (uint8_t)strtoul(digits, NULL, 16);
	}
	return len;
}

bool host_words_done(const struct host_words *words)
{
	return !words->failed && words->rest[0] == '\0';
}
