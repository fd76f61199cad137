/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Points and signatures into the PSA back end. An input is a point for ECDH, or a point and a
 * signature to verify, of which only the genuine pair may pass.
 */

#include <errno.h>

#include "fuzz.h"
#include "support/authority.h"

static struct key_pair key;
static struct hopseal_curve_job genuine = {.op = HOPSEAL_CURVE_SIGN, .digest = "a digest"};

void fuzz_set_up(void)
{
	key = key_pair_of(1);
	memcpy(genuine.scalar, key.scalar, sizeof(key.scalar));
	hopseal_curve_run(&genuine);
	fuzz_require(genuine.result == 0, "a digest can be signed");
}

void fuzz_make_seeds(void)
{
	static const uint8_t extremes[] = {0x00, 0xff};
	uint8_t input[HOPSEAL_POINT_SIZE + HOPSEAL_SIGNATURE_SIZE];

	memcpy(input, key.point, HOPSEAL_POINT_SIZE);
	memcpy(&input[HOPSEAL_POINT_SIZE], genuine.signature, HOPSEAL_SIGNATURE_SIZE);
	fuzz_seed(hopseal_span_of(input, HOPSEAL_POINT_SIZE));
	fuzz_seed(hopseal_span_of(key.full_point, sizeof(key.full_point)));
	fuzz_seed(hopseal_span_of(input, sizeof(input)));
	/* x, r and s in turn. */
	for (size_t at = 1; at < sizeof(input); at += HOPSEAL_SCALAR_SIZE) {
		for (size_t i = 0; i < sizeof(extremes); i++) {
			uint8_t changed[sizeof(input)];

			memcpy(changed, input, sizeof(input));
			memset(&changed[at], extremes[i], HOPSEAL_SCALAR_SIZE);
			fuzz_seed(hopseal_span_of(changed, sizeof(changed)));
		}
	}
}

void fuzz_run(struct hopseal_span input)
{
	struct hopseal_reader r = hopseal_reader_of(input);
	struct hopseal_curve_job job = {.op = HOPSEAL_CURVE_ECDH};
	bool is_genuine;

	job.point[0] = hopseal_peek(&r);
	hopseal_get(&r, job.point, HOPSEAL_MIN(r.left, hopseal_point_size(job.point)));
	if (r.left < sizeof(job.signature) / 2) {
		memcpy(job.scalar, key.scalar, sizeof(job.scalar));
		hopseal_curve_run(&job);
		fuzz_require(job.result == 0 || job.result == -EINVAL,
			     "a point is used or refused");
		return;
	}
	job.op = HOPSEAL_CURVE_VERIFY;
	memcpy(job.digest, genuine.digest, sizeof(job.digest));
	hopseal_get(&r, job.signature, HOPSEAL_MIN(r.left, sizeof(job.signature)));
	is_genuine = (memcmp(job.point, key.point, sizeof(key.point)) == 0 ||
		      memcmp(job.point, key.full_point, sizeof(key.full_point)) == 0) &&
		     memcmp(job.signature, genuine.signature, sizeof(job.signature)) == 0;
	hopseal_curve_run(&job);
	fuzz_require(is_genuine ? job.result == 0 : job.result == -EINVAL || job.result == -EBADMSG,
		     "the genuine signature alone verifies");
}
