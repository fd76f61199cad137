/* SPDX-License-Identifier: Apache-2.0 */

#include "slots.h"

#include <errno.h>
#include <stdlib.h>

#include "alloc.h"
#include "network.h"
#include "common/cursor.h"
#include "common/util.h"

/* The nRF52840's times. The processor waits for them, which here costs only its charge. */
#define ERASE_US       85000U
#define WORD_US        41U
/* MCUboot's swap by moving erases and writes three sectors for each of the image's. */
#define SWAP_SECTOR_US (UINT64_C(3) * (ERASE_US + HOPSEAL_SECTOR_SIZE / 4 * WORD_US))

/* The last sector of each slot says what the next boot does. Half a request is none. */
#define TRAILER   (HOST_SLOT_SIZE - HOPSEAL_SECTOR_SIZE)
#define ON_TRIAL  TRAILER
#define CONFIRMED (TRAILER + 4)

static const uint8_t request[] = "swap at next run";

#define REQUEST_SIZE (sizeof(request) - 1)

static uint8_t *spare_of(const struct host_slots *slots)
{
	return &slots->cells[HOST_SLOT_SIZE];
}

static int finish(struct host_node *node, uint64_t us, int err)
{
	host_supply_work(node, us);
	host_node_flash_used(node);
	return err;
}

static int erase_spare(void *ctx, uint32_t offset)
{
	struct host_node *node = ctx;

	if (offset % HOPSEAL_SECTOR_SIZE != 0 || offset >= HOST_SLOT_SIZE) {
		return -EINVAL;
	}
	return finish(node, ERASE_US,
		      host_flash_erase(&node->flash, &spare_of(&node->slots)[offset]));
}

static int write_spare(void *ctx, uint32_t offset, const void *data, size_t len)
{
	struct host_node *node = ctx;

	if ((offset | len) % 4 != 0 || offset > HOST_SLOT_SIZE || len > HOST_SLOT_SIZE - offset) {
		return -EINVAL;
	}
	return finish(node, len / 4 * WORD_US,
		      host_flash_write(&node->flash, &spare_of(&node->slots)[offset], data, len));
}

static int request_swap(void *ctx)
{
	return write_spare(ctx, TRAILER, request, REQUEST_SIZE);
}

static bool is_requested(const struct host_slots *slots)
{
	return memcmp(&spare_of(slots)[TRAILER], request, REQUEST_SIZE) == 0;
}

static bool is_on_trial(const struct host_slots *slots)
{
	return slots->cells[ON_TRIAL] == 0 && slots->cells[CONFIRMED + 3] != 0;
}

static bool is_confirmed(void *ctx)
{
	return !is_on_trial(&((struct host_node *)ctx)->slots);
}

static int confirm(void *ctx)
{
	static const uint8_t zeros[4];
	struct host_node *node = ctx;

	return finish(node, WORD_US,
		      host_flash_write(&node->flash, &node->slots.cells[CONFIRMED], zeros,
				       sizeof(zeros)));
}

bool host_slots_fit(struct host_node *node, const uint8_t *image, size_t len)
{
	struct host_slots *slots = &node->slots;

	if (len > TRAILER || slots->cells != NULL) {
		return false;
	}
	slots->cells =
		memset(host_alloc((size_t)2 * HOST_SLOT_SIZE), 0xff, (size_t)2 * HOST_SLOT_SIZE);
	memcpy(slots->cells, image, len);
	slots->ops = (struct hopseal_slots){.running = slots->cells,
					    .spare = spare_of(slots),
					    .size = HOST_SLOT_SIZE,
					    .erase = erase_spare,
					    .write = write_spare,
					    .request_swap = request_swap,
					    .is_confirmed = is_confirmed,
					    .confirm = confirm,
					    .ctx = node};
	return true;
}

void host_slots_free(struct host_slots *slots)
{
	free(slots->cells);
}

/* Reads an MCUboot header, and leaves the reader at the body. Returns where that ends. */
static size_t get_header(struct hopseal_reader *r, struct hopseal_version *version)
{
	const struct hopseal_reader start = *r;
	size_t header;
	size_t body;

	(void)hopseal_take(r, 8);
	header = hopseal_get_le(r, 2);
	(void)hopseal_take(r, 2);
	body = hopseal_get_le(r, 4);
	(void)hopseal_take(r, 4);
	version->major = hopseal_get_u8(r);
	version->minor = hopseal_get_u8(r);
	version->revision = (uint16_t)hopseal_get_le(r, 2);
	version->build = hopseal_get_le(r, 4);
	*r = start;
	(void)hopseal_take(r, header);
	return header + body;
}

/* The larger image decides. Its TLVs take less than a kilobyte. */
static size_t sectors_to_swap(const struct host_slots *slots)
{
	struct hopseal_reader running = hopseal_reader_of(hopseal_span_of(slots->cells, TRAILER));
	struct hopseal_reader spare = hopseal_reader_of(hopseal_span_of(spare_of(slots), TRAILER));
	struct hopseal_version version;
	size_t sizes[] = {get_header(&running, &version), get_header(&spare, &version)};

	return HOPSEAL_MIN((HOPSEAL_MAX(sizes[0], sizes[1]) + 1024) / HOPSEAL_SECTOR_SIZE + 1,
			   TRAILER / HOPSEAL_SECTOR_SIZE);
}

uint64_t host_slots_swap_us(const struct host_slots *slots)
{
	if (slots->cells == NULL || !(is_requested(slots) || is_on_trial(slots))) {
		return 0;
	}
	return sectors_to_swap(slots) * SWAP_SECTOR_US;
}

void host_slots_swap(struct host_node *node)
{
	struct host_slots *slots = &node->slots;
	size_t size = sectors_to_swap(slots) * HOPSEAL_SECTOR_SIZE;
	uint8_t *spare = spare_of(slots);
	bool trial = is_requested(slots);

	host_supply_work(node, host_slots_swap_us(slots));
	for (size_t i = 0; i < size; i++) {
		uint8_t byte = slots->cells[i];

		slots->cells[i] = spare[i];
		spare[i] = byte;
	}
	memset(&slots->cells[TRAILER], 0xff, HOPSEAL_SECTOR_SIZE);
	memset(&spare[TRAILER], 0xff, HOPSEAL_SECTOR_SIZE);
	slots->cells[ON_TRIAL] = trial ? 0 : 0xff;
}

static bool says(struct hopseal_reader body, const char *words)
{
	struct hopseal_span start = hopseal_take(&body, strlen(words));

	return !body.failed && memcmp(start.data, words, start.len) == 0;
}

enum host_conduct host_slots_running(const struct host_slots *slots,
				     struct hopseal_version *version)
{
	struct hopseal_reader r = hopseal_reader_of(hopseal_span_of(slots->cells, TRAILER));

	if (slots->cells == NULL) {
		return HOST_IMAGE_WORKS;
	}
	(void)get_header(&r, version);
	if (says(r, "fault: silent")) {
		return HOST_IMAGE_SILENT;
	}
	return says(r, "fault: hang") ? HOST_IMAGE_HANGS : HOST_IMAGE_WORKS;
}
