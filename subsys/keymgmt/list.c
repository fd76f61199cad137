/* SPDX-License-Identifier: Apache-2.0 */

/* The form of a revocation list, and whom the one in force names. */

#include "keymgmt/internal.h"

#include "common/cbor.h"
#include "keymgmt/cose.h"

#define FORMAT      1
#define SERIALS_MAX 128

bool hopseal_list_parse(struct hopseal_object *list)
{
	struct hopseal_cose cose;
	struct hopseal_span serials;
	struct hopseal_reader r;
	uint32_t last = 0;

	if (!hopseal_cose_parse(hopseal_span_of(list->bytes, list->len), &cose)) {
		return false;
	}
	r = hopseal_reader_of(cose.payload);
	hopseal_require(&r, hopseal_cbor_get_array(&r) == 3);
	hopseal_cbor_expect_int(&r, FORMAT);
	list->version = (uint32_t)hopseal_cbor_get_int(&r, 1, UINT32_MAX);
	serials = hopseal_cbor_get_bytes(&r);
	if (!hopseal_reader_done(&r) || serials.len > (size_t)SERIALS_MAX * HOPSEAL_SERIAL_SIZE) {
		return false;
	}
	list->serials_offset = (uint16_t)(serials.data - list->bytes);
	list->serials_len = (uint16_t)serials.len;
	for (r = hopseal_reader_of(serials); r.left > 0 && !r.failed;) {
		uint32_t serial = hopseal_get_be(&r, HOPSEAL_SERIAL_SIZE);

		hopseal_require(&r, serial > last);
		last = serial;
	}
	return !r.failed;
}

bool hopseal_list_names(const struct hopseal_keymgmt *km, uint32_t serial)
{
	const struct hopseal_object *list = &km->list;
	struct hopseal_reader r = hopseal_reader_of(
		hopseal_span_of(&list->bytes[list->serials_offset], list->serials_len));

	while (r.left > 0 && !r.failed) {
		if (hopseal_get_be(&r, HOPSEAL_SERIAL_SIZE) == serial) {
			return true;
		}
	}
	return false;
}
