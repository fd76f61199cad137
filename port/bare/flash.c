/* SPDX-License-Identifier: Apache-2.0 */

/* The stored records, two pages each. The processor stands still while flash is busy. */

#include <hopseal/enrol.h>
#include <hopseal/store.h>

#include "bare.h"
#include "nrf52840.h"

#define IDENTITY_ADDRESS 0xf8000U

enum mode {
	READ_ONLY = 0,
	WRITE = 1,
	ERASE = 2,
};

static void set_mode(enum mode mode)
{
	while (NVMC_READY == 0) {
	}
	NVMC_CONFIG = mode;
	__asm__ volatile("dsb\n\tisb" ::: "memory");
}

static int read_bytes(void *ctx, uint32_t offset, void *out, size_t len)
{
	memcpy(out, (const void *)word_at(offset), len);
	return 0;
}

static int write_words(void *ctx, uint32_t offset, const void *data, size_t len)
{
	for (size_t done = 0; done < len; done += sizeof(uint32_t)) {
		uint32_t word;

		memcpy(&word, (const uint8_t *)data + done, sizeof(word));
		set_mode(WRITE);
		*word_at(offset + done) = word;
	}
	set_mode(READ_ONLY);
	return 0;
}

static int erase_page(void *ctx, uint32_t offset)
{
	set_mode(ERASE);
	NVMC_ERASEPAGE = offset;
	set_mode(READ_ONLY);
	return 0;
}

static const struct hopseal_flash flash = {
	.read = read_bytes,
	.write = write_words,
	.erase = erase_page,
};

static uint32_t place_of(enum hopseal_record record)
{
	return IDENTITY_ADDRESS + (record - HOPSEAL_RECORD_IDENTITY) * HOPSEAL_STORE_SIZE;
}

static int load_record(void *ctx, enum hopseal_record record, uint8_t *out, size_t size)
{
	return hopseal_store_load(&flash, place_of(record), record, out, size);
}

int flash_load(void *ctx, enum hopseal_record record, uint8_t *out, size_t size)
{
	if (record == HOPSEAL_RECORD_REVOCATIONS) {
		return hopseal_enrol_load_list(&flash, IDENTITY_ADDRESS, load_record, ctx, out,
					       size);
	}
	return load_record(ctx, record, out, size);
}

int flash_save(void *ctx, enum hopseal_record record, const uint8_t *data, size_t len)
{
	return hopseal_store_save(&flash, place_of(record), record, data, len);
}
