/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The revocation list. A node that hears of a newer one fetches it from that neighbour in parts.
 * Every list is verified before it counts, the one in flash too: it may be another authority's.
 */

#include "keymgmt/internal.h"

#include <errno.h>

#include "common/cbor.h"
#include "keymgmt/cose.h"

#define FORMAT      1
#define SERIALS_MAX 128
/* Fits a frame at every security level. */
#define PART_SIZE   56

#define FETCH_RETRY HOPSEAL_MS(500)
#define FETCH_TRIES 6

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

bool hopseal_revocation_lists(const struct hopseal_keymgmt *km, uint32_t serial)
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

/* Hands the incoming list over to have its signature checked. */
static int submit(struct hopseal_revocation *rev)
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

int hopseal_revocation_load(struct hopseal_keymgmt *km)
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
	return submit(rev);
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
	return submit(rev);
}

void hopseal_revocation_make_job(struct hopseal_keymgmt *km, struct hopseal_curve_job *job)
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

/* Stops believing the source's claim until its next HELLO, which is asked for if it may help. */
static void drop_source(struct hopseal_keymgmt *km, bool ask_again)
{
	struct hopseal_revocation *rev = &km->revocation;

	if (rev->source != HOPSEAL_NO_LINK) {
		km->links[rev->source].list_version = 0;
		if (ask_again) {
			hopseal_hello_ask(km, rev->source);
		}
	}
	rev->source = HOPSEAL_NO_LINK;
	rev->step = HOPSEAL_LIST_IDLE;
	rev->retry_at = hopseal_after_about(km->env, FETCH_RETRY);
}

static void enforce(struct hopseal_keymgmt *km)
{
	for (int link = 0; link < km->env->link_end; link++) {
		km->links[link].list_request = 0;
		if (hopseal_linksec_is_open(km->linksec, link) &&
		    hopseal_revocation_lists(km, km->links[link].claims.serial)) {
			hopseal_links_close(km, link, HOPSEAL_REASON_CREDENTIAL_REVOKED);
		}
	}
	/* The HELLO that carries the new key also tells each neighbour of the list. */
	hopseal_hello_new_broadcast_key(km);
}

void hopseal_revocation_take_result(struct hopseal_keymgmt *km, int result)
{
	struct hopseal_revocation *rev = &km->revocation;
	const struct hopseal_event event = {.type = HOPSEAL_EVENT_REVOCATION,
					    .revocation_version = rev->incoming.version};
	bool stored = rev->stored;

	if (result == -EIO && stored) {
		/* No handshake gets the CPU until the stored list has been judged. */
		hopseal_count(km->env, HOPSEAL_REASON_CRYPTO_FAILED);
		return;
	}
	rev->stored = false;
	if (result != 0) {
		/* If our own back end failed, the list may well be good. */
		hopseal_count(km->env, result == -EIO ? HOPSEAL_REASON_CRYPTO_FAILED
						      : HOPSEAL_REASON_REVOCATION_INVALID);
		drop_source(km, result == -EIO);
		return;
	}
	rev->step = HOPSEAL_LIST_IDLE;
	rev->source = HOPSEAL_NO_LINK;
	rev->current = rev->incoming;
	enforce(km);
	if (!stored && km->env->port->save(km->env->ctx, HOPSEAL_RECORD_REVOCATIONS,
					   rev->current.bytes, rev->current.len) != 0) {
		hopseal_count(km->env, HOPSEAL_REASON_STORAGE_FAILED);
	}
	km->env->emit(km->env, &event, HOPSEAL_NO_LINK);
}

void hopseal_revocation_link_closed(struct hopseal_keymgmt *km, int link)
{
	struct hopseal_revocation *rev = &km->revocation;

	if (rev->source == link) {
		rev->source = HOPSEAL_NO_LINK;
		if (rev->step == HOPSEAL_LIST_FETCHING) {
			rev->step = HOPSEAL_LIST_IDLE;
		}
	}
}

/* Sources take turns, or a neighbour could keep out the list that names it by claiming a newer. */
void hopseal_revocation_service(struct hopseal_keymgmt *km)
{
	struct hopseal_revocation *rev = &km->revocation;

	for (int i = 0; i < km->env->link_end && rev->step == HOPSEAL_LIST_IDLE; i++) {
		int link = (rev->turn + i) % km->env->link_end;

		if (km->links[link].list_version > rev->current.version) {
			rev->step = HOPSEAL_LIST_FETCHING;
			rev->source = link;
			rev->turn = link + 1;
			rev->tries = 0;
			rev->incoming.len = 0;
			rev->incoming.version = km->links[link].list_version;
		}
	}
}

static bool next_part(struct hopseal_keymgmt *km, int link, struct hopseal_message *message)
{
	const struct hopseal_list *list = &km->revocation.current;
	size_t offset = km->links[link].list_request - 1U;
	struct hopseal_writer *w =
		hopseal_linksec_begin(km->linksec, message, HOPSEAL_TRAFFIC_CONTROL, link, NULL);

	km->links[link].list_request = 0;
	hopseal_cbor_put_int(w, HOPSEAL_CONTROL_LIST_PART);
	hopseal_cbor_put_int(w, list->version);
	hopseal_cbor_put_int(w, (int64_t)offset);
	hopseal_cbor_put_int(w, list->len);
	hopseal_cbor_put_bytes(w, &list->bytes[offset], HOPSEAL_MIN(list->len - offset, PART_SIZE));
	return true;
}

bool hopseal_revocation_next(struct hopseal_keymgmt *km, int link, struct hopseal_message *message)
{
	struct hopseal_revocation *rev = &km->revocation;
	struct hopseal_writer *w;

	if (km->links[link].list_request != 0 && hopseal_linksec_reach(km->linksec, link)) {
		return next_part(km, link, message);
	}
	if (rev->step != HOPSEAL_LIST_FETCHING || rev->source != link ||
	    !hopseal_due(km->env, rev->retry_at)) {
		return false;
	}
	if (rev->tries++ == FETCH_TRIES) {
		drop_source(km, true);
		return false;
	}
	if (!hopseal_linksec_reach(km->linksec, link)) {
		rev->retry_at = hopseal_after(km->env, FETCH_RETRY);
		return false;
	}
	rev->retry_at = hopseal_after_about(km->env, FETCH_RETRY);
	w = hopseal_linksec_begin(km->linksec, message, HOPSEAL_TRAFFIC_CONTROL, link, NULL);
	hopseal_cbor_put_int(w, HOPSEAL_CONTROL_LIST_GET);
	hopseal_cbor_put_int(w, rev->incoming.version);
	hopseal_cbor_put_int(w, rev->incoming.len);
	message->expects_answer = true;
	return true;
}

static enum hopseal_reason take_part(struct hopseal_keymgmt *km, int link, uint32_t version,
				     size_t offset, struct hopseal_reader *r)
{
	struct hopseal_revocation *rev = &km->revocation;
	size_t total = hopseal_cbor_get_uint(r, HOPSEAL_REVOCATION_MAX_SIZE);
	struct hopseal_span part = hopseal_cbor_get_bytes(r);

	/* Only the last part may be short, which bounds how long one source can take. */
	if (r->failed || offset >= total || part.len != HOPSEAL_MIN(total - offset, PART_SIZE)) {
		return HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
	if (rev->step != HOPSEAL_LIST_FETCHING || rev->source != link ||
	    version != rev->incoming.version || offset != rev->incoming.len) {
		return HOPSEAL_REASON_DUPLICATE;
	}
	memcpy(&rev->incoming.bytes[offset], part.data, part.len);
	rev->incoming.len += (uint16_t)part.len;
	rev->tries = 0;
	rev->retry_at = km->env->now;
	if (rev->incoming.len == total && submit(rev) != 0) {
		drop_source(km, false);
		return HOPSEAL_REASON_REVOCATION_INVALID;
	}
	return HOPSEAL_REASON_NONE;
}

enum hopseal_reason hopseal_revocation_receive(struct hopseal_keymgmt *km, int link,
					       enum hopseal_control type, struct hopseal_reader *r)
{
	const struct hopseal_list *ours = &km->revocation.current;
	uint32_t version = hopseal_cbor_get_uint(r, UINT32_MAX);
	size_t offset = hopseal_cbor_get_uint(r, HOPSEAL_REVOCATION_MAX_SIZE);

	if (type == HOPSEAL_CONTROL_LIST_PART) {
		return take_part(km, link, version, offset, r);
	}
	if (r->failed || (version == ours->version && offset >= ours->len)) {
		return HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
	if (version == ours->version) {
		km->links[link].list_request = (uint16_t)(offset + 1);
	} else {
		km->links[link].hello_owed = true;
	}
	return HOPSEAL_REASON_NONE;
}
