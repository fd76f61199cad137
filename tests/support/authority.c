/* SPDX-License-Identifier: Apache-2.0 */

#include "authority.h"

#include "channel.h"
#include "crypto/crypto.h"
#include "curve_cache.h"
#include "test.h"

enum major {
	UINT = 0x00,
	NEGATIVE = 0x20,
	BYTES = 0x40,
	MAP = 0xa0,
};

#define LITERAL(blob, text) raw(blob, text, sizeof(text) - 1)

/* The byte string of the protected header {1: -7}. */
#define ES256 "\x43\xa1\x01\x26"

static void raw(struct blob *blob, const void *data, size_t len)
{
	assert_true(len <= sizeof(blob->data) - blob->len);
	memcpy(&blob->data[blob->len], data, len);
	blob->len += len;
}

static void big_endian(struct blob *blob, uint32_t value, size_t len)
{
	while (len-- > 0) {
		uint8_t byte = (uint8_t)(value >> (8 * len));

		raw(blob, &byte, 1);
	}
}

static void head(struct blob *blob, enum major major, uint32_t value)
{
	uint32_t width = value <= UINT8_MAX ? 0 : 1;

	if (value < 24) {
		big_endian(blob, major | value, 1);
		return;
	}
	width += value > UINT16_MAX ? 1 : 0;
	big_endian(blob, major | (24 + width), 1);
	big_endian(blob, value, 1U << width);
}

static void string(struct blob *blob, enum major major, const void *data, size_t len)
{
	head(blob, major, (uint32_t)len);
	raw(blob, data, len);
}

static void digest(const struct blob *blob, uint8_t out[HOPSEAL_HASH_SIZE])
{
	const struct hopseal_span all = {blob->data, blob->len};

	assert_int_equal(hopseal_sha256(&all, 1, out), 0);
}

static struct blob sign1(const struct key_pair *key, const char *purpose,
			 const struct blob *payload)
{
	struct hopseal_curve_job job = {.op = HOPSEAL_CURVE_SIGN};
	struct blob signed_part = {0};
	struct blob out = {0};

	LITERAL(&signed_part, "\x84\x6aSignature1" ES256);
	string(&signed_part, BYTES, purpose, strlen(purpose));
	string(&signed_part, BYTES, payload->data, payload->len);
	digest(&signed_part, job.digest);
	memcpy(job.scalar, key->scalar, sizeof(job.scalar));
	host_curve_run(&job);
	assert_int_equal(job.result, 0);

	LITERAL(&out, "\x84" ES256 "\xa0");
	string(&out, BYTES, payload->data, payload->len);
	string(&out, BYTES, job.signature, sizeof(job.signature));
	return out;
}

struct key_pair key_pair_of(uint64_t number)
{
	struct hopseal_curve_job job = {.op = HOPSEAL_CURVE_PUBLIC_KEY};
	struct key_pair pair;

	for (size_t i = 0; i < sizeof(job.scalar); i++) {
		job.scalar[i] = (uint8_t)host_mix(host_mix(number) ^ i);
	}
	memcpy(pair.scalar, job.scalar, sizeof(pair.scalar));
	host_curve_run(&job);
	assert_int_equal(job.result, 0);
	memcpy(pair.full_point, job.point, sizeof(pair.full_point));
	hopseal_point_compress(job.point, pair.point);
	return pair;
}

struct blob authority_credential(const struct key_pair *authority, const struct claims *claims)
{
	static const char digits[] = "0123456789ABCDEF";
	struct blob payload = {0};

	LITERAL(&payload, "\xa4\x02\x70");
	for (size_t i = 0; i < sizeof(claims->addr.bytes); i++) {
		raw(&payload, &digits[claims->addr.bytes[i] >> 4], 1);
		raw(&payload, &digits[claims->addr.bytes[i] & 0x0f], 1);
	}
	LITERAL(&payload, "\x07\x44");
	big_endian(&payload, claims->serial, 4);
	LITERAL(&payload, "\x08\xa1\x01\xa4\x01\x02\x20\x01\x21");
	string(&payload, BYTES, &claims->key.point[1], HOPSEAL_POINT_SIZE - 1);
	big_endian(&payload, claims->key.point[0] == 0x03 ? 0x22f5 : 0x22f4, 2);
	head(&payload, NEGATIVE, 65536);
	LITERAL(&payload, "\x82\x01");
	head(&payload, UINT, claims->role);
	return sign1(authority, "hopseal credential", &payload);
}

struct blob authority_revocations(const struct key_pair *authority, uint32_t version,
				  const uint32_t *serials, size_t count)
{
	struct blob payload = {0};

	LITERAL(&payload, "\x83\x01");
	head(&payload, UINT, version);
	head(&payload, BYTES, (uint32_t)(4 * count));
	for (size_t i = 0; i < count; i++) {
		big_endian(&payload, serials[i], 4);
	}
	return sign1(authority, "hopseal revocations", &payload);
}

struct blob identity_record(const struct identity *identity)
{
	const struct provisioned_settings *settings = &identity->settings;
	struct blob out = {0};
	uint32_t count = 0;

	LITERAL(&out, "\x87\x01");
	string(&out, BYTES, identity->key.scalar, HOPSEAL_SCALAR_SIZE);
	string(&out, BYTES, identity->credential.data, identity->credential.len);
	string(&out, BYTES, identity->authority.full_point, HOPSEAL_FULL_POINT_SIZE);
	head(&out, UINT, identity->channel);
	head(&out, UINT, identity->pan_id);

	for (size_t i = 0; i < HOPSEAL_SETTING_COUNT; i++) {
		count += settings->given[i] ? 1 : 0;
	}
	head(&out, MAP, count);
	for (uint32_t i = 0; i < HOPSEAL_SETTING_COUNT; i++) {
		int32_t value = settings->values[i];

		if (settings->given[i]) {
			head(&out, UINT, i);
			head(&out, value < 0 ? NEGATIVE : UINT,
			     (uint32_t)(value < 0 ? -1 - value : value));
		}
	}
	return out;
}

void flash_provision(struct host_flash_image *image, enum hopseal_record record,
		     const struct blob *content)
{
	uint8_t *pages = &image->bytes[host_flash_offset(record)];
	uint8_t hash[HOPSEAL_HASH_SIZE];
	struct blob page = {0};

	LITERAL(&page, "HSEL\x01");
	big_endian(&page, record, 1);
	big_endian(&page, (uint32_t)content->len, 1);
	big_endian(&page, (uint32_t)content->len >> 8, 1);
	LITERAL(&page, "\x01\x00\x00\x00");
	raw(&page, content->data, content->len);
	raw(&page, "\xff\xff\xff", (4 - page.len % 4) % 4);
	digest(&page, hash);
	raw(&page, hash, 8);

	memset(pages, 0xff, HOPSEAL_STORE_SIZE);
	memcpy(pages, page.data, page.len);
}
