/* SPDX-License-Identifier: Apache-2.0 */

#ifndef HOST_CURVE_CACHE_H_
#define HOST_CURVE_CACHE_H_

#include <hopseal/curve.h>

/*
 * hopseal_curve_run(), remembering results by input for the life of the process, so that runs
 * which repeat a seed are quick. It keeps private keys in memory: for simulation only.
 */
void host_curve_run(struct hopseal_curve_job *job);

#endif /* HOST_CURVE_CACHE_H_ */
