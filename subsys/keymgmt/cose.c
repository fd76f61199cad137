/* SPDX-License-Identifier: Apache-2.0 */

#include "keymgmt/cose.h"

#include <string.h>

#include "common/cbor.h"

/* {1: -7} */
static const uint8_t es256[] = {0xa1, 0x01, 0x26};

bool hopseal_cose_parse(struct hopseal_span encoded, struct hopseal_cose *cose)
{
	struct hopseal_reader r = hopseal_reader_of(encoded);
	uint8_t header[sizeof(es256)];
	struct hopseal_span signature;

	hopseal_require(&r, hopseal_cbor_get_array(&r) == 4);
	hopseal_cbor_get_fixed(&r, header, sizeof(header));
	hopseal_require(&r, memcmp(header, es256, sizeof(es256)) == 0);
	hopseal_require(&r, hopseal_cbor_get_map(&r) == 0);
	cose->payload = hopseal_cbor_get_bytes(&r);
	signature = hopseal_cbor_get_bytes(&r);
	cose->signature = signature.data;
	return hopseal_reader_done(&r) && signature.len == HOPSEAL_SIGNATURE_SIZE;
}

void hopseal_cose_put(struct hopseal_writer *w, const struct hopseal_cose *cose)
{
	hopseal_cbor_put_array(w, 4);
	hopseal_cbor_put_bytes(w, es256, sizeof(es256));
	hopseal_cbor_put_map(w, 0);
	hopseal_cbor_put_bytes(w, cose->payload.data, cose->payload.len);
	hopseal_cbor_put_bytes(w, cose->signature, HOPSEAL_SIGNATURE_SIZE);
}

/* Adds the head of a byte string and its pieces to parts, and returns how many spans that took. */
static size_t add_bytes(struct hopseal_writer *heads, struct hopseal_span *parts,
			const struct hopseal_span *pieces, size_t count)
{
	size_t start = heads->len;

	hopseal_cbor_put_bytes_head(heads, hopseal_spans_len(pieces, count));
	parts[0] = hopseal_span_of(&heads->data[start], heads->len - start);
	memcpy(&parts[1], pieces, count * sizeof(*pieces));
	return count + 1;
}

int hopseal_cose_digest_parts(const struct hopseal_span *header, size_t header_count,
			      const struct hopseal_span *aad, size_t aad_count,
			      struct hopseal_span payload, uint8_t out[HOPSEAL_HASH_SIZE])
{
	uint8_t buffer[28];
	struct hopseal_writer heads = hopseal_writer_of(buffer, sizeof(buffer));
	struct hopseal_span parts[10];
	size_t count = 1;

	hopseal_cbor_put_array(&heads, 4);
	hopseal_cbor_put_text(&heads, "Signature1", 10);
	parts[0] = hopseal_written(&heads);
	count += add_bytes(&heads, &parts[count], header, header_count);
	count += add_bytes(&heads, &parts[count], aad, aad_count);
	count += add_bytes(&heads, &parts[count], &payload, 1);
	return hopseal_sha256(parts, count, out);
}

int hopseal_cose_digest(const char *purpose, struct hopseal_span payload,
			uint8_t out[HOPSEAL_HASH_SIZE])
{
	struct hopseal_span header = hopseal_span_of(es256, sizeof(es256));
	struct hopseal_span aad = hopseal_span_of((const uint8_t *)purpose, strlen(purpose));

	return hopseal_cose_digest_parts(&header, 1, &aad, 1, payload, out);
}
