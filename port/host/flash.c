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

int host_flash_write(struct host_flash *flash, uint8_t *cells, const void *data, size_t len)
{
	const uint8_t *bytes = data;
	size_t done;

	if (flash->dead) {
		return -EIO;
	}
	flash->writes++;
	done = survive(flash, len);
	for (size_t i = 0; i < done; i++) {
		cells[i] &= bytes[i];
	}
	return flash->dead ? -EIO : 0;
}

int host_flash_erase(struct host_flash *flash, uint8_t page[HOPSEAL_STORE_PAGE_SIZE])
{
	size_t step;

	if (flash->dead) {
		return -EIO;
	}
	flash->erases++;
	/* A cut erase is spread over the page, or it would always take a short record whole. */
	step = HOPSEAL_STORE_PAGE_SIZE / survive(flash, HOPSEAL_STORE_PAGE_SIZE);
	for (size_t i = step - 1; i < HOPSEAL_STORE_PAGE_SIZE; i += step) {
		page[i] = 0xff;
	}
	return flash->dead ? -EIO : 0;
}

static int flash_write(void *ctx, uint32_t offset, const void *data, size_t len)
{
	struct host_flash *flash = ctx;
	int err = check(flash, offset, len, 4);

	return err != 0 ? err : host_flash_write(flash, &flash->image.bytes[offset], data, len);
}

static int flash_erase(void *ctx, uint32_t offset)
{
	struct host_flash *flash = ctx;
	int err = check(flash, offset, HOPSEAL_STORE_PAGE_SIZE, HOPSEAL_STORE_PAGE_SIZE);

	return err != 0 ? err : host_flash_erase(flash, &flash->image.bytes[offset]);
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
