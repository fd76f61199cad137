/* SPDX-License-Identifier: Apache-2.0 */

/*
 * An image as it travels: a table of hashes, and then the image, in numbered pages. The table has
 * the hash of every page but the first, its own pages among them, so each page's hash lies in an
 * earlier page. The first page's hash is the root, which the gateway gives.
 *
 * The table lies at the end of the spare slot, which a swap leaves alone. No progress is stored:
 * after a restart, the pages that match their hashes are the ones that we have.
 */

#ifndef HOPSEAL_SERVICES_UPDATE_PAGES_H_
#define HOPSEAL_SERVICES_UPDATE_PAGES_H_

#include <hopseal/update.h>

#include "common/cursor.h"

#define HOPSEAL_PAGE_SIZE      1024U
#define HOPSEAL_PAGE_HASH_SIZE 16U

struct hopseal_pages {
	const struct hopseal_slots *slots;
	/* The slot that has the image, or is to have it. */
	const uint8_t *image;
	uint32_t size;
	uint8_t root[HOPSEAL_PAGE_HASH_SIZE];
	uint16_t table_count;
	uint16_t count;
	/* Those below this are in flash, and have been checked. */
	uint16_t have;
	/* The flash may hold more. */
	bool scanning;
};

/* The largest image. */
uint32_t hopseal_pages_capacity(const struct hopseal_slots *slots);

/* size is from 1 to the capacity. `running` says that the image is the one that we run. */
void hopseal_pages_open(struct hopseal_pages *pages, const struct hopseal_slots *slots,
			const uint8_t root[HOPSEAL_PAGE_HASH_SIZE], uint32_t size, bool running);

/* Checks a few more of the pages that the flash holds. */
void hopseal_pages_scan(struct hopseal_pages *pages);

/* Where a page lies in flash, whether or not we have it. index is below the count. */
struct hopseal_span hopseal_pages_at(const struct hopseal_pages *pages, size_t index);

/* Whether the next page is one that we could store. The running image is never written. */
bool hopseal_pages_are_wanted(const struct hopseal_pages *pages);

/* Checks and stores the next page. Returns 0, -EBADMSG, or -EIO if the flash failed. */
int hopseal_pages_add(struct hopseal_pages *pages, uint8_t page[HOPSEAL_PAGE_SIZE]);

#endif /* HOPSEAL_SERVICES_UPDATE_PAGES_H_ */
