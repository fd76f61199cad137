/* SPDX-License-Identifier: Apache-2.0 */

/*
 * How the revocation list spreads: a node fetches a newer one in parts, from one source at a time.
 * The list proves itself, so the source may be anybody: a node whose only link is to a revoked one
 * gets it from a stranger.
 */

#include "keymgmt/internal.h"

#include <errno.h>

#include "common/cbor.h"
#include "energy/gate.h"

/* In deliveries: until a request is repeated, and for the whole list. */
#define FETCH_RETRY 2
#define FETCH_LIFE  64

/* From one stranger that gave us no list to the next, and the least in signature checks. */
#define STRANGER_REST        HOPSEAL_SECONDS(60)
#define STRANGER_REST_ASLEEP HOPSEAL_SECONDS(900)
#define STRANGER_REST_JOBS   128U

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
}

static void enforce(struct hopseal_keymgmt *km)
{
	for (int link = 0; link < km->env->link_end; link++) {
		km->links[link].list_request = 0;
		if (hopseal_linksec_is_open(km->linksec, link) &&
		    hopseal_list_names(km, km->links[link].claims.serial)) {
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
	rev->stranger_at = km->env->now;
	rev->current = rev->incoming;
	enforce(km);
	if (!stored && km->env->port->save(km->env->ctx, HOPSEAL_RECORD_REVOCATIONS,
					   rev->current.bytes, rev->current.len) != 0) {
		hopseal_count(km->env, HOPSEAL_REASON_STORAGE_FAILED);
	}
	km->env->emit(km->env, &event, HOPSEAL_NO_LINK);
}

/* A stranger that has just had its turn does not push aside another that is waiting. */
void hopseal_keymgmt_list_announced(struct hopseal_keymgmt *km, const struct hopseal_addr *peer,
				    uint32_t version, uint16_t wake_ms)
{
	struct hopseal_revocation *rev = &km->revocation;

	if (version > rev->current.version && (rev->herald_version <= rev->current.version ||
					       !hopseal_addr_equal(peer, &rev->stranger))) {
		rev->herald = *peer;
		rev->herald_version = version;
		rev->herald_wake_ms = wake_ms;
	}
}

static void begin_fetch(struct hopseal_keymgmt *km, int source, uint32_t version)
{
	struct hopseal_revocation *rev = &km->revocation;

	rev->step = HOPSEAL_LIST_FETCHING;
	rev->source = source;
	rev->retry_at = km->env->now;
	rev->give_up_at = hopseal_after(km->env, hopseal_deliveries(km, source, FETCH_LIFE));
	rev->incoming.len = 0;
	rev->incoming.version = version;
}

static void try_neighbor(struct hopseal_keymgmt *km, int link)
{
	const struct hopseal_keymgmt_link *l = &km->links[link];

	if (l->list_version <= km->revocation.current.version) {
		return;
	}
	if (!hopseal_mac_is_awake(km->mac, link)) {
		hopseal_mac_defer(km->mac, link);
	} else if (hopseal_guard_draw_ration(km, link)) {
		begin_fetch(km, link, l->list_version);
	} else {
		(void)hopseal_due(km->env, l->ration_full_at);
	}
}

static void try_herald(struct hopseal_keymgmt *km)
{
	struct hopseal_revocation *rev = &km->revocation;
	uint64_t rest;

	if (rev->herald_version <= rev->current.version ||
	    !hopseal_due(km->env, rev->stranger_at)) {
		return;
	}
	if (!hopseal_budget_allows(km->mac, HOPSEAL_FOR_JOINING)) {
		hopseal_count(km->env, HOPSEAL_REASON_RATE_LIMITED);
	} else if (hopseal_gate_allows(km->env, HOPSEAL_WORK_HANDSHAKE)) {
		rest = hopseal_mac_sleeps(km->mac) ? STRANGER_REST_ASLEEP : STRANGER_REST;
		rev->stranger = rev->herald;
		hopseal_window_expect(km->mac, &rev->herald, rev->herald_wake_ms);
		rev->stranger_at = km->env->now + HOPSEAL_MAX(rest, (uint64_t)km->jobs->slowest_us *
									    STRANGER_REST_JOBS);
		begin_fetch(km, HOPSEAL_NO_LINK, rev->herald_version);
	} else {
		hopseal_count(km->env, HOPSEAL_REASON_NO_ENERGY);
	}
	rev->herald_version = 0;
}

/* Sources take turns, or a neighbour could keep out the list that names it by claiming a newer. */
void hopseal_revocation_service(struct hopseal_keymgmt *km)
{
	struct hopseal_revocation *rev = &km->revocation;
	int links = km->env->link_end;

	if (rev->step == HOPSEAL_LIST_FETCHING && hopseal_due(km->env, rev->give_up_at)) {
		drop_source(km, true);
	}
	for (int i = 0; i <= links && rev->step == HOPSEAL_LIST_IDLE; i++) {
		if (rev->turn < links) {
			try_neighbor(km, rev->turn++);
		} else {
			rev->turn = 0;
			try_herald(km);
		}
	}
}

static bool request_is_due(struct hopseal_keymgmt *km, int source)
{
	const struct hopseal_revocation *rev = &km->revocation;

	if (rev->step != HOPSEAL_LIST_FETCHING || rev->source != source) {
		return false;
	}
	hopseal_mac_defer(km->mac, source);
	return hopseal_mac_can_reach(km->mac, source) && hopseal_due(km->env, rev->retry_at);
}

static void put_request(struct hopseal_keymgmt *km, struct hopseal_message *message)
{
	struct hopseal_revocation *rev = &km->revocation;

	rev->retry_at =
		hopseal_after_about(km->env, hopseal_deliveries(km, rev->source, FETCH_RETRY));
	hopseal_cbor_put_int(&message->body, rev->incoming.version);
	hopseal_cbor_put_int(&message->body, rev->incoming.len);
	message->expects_answer = true;
}

bool hopseal_revocation_next(struct hopseal_keymgmt *km, int link, struct hopseal_message *message)
{
	struct hopseal_keymgmt_link *l = &km->links[link];
	bool gives = false;
	struct hopseal_writer *w;

	if (l->list_request != 0) {
		hopseal_mac_defer(km->mac, link);
		gives = hopseal_mac_can_reach(km->mac, link);
	}
	if (!gives && !request_is_due(km, link)) {
		return false;
	}
	w = hopseal_linksec_begin(km->linksec, message, HOPSEAL_TRAFFIC_CONTROL, link, NULL);
	hopseal_cbor_put_int(w, gives ? HOPSEAL_CONTROL_LIST_PART : HOPSEAL_CONTROL_LIST_GET);
	if (gives) {
		message->expects_answer = hopseal_list_put_part(km, w, l->list_request - 1U);
		l->list_request = 0;
	} else {
		put_request(km, message);
	}
	return true;
}

bool hopseal_revocation_next_open(struct hopseal_keymgmt *km, struct hopseal_message *message)
{
	static const struct hopseal_fragment header = {.type = HOPSEAL_OPEN_LIST_GET};

	if (!request_is_due(km, HOPSEAL_NO_LINK)) {
		return false;
	}
	hopseal_fragment_put(hopseal_linksec_begin(km->linksec, message, HOPSEAL_TRAFFIC_OPEN,
						   HOPSEAL_NO_LINK, &km->revocation.stranger),
			     &header);
	put_request(km, message);
	return true;
}

static enum hopseal_reason take_part(struct hopseal_keymgmt *km, int source,
				     struct hopseal_reader *r)
{
	struct hopseal_revocation *rev = &km->revocation;
	uint32_t version = hopseal_cbor_get_uint(r, UINT32_MAX);
	size_t offset = hopseal_cbor_get_uint(r, HOPSEAL_REVOCATION_MAX_SIZE);
	size_t total = hopseal_cbor_get_uint(r, HOPSEAL_REVOCATION_MAX_SIZE);
	struct hopseal_span part = hopseal_cbor_get_bytes(r);

	/* Only the last part may be short, which bounds how many requests one source can draw. */
	if (r->failed || offset >= total ||
	    part.len != HOPSEAL_MIN(total - offset, HOPSEAL_LIST_PART_SIZE)) {
		return HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
	if (rev->step != HOPSEAL_LIST_FETCHING || rev->source != source ||
	    version != rev->incoming.version || offset != rev->incoming.len) {
		return HOPSEAL_REASON_DUPLICATE;
	}
	memcpy(&rev->incoming.bytes[offset], part.data, part.len);
	rev->incoming.len += (uint16_t)part.len;
	rev->retry_at = km->env->now;
	if (rev->incoming.len == total && hopseal_list_submit(rev) != 0) {
		drop_source(km, false);
		return HOPSEAL_REASON_REVOCATION_INVALID;
	}
	return HOPSEAL_REASON_NONE;
}

/* Returns the offset that a request asks for, -EBADMSG, or -ENOENT if it is for another list. */
static int read_request(const struct hopseal_list *ours, struct hopseal_reader *r)
{
	uint32_t version = hopseal_cbor_get_uint(r, UINT32_MAX);
	uint32_t offset = hopseal_cbor_get_uint(r, HOPSEAL_REVOCATION_MAX_SIZE);

	if (r->failed || (version == ours->version && offset >= ours->len)) {
		return -EBADMSG;
	}
	return version == ours->version ? (int)offset : -ENOENT;
}

enum hopseal_reason hopseal_revocation_receive(struct hopseal_keymgmt *km, int link,
					       enum hopseal_control type, struct hopseal_reader *r)
{
	int offset;

	if (type == HOPSEAL_CONTROL_LIST_PART) {
		return take_part(km, link, r);
	}
	offset = read_request(&km->revocation.current, r);
	if (offset >= 0) {
		km->links[link].list_request = (uint16_t)(offset + 1);
	} else if (offset == -ENOENT) {
		km->links[link].hello_owed = true;
	}
	return offset == -EBADMSG ? HOPSEAL_REASON_MESSAGE_MALFORMED : HOPSEAL_REASON_NONE;
}

enum hopseal_reason hopseal_revocation_receive_open(struct hopseal_keymgmt *km,
						    const struct hopseal_fragment *fragment)
{
	struct hopseal_reader r = hopseal_reader_of(fragment->body);
	int offset;

	if (fragment->type == HOPSEAL_OPEN_LIST_PART) {
		return hopseal_addr_equal(&fragment->exchange.peer, &km->revocation.stranger)
			       ? take_part(km, HOPSEAL_NO_LINK, &r)
			       : HOPSEAL_REASON_HANDSHAKE_UNEXPECTED;
	}
	offset = read_request(&km->revocation.current, &r);
	if (offset < 0) {
		return offset == -EBADMSG ? HOPSEAL_REASON_MESSAGE_MALFORMED
					  : HOPSEAL_REASON_HANDSHAKE_UNEXPECTED;
	}
	return hopseal_guard_give_part(km, &fragment->exchange, (size_t)offset);
}
