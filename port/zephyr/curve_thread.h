/* SPDX-License-Identifier: Apache-2.0 */

/* Curve jobs, on a thread that every other may interrupt. */

#ifndef HOPSEAL_PORT_ZEPHYR_CURVE_THREAD_H_
#define HOPSEAL_PORT_ZEPHYR_CURVE_THREAD_H_

#include <hopseal/port.h>

/* The curve_start operation of struct hopseal_port. */
void hopseal_curve_thread_start(void *ctx, struct hopseal_curve_job *job);

/* True once for each job that has run. */
bool hopseal_curve_thread_take_done(void);

#endif /* HOPSEAL_PORT_ZEPHYR_CURVE_THREAD_H_ */
