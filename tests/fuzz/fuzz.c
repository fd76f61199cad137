/* SPDX-License-Identifier: Apache-2.0 */

#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *seed_folder;

void fuzz_fail(const char *what)
{
	(void)fprintf(stderr, "This does not hold: %s\n", what);
	abort();
}

void fuzz_seed(struct hopseal_span input)
{
	static unsigned int count;
	char path[FILENAME_MAX];
	int len = snprintf(path, sizeof(path), "%s/%04u", seed_folder, count++);
	FILE *file = len > 0 && (size_t)len < sizeof(path) ? fopen(path, "wb") : NULL;

	fuzz_require(file != NULL, "a file can be made in HOPSEAL_FUZZ_SEEDS");
	fuzz_require(fwrite(input.data, 1, input.len, file) == input.len, "a seed is written");
	fuzz_require(fclose(file) == 0, "a seed is saved");
}

struct hopseal_span fuzz_copy(struct hopseal_span bytes)
{
	uint8_t *copy;

	if (bytes.len == 0) {
		return hopseal_span_of(NULL, 0);
	}
	copy = malloc(bytes.len);
	fuzz_require(copy != NULL, "there is memory");
	return hopseal_span_of(memcpy(copy, bytes.data, bytes.len), bytes.len);
}

void fuzz_free(struct hopseal_span copy)
{
	free((void *)copy.data);
}

void fuzz_touch(struct hopseal_span bytes)
{
	const volatile uint8_t *data = bytes.data;

	for (size_t i = 0; i < bytes.len; i++) {
		(void)data[i];
	}
}

bool fuzz_equal(struct hopseal_span a, struct hopseal_span b)
{
	return a.len == b.len && (a.len == 0 || memcmp(a.data, b.data, a.len) == 0);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	seed_folder = getenv("HOPSEAL_FUZZ_SEEDS");
	fuzz_set_up();
	if (seed_folder != NULL) {
		fuzz_make_seeds();
	}
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_run(hopseal_span_of(data, size));
	return 0;
}
