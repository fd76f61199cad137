/* SPDX-License-Identifier: Apache-2.0 */

/* MCUboot's two slots, which must lie in the chip's own flash. */

#include <zephyr/dfu/mcuboot.h>
#include <zephyr/drivers/flash.h>

#include "mgmt.h"

#define FLASH   DEVICE_DT_GET(DT_CHOSEN(zephyr_flash_controller))
#define RUNNING DT_NODELABEL(slot0_partition)
#define SPARE   DT_NODELABEL(slot1_partition)

BUILD_ASSERT(DT_SAME_NODE(DT_GPARENT(SPARE), DT_CHOSEN(zephyr_flash)) &&
		     DT_SAME_NODE(DT_GPARENT(RUNNING), DT_CHOSEN(zephyr_flash)),
	     "Hopseal's updates need both slots in the chip's own flash");
BUILD_ASSERT(DT_REG_SIZE(RUNNING) == DT_REG_SIZE(SPARE) &&
		     DT_PROP(DT_CHOSEN(zephyr_flash), erase_block_size) == HOPSEAL_SECTOR_SIZE,
	     "Hopseal's updates need two slots of one size, in sectors of 4096 bytes");

static int erase_spare(void *ctx, uint32_t offset)
{
	return flash_erase(FLASH, DT_REG_ADDR(SPARE) + offset, HOPSEAL_SECTOR_SIZE);
}

static int write_spare(void *ctx, uint32_t offset, const void *data, size_t len)
{
	return flash_write(FLASH, DT_REG_ADDR(SPARE) + offset, data, len);
}

static int request_swap(void *ctx)
{
	return boot_request_upgrade(BOOT_UPGRADE_TEST);
}

static bool is_confirmed(void *ctx)
{
	return boot_is_img_confirmed();
}

static int confirm(void *ctx)
{
	return boot_write_img_confirmed();
}

const struct hopseal_slots *hopseal_mcuboot_slots(void *ctx)
{
	static const struct hopseal_slots slots = {
		.running = (const uint8_t *)CONFIG_FLASH_BASE_ADDRESS + DT_REG_ADDR(RUNNING),
		.spare = (const uint8_t *)CONFIG_FLASH_BASE_ADDRESS + DT_REG_ADDR(SPARE),
		.size = DT_REG_SIZE(SPARE),
		.erase = erase_spare,
		.write = write_spare,
		.request_swap = request_swap,
		.is_confirmed = is_confirmed,
		.confirm = confirm,
	};

	return &slots;
}
