/* SPDX-License-Identifier: Apache-2.0 */

#include "services/update/pages.h"

#include <errno.h>
#include <string.h>

#include "common/util.h"

#define TABLE_SIZE  (2 * HOPSEAL_SECTOR_SIZE)
#define TAIL_SIZE   (TABLE_SIZE + HOPSEAL_SECTOR_SIZE)
#define HASHES      (HOPSEAL_PAGE_SIZE / HOPSEAL_PAGE_HASH_SIZE)
/* A page of the table names HASHES pages, and needs one of those places itself. */
#define IMAGE_PAGES (TABLE_SIZE / HOPSEAL_PAGE_SIZE * (HASHES - 1) + 1)
#define PER_SECTOR  (HOPSEAL_SECTOR_SIZE / HOPSEAL_PAGE_SIZE)
#define SCAN_STEP   8
#define WORD        4U

static uint32_t table_offset(const struct hopseal_pages *pages)
{
	return pages->slots->size - TAIL_SIZE;
}

/* Within the table or within the image, both of which start a sector. */
static uint32_t place_of(const struct hopseal_pages *pages, size_t index)
{
	return (uint32_t)(index < pages->table_count ? index : index - pages->table_count);
}

uint32_t hopseal_pages_capacity(const struct hopseal_slots *slots)
{
	return HOPSEAL_MIN(slots->size - TAIL_SIZE, IMAGE_PAGES * HOPSEAL_PAGE_SIZE);
}

void hopseal_pages_open(struct hopseal_pages *pages, const struct hopseal_slots *slots,
			const uint8_t root[HOPSEAL_PAGE_HASH_SIZE], uint32_t size, bool running)
{
	uint32_t image_pages = (size + HOPSEAL_PAGE_SIZE - 1) / HOPSEAL_PAGE_SIZE;
	uint32_t table_pages = HOPSEAL_MAX((image_pages + HASHES - 3) / (HASHES - 1), 1);

	*pages = (struct hopseal_pages){.slots = slots,
					.image = running ? slots->running : slots->spare,
					.size = size,
					.table_count = (uint16_t)table_pages,
					.count = (uint16_t)(table_pages + image_pages),
					.scanning = true};
	memcpy(pages->root, root, sizeof(pages->root));
}

struct hopseal_span hopseal_pages_at(const struct hopseal_pages *pages, size_t index)
{
	uint32_t start = place_of(pages, index) * HOPSEAL_PAGE_SIZE;

	if (index < pages->table_count) {
		return hopseal_span_of(&pages->slots->spare[table_offset(pages) + start],
				       HOPSEAL_PAGE_SIZE);
	}
	return hopseal_span_of(&pages->image[start],
			       HOPSEAL_MIN(pages->size - start, HOPSEAL_PAGE_SIZE));
}

static bool is_next(const struct hopseal_pages *pages, struct hopseal_span page)
{
	const uint8_t *table = &pages->slots->spare[table_offset(pages)];
	const uint8_t *wanted =
		pages->have == 0 ? pages->root
				 : &table[(size_t)(pages->have - 1) * HOPSEAL_PAGE_HASH_SIZE];
	uint8_t hash[HOPSEAL_HASH_SIZE];

	return hopseal_sha256(&page, 1, hash) == 0 &&
	       memcmp(hash, wanted, HOPSEAL_PAGE_HASH_SIZE) == 0;
}

/* A page may have been half written, and only a whole sector can be erased. */
static void back_to_sector(struct hopseal_pages *pages)
{
	pages->have -= (uint16_t)(place_of(pages, pages->have) % PER_SECTOR);
}

static bool is_writable(const struct hopseal_pages *pages)
{
	return pages->have <
	       (pages->image == pages->slots->spare ? pages->count : pages->table_count);
}

void hopseal_pages_scan(struct hopseal_pages *pages)
{
	for (size_t i = 0; i < SCAN_STEP && pages->scanning; i++) {
		pages->scanning = pages->have < pages->count &&
				  is_next(pages, hopseal_pages_at(pages, pages->have));
		if (pages->scanning) {
			pages->have++;
		} else if (is_writable(pages)) {
			back_to_sector(pages);
		}
	}
}

bool hopseal_pages_are_wanted(const struct hopseal_pages *pages)
{
	return !pages->scanning && is_writable(pages);
}

int hopseal_pages_add(struct hopseal_pages *pages, uint8_t page[HOPSEAL_PAGE_SIZE])
{
	const struct hopseal_slots *slots = pages->slots;
	struct hopseal_span home = hopseal_pages_at(pages, pages->have);
	uint32_t offset = (uint32_t)(home.data - slots->spare);
	size_t padded = (home.len + WORD - 1) / WORD * WORD;

	if (!is_next(pages, hopseal_span_of(page, home.len))) {
		return -EBADMSG;
	}
	memset(&page[home.len], 0xff, padded - home.len);
	if ((offset % HOPSEAL_SECTOR_SIZE == 0 && slots->erase(slots->ctx, offset) != 0) ||
	    slots->write(slots->ctx, offset, page, padded) != 0 ||
	    memcmp(home.data, page, home.len) != 0) {
		back_to_sector(pages);
		return -EIO;
	}
	/* With the table whole, an image that we run or once had can be found in place. */
	pages->scanning = ++pages->have == pages->table_count;
	return 0;
}
