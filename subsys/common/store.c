/* SPDX-License-Identifier: Apache-2.0 */

#include <hopseal/store.h>

#include <errno.h>

#include "common/cursor.h"

#define MAGIC       0x4c455348U /* "HSEL" */
#define FORMAT      1
#define HEADER_SIZE 12
#define CHECK_SIZE  8
#define PADDED(len) (((len) + 3U) & ~3U)

struct page {
	uint32_t offset;
	uint32_t generation;
	size_t len;
	uint8_t bytes[HEADER_SIZE + PADDED(HOPSEAL_RECORD_MAX) + CHECK_SIZE];
};

static int checksum(const uint8_t *bytes, size_t len, uint8_t out[HOPSEAL_HASH_SIZE])
{
	struct hopseal_span all = hopseal_span_of(bytes, len);

	return hopseal_sha256(&all, 1, out);
}

/* Returns 0, -ENOENT if the page holds no whole record, or the flash's error. */
static int read_page(const struct hopseal_flash *flash, uint32_t offset, enum hopseal_record record,
		     struct page *page)
{
	struct hopseal_reader r =
		hopseal_reader_of(hopseal_span_of(page->bytes, sizeof(page->bytes)));
	uint8_t expected[HOPSEAL_HASH_SIZE];
	struct hopseal_span check;
	int err = flash->read(flash->ctx, offset, page->bytes, sizeof(page->bytes));

	if (err != 0) {
		return err;
	}
	hopseal_require(&r, hopseal_get_le(&r, 4) == MAGIC);
	hopseal_require(&r, hopseal_get_u8(&r) == FORMAT);
	hopseal_require(&r, hopseal_get_u8(&r) == record);
	page->offset = offset;
	page->len = hopseal_get_le(&r, 2);
	page->generation = hopseal_get_le(&r, 4);
	(void)hopseal_take(&r, PADDED(page->len));
	check = hopseal_take(&r, CHECK_SIZE);
	if (r.failed) {
		return -ENOENT;
	}
	err = checksum(page->bytes, HEADER_SIZE + PADDED(page->len), expected);
	if (err != 0) {
		return err;
	}
	return hopseal_secret_equal(expected, check.data, CHECK_SIZE) ? 0 : -ENOENT;
}

static int read_newest(const struct hopseal_flash *flash, uint32_t offset,
		       enum hopseal_record record, struct page *page)
{
	int first = read_page(flash, offset, record, page);
	uint32_t first_generation = first == 0 ? page->generation : 0;
	int second;

	if (first != 0 && first != -ENOENT) {
		return first;
	}
	second = read_page(flash, offset + HOPSEAL_STORE_PAGE_SIZE, record, page);
	if (first == 0 &&
	    (second == -ENOENT || (second == 0 && page->generation < first_generation))) {
		return read_page(flash, offset, record, page);
	}
	return second;
}

int hopseal_store_load(const struct hopseal_flash *flash, uint32_t offset,
		       enum hopseal_record record, uint8_t *out, size_t size)
{
	struct hopseal_writer w = hopseal_writer_of(out, size);
	struct page page;
	int result = read_newest(flash, offset, record, &page);

	if (result == 0) {
		hopseal_put(&w, &page.bytes[HEADER_SIZE], page.len);
		result = w.failed ? -EMSGSIZE : (int)page.len;
	}
	hopseal_wipe(&page, sizeof(page));
	return result;
}

static int write_page(const struct hopseal_flash *flash, enum hopseal_record record,
		      struct hopseal_span data, struct page *page)
{
	struct hopseal_writer w = hopseal_writer_of(page->bytes, sizeof(page->bytes));
	uint8_t check[HOPSEAL_HASH_SIZE];
	int err;

	hopseal_put_le(&w, MAGIC, 4);
	hopseal_put_u8(&w, FORMAT);
	hopseal_put_u8(&w, (uint8_t)record);
	hopseal_put_le(&w, (uint32_t)data.len, 2);
	hopseal_put_le(&w, page->generation, 4);
	hopseal_put(&w, data.data, data.len);
	hopseal_put_le(&w, UINT32_MAX, PADDED(data.len) - data.len);
	err = checksum(w.data, w.len, check);
	hopseal_put(&w, check, CHECK_SIZE);

	if (err == 0) {
		err = flash->erase(flash->ctx, page->offset);
	}
	if (err == 0) {
		err = flash->write(flash->ctx, page->offset, w.data, w.len);
	}
	if (err == 0 && read_page(flash, page->offset, record, page) != 0) {
		err = -EIO;
	}
	return err;
}

int hopseal_store_save(const struct hopseal_flash *flash, uint32_t offset,
		       enum hopseal_record record, const uint8_t *data, size_t len)
{
	uint32_t second = offset + HOPSEAL_STORE_PAGE_SIZE;
	struct page page;
	uint32_t old;
	bool replacing;
	int err;

	if (len > HOPSEAL_RECORD_MAX) {
		return -EMSGSIZE;
	}
	err = read_newest(flash, offset, record, &page);
	replacing = err == 0;
	if (replacing || err == -ENOENT) {
		old = replacing ? page.offset : second;
		page.offset = old == offset ? second : offset;
		page.generation = replacing ? page.generation + 1 : 1;
		err = write_page(flash, record, hopseal_span_of(data, len), &page);
		if (err == 0 && replacing) {
			/* The old record may hold a private key. */
			err = flash->erase(flash->ctx, old);
		}
	}
	hopseal_wipe(&page, sizeof(page));
	return err;
}
