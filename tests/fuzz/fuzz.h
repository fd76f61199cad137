/* SPDX-License-Identifier: Apache-2.0 */

/* What every fuzz target shares. */

#ifndef FUZZ_FUZZ_H_
#define FUZZ_FUZZ_H_

#include "common/cursor.h"
#include "common/util.h"

/* Each target defines these. fuzz_make_seeds() runs only if HOPSEAL_FUZZ_SEEDS names a folder. */
void fuzz_set_up(void);
void fuzz_make_seeds(void);
void fuzz_run(struct hopseal_span input);

/* Adds an input to that folder. */
void fuzz_seed(struct hopseal_span input);

_Noreturn void fuzz_fail(const char *what);

/* Reports a finding unless the condition holds. */
static inline void fuzz_require(bool condition, const char *what)
{
	if (!condition) {
		fuzz_fail(what);
	}
}

/* A copy in a heap block of its exact size, so that ASan sees any read past its end. */
struct hopseal_span fuzz_copy(struct hopseal_span bytes);
void fuzz_free(struct hopseal_span copy);

/* Reads every byte, so that ASan judges a span that a parser gave. */
void fuzz_touch(struct hopseal_span bytes);

bool fuzz_equal(struct hopseal_span a, struct hopseal_span b);

#endif /* FUZZ_FUZZ_H_ */
