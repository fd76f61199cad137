/* SPDX-License-Identifier: Apache-2.0 */

/**
 * @file
 * @brief One record in two pages of NOR flash, safe against a power cut at any write or erase.
 *
 * Ports build their load and save operations from this. A page holds, little-endian: "HSEL",
 * the format version (1 byte, 1), the hopseal_record (1), the length (2), a generation (4), the
 * record, 0xff up to a multiple of 4, and the first 8 bytes of the SHA-256 of all that. The valid
 * page with the higher generation counts, and a save goes to the other. A page that holds
 * another record counts as blank.
 */

#ifndef HOPSEAL_STORE_H_
#define HOPSEAL_STORE_H_

#include <hopseal/port.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HOPSEAL_STORE_PAGE_SIZE 4096
#define HOPSEAL_STORE_SIZE      (2 * HOPSEAL_STORE_PAGE_SIZE)

/** Flash operations. Each returns 0 or a negative errno. */
struct hopseal_flash {
	int (*read)(void *ctx, uint32_t offset, void *out, size_t len);
	/** @p offset and @p len are multiples of 4; @p data may be unaligned. */
	int (*write)(void *ctx, uint32_t offset, const void *data, size_t len);
	/** Erase the page that starts at @p offset. */
	int (*erase)(void *ctx, uint32_t offset);
	void *ctx;
};

/**
 * @brief Read the record whose two pages start at @p offset.
 *
 * @return Its length, -ENOENT if neither page is valid, -EMSGSIZE if it is longer than @p size,
 *         or the flash's error.
 */
int hopseal_store_load(const struct hopseal_flash *flash, uint32_t offset,
		       enum hopseal_record record, uint8_t *out, size_t size);

/**
 * @brief Replace the record whose two pages start at @p offset, then erase the old copy.
 *
 * @return 0, -EMSGSIZE past HOPSEAL_RECORD_MAX, -EIO if it does not read back, or the flash's
 *         error.
 */
int hopseal_store_save(const struct hopseal_flash *flash, uint32_t offset,
		       enum hopseal_record record, const uint8_t *data, size_t len);

#ifdef __cplusplus
}
#endif

#endif /* HOPSEAL_STORE_H_ */
