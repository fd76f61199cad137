/* SPDX-License-Identifier: Apache-2.0 */

/*
 * What a gateway, a neighbour or a flash can give a router's update service. An input is a row of
 * messages, each with a kind and a length.
 */

#include "common/cbor.h"
#include "services/update/internal.h"
#include "support/image.h"
#include "world.h"

enum kind {
	REQUEST,
	DATAGRAM,
	IMAGE,
	/* An offer of what the spare slot holds, which no fuzzer could find the hashes for. */
	HELD,
	KINDS,
};

#define SLOT_SIZE (5 * HOPSEAL_SECTOR_SIZE)
#define TABLE     (2 * HOPSEAL_SECTOR_SIZE)

static uint8_t running[SLOT_SIZE];
static uint8_t spare[SLOT_SIZE];
static size_t running_len;

static int erase_spare(void *ctx, uint32_t offset)
{
	memset(&spare[offset], 0xff, HOPSEAL_SECTOR_SIZE);
	return 0;
}

static int write_spare(void *ctx, uint32_t offset, const void *data, size_t len)
{
	memcpy(&spare[offset], data, len);
	return 0;
}

static int request_swap(void *ctx)
{
	fuzz_require(false, "no image is swapped in without its signature");
	return 0;
}

static bool is_confirmed(void *ctx)
{
	return true;
}

static const struct hopseal_slots *slots(void *ctx)
{
	static const struct hopseal_slots ops = {.running = running,
						 .spare = spare,
						 .size = SLOT_SIZE,
						 .erase = erase_spare,
						 .write = write_spare,
						 .request_swap = request_swap,
						 .is_confirmed = is_confirmed};

	return &ops;
}

static void check_image(const struct hopseal_update *update, struct hopseal_span bytes)
{
	struct hopseal_span copy = fuzz_copy(bytes);
	struct hopseal_curve_job job = {0};
	struct hopseal_image image;

	if (hopseal_image_parse(copy, &image) == HOPSEAL_IMAGE_GOOD) {
		fuzz_touch(image.application);
		fuzz_touch(image.board);
		(void)hopseal_image_judge(&image, &update->running);
		hopseal_image_make_job(&image, &job);
	}
	fuzz_free(copy);
}

static void ask(struct hopseal_update *update, struct hopseal_span bytes)
{
	uint8_t buffer[HOPSEAL_SEALED_PAGE];
	struct hopseal_writer w = hopseal_writer_of(buffer, sizeof(buffer));
	struct hopseal_reader r = hopseal_reader_of(bytes);

	(void)hopseal_offer_answer(update, &r, &w);
	fuzz_require(!w.failed, "an answer fits");
}

static void hold(struct hopseal_update *update, struct hopseal_span image)
{
	const struct hopseal_span table = {&spare[TABLE], HOPSEAL_PAGE_SIZE};
	const int64_t start[] = {1, 1, HOPSEAL_UPDATE_INSTALL, 1, (int64_t)image.len};
	uint8_t root[HOPSEAL_HASH_SIZE];
	uint8_t buffer[80];
	struct hopseal_writer w = hopseal_writer_of(buffer, sizeof(buffer));

	memmove(spare, image.data, image.len);
	(void)hopseal_sha256(&image, 1, &spare[TABLE]);
	(void)hopseal_sha256(&table, 1, root);
	for (size_t i = 0; i < HOPSEAL_COUNT(start); i++) {
		hopseal_cbor_put_int(&w, start[i]);
	}
	hopseal_cbor_put_bytes(&w, root, HOPSEAL_PAGE_HASH_SIZE);
	hopseal_cbor_put_bytes(&w, root, HOPSEAL_PAGE_HASH_SIZE);
	hopseal_cbor_put_bytes(&w, root, 0);
	ask(update, hopseal_written(&w));
}

/* It comes from the node that was asked, with the right token or the right name of the image. */
static void deliver(struct hopseal_update *update, struct hopseal_span bytes)
{
	const struct hopseal_addr source = update->fetch.asked;
	uint8_t copy[UINT8_MAX] = {0};
	struct hopseal_delivery d = {.source = &source,
				     .destination = &update->node->env.addr,
				     .link = HOPSEAL_NO_LINK,
				     .body = hopseal_reader_of(hopseal_span_of(copy, bytes.len))};

	memcpy(copy, bytes.data, bytes.len);
	copy[1] = (uint8_t)(update->fetch.token >> 8);
	copy[2] = (uint8_t)update->fetch.token;
	if (hopseal_get_u8(&d.body) == HOPSEAL_PAGE_GET) {
		memcpy(&copy[3], update->pages.root, HOPSEAL_IMAGE_ID);
		(void)hopseal_serve_take(update, &d);
		hopseal_serve_turn(update);
	} else {
		(void)hopseal_fetch_take(update, copy[0], &d);
	}
}

void fuzz_run(struct hopseal_span input)
{
	static struct hopseal_device_ops ops;
	struct hopseal_reader r = hopseal_reader_of(input);
	struct hopseal_device *device;
	struct hopseal_update *update;

	world_restore();
	memset(spare, 0xff, sizeof(spare));
	device = &world_app(WORLD_ROUTER)->device;
	update = &device->services.update;
	ops = *device->ops;
	ops.slots = slots;
	device->ops = &ops;
	hopseal_update_component.start(update, device, NULL);
	fuzz_require(update->slots != NULL, "the service runs");
	while (r.left > 2) {
		enum kind kind = (enum kind)(hopseal_get_u8(&r) % KINDS);
		size_t len = hopseal_get_u8(&r);
		struct hopseal_span bytes = hopseal_take(&r, HOPSEAL_MIN(len, r.left));

		if (kind == REQUEST) {
			ask(update, bytes);
		} else if (kind == DATAGRAM) {
			deliver(update, bytes);
		} else if (kind == IMAGE) {
			check_image(update, bytes);
		} else {
			hold(update, bytes);
		}
		(void)hopseal_update_component.poll(update, hopseal_update_now(update));
		fuzz_require(update->pages.have <= update->pages.count,
			     "no page is beyond the end");
		world_step();
	}
}

static void put(struct hopseal_writer *w, enum kind kind, const void *bytes, size_t len)
{
	hopseal_put_u8(w, (uint8_t)kind);
	hopseal_put_u8(w, (uint8_t)len);
	hopseal_put(w, bytes, len);
}

#define TEXT(text) text, sizeof(text) - 1
#define HASH       "\x50sixteen bytes..."

void fuzz_make_seeds(void)
{
	uint8_t input[1400];
	struct hopseal_writer w = hopseal_writer_of(input, sizeof(input));

	put(&w, IMAGE, running, running_len);
	put(&w, HELD, running, running_len);
	put(&w, DATAGRAM, TEXT("\x81tkname\x00\x01\x30\xff\xff\xff\xff"));
	put(&w, REQUEST, TEXT("\x01\x00"));
	put(&w, REQUEST, TEXT("\x01\x03\x01\x00"));
	fuzz_seed(hopseal_written(&w));

	w.len = 0;
	put(&w, REQUEST, TEXT("\x01\x01\x01\x01\x19\x10\x00" HASH HASH "\x40"));
	for (uint8_t part = 0; part < 17; part++) {
		uint8_t datagram[HOPSEAL_PART_HEADER + 63] = {part};

		put(&w, DATAGRAM, datagram,
		    part < 16 ? sizeof(datagram) : HOPSEAL_PART_HEADER + 16);
	}
	put(&w, DATAGRAM, TEXT("\x90tk"));
	put(&w, REQUEST, TEXT("\x01\x04"));
	fuzz_seed(hopseal_written(&w));
}

void fuzz_set_up(void)
{
	running_len = image_of_no_body(running, sizeof(running));
	world_create();
}
