/* SPDX-License-Identifier: Apache-2.0 */

#include "signed.h"

#include "common/cbor.h"
#include "keymgmt/cose.h"

#define PAYLOAD_VERSION 1
#define PAYLOAD_FIELDS  5

enum app_signed_kind app_signed_kind(const uint8_t *data, size_t len)
{
	struct hopseal_reader r = hopseal_reader_of(hopseal_span_of(data, len));
	int64_t kind;

	(void)hopseal_cbor_get_array(&r);
	kind = hopseal_cbor_get_int(&r, APP_SIGNED_READING, APP_SIGNED_CHALLENGE);
	return r.failed ? APP_SIGNED_OTHER : (enum app_signed_kind)kind;
}

void app_signed_put_payload(struct hopseal_writer *w, const struct app_reading *reading,
			    const struct app_challenge *challenge)
{
	hopseal_cbor_put_array(w, PAYLOAD_FIELDS);
	hopseal_cbor_put_int(w, PAYLOAD_VERSION);
	hopseal_cbor_put_int(w, reading->boot_id);
	hopseal_cbor_put_int(w, reading->seq);
	hopseal_cbor_put_int(w, reading->centi_celsius);
	hopseal_cbor_put_bytes(w, challenge->bytes, challenge->len);
}

void app_signed_put(struct hopseal_writer *w, const struct app_signed *reading)
{
	hopseal_cbor_put_array(w, 3);
	hopseal_cbor_put_int(w, APP_SIGNED_READING);
	hopseal_cbor_put_bytes(w, reading->credential.data, reading->credential.len);
	hopseal_cbor_put_bytes(w, reading->message.data, reading->message.len);
}

void app_signed_put_challenge(struct hopseal_writer *w, const struct app_challenge *challenge)
{
	hopseal_cbor_put_array(w, 2);
	hopseal_cbor_put_int(w, APP_SIGNED_CHALLENGE);
	hopseal_cbor_put_bytes(w, challenge->bytes, challenge->len);
}

static bool ends_with_challenge(struct hopseal_reader *r, struct app_challenge *challenge)
{
	struct hopseal_span bytes = hopseal_cbor_get_bytes(r);

	if (!hopseal_reader_done(r) || bytes.len > sizeof(challenge->bytes)) {
		return false;
	}
	*challenge = (struct app_challenge){.len = (uint8_t)bytes.len};
	if (bytes.len > 0) {
		memcpy(challenge->bytes, bytes.data, bytes.len);
	}
	return true;
}

bool app_signed_parse(struct hopseal_span data, struct app_signed *reading,
		      struct app_challenge *challenge)
{
	struct hopseal_reader r = hopseal_reader_of(data);
	struct hopseal_cose cose;

	hopseal_require(&r, data.len <= APP_SIGNED_MAX_SIZE && hopseal_cbor_get_array(&r) == 3);
	hopseal_cbor_expect_int(&r, APP_SIGNED_READING);
	reading->credential = hopseal_cbor_get_bytes(&r);
	reading->message = hopseal_cbor_get_bytes(&r);
	if (!hopseal_reader_done(&r) || !hopseal_cose_parse(reading->message, &cose)) {
		return false;
	}

	r = hopseal_reader_of(cose.payload);
	hopseal_require(&r, hopseal_cbor_get_array(&r) == PAYLOAD_FIELDS);
	hopseal_cbor_expect_int(&r, PAYLOAD_VERSION);
	(void)hopseal_cbor_get_uint(&r, UINT32_MAX);
	(void)hopseal_cbor_get_uint(&r, UINT32_MAX);
	(void)hopseal_cbor_get_int(&r, INT32_MIN, INT32_MAX);
	return ends_with_challenge(&r, challenge);
}

bool app_signed_parse_challenge(struct hopseal_span data, struct app_challenge *challenge)
{
	struct hopseal_reader r = hopseal_reader_of(data);

	hopseal_require(&r, hopseal_cbor_get_array(&r) == 2);
	hopseal_cbor_expect_int(&r, APP_SIGNED_CHALLENGE);
	return ends_with_challenge(&r, challenge) && challenge->len >= APP_CHALLENGE_MIN_SIZE;
}
