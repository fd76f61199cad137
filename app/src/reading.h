/* SPDX-License-Identifier: Apache-2.0 */

/* A temperature reading, as the CBOR array [1, boot id, sequence, hundredths of a degree]. */

#ifndef APP_READING_H_
#define APP_READING_H_

#include <stddef.h>
#include <stdint.h>

#define APP_READING_MAX_SIZE 17

struct app_reading {
	uint32_t boot_id;
	/* From 0 at each boot. */
	uint32_t seq;
	int32_t centi_celsius;
};

/* Returns the length. */
size_t app_reading_encode(const struct app_reading *reading, uint8_t out[APP_READING_MAX_SIZE]);

/* Returns 0, or -EBADMSG unless data is exactly one reading of this version. */
int app_reading_decode(const uint8_t *data, size_t len, struct app_reading *reading);

#endif /* APP_READING_H_ */
