/* SPDX-License-Identifier: Apache-2.0 */

/*
 * HELLO confirms a new key and shows that a link is alive. It carries the sender's broadcast key,
 * the versions of its signed objects, the address of its sink and how it sleeps. It is repeated
 * until an answer shows that it arrived.
 */

#include "keymgmt/internal.h"

#include "common/cbor.h"

/* In deliveries: a HELLO and its answer. */
#define RESEND_FIRST     2
#define RESEND_DOUBLINGS 7
#define ENTROPY_RETRY    HOPSEAL_SECONDS(5)

#define CAPABILITIES                                                                               \
	(HOPSEAL_CAPABILITY_VERSION | HOPSEAL_CAPABILITY_PUSH_BACK |                               \
	 (HOPSEAL_HAS_WINDOWS ? HOPSEAL_CAPABILITY_WINDOWS : 0))

void hopseal_hello_ask(struct hopseal_keymgmt *km, int link)
{
	km->links[link].hello_wanted = true;
	km->links[link].hello_tries = 0;
	km->links[link].hello_at = km->env->now;
}

static bool knows_sink(const struct hopseal_keymgmt *km)
{
	static const struct hopseal_addr none;

	return !hopseal_addr_equal(&km->sink, &none);
}

/* Whether the peer could have us for its parent, and not know our sink from our credential. */
static bool names_sink_to(const struct hopseal_keymgmt *km, int link)
{
	return km->env->role == HOPSEAL_ROLE_ROUTER &&
	       km->links[link].claims.role != HOPSEAL_ROLE_SINK;
}

/* Takes the sink of a link that leads to our parent, and passes it on. */
static void follow_sink(struct hopseal_keymgmt *km, const struct hopseal_keymgmt_link *l)
{
	if (l->use != HOPSEAL_LINK_PARENT || hopseal_addr_equal(&km->sink, &l->sink)) {
		return;
	}
	km->sink = l->sink;
	for (int link = 0; link < km->env->link_end; link++) {
		if (hopseal_linksec_is_up(km->linksec, link) && names_sink_to(km, link)) {
			hopseal_hello_ask(km, link);
		}
	}
}

void hopseal_keymgmt_set_use(struct hopseal_keymgmt *km, int link, enum hopseal_link_use use)
{
	km->links[link].use = (uint8_t)use;
	follow_sink(km, &km->links[link]);
}

bool hopseal_keymgmt_may_be_sink(const struct hopseal_keymgmt *km, const struct hopseal_addr *addr)
{
	int link = hopseal_linksec_find(km->linksec, addr);

	if (link != HOPSEAL_NO_LINK) {
		return km->links[link].claims.role == HOPSEAL_ROLE_SINK;
	}
	return !knows_sink(km) || hopseal_addr_equal(addr, &km->sink);
}

bool hopseal_hello_next(struct hopseal_keymgmt *km, int link, struct hopseal_message *message)
{
	const struct hopseal_key *broadcast = hopseal_linksec_broadcast(km->linksec);
	struct hopseal_keymgmt_link *l = &km->links[link];
	struct hopseal_writer *w;
	uint64_t uptime_ms;
	bool more;

	if (!l->hello_owed && !(l->hello_wanted && hopseal_due(km->env, l->hello_at))) {
		return false;
	}
	if (!hopseal_mac_can_reach(km->mac, link)) {
		hopseal_mac_defer(km->mac, link);
		return false;
	}
	more = hopseal_keymgmt_has_more_versions(km);
	uptime_ms = (km->env->now - km->env->started_at) / HOPSEAL_MS(1);
	w = hopseal_linksec_begin(km->linksec, message, HOPSEAL_TRAFFIC_CONTROL, link, NULL);
	hopseal_cbor_put_int(w, HOPSEAL_CONTROL_HELLO);
	hopseal_cbor_put_bool(w, l->hello_wanted);
	hopseal_cbor_put_int(w,
			     hopseal_linksec_key_index(km->linksec, link, HOPSEAL_KEY_BROADCAST));
	hopseal_cbor_put_int(w, broadcast->index);
	hopseal_cbor_put_bytes(w, broadcast->bytes, sizeof(broadcast->bytes));
	hopseal_cbor_put_int(w, broadcast->counter);
	hopseal_cbor_put_int(w, hopseal_keymgmt_list_version(km));
	hopseal_cbor_put_int(w, (int64_t)HOPSEAL_MIN(uptime_ms, UINT32_MAX));
	hopseal_cbor_put_int(w, (int64_t)(hopseal_mac_own_sleep(km->mac) / HOPSEAL_MS(1)));
	hopseal_cbor_put_int(w, CAPABILITIES);
	if (names_sink_to(km, link) && knows_sink(km)) {
		hopseal_cbor_put_bytes(w, km->sink.bytes, sizeof(km->sink.bytes));
	} else if (hopseal_window_own_ms(km->mac) != 0 || more) {
		hopseal_cbor_put_bytes(w, NULL, 0);
	}
	if (hopseal_window_own_ms(km->mac) != 0 || more) {
		hopseal_cbor_put_int(w, hopseal_window_own_ms(km->mac));
	}
	if (more) {
		hopseal_keymgmt_put_more_versions(km, w);
	}
	message->expects_answer = l->hello_wanted;

	l->hello_owed = false;
	if (l->hello_wanted) {
		l->hello_at = hopseal_after_about(
			km->env, hopseal_deliveries(km, link, RESEND_FIRST) << l->hello_tries);
		l->hello_tries = HOPSEAL_MIN(l->hello_tries + 1, RESEND_DOUBLINGS);
	}
	return true;
}

/* A trailing item never spoils its message: one that is absent or of another kind promises nothing.
 */
static void take_trailing(struct hopseal_keymgmt *km, int link, struct hopseal_reader rest,
			  bool first)
{
	struct hopseal_keymgmt_link *l = &km->links[link];
	struct hopseal_span sink;
	uint32_t wake_ms;

	l->capabilities = hopseal_cbor_get_uint(&rest, UINT32_MAX);
	sink = hopseal_cbor_get_bytes(&rest);
	wake_ms = hopseal_cbor_get_uint(&rest, HOPSEAL_WAKE_MAX_MS);
	hopseal_keymgmt_get_more_versions(&rest, &l->versions);
	if (l->claims.role != HOPSEAL_ROLE_ROUTER || wake_ms < HOPSEAL_WAKE_MIN_MS) {
		wake_ms = 0;
	}
	hopseal_aim_greeted(km->mac, link, (uint16_t)wake_ms, first);
	l->sink = (struct hopseal_addr){0};
	if (sink.len == sizeof(l->sink.bytes)) {
		memcpy(l->sink.bytes, sink.data, sink.len);
	}
	if (l->claims.role == HOPSEAL_ROLE_SINK) {
		l->sink = *hopseal_linksec_peer(km->linksec, link);
	}
	follow_sink(km, l);
}

enum hopseal_reason hopseal_hello_receive(struct hopseal_keymgmt *km, int link,
					  enum hopseal_key_slot key, struct hopseal_reader *r,
					  struct hopseal_greeting *greeting)
{
	struct hopseal_keymgmt_link *l = &km->links[link];
	bool wants_answer = hopseal_cbor_get_bool(r);
	uint32_t holds = hopseal_cbor_get_uint(r, UINT8_MAX);
	struct hopseal_key theirs;
	uint32_t list_version;
	uint32_t poll_ms;
	uint64_t uptime;

	theirs.index = (uint8_t)hopseal_cbor_get_uint(r, UINT8_MAX);
	hopseal_cbor_get_fixed(r, theirs.bytes, sizeof(theirs.bytes));
	theirs.counter = hopseal_cbor_get_uint(r, UINT32_MAX);
	list_version = hopseal_cbor_get_uint(r, UINT32_MAX);
	uptime = HOPSEAL_MS(hopseal_cbor_get_uint(r, UINT32_MAX));
	poll_ms = hopseal_cbor_get_uint(r, l->claims.role == HOPSEAL_ROLE_LEAF ? HOPSEAL_POLL_MAX_MS
									       : 0);

	/* One under the previous key was sent before the peer switched, and another will follow. */
	if (!r->failed && key != HOPSEAL_KEY_PREVIOUS) {
		hopseal_linksec_set_peer_broadcast(km->linksec, link, &theirs);
		hopseal_mac_set_peer_sleep(km->mac, link, poll_ms);
		l->versions.of[HOPSEAL_OBJECT_LIST] = list_version;
		l->has_news = true;
		l->hello_owed |= wants_answer;
		l->hello_wanted = holds != hopseal_linksec_broadcast(km->linksec)->index;
		greeting->first = !l->greeted;
		greeting->booted_at = km->env->now - HOPSEAL_MIN(uptime, km->env->now);
		l->greeted = true;
		take_trailing(km, link, *r, greeting->first);
	}
	/* A message_1 that the peer sent before it had this key has nobody behind it any more. */
	if (greeting->first) {
		hopseal_session_end_all(km, hopseal_linksec_peer(km->linksec, link), NULL, false);
	}
	hopseal_wipe(&theirs, sizeof(theirs));
	return r->failed ? HOPSEAL_REASON_MESSAGE_MALFORMED : HOPSEAL_REASON_NONE;
}

void hopseal_keymgmt_greet_all(struct hopseal_keymgmt *km)
{
	for (int link = 0; link < km->env->link_end; link++) {
		if (hopseal_linksec_is_up(km->linksec, link)) {
			hopseal_hello_ask(km, link);
		}
	}
}

void hopseal_hello_new_broadcast_key(struct hopseal_keymgmt *km)
{
	uint64_t interval = hopseal_interval(km->env, HOPSEAL_SETTING_HANDSHAKE_INTERVAL);
	bool had_key = hopseal_linksec_broadcast(km->linksec)->index != 0;
	struct hopseal_key key = {0};
	bool made = hopseal_entropy(km->env, key.bytes, sizeof(key.bytes));

	/* With no entropy the old key still goes: a revoked node may hold it. */
	if (made) {
		km->broadcast_index = 1 + km->broadcast_index % UINT8_MAX;
		key.index = km->broadcast_index;
	}
	km->broadcast_at = made ? hopseal_after_about(km->env, interval / 8) + interval / 4 * 3
				: hopseal_after(km->env, ENTROPY_RETRY);
	hopseal_linksec_set_broadcast(km->linksec, &key);
	hopseal_wipe(&key, sizeof(key));
	if (made || had_key) {
		hopseal_keymgmt_greet_all(km);
	}
}
