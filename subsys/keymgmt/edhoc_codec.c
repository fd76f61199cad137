/* SPDX-License-Identifier: Apache-2.0 */

#include "keymgmt/edhoc_codec.h"

#include <errno.h>

#include <hopseal/curve.h>

#include "common/cbor.h"

#define SHORT_INT_MIN (-24)
#define SHORT_INT_MAX 23

/* Section 3.3.2: one byte that is also a CBOR integer travels as that integer. */
static bool is_short_int(struct hopseal_span bytes)
{
	struct hopseal_reader r = hopseal_reader_of(bytes);

	return bytes.len == 1 && hopseal_cbor_peek(&r) == HOPSEAL_CBOR_INT;
}

struct hopseal_span hopseal_edhoc_get_identifier(struct hopseal_reader *r)
{
	struct hopseal_reader start = *r;
	struct hopseal_span bytes;

	if (hopseal_cbor_peek(r) == HOPSEAL_CBOR_INT) {
		(void)hopseal_cbor_get_int(r, SHORT_INT_MIN, SHORT_INT_MAX);
		return hopseal_take(&start, 1);
	}
	bytes = hopseal_cbor_get_bytes(r);
	hopseal_require(r, !is_short_int(bytes));
	return bytes;
}

struct hopseal_span hopseal_edhoc_get_ead(struct hopseal_reader *r)
{
	struct hopseal_reader start = *r;

	while (!r->failed && r->left > 0) {
		(void)hopseal_cbor_get_uint(r, UINT32_MAX);
		if (hopseal_cbor_peek(r) == HOPSEAL_CBOR_BYTES) {
			(void)hopseal_cbor_get_bytes(r);
		}
	}
	return hopseal_take_rest(&start);
}

bool hopseal_edhoc_get_suites(struct hopseal_reader *r)
{
	bool passed_over = false;

	if (hopseal_cbor_peek(r) == HOPSEAL_CBOR_ARRAY) {
		size_t count = hopseal_cbor_get_array(r);

		hopseal_require(r, count >= 2);
		for (size_t i = 1; i < count; i++) {
			passed_over |= hopseal_cbor_get_int(r, INT32_MIN, INT32_MAX) ==
				       HOPSEAL_EDHOC_SUITE;
		}
	}
	return hopseal_cbor_get_int(r, INT32_MIN, INT32_MAX) == HOPSEAL_EDHOC_SUITE && !passed_over;
}

void hopseal_edhoc_id_cred(const struct hopseal_edhoc_proof *proof,
			   uint8_t head[HOPSEAL_EDHOC_ID_HEAD_MAX], struct hopseal_span parts[2])
{
	struct hopseal_writer w = hopseal_writer_of(head, HOPSEAL_EDHOC_ID_HEAD_MAX);

	hopseal_cbor_put_map(&w, 1);
	hopseal_cbor_put_int(&w, proof->id);
	if (proof->id == HOPSEAL_EDHOC_KID) {
		hopseal_cbor_put_bytes_head(&w, proof->kid.len);
	}
	parts[0] = hopseal_written(&w);
	parts[1] = proof->id == HOPSEAL_EDHOC_KID ? proof->kid : proof->cred;
}

void hopseal_edhoc_put_plaintext(struct hopseal_writer *w, const struct hopseal_edhoc_proof *proof)
{
	hopseal_put(w, proof->c_r.data, proof->c_r.len);
	if (proof->id != HOPSEAL_EDHOC_KID) {
		hopseal_cbor_put_map(w, 1);
		hopseal_cbor_put_int(w, proof->id);
		hopseal_put(w, proof->cred.data, proof->cred.len);
	} else if (is_short_int(proof->kid)) {
		hopseal_put(w, proof->kid.data, proof->kid.len);
	} else {
		hopseal_cbor_put_bytes(w, proof->kid.data, proof->kid.len);
	}
	hopseal_cbor_put_bytes(w, proof->signature_or_mac.data, proof->signature_or_mac.len);
	hopseal_put(w, proof->ead.data, proof->ead.len);
}

int hopseal_edhoc_get_plaintext(const struct hopseal_edhoc *e, struct hopseal_span plaintext,
				struct hopseal_edhoc_proof *proof)
{
	struct hopseal_reader r = hopseal_reader_of(plaintext);
	size_t proof_size = e->method == HOPSEAL_EDHOC_SIGNATURES ? HOPSEAL_SIGNATURE_SIZE
								  : HOPSEAL_EDHOC_MAC_SIZE;

	*proof = (struct hopseal_edhoc_proof){.id = HOPSEAL_EDHOC_KID, .plaintext = plaintext};
	if (e->stage == 2) {
		(void)hopseal_edhoc_get_identifier(&r);
		proof->c_r = hopseal_span_of(plaintext.data, plaintext.len - r.left);
	}
	if (hopseal_cbor_peek(&r) == HOPSEAL_CBOR_MAP) {
		/* A lone kid must be compact, so a map can only hold a credential. */
		hopseal_require(&r, hopseal_cbor_get_map(&r) == 1);
		proof->id = hopseal_cbor_get_int(&r, HOPSEAL_EDHOC_KCWT, HOPSEAL_EDHOC_KCCS) ==
					    HOPSEAL_EDHOC_KCCS
				    ? HOPSEAL_EDHOC_KCCS
				    : HOPSEAL_EDHOC_KCWT;
		proof->cred = hopseal_cbor_get_item(&r);
	} else {
		proof->kid = hopseal_edhoc_get_identifier(&r);
	}
	proof->signature_or_mac = hopseal_cbor_get_bytes(&r);
	hopseal_require(&r, proof->signature_or_mac.len == proof_size);
	proof->ead = hopseal_edhoc_get_ead(&r);
	return r.failed ? -EBADMSG : 0;
}
