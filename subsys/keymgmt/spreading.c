/* SPDX-License-Identifier: Apache-2.0 */

/*
 * How revocation lists, charters and channel orders spread: a node fetches a newer one in parts,
 * from one source at a time. Each proves itself, so the source may be anybody: a node whose only
 * link is to a revoked one gets it from a stranger.
 */

#include "keymgmt/internal.h"

#include <errno.h>

#include "common/cbor.h"
#include "energy/gate.h"

/* In deliveries: until a request is repeated, and for the whole object. */
#define FETCH_RETRY 2
#define FETCH_LIFE  64

/* From one stranger that gave us nothing to the next, and the least in signature checks. */
#define STRANGER_REST        HOPSEAL_SECONDS(60)
#define STRANGER_REST_ASLEEP HOPSEAL_SECONDS(900)
#define STRANGER_REST_JOBS   128U

/* Stops believing the source's claim until its next HELLO, which is asked for if it may help. */
static void drop_source(struct hopseal_keymgmt *km, bool ask_again)
{
	struct hopseal_fetch *f = &km->fetch;

	if (f->source != HOPSEAL_NO_LINK) {
		km->links[f->source].versions.of[f->kind] = 0;
		if (ask_again) {
			hopseal_hello_ask(km, f->source);
		}
	}
	f->source = HOPSEAL_NO_LINK;
	f->step = HOPSEAL_FETCH_IDLE;
}

static enum hopseal_reason refusal(const struct hopseal_fetch *f)
{
	return f->kind == HOPSEAL_OBJECT_LIST ? HOPSEAL_REASON_REVOCATION_INVALID
					      : HOPSEAL_REASON_ORDER_INVALID;
}

void hopseal_spreading_take_result(struct hopseal_keymgmt *km, int result)
{
	struct hopseal_fetch *f = &km->fetch;

	if (result == -EIO && f->stored) {
		/* No handshake gets the CPU until the stored list has been judged. */
		hopseal_count(km->env, HOPSEAL_REASON_CRYPTO_FAILED);
		return;
	}
	if (result != 0 && f->stored && hopseal_keymgmt_issuer(km, f->issuer + 1U) != NULL) {
		f->issuer++;
		return;
	}
	if (result != 0) {
		/* If our own back end failed, the object may well be good. */
		f->stored = false;
		hopseal_count(km->env, result == -EIO ? HOPSEAL_REASON_CRYPTO_FAILED : refusal(f));
		drop_source(km, result == -EIO);
		return;
	}
	f->step = HOPSEAL_FETCH_IDLE;
	f->source = HOPSEAL_NO_LINK;
	f->stranger_at = km->env->now;
	hopseal_enforce(km);
}

/* A stranger that has just had its turn does not push aside another that is waiting. */
void hopseal_keymgmt_announced(struct hopseal_keymgmt *km, const struct hopseal_addr *peer,
			       const struct hopseal_versions *versions, uint16_t wake_ms)
{
	struct hopseal_fetch *f = &km->fetch;
	enum hopseal_object_kind kind;

	if (hopseal_objects_wanted(km, versions, &kind) &&
	    (!f->heralded || !hopseal_addr_equal(peer, &f->stranger))) {
		f->herald = *peer;
		f->herald_versions = *versions;
		f->herald_wake_ms = wake_ms;
		f->heralded = true;
	}
}

static void begin_fetch(struct hopseal_keymgmt *km, int source, enum hopseal_object_kind kind,
			uint32_t version)
{
	struct hopseal_fetch *f = &km->fetch;

	f->step = HOPSEAL_FETCH_ASKING;
	f->kind = kind;
	f->source = source;
	f->retry_at = km->env->now;
	f->give_up_at = hopseal_after(km->env, hopseal_deliveries(km, source, FETCH_LIFE));
	f->incoming.len = 0;
	f->incoming.version = version;
}

static void try_neighbor(struct hopseal_keymgmt *km, int link)
{
	struct hopseal_keymgmt_link *l = &km->links[link];
	enum hopseal_object_kind kind = HOPSEAL_OBJECT_LIST;

	l->has_news = l->has_news && hopseal_objects_wanted(km, &l->versions, &kind);
	if (!l->has_news) {
		return;
	}
	if (!hopseal_mac_is_awake(km->mac, link)) {
		hopseal_mac_defer(km->mac, link);
	} else if (hopseal_guard_draw_ration(km, link)) {
		begin_fetch(km, link, kind, l->versions.of[kind]);
	} else {
		(void)hopseal_due(km->env, l->ration_full_at);
	}
}

static void try_herald(struct hopseal_keymgmt *km)
{
	struct hopseal_fetch *f = &km->fetch;
	enum hopseal_object_kind kind = HOPSEAL_OBJECT_LIST;
	uint64_t rest;

	f->heralded = f->heralded && hopseal_objects_wanted(km, &f->herald_versions, &kind);
	if (!f->heralded || !hopseal_due(km->env, f->stranger_at)) {
		return;
	}
	if (!hopseal_budget_allows(km->mac, HOPSEAL_FOR_JOINING)) {
		hopseal_count(km->env, HOPSEAL_REASON_RATE_LIMITED);
	} else if (hopseal_gate_allows(km->env, HOPSEAL_WORK_HANDSHAKE)) {
		rest = hopseal_mac_sleeps(km->mac) ? STRANGER_REST_ASLEEP : STRANGER_REST;
		f->stranger = f->herald;
		hopseal_window_expect(km->mac, &f->herald, f->herald_wake_ms);
		f->stranger_at = km->env->now + HOPSEAL_MAX(rest, (uint64_t)km->jobs->slowest_us *
									  STRANGER_REST_JOBS);
		begin_fetch(km, HOPSEAL_NO_LINK, kind, f->herald_versions.of[kind]);
	} else {
		hopseal_count(km->env, HOPSEAL_REASON_NO_ENERGY);
	}
	f->heralded = false;
}

/* Sources take turns, or a neighbour could keep out the list that names it by claiming a newer. */
void hopseal_spreading_service(struct hopseal_keymgmt *km)
{
	struct hopseal_fetch *f = &km->fetch;
	int links = km->env->link_end;

	if (f->step == HOPSEAL_FETCH_ASKING && hopseal_due(km->env, f->give_up_at)) {
		drop_source(km, true);
	}
	for (int i = 0; i <= links && f->step == HOPSEAL_FETCH_IDLE; i++) {
		if (f->turn < links) {
			try_neighbor(km, f->turn++);
		} else {
			f->turn = 0;
			try_herald(km);
		}
	}
}

static bool request_is_due(struct hopseal_keymgmt *km, int source)
{
	const struct hopseal_fetch *f = &km->fetch;

	if (f->step != HOPSEAL_FETCH_ASKING || f->source != source) {
		return false;
	}
	hopseal_mac_defer(km->mac, source);
	return hopseal_mac_can_reach(km->mac, source) && hopseal_due(km->env, f->retry_at);
}

static void put_request(struct hopseal_keymgmt *km, struct hopseal_message *message)
{
	struct hopseal_fetch *f = &km->fetch;

	f->retry_at = hopseal_after_about(km->env, hopseal_deliveries(km, f->source, FETCH_RETRY));
	hopseal_cbor_put_int(&message->body, f->incoming.version);
	hopseal_cbor_put_int(&message->body, f->incoming.len);
	if (f->kind != HOPSEAL_OBJECT_LIST) {
		hopseal_cbor_put_int(&message->body, f->kind);
	}
	message->expects_answer = true;
}

bool hopseal_spreading_next(struct hopseal_keymgmt *km, int link, struct hopseal_message *message)
{
	struct hopseal_keymgmt_link *l = &km->links[link];
	bool gives = false;
	struct hopseal_writer *w;

	if (l->request != 0) {
		hopseal_mac_defer(km->mac, link);
		gives = hopseal_mac_can_reach(km->mac, link);
	}
	if (!gives && !request_is_due(km, link)) {
		return false;
	}
	w = hopseal_linksec_begin(km->linksec, message, HOPSEAL_TRAFFIC_CONTROL, link, NULL);
	hopseal_cbor_put_int(w, gives ? HOPSEAL_CONTROL_LIST_PART : HOPSEAL_CONTROL_LIST_GET);
	if (gives) {
		message->expects_answer = hopseal_object_put_part(
			km, w, (enum hopseal_object_kind)l->request_kind, l->request - 1U);
		l->request = 0;
	} else {
		put_request(km, message);
	}
	return true;
}

bool hopseal_spreading_next_open(struct hopseal_keymgmt *km, struct hopseal_message *message)
{
	static const struct hopseal_fragment header = {.type = HOPSEAL_OPEN_LIST_GET};

	if (!request_is_due(km, HOPSEAL_NO_LINK)) {
		return false;
	}
	hopseal_fragment_put(hopseal_linksec_begin(km->linksec, message, HOPSEAL_TRAFFIC_OPEN,
						   HOPSEAL_NO_LINK, &km->fetch.stranger),
			     &header);
	put_request(km, message);
	return true;
}

/* The first release says nothing here, and knows only lists. */
static enum hopseal_object_kind get_kind(struct hopseal_reader *r)
{
	struct hopseal_reader rest = *r;
	uint32_t kind = hopseal_cbor_get_uint(&rest, HOPSEAL_OBJECT_KINDS - 1);

	if (!rest.failed) {
		*r = rest;
	}
	return (enum hopseal_object_kind)kind;
}

static enum hopseal_reason take_part(struct hopseal_keymgmt *km, int source,
				     struct hopseal_reader *r)
{
	struct hopseal_fetch *f = &km->fetch;
	uint32_t version = hopseal_cbor_get_uint(r, UINT32_MAX);
	size_t offset = hopseal_cbor_get_uint(r, HOPSEAL_REVOCATION_MAX_SIZE);
	size_t total = hopseal_cbor_get_uint(r, HOPSEAL_REVOCATION_MAX_SIZE);
	struct hopseal_span part = hopseal_cbor_get_bytes(r);
	enum hopseal_object_kind kind = get_kind(r);
	uint32_t in_ms = kind != HOPSEAL_OBJECT_LIST ? hopseal_cbor_get_uint(r, UINT32_MAX) : 0;

	/* Only the last part may be short, which bounds how many requests one source can draw. */
	if (r->failed || offset >= total ||
	    part.len != HOPSEAL_MIN(total - offset, HOPSEAL_LIST_PART_SIZE)) {
		return HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
	if (f->step != HOPSEAL_FETCH_ASKING || f->source != source || kind != f->kind ||
	    version != f->incoming.version || offset != f->incoming.len) {
		return HOPSEAL_REASON_DUPLICATE;
	}
	memcpy(&f->incoming.bytes[offset], part.data, part.len);
	f->incoming.len += (uint16_t)part.len;
	f->retry_at = km->env->now;
	f->due_at = km->env->now + HOPSEAL_MS(in_ms);
	if (f->incoming.len == total && hopseal_object_submit(km) != 0) {
		drop_source(km, false);
		return refusal(f);
	}
	return HOPSEAL_REASON_NONE;
}

/* Returns the offset that a request asks for, -EBADMSG, or -ENOENT if it is for another object. */
static int read_request(const struct hopseal_keymgmt *km, struct hopseal_reader *r,
			enum hopseal_object_kind *kind)
{
	uint32_t version = hopseal_cbor_get_uint(r, UINT32_MAX);
	uint32_t offset = hopseal_cbor_get_uint(r, HOPSEAL_REVOCATION_MAX_SIZE);
	bool ours;

	*kind = get_kind(r);
	ours = version == hopseal_keymgmt_versions(km).of[*kind];
	if (r->failed || (ours && offset >= hopseal_object_held(km, *kind).len)) {
		return -EBADMSG;
	}
	return ours ? (int)offset : -ENOENT;
}

enum hopseal_reason hopseal_spreading_receive(struct hopseal_keymgmt *km, int link,
					      enum hopseal_control type, struct hopseal_reader *r)
{
	enum hopseal_object_kind kind;
	int offset;

	if (type == HOPSEAL_CONTROL_LIST_PART) {
		return take_part(km, link, r);
	}
	offset = read_request(km, r, &kind);
	if (offset >= 0) {
		km->links[link].request = (uint16_t)(offset + 1);
		km->links[link].request_kind = (uint8_t)kind;
	} else if (offset == -ENOENT) {
		km->links[link].hello_owed = true;
	}
	return offset == -EBADMSG ? HOPSEAL_REASON_MESSAGE_MALFORMED : HOPSEAL_REASON_NONE;
}

enum hopseal_reason hopseal_spreading_receive_open(struct hopseal_keymgmt *km,
						   const struct hopseal_fragment *fragment)
{
	struct hopseal_reader r = hopseal_reader_of(fragment->body);
	enum hopseal_object_kind kind;
	int offset;

	if (fragment->type == HOPSEAL_OPEN_LIST_PART) {
		return hopseal_addr_equal(&fragment->exchange.peer, &km->fetch.stranger)
			       ? take_part(km, HOPSEAL_NO_LINK, &r)
			       : HOPSEAL_REASON_HANDSHAKE_UNEXPECTED;
	}
	offset = read_request(km, &r, &kind);
	if (offset < 0) {
		return offset == -EBADMSG ? HOPSEAL_REASON_MESSAGE_MALFORMED
					  : HOPSEAL_REASON_HANDSHAKE_UNEXPECTED;
	}
	return hopseal_guard_give_part(km, &fragment->exchange, kind, (size_t)offset);
}
