/* SPDX-License-Identifier: Apache-2.0 */

/* Zephyr only: the chip's temperature. */

#ifndef APP_THERMOMETER_H_
#define APP_THERMOMETER_H_

#include <stdint.h>

/* Returns 0 or a negative errno. ctx is not used. */
int app_thermometer_read(void *ctx, int32_t *centi_celsius);

#endif /* APP_THERMOMETER_H_ */
