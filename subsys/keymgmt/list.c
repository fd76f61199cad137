/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The revocation list in force, and the one that may replace it. Every list is verified before it
 * counts, the one in flash too: it may be another authority's.
 */

#include "keymgmt/internal.h"

#include <errno.h>

#include "common/cbor.h"
#include "keymgmt/cose.h"

#define FORMAT      1
#define SERIALS_MAX 128

/* Checks the form of list->bytes and fills in the other fields. */
static bool parse(struct hopseal_list *list)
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
	const struct hopseal_list *list = &km->revocation.current;
	struct hopseal_reader r = hopseal_reader_of(
		hopseal_span_of(&list->bytes[list->serials_offset], list->serials_len));

	while (r.left > 0 && !r.failed) {
		if (hopseal_get_be(&r, HOPSEAL_SERIAL_SIZE) == serial) {
			return true;
		}
	}
	return false;
}

int hopseal_list_submit(struct hopseal_revocation *rev)
{
	rev->step = HOPSEAL_LIST_IDLE;
	if (!parse(&rev->incoming)) {
		return -EBADMSG;
	}
	if (rev->incoming.version <= rev->current.version) {
		return -EALREADY;
	}
	rev->step = HOPSEAL_LIST_VERIFYING;
	return 0;
}

int hopseal_list_load(struct hopseal_keymgmt *km)
{
	struct hopseal_revocation *rev = &km->revocation;
	int len = km->env->port->load(km->env->ctx, HOPSEAL_RECORD_REVOCATIONS, rev->incoming.bytes,
				      sizeof(rev->incoming.bytes));

	rev->source = HOPSEAL_NO_LINK;
	if (len == 0 || len == -ENOENT) {
		return 0;
	}
	if (len < 0) {
		return len == -EMSGSIZE ? -EBADMSG : -EIO;
	}
	rev->incoming.len = (uint16_t)len;
	rev->stored = true;
	return hopseal_list_submit(rev);
}

int hopseal_keymgmt_revoke(struct hopseal_keymgmt *km, struct hopseal_span list)
{
	struct hopseal_revocation *rev = &km->revocation;
	struct hopseal_reader r = hopseal_reader_of(list);

	if (list.len > sizeof(rev->incoming.bytes)) {
		return -EMSGSIZE;
	}
	if (rev->step == HOPSEAL_LIST_VERIFYING) {
		return -EBUSY;
	}
	hopseal_get(&r, rev->incoming.bytes, list.len);
	rev->incoming.len = (uint16_t)list.len;
	rev->source = HOPSEAL_NO_LINK;
	return hopseal_list_submit(rev);
}

void hopseal_list_make_job(struct hopseal_keymgmt *km, struct hopseal_curve_job *job)
{
	const struct hopseal_list *list = &km->revocation.incoming;
	struct hopseal_cose cose;

	/* If a step fails the signature stays zero, which never verifies. */
	job->op = HOPSEAL_CURVE_VERIFY;
	memcpy(job->point, km->identity.authority, sizeof(job->point));
	if (hopseal_cose_parse(hopseal_span_of(list->bytes, list->len), &cose) &&
	    hopseal_cose_digest("hopseal revocations", cose.payload, job->digest) == 0) {
		memcpy(job->signature, cose.signature, sizeof(job->signature));
	}
}

bool hopseal_list_put_part(const struct hopseal_keymgmt *km, struct hopseal_writer *w,
			   size_t offset)
{
	const struct hopseal_list *list = &km->revocation.current;
	/* A shorter list may have come since the part was asked for. */
	size_t start = offset < list->len ? offset : 0;
	size_t len = HOPSEAL_MIN(list->len - start, HOPSEAL_LIST_PART_SIZE);

	hopseal_cbor_put_int(w, list->version);
	hopseal_cbor_put_int(w, (int64_t)start);
	hopseal_cbor_put_int(w, list->len);
	hopseal_cbor_put_bytes(w, &list->bytes[start], len);
	return start + len < list->len;
}

void hopseal_list_link_closed(struct hopseal_keymgmt *km, int link)
{
	struct hopseal_revocation *rev = &km->revocation;

	if (rev->source == link) {
		rev->source = HOPSEAL_NO_LINK;
		if (rev->step == HOPSEAL_LIST_FETCHING) {
			rev->step = HOPSEAL_LIST_IDLE;
		}
	}
}
