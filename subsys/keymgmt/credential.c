/* SPDX-License-Identifier: Apache-2.0 */

#include "keymgmt/credential.h"

#include "common/cbor.h"
#include "common/env.h"
#include "keymgmt/cose.h"

#define FORMAT 1

/* It is no hopseal_role, since no node can have it. */
#define ROLE_GATEWAY 3

/* RFC 8392 and RFC 8747; the last is from the private range. */
#define CLAIM_SUBJECT      2
#define CLAIM_ID           7
#define CLAIM_CONFIRMATION 8
#define CLAIM_HOPSEAL      (-65537)
#define CONFIRMATION_KEY   1

/* RFC 9053, section 7.1.1. */
#define KEY_TYPE   1
#define KEY_CURVE  (-1)
#define KEY_X      (-2)
#define KEY_Y      (-3)
#define TYPE_EC2   2
#define CURVE_P256 1

static const char digits[] = "0123456789ABCDEF";

static uint8_t get_digit(struct hopseal_reader *r)
{
	char wanted = (char)hopseal_get_u8(r);
	uint8_t value = 0;

	while (digits[value] != '\0' && digits[value] != wanted) {
		value++;
	}
	hopseal_require(r, digits[value] != '\0');
	return value;
}

static void get_subject(struct hopseal_reader *r, struct hopseal_addr *subject)
{
	struct hopseal_reader text = hopseal_reader_of(hopseal_cbor_get_text(r));

	for (size_t i = 0; i < sizeof(subject->bytes); i++) {
		uint8_t high = get_digit(&text);

		subject->bytes[i] = (uint8_t)(high << 4 | get_digit(&text));
	}
	hopseal_require(r, hopseal_reader_done(&text) && hopseal_addr_is_node(subject));
}

static void get_key(struct hopseal_reader *r, uint8_t point[HOPSEAL_POINT_SIZE])
{
	hopseal_require(r, hopseal_cbor_get_map(r) == 1);
	hopseal_cbor_expect_int(r, CONFIRMATION_KEY);
	hopseal_require(r, hopseal_cbor_get_map(r) == 4);
	hopseal_cbor_expect_int(r, KEY_TYPE);
	hopseal_cbor_expect_int(r, TYPE_EC2);
	hopseal_cbor_expect_int(r, KEY_CURVE);
	hopseal_cbor_expect_int(r, CURVE_P256);
	hopseal_cbor_expect_int(r, KEY_X);
	hopseal_cbor_get_fixed(r, &point[1], HOPSEAL_POINT_SIZE - 1);
	hopseal_cbor_expect_int(r, KEY_Y);
	point[0] = hopseal_cbor_get_bool(r) ? HOPSEAL_POINT_ODD : HOPSEAL_POINT_EVEN;
}

static bool parse(struct hopseal_span encoded, struct hopseal_credential *credential,
		  struct hopseal_addr *subject)
{
	struct hopseal_cose cose;
	struct hopseal_reader serial;
	struct hopseal_reader r;

	if (!hopseal_cose_parse(encoded, &cose)) {
		return false;
	}
	memcpy(credential->signature, cose.signature, sizeof(credential->signature));
	r = hopseal_reader_of(cose.payload);
	hopseal_require(&r, hopseal_cbor_get_map(&r) == 4);
	hopseal_cbor_expect_int(&r, CLAIM_SUBJECT);
	get_subject(&r, subject);
	hopseal_cbor_expect_int(&r, CLAIM_ID);
	serial = hopseal_reader_of(hopseal_cbor_get_bytes(&r));
	credential->claims.serial = hopseal_get_be(&serial, HOPSEAL_SERIAL_SIZE);
	hopseal_cbor_expect_int(&r, CLAIM_CONFIRMATION);
	get_key(&r, credential->claims.public_key);
	hopseal_cbor_expect_int(&r, CLAIM_HOPSEAL);
	hopseal_require(&r, hopseal_cbor_get_array(&r) == 2);
	hopseal_cbor_expect_int(&r, FORMAT);
	credential->claims.role = (uint8_t)hopseal_cbor_get_uint(&r, ROLE_GATEWAY);
	return hopseal_reader_done(&r) && hopseal_reader_done(&serial) &&
	       credential->claims.serial != 0;
}

bool hopseal_credential_parse(struct hopseal_span encoded, struct hopseal_credential *credential,
			      struct hopseal_addr *subject)
{
	return parse(encoded, credential, subject) && credential->claims.role <= HOPSEAL_ROLE_LEAF;
}

bool hopseal_credential_parse_gateway(struct hopseal_span encoded,
				      struct hopseal_credential *credential,
				      struct hopseal_addr *subject)
{
	return parse(encoded, credential, subject) && credential->claims.role == ROLE_GATEWAY;
}

static void put_key(struct hopseal_writer *w, const uint8_t point[HOPSEAL_POINT_SIZE])
{
	hopseal_cbor_put_map(w, 1);
	hopseal_cbor_put_int(w, CONFIRMATION_KEY);
	hopseal_cbor_put_map(w, 4);
	hopseal_cbor_put_int(w, KEY_TYPE);
	hopseal_cbor_put_int(w, TYPE_EC2);
	hopseal_cbor_put_int(w, KEY_CURVE);
	hopseal_cbor_put_int(w, CURVE_P256);
	hopseal_cbor_put_int(w, KEY_X);
	hopseal_cbor_put_bytes(w, &point[1], HOPSEAL_POINT_SIZE - 1);
	hopseal_cbor_put_int(w, KEY_Y);
	hopseal_cbor_put_bool(w, point[0] == HOPSEAL_POINT_ODD);
}

struct hopseal_span hopseal_claims_encode(const struct hopseal_claims *claims,
					  const struct hopseal_addr *subject,
					  uint8_t out[HOPSEAL_CLAIMS_SIZE])
{
	struct hopseal_writer w = hopseal_writer_of(out, HOPSEAL_CLAIMS_SIZE);
	char text[2 * sizeof(subject->bytes)];

	for (size_t i = 0; i < sizeof(subject->bytes); i++) {
		text[2 * i] = digits[subject->bytes[i] >> 4];
		text[2 * i + 1] = digits[subject->bytes[i] & 0xf];
	}
	hopseal_cbor_put_map(&w, 4);
	hopseal_cbor_put_int(&w, CLAIM_SUBJECT);
	hopseal_cbor_put_text(&w, text, sizeof(text));
	hopseal_cbor_put_int(&w, CLAIM_ID);
	hopseal_cbor_put_bytes_head(&w, HOPSEAL_SERIAL_SIZE);
	hopseal_put_be(&w, claims->serial, HOPSEAL_SERIAL_SIZE);
	hopseal_cbor_put_int(&w, CLAIM_CONFIRMATION);
	put_key(&w, claims->public_key);
	hopseal_cbor_put_int(&w, CLAIM_HOPSEAL);
	hopseal_cbor_put_array(&w, 2);
	hopseal_cbor_put_int(&w, FORMAT);
	hopseal_cbor_put_int(&w, claims->role);
	return hopseal_written(&w);
}

struct hopseal_span hopseal_credential_encode(const struct hopseal_credential *credential,
					      const struct hopseal_addr *subject,
					      uint8_t out[HOPSEAL_CREDENTIAL_SIZE])
{
	struct hopseal_writer w = hopseal_writer_of(out, HOPSEAL_CREDENTIAL_SIZE);
	uint8_t claims[HOPSEAL_CLAIMS_SIZE];
	const struct hopseal_cose cose = {
		.payload = hopseal_claims_encode(&credential->claims, subject, claims),
		.signature = credential->signature};

	hopseal_cose_put(&w, &cose);
	return hopseal_written(&w);
}

int hopseal_credential_digest(const struct hopseal_credential *credential,
			      const struct hopseal_addr *subject, uint8_t out[HOPSEAL_HASH_SIZE])
{
	uint8_t claims[HOPSEAL_CLAIMS_SIZE];

	return hopseal_cose_digest("hopseal credential",
				   hopseal_claims_encode(&credential->claims, subject, claims),
				   out);
}
