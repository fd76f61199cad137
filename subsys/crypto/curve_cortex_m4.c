/* SPDX-License-Identifier: Apache-2.0 */

/* Curve jobs on P256-Cortex-M4, whose numbers are little-endian words. */

#include <errno.h>

#include <hopseal/curve.h>

#include <p256-cortex-m4.h>

#include "crypto/crypto.h"

#define WORDS (HOPSEAL_SCALAR_SIZE / sizeof(uint32_t))

/* One nonce in 2^32 is out of range, so this many failures mean a broken machine. */
#define SIGN_ATTEMPTS 4

/* Covers the library's deepest call, whose tables hold multiples of secret points. */
#define LIBRARY_STACK_WORDS 512

/*
 * Whether a is from 1 to the group's order less 1. The library exports this without declaring
 * it, and its ECDH and signing leave the check of the private key to the caller.
 */
bool P256_check_range_n(const uint32_t a[WORDS]);

struct numbers {
	uint32_t scalar[WORDS];
	uint32_t nonce[WORDS];
	uint32_t x[WORDS];
	uint32_t y[WORDS];
	uint32_t r[WORDS];
	uint32_t s[WORDS];
};

static bool read_scalar(const struct hopseal_curve_job *job, struct numbers *n)
{
	p256_convert_endianness(n->scalar, job->scalar, sizeof(n->scalar));
	return P256_check_range_n(n->scalar);
}

static bool read_point(const struct hopseal_curve_job *job, struct numbers *n)
{
	return p256_octet_string_to_point(n->x, n->y, job->point, hopseal_point_size(job->point));
}

static int public_key(struct hopseal_curve_job *job, struct numbers *n)
{
	if (!read_scalar(job, n) || !p256_keygen(n->x, n->y, n->scalar)) {
		return -EINVAL;
	}
	p256_point_to_octet_string_uncompressed(job->point, n->x, n->y);
	return 0;
}

static int ecdh(struct hopseal_curve_job *job, struct numbers *n)
{
	if (!read_scalar(job, n) || !read_point(job, n) ||
	    !p256_ecdh_calc_shared_secret(job->shared, n->scalar, n->x, n->y)) {
		return -EINVAL;
	}
	return 0;
}

/*
 * The nonce is hedged: the key and the digest keep it secret and unique if the entropy is bad,
 * and the entropy keeps a glitched run from repeating the nonce of a sound one.
 */
static int sign(struct hopseal_curve_job *job, struct numbers *n)
{
	if (!read_scalar(job, n)) {
		return -EINVAL;
	}
	for (uint8_t attempt = 0; attempt < SIGN_ATTEMPTS; attempt++) {
		const struct hopseal_span parts[] = {
			{job->random, sizeof(job->random)},
			{job->digest, sizeof(job->digest)},
			{&attempt, sizeof(attempt)},
		};

		if (hopseal_hmac(job->scalar, parts, sizeof(parts) / sizeof(parts[0]),
				 (uint8_t *)n->nonce) != 0) {
			break;
		}
		if (p256_sign(n->r, n->s, job->digest, sizeof(job->digest), n->scalar, n->nonce)) {
			p256_convert_endianness(job->signature, n->r, sizeof(n->r));
			p256_convert_endianness(&job->signature[sizeof(n->r)], n->s, sizeof(n->s));
			return 0;
		}
	}
	return -EIO;
}

static int verify(const struct hopseal_curve_job *job, struct numbers *n)
{
	if (!read_point(job, n)) {
		return -EINVAL;
	}
	p256_convert_endianness(n->r, job->signature, sizeof(n->r));
	p256_convert_endianness(n->s, &job->signature[sizeof(n->r)], sizeof(n->s));
	return p256_verify(n->x, n->y, job->digest, sizeof(job->digest), n->r, n->s) ? 0 : -EBADMSG;
}

static __attribute__((noinline)) int compute(struct hopseal_curve_job *job, struct numbers *n)
{
	switch (job->op) {
	case HOPSEAL_CURVE_PUBLIC_KEY:
		return public_key(job, n);
	case HOPSEAL_CURVE_ECDH:
		return ecdh(job, n);
	case HOPSEAL_CURVE_SIGN:
		return sign(job, n);
	case HOPSEAL_CURVE_VERIFY:
		return verify(job, n);
	default:
		return -EINVAL;
	}
}

/* The library leaves its temporaries on the stack, where this frame then lies. */
static __attribute__((noinline)) void wipe_stack(void)
{
	uint32_t used[LIBRARY_STACK_WORDS];

	hopseal_wipe(used, sizeof(used));
}

void hopseal_curve_run(struct hopseal_curve_job *job)
{
	struct numbers numbers;

	job->result = compute(job, &numbers);
	if (job->op != HOPSEAL_CURVE_VERIFY) {
		wipe_stack();
	}
	hopseal_wipe(&numbers, sizeof(numbers));
}
