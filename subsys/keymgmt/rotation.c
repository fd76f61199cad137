/* SPDX-License-Identifier: Apache-2.0 */

/*
 * When keys are replaced, and EDHOC_KeyUpdate.
 *
 * UPDATE means "I hold the successor of the key that secures this frame". The successor depends
 * only on that key, so two sides that start at once agree, and a repeat changes nothing.
 */

#include "keymgmt/internal.h"

#include "common/cbor.h"

/* In deliveries. */
#define UPDATE_RESEND   2
#define HANDSHAKE_RETRY 8

#define DOUBLINGS_MAX 8
#define PHASE_SHIFT   7

/* A key that cannot be replaced outlives its interval by this many more, and by a fixed time. */
#define OVERDUE_INTERVALS 2
#define OVERDUE_MIN       HOPSEAL_SECONDS(600)

static bool is_due(struct hopseal_keymgmt *km, int link, uint64_t since,
		   enum hopseal_setting setting)
{
	uint64_t interval = hopseal_interval(km->env, setting);

	return hopseal_due(km->env, since + (interval * km->links[link].phase >> PHASE_SHIFT));
}

static bool has_expired(struct hopseal_keymgmt *km, uint64_t since, enum hopseal_setting setting)
{
	uint64_t interval = hopseal_interval(km->env, setting);
	uint64_t overdue_at = since + interval * (1 + OVERDUE_INTERVALS);

	return hopseal_due(km->env, HOPSEAL_MAX(overdue_at, km->rescheduled_at) + OVERDUE_MIN);
}

static void try_later(struct hopseal_keymgmt *km, int link, uint32_t deliveries)
{
	struct hopseal_keymgmt_link *l = &km->links[link];

	l->rotate_at = hopseal_after_about(km->env, hopseal_deliveries(km, link, deliveries)
							    << l->rotate_tries);
	l->rotate_tries = HOPSEAL_MIN(l->rotate_tries + 1, DOUBLINGS_MAX);
}

/* One rotation at a time, and none until the peer has used the last key. */
static bool may_rotate(struct hopseal_keymgmt *km, int link)
{
	const struct hopseal_addr *peer = hopseal_linksec_peer(km->linksec, link);

	HOPSEAL_EACH_SESSION(km, s) {
		if (s->step != HOPSEAL_STEP_FREE && (s->initiator || s->exchange.secured) &&
		    hopseal_addr_equal(&s->exchange.peer, peer)) {
			return false;
		}
	}
	return hopseal_keymgmt_is_ready(km, link) &&
	       hopseal_linksec_key_index(km->linksec, link, HOPSEAL_KEY_PREVIOUS) == 0 &&
	       hopseal_due(km->env, km->links[link].rotate_at);
}

static bool prepare_update(struct hopseal_keymgmt *km, int link)
{
	struct hopseal_keymgmt_link *l = &km->links[link];
	uint8_t context[4];
	struct hopseal_writer w = hopseal_writer_of(context, sizeof(context));

	if (l->next_source == HOPSEAL_SOURCE_UPDATE) {
		return true;
	}
	hopseal_put_be(&w, l->generation + 1, sizeof(context));
	if (hopseal_edhoc_key_update(l->prk_out, hopseal_written(&w), l->next_prk_out) != 0 ||
	    !hopseal_links_derive(km, link, HOPSEAL_SOURCE_UPDATE)) {
		hopseal_links_close(km, link, HOPSEAL_REASON_CRYPTO_FAILED);
		return false;
	}
	return true;
}

void hopseal_keymgmt_rekey(struct hopseal_keymgmt *km, int link, bool full)
{
	km->links[link].handshake_asked |= full;
	km->links[link].update_asked |= !full;
}

static bool wants_update(struct hopseal_keymgmt *km, int link)
{
	const struct hopseal_keymgmt_link *l = &km->links[link];

	return l->update_asked || hopseal_linksec_is_worn(km->linksec, link) ||
	       is_due(km, link, l->keyed_at, HOPSEAL_SETTING_KEY_UPDATE_INTERVAL);
}

void hopseal_rotation_service(struct hopseal_keymgmt *km, int link)
{
	struct hopseal_keymgmt_link *l = &km->links[link];

	if (hopseal_linksec_is_spent(km->linksec, link) ||
	    has_expired(km, l->keyed_at, HOPSEAL_SETTING_KEY_UPDATE_INTERVAL) ||
	    has_expired(km, l->shaken_at, HOPSEAL_SETTING_HANDSHAKE_INTERVAL)) {
		hopseal_links_close(km, link, HOPSEAL_REASON_KEY_EXPIRED);
		return;
	}
	if (!l->handshake_asked &&
	    !is_due(km, link, l->shaken_at, HOPSEAL_SETTING_HANDSHAKE_INTERVAL)) {
		return;
	}
	/* After a failed handshake an update that is due goes first, so that keys still change. */
	if (!may_rotate(km, link) || (l->rotate_tries > 0 && wants_update(km, link))) {
		return;
	}
	/* A sleeper wakes for one frame, and a HELLO would take message_1's place. */
	if (!hopseal_mac_is_awake(km->mac, link) ||
	    (hopseal_mac_peer_sleep(km->mac, link) != 0 && (l->hello_owed || l->hello_wanted))) {
		hopseal_mac_defer(km->mac, link);
		return;
	}
	try_later(km, link, HANDSHAKE_RETRY);
	(void)hopseal_session_start(km, hopseal_linksec_peer(km->linksec, link), true,
				    HOPSEAL_CAUSE_OURS);
}

bool hopseal_rotation_next(struct hopseal_keymgmt *km, int link, struct hopseal_message *message)
{
	if (!wants_update(km, link) || !may_rotate(km, link)) {
		return false;
	}
	if (!hopseal_mac_can_reach(km->mac, link)) {
		hopseal_mac_defer(km->mac, link);
		return false;
	}
	if (!prepare_update(km, link)) {
		return false;
	}
	try_later(km, link, UPDATE_RESEND);
	hopseal_cbor_put_int(
		hopseal_linksec_begin(km->linksec, message, HOPSEAL_TRAFFIC_CONTROL, link, NULL),
		HOPSEAL_CONTROL_UPDATE);
	message->expects_answer = true;
	return true;
}

enum hopseal_reason hopseal_rotation_receive(struct hopseal_keymgmt *km, int link,
					     enum hopseal_key_slot key)
{
	const struct hopseal_session *ours =
		hopseal_session_ours(km, hopseal_linksec_peer(km->linksec, link));

	if (key == HOPSEAL_KEY_PREVIOUS) {
		return HOPSEAL_REASON_DUPLICATE;
	}
	/* Our handshake would replace the key that the peer is holding ready. */
	if (ours != NULL) {
		return HOPSEAL_REASON_HANDSHAKE_BUSY;
	}
	if (prepare_update(km, link)) {
		hopseal_links_switch(km, link);
	}
	return HOPSEAL_REASON_NONE;
}
