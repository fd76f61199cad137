/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The identity has a partition of its own, in the format that provisioning writes. The other
 * records are Zephyr settings.
 */

#include "storage.h"

#include <zephyr/drivers/flash.h>
#include <zephyr/settings/settings.h>
#include <zephyr/storage/flash_map.h>

#include <hopseal/enrol.h>
#include <hopseal/store.h>

/* Zephyr 4.4 deprecates the names on the right. */
#ifndef PARTITION_EXISTS
#define PARTITION_EXISTS(label) FIXED_PARTITION_EXISTS(label)
#define PARTITION_DEVICE(label) FIXED_PARTITION_DEVICE(label)
#define PARTITION_OFFSET(label) FIXED_PARTITION_OFFSET(label)
#define PARTITION_SIZE(label)   FIXED_PARTITION_SIZE(label)
#endif

#if !PARTITION_EXISTS(hopseal_partition)
#error "Hopseal needs a flash partition with the label hopseal_partition: see docs/zephyr.md"
#endif

#define IDENTITY_DEVICE PARTITION_DEVICE(hopseal_partition)
#define IDENTITY_OFFSET PARTITION_OFFSET(hopseal_partition)

BUILD_ASSERT(PARTITION_SIZE(hopseal_partition) >= HOPSEAL_STORE_SIZE &&
		     IDENTITY_OFFSET % HOPSEAL_STORE_PAGE_SIZE == 0,
	     "hopseal_partition must be two whole pages of 4096 bytes");

static int identity_read(void *ctx, uint32_t offset, void *out, size_t len)
{
	return flash_read(IDENTITY_DEVICE, (off_t)offset, out, len);
}

static int identity_write(void *ctx, uint32_t offset, const void *data, size_t len)
{
	return flash_write(IDENTITY_DEVICE, (off_t)offset, data, len);
}

static int identity_erase(void *ctx, uint32_t offset)
{
	return flash_flatten(IDENTITY_DEVICE, (off_t)offset, HOPSEAL_STORE_PAGE_SIZE);
}

static const struct hopseal_flash identity_flash = {
	.read = identity_read,
	.write = identity_write,
	.erase = identity_erase,
};

static const char *setting_name(enum hopseal_record record)
{
	static const char *const names[] = {
		[HOPSEAL_RECORD_SETTINGS] = "hopseal/settings",
		[HOPSEAL_RECORD_REVOCATIONS] = "hopseal/revocations",
		[HOPSEAL_RECORD_TRUST] = "hopseal/trust",
		[HOPSEAL_RECORD_UPDATE] = "hopseal/update",
	};

	return names[record];
}

struct request {
	uint8_t *out;
	size_t size;
	int result;
};

/* The settings subsystem drops what this returns, so the result travels in the request. */
static int read_setting(const char *rest, size_t len, settings_read_cb read, void *source,
			void *param)
{
	struct request *request = param;

	if (rest != NULL) {
		return 0;
	}
	if (len > request->size) {
		request->result = -EMSGSIZE;
	} else {
		request->result = read(source, request->out, len) == (ssize_t)len ? (int)len : -EIO;
	}
	return 0;
}

static int load_setting(void *ctx, enum hopseal_record record, uint8_t *out, size_t size)
{
	struct request request = {.out = out, .size = size, .result = -ENOENT};

	if (settings_subsys_init() != 0 ||
	    settings_load_subtree_direct(setting_name(record), read_setting, &request) != 0) {
		return -EIO;
	}
	return request.result;
}

int hopseal_storage_load(void *ctx, enum hopseal_record record, uint8_t *out, size_t size)
{
	if (!device_is_ready(IDENTITY_DEVICE)) {
		return -EIO;
	}
	if (record == HOPSEAL_RECORD_IDENTITY) {
		return hopseal_store_load(&identity_flash, IDENTITY_OFFSET, record, out, size);
	}
	if (record == HOPSEAL_RECORD_REVOCATIONS) {
		return hopseal_enrol_load_list(&identity_flash, IDENTITY_OFFSET, load_setting, ctx,
					       out, size);
	}
	return load_setting(ctx, record, out, size);
}

int hopseal_storage_save(void *ctx, enum hopseal_record record, const uint8_t *data, size_t len)
{
	if (record == HOPSEAL_RECORD_IDENTITY) {
		return hopseal_store_save(&identity_flash, IDENTITY_OFFSET, record, data, len);
	}
	/* An unprovisioned node has not loaded any setting yet. */
	if (settings_subsys_init() != 0) {
		return -EIO;
	}
	return settings_save_one(setting_name(record), data, len);
}
