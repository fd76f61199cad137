/* SPDX-License-Identifier: Apache-2.0 */

/* The load and save operations of struct hopseal_port. */

#ifndef HOPSEAL_PORT_ZEPHYR_STORAGE_H_
#define HOPSEAL_PORT_ZEPHYR_STORAGE_H_

#include <hopseal/port.h>

int hopseal_storage_load(void *ctx, enum hopseal_record record, uint8_t *out, size_t size);
int hopseal_storage_save(void *ctx, enum hopseal_record record, const uint8_t *data, size_t len);

#endif /* HOPSEAL_PORT_ZEPHYR_STORAGE_H_ */
