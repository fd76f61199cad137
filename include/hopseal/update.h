/* SPDX-License-Identifier: Apache-2.0 */

/**
 * @file
 * @brief What updates over the air need from a bootloader that swaps two slots, as MCUboot does.
 */

#ifndef HOPSEAL_UPDATE_H_
#define HOPSEAL_UPDATE_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Only with CONFIG_HOPSEAL_UPDATE. */
#define HOPSEAL_UDP_UPDATE 61621

#define HOPSEAL_SECTOR_SIZE 4096U

/** Two slots of NOR flash that the processor can read. An int result is 0 or a negative errno. */
struct hopseal_slots {
	const uint8_t *running;
	const uint8_t *spare;
	/** Of each. The last sector of each is the bootloader's. */
	uint32_t size;

	/** Erase the sector of the spare slot that starts at @p offset. */
	int (*erase)(void *ctx, uint32_t offset);
	/** Write to the spare slot. @p offset and @p len are multiples of 4. */
	int (*write)(void *ctx, uint32_t offset, const void *data, size_t len);
	/** Have the next boot swap the slots, and the one after swap them back unless confirmed. */
	int (*request_swap)(void *ctx);
	bool (*is_confirmed)(void *ctx);
	int (*confirm)(void *ctx);
	void *ctx;
};

#ifdef __cplusplus
}
#endif

#endif /* HOPSEAL_UPDATE_H_ */
