/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Stands in for P-256 in a fuzzed network: it takes no time, and lets a changed credential or list
 * keep a good signature. One bit makes a point invalid, and one a signature. fuzz_curve.c has the
 * real back end.
 */

#include <errno.h>
#include <string.h>

#include <hopseal/curve.h>

#define OFF_THE_CURVE 0x80
#define GENUINE       0x01

void hopseal_curve_run(struct hopseal_curve_job *job)
{
	uint8_t x[HOPSEAL_SCALAR_SIZE];

	memcpy(x, job->scalar, sizeof(x));
	x[0] &= (uint8_t)~OFF_THE_CURVE;
	job->result = (job->point[1] & OFF_THE_CURVE) != 0 ? -EINVAL : 0;
	switch (job->op) {
	case HOPSEAL_CURVE_PUBLIC_KEY:
		job->point[0] = HOPSEAL_POINT_FULL;
		memcpy(&job->point[1], x, sizeof(x));
		break;
	case HOPSEAL_CURVE_ECDH:
		for (size_t i = 0; i < sizeof(x); i++) {
			job->shared[i] = x[i] ^ job->point[1 + i];
		}
		break;
	case HOPSEAL_CURVE_SIGN:
		memset(job->signature, GENUINE, sizeof(job->signature));
		break;
	default:
		if (job->result == 0 && (job->signature[0] & GENUINE) == 0) {
			job->result = -EBADMSG;
		}
		break;
	}
}
