/* SPDX-License-Identifier: Apache-2.0 */

#include "linksec/linksec.h"

#include <errno.h>

/* Leaves a million frames in which to replace a key. */
#define COUNTER_WORN (UINT32_MAX - (1U << 20))

void hopseal_linksec_init(struct hopseal_linksec *ls, struct hopseal_env *env)
{
	ls->env = env;
}

int hopseal_linksec_find(const struct hopseal_linksec *ls, const struct hopseal_addr *peer)
{
	for (int link = 0; link < ls->env->link_end; link++) {
		if (ls->links[link].open && hopseal_addr_equal(&ls->links[link].peer, peer)) {
			return link;
		}
	}
	return HOPSEAL_NO_LINK;
}

void hopseal_linksec_open_link(struct hopseal_linksec *ls, int link,
			       const struct hopseal_addr *peer)
{
	ls->links[link] = (struct hopseal_linksec_link){.peer = *peer, .open = true};
	ls->env->link_end = HOPSEAL_MAX(ls->env->link_end, link + 1);
}

void hopseal_linksec_close_link(struct hopseal_linksec *ls, int link)
{
	hopseal_wipe(&ls->links[link], sizeof(ls->links[link]));
}

static void log_key(struct hopseal_linksec *ls, const struct hopseal_addr *peer,
		    const struct hopseal_key *key)
{
#ifdef CONFIG_HOPSEAL_KEY_LOG
	const struct hopseal_event event = {.type = HOPSEAL_EVENT_KEY,
					    .peer = peer,
					    .key = {.bytes = key->bytes, .index = key->index}};

	if (key->index != 0) {
		ls->env->emit(ls->env, &event, HOPSEAL_NO_LINK);
	}
#else
	(void)ls;
	(void)peer;
	(void)key;
#endif
}

void hopseal_linksec_set_next(struct hopseal_linksec *ls, int link, const struct hopseal_key *key)
{
	ls->links[link].keys[HOPSEAL_KEY_NEXT] = *key;
	log_key(ls, &ls->links[link].peer, key);
}

void hopseal_linksec_switch(struct hopseal_linksec *ls, int link)
{
	struct hopseal_key *keys = ls->links[link].keys;

	keys[HOPSEAL_KEY_PREVIOUS] = keys[HOPSEAL_KEY_CURRENT];
	keys[HOPSEAL_KEY_CURRENT] = keys[HOPSEAL_KEY_NEXT];
	hopseal_wipe(&keys[HOPSEAL_KEY_NEXT], sizeof(*keys));
	ls->links[link].tx_counter = 0;
}

void hopseal_linksec_set_peer_broadcast(struct hopseal_linksec *ls, int link,
					const struct hopseal_key *key)
{
	struct hopseal_key *held = &ls->links[link].keys[HOPSEAL_KEY_BROADCAST];
	uint32_t floor = hopseal_secret_equal(held->bytes, key->bytes, sizeof(key->bytes))
				 ? held->counter
				 : 0;

	*held = *key;
	held->counter = HOPSEAL_MAX(key->counter, floor);
}

void hopseal_linksec_set_broadcast(struct hopseal_linksec *ls, const struct hopseal_key *key)
{
	ls->broadcast = *key;
	log_key(ls, NULL, key);
}

bool hopseal_linksec_is_worn(const struct hopseal_linksec *ls, int link)
{
	if (link == HOPSEAL_NO_LINK) {
		return ls->broadcast.counter >= COUNTER_WORN;
	}
	return ls->links[link].tx_counter >= COUNTER_WORN;
}

static uint8_t level_for(const struct hopseal_linksec *ls, enum hopseal_traffic traffic)
{
	uint8_t level = (uint8_t)ls->env->settings[HOPSEAL_SETTING_SECURITY_LEVEL];

	switch (traffic) {
	case HOPSEAL_TRAFFIC_OPEN:
	case HOPSEAL_TRAFFIC_OPEN_ONCE:
		return 0;
	case HOPSEAL_TRAFFIC_BEACON:
		return level & HOPSEAL_LEVEL_MIC_MASK;
	case HOPSEAL_TRAFFIC_DATA:
	case HOPSEAL_TRAFFIC_POLL:
		return level;
	default:
		return level | HOPSEAL_LEVEL_ENCRYPTED;
	}
}

bool hopseal_linksec_suffices(const struct hopseal_linksec *ls, uint8_t level,
			      enum hopseal_traffic traffic)
{
	uint8_t needed = level_for(ls, traffic);

	return hopseal_mic_size(level) >= hopseal_mic_size(needed) &&
	       (level & HOPSEAL_LEVEL_ENCRYPTED) >= (needed & HOPSEAL_LEVEL_ENCRYPTED);
}

size_t hopseal_linksec_room(const struct hopseal_linksec *ls, enum hopseal_traffic traffic)
{
	uint8_t level = level_for(ls, traffic);

	return HOPSEAL_PAYLOAD_MAX -
	       (level == 0 ? 0 : HOPSEAL_SECURITY_HEADER_SIZE + hopseal_mic_size(level));
}

struct hopseal_writer *hopseal_linksec_begin(const struct hopseal_linksec *ls,
					     struct hopseal_message *message,
					     enum hopseal_traffic traffic, int link,
					     const struct hopseal_addr *peer)
{
	size_t headers = traffic == HOPSEAL_TRAFFIC_DATA ? 0 : HOPSEAL_UDP_OVERHEAD;

	message->traffic = traffic;
	message->link = link;
	message->expects_answer = false;
	message->more = false;
	message->searches = false;
	message->call_ms = 0;
	message->token = NULL;
	message->peer = link == HOPSEAL_NO_LINK ? *peer : ls->links[link].peer;
	message->body =
		hopseal_writer_of(message->buffer, hopseal_linksec_room(ls, traffic) - headers);
	return &message->body;
}

enum hopseal_reason hopseal_linksec_seal(struct hopseal_linksec *ls, struct hopseal_writer *w,
					 struct hopseal_frame *frame, enum hopseal_traffic traffic,
					 int link, struct hopseal_span payload)
{
	bool broadcast = hopseal_frame_is_broadcast(frame);
	const struct hopseal_key *key = &ls->broadcast;
	uint32_t *counter = &ls->broadcast.counter;
	int err;

	frame->source = ls->env->addr;
	frame->pan_id = ls->env->pan_id;
	frame->level = level_for(ls, traffic);
	frame->ack_request = !broadcast && traffic != HOPSEAL_TRAFFIC_OPEN_ONCE;
	if (frame->level != 0) {
		if (!broadcast) {
			key = &ls->links[link].keys[HOPSEAL_KEY_CURRENT];
			counter = &ls->links[link].tx_counter;
		}
		if (key->index == 0 || *counter == UINT32_MAX) {
			return HOPSEAL_REASON_KEY_EXPIRED;
		}
		frame->key_index = key->index;
		frame->counter = (*counter)++;
	}
	err = hopseal_frame_seal(w, frame, frame->level == 0 ? NULL : key->bytes, payload);
	if (err != 0) {
		return err == -EMSGSIZE ? HOPSEAL_REASON_TOO_BIG : HOPSEAL_REASON_CRYPTO_FAILED;
	}
	return HOPSEAL_REASON_NONE;
}

/* Indexes are derived, so two keys of a link may share one: each match is tried. */
static enum hopseal_reason authenticate(const struct hopseal_linksec_link *link,
					struct hopseal_span bytes, size_t len,
					struct hopseal_rx *rx)
{
	bool broadcast = hopseal_frame_is_broadcast(&rx->frame);
	enum hopseal_reason reason = HOPSEAL_REASON_UNKNOWN_KEY;

	for (enum hopseal_key_slot slot = HOPSEAL_KEY_CURRENT; slot < HOPSEAL_KEY_SLOTS; slot++) {
		const struct hopseal_key *key = &link->keys[slot];
		int err;

		if (key->index != rx->frame.key_index ||
		    (slot == HOPSEAL_KEY_BROADCAST) != broadcast) {
			continue;
		}
		err = hopseal_frame_open(bytes, len, &rx->frame, key->bytes, rx->buffer);
		if (err == 0) {
			rx->key = slot;
			return HOPSEAL_REASON_NONE;
		}
		/* Our own failure is no sign of forgery. */
		if (err != -EBADMSG) {
			return HOPSEAL_REASON_CRYPTO_FAILED;
		}
		reason = HOPSEAL_REASON_BAD_MIC;
	}
	return reason;
}

static enum hopseal_reason accept(struct hopseal_linksec *ls, int link, struct hopseal_rx *rx)
{
	struct hopseal_key *keys = ls->links[link].keys;
	uint32_t expected = keys[rx->key].counter;

	if (rx->frame.counter + 1 == expected && rx->key != HOPSEAL_KEY_BROADCAST) {
		rx->link = link;
		return HOPSEAL_REASON_DUPLICATE;
	}
	if (rx->frame.counter < expected) {
		return HOPSEAL_REASON_REPLAY;
	}
	rx->link = link;
	keys[rx->key].counter = rx->frame.counter + 1;
	if (rx->key == HOPSEAL_KEY_NEXT) {
		hopseal_linksec_switch(ls, link);
	}
	if (rx->key == HOPSEAL_KEY_NEXT || rx->key == HOPSEAL_KEY_CURRENT) {
		hopseal_wipe(&keys[HOPSEAL_KEY_PREVIOUS], sizeof(*keys));
	}
	return HOPSEAL_REASON_NONE;
}

static bool is_for_us(const struct hopseal_env *env, const struct hopseal_frame *frame)
{
	return frame->pan_id == env->pan_id && hopseal_addr_is_node(&frame->source) &&
	       !hopseal_addr_equal(&frame->source, &env->addr) &&
	       (hopseal_frame_is_broadcast(frame) ||
		hopseal_addr_equal(&frame->destination, &env->addr));
}

enum hopseal_reason hopseal_linksec_open(struct hopseal_linksec *ls, struct hopseal_span bytes,
					 struct hopseal_rx *rx)
{
	struct hopseal_reader r = hopseal_reader_of(bytes);
	struct hopseal_frame *frame = &rx->frame;
	struct hopseal_span payload;
	enum hopseal_reason reason;
	bool encrypted;
	int link;

	rx->link = HOPSEAL_NO_LINK;
	rx->key = HOPSEAL_KEY_CURRENT;
	rx->payload = hopseal_span_of(NULL, 0);
	hopseal_frame_get_header(&r, frame);
	hopseal_require(&r,
			bytes.len <= HOPSEAL_FRAME_MAX && r.left >= hopseal_mic_size(frame->level));
	payload = hopseal_take(&r, r.left - hopseal_mic_size(frame->level));
	if (r.failed || (frame->poll && payload.len > 0)) {
		return HOPSEAL_REASON_FRAME_MALFORMED;
	}
	if (!is_for_us(ls->env, frame)) {
		return HOPSEAL_REASON_FRAME_MISADDRESSED;
	}
	encrypted = (frame->level & HOPSEAL_LEVEL_ENCRYPTED) != 0;
	if (!encrypted) {
		rx->payload = payload;
	}
	if (frame->level == 0) {
		return HOPSEAL_REASON_UNSECURED;
	}
	if (!hopseal_linksec_suffices(ls, frame->level,
				      hopseal_frame_is_broadcast(frame) ? HOPSEAL_TRAFFIC_BEACON
									: HOPSEAL_TRAFFIC_DATA)) {
		return HOPSEAL_REASON_LEVEL_TOO_LOW;
	}
	link = hopseal_linksec_find(ls, &frame->source);
	if (link == HOPSEAL_NO_LINK) {
		return HOPSEAL_REASON_UNKNOWN_KEY;
	}
	reason = authenticate(&ls->links[link], bytes, payload.len, rx);
	if (reason == HOPSEAL_REASON_NONE) {
		reason = accept(ls, link, rx);
	}
	if (reason == HOPSEAL_REASON_NONE && encrypted) {
		rx->payload = hopseal_span_of(rx->buffer, payload.len);
	}
	return reason;
}
