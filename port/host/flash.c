/* SPDX-License-Identifier: Apache-2.0 */

#include "flash.h"

#include <errno.h>

static int check(const struct host_flash *flash, uint32_t offset, size_t len, size_t alignment)
{
	size_t size = sizeof(flash->image.bytes);

	if (offset > size || len > size - offset || (offset | len) % alignment != 0) {
		return -EINVAL;
	}
	return flash->dead ? -EIO : 0;
}

/* How many of an operation's bytes change before the power fails. */
static size_t survive(struct host_flash *flash, size_t len)
{
	flash->dead = flash->cut_in > 0 && --flash->cut_in == 0;
	return flash->dead ? len / 2 : len;
}

static int flash_read(void *ctx, uint32_t offset, void *out, size_t len)
{
	const struct host_flash *flash = ctx;
	int err = check(flash, offset, len, 1);

	if (err == 0 && len > 0) {
		memcpy(out, &flash->image.bytes[offset], len);
	}
	return err;
}

static int flash_write(void *ctx, uint32_t offset, const void *data, size_t len)
{
	struct host_flash *flash = ctx;
	const uint8_t *bytes = data;
	int err = check(flash, offset, len, 4);
	size_t done;

	if (err != 0) {
		return err;
	}
	flash->writes++;
	done = survive(flash, len);
	for (size_t i = 0; i < done; i++) {
		flash->image.bytes[offset + i] &= bytes[i];
	}
	return flash->dead ? -EIO : 0;
}

static int flash_erase(void *ctx, uint32_t offset)
{
	struct host_flash *flash = ctx;
	int err = check(flash, offset, HOPSEAL_STORE_PAGE_SIZE, HOPSEAL_STORE_PAGE_SIZE);
	size_t step;

	if (err != 0) {
		return err;
	}
	flash->erases++;
	/* A cut erase is spread over the page, or it would always take a short record whole. */
	step = HOPSEAL_STORE_PAGE_SIZE / survive(flash, HOPSEAL_STORE_PAGE_SIZE);
	for (size_t i = step - 1; i < HOPSEAL_STORE_PAGE_SIZE; i += step) {
		flash->image.bytes[offset + i] = 0xff;
	}
	return flash->dead ? -EIO : 0;
}

void host_flash_init(struct host_flash *flash)
{
	memset(flash, 0, sizeof(*flash));
	memset(flash->image.bytes, 0xff, sizeof(flash->image.bytes));
}

struct hopseal_flash host_flash_ops(struct host_flash *flash)
{
	return (struct hopseal_flash){
		.read = flash_read,
		.write = flash_write,
		.erase = flash_erase,
		.ctx = flash,
	};
}

uint32_t host_flash_offset(enum hopseal_record record)
{
	return (uint32_t)(record - HOPSEAL_RECORD_IDENTITY) * HOPSEAL_STORE_SIZE;
}
