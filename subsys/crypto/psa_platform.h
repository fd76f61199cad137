/* SPDX-License-Identifier: Apache-2.0 */

/* The heap and the random bytes that PSA needs, where no operating system gives them. */

#ifndef HOPSEAL_CRYPTO_PSA_PLATFORM_H_
#define HOPSEAL_CRYPTO_PSA_PLATFORM_H_

#include <hopseal/curve.h>

#ifdef CONFIG_HOPSEAL_PSA_PLATFORM
/* Call before PSA works on a job. Returns 0 or -EIO. */
int hopseal_psa_prepare(const struct hopseal_curve_job *job);
#else
static inline int hopseal_psa_prepare(const struct hopseal_curve_job *job)
{
	(void)job;
	return 0;
}
#endif

#endif /* HOPSEAL_CRYPTO_PSA_PLATFORM_H_ */
