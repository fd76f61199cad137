/* SPDX-License-Identifier: Apache-2.0 */

/* The entry points of key management that only hand work to its parts. */

#include "keymgmt/internal.h"

#include <errno.h>

int hopseal_keymgmt_init(struct hopseal_keymgmt *km, struct hopseal_env *env,
			 struct hopseal_linksec *linksec, struct hopseal_mac *mac,
			 struct hopseal_jobs *jobs, const struct hopseal_identity *identity)
{
	km->env = env;
	km->linksec = linksec;
	km->mac = mac;
	km->jobs = jobs;
	km->identity = *identity;
	km->broadcast_index = (uint8_t)hopseal_random(env, UINT8_MAX);
	if (!hopseal_entropy(env, km->guard.cookie_key, sizeof(km->guard.cookie_key))) {
		return -EIO;
	}
	return hopseal_objects_load(km);
}

void hopseal_keymgmt_forget(struct hopseal_keymgmt *km)
{
	hopseal_wipe(&km->identity, sizeof(km->identity));
	hopseal_wipe(km->links, sizeof(km->links));
	hopseal_wipe(km->sessions, sizeof(km->sessions));
	hopseal_wipe(&km->guard, sizeof(km->guard));
	hopseal_wipe(&km->spare, sizeof(km->spare));
}

void hopseal_keymgmt_service(struct hopseal_keymgmt *km)
{
	/* The interval may have been shortened since the key was made. */
	km->broadcast_at = HOPSEAL_MIN(
		km->broadcast_at,
		km->env->now + hopseal_interval(km->env, HOPSEAL_SETTING_HANDSHAKE_INTERVAL));
	if (hopseal_due(km->env, km->broadcast_at) ||
	    hopseal_linksec_is_worn(km->linksec, HOPSEAL_NO_LINK)) {
		hopseal_hello_new_broadcast_key(km);
	}
	HOPSEAL_EACH_SESSION(km, s) {
		if (s->step != HOPSEAL_STEP_FREE) {
			hopseal_session_service(km, s);
		}
	}
	for (int link = 0; link < km->env->link_end; link++) {
		if (hopseal_linksec_is_open(km->linksec, link)) {
			hopseal_links_service(km, link);
		}
		if (hopseal_linksec_is_up(km->linksec, link)) {
			hopseal_rotation_service(km, link);
		}
	}
	hopseal_session_watch_store(km);
	hopseal_move_service(km);
	hopseal_spreading_service(km);
}

bool hopseal_keymgmt_next_message(struct hopseal_keymgmt *km, struct hopseal_message *message)
{
	for (int link = 0; link < km->env->link_end; link++) {
		if (hopseal_linksec_is_up(km->linksec, link) &&
		    (hopseal_hello_next(km, link, message) ||
		     hopseal_rotation_next(km, link, message) ||
		     hopseal_spreading_next(km, link, message))) {
			return true;
		}
	}
	HOPSEAL_EACH_SESSION(km, s) {
		if (!hopseal_session_answers_stranger(s) && hopseal_session_next(km, s, message)) {
			return true;
		}
	}
	return false;
}

bool hopseal_keymgmt_next_notice(struct hopseal_keymgmt *km, struct hopseal_message *message)
{
	if (hopseal_spreading_next_open(km, message) || hopseal_guard_next(km, message)) {
		return true;
	}
	HOPSEAL_EACH_SESSION(km, s) {
		if (hopseal_session_next(km, s, message)) {
			return true;
		}
	}
	return false;
}

enum hopseal_reason hopseal_keymgmt_control(struct hopseal_keymgmt *km, int link,
					    enum hopseal_key_slot key, enum hopseal_control type,
					    struct hopseal_reader *r,
					    struct hopseal_greeting *greeting)
{
	switch (type) {
	case HOPSEAL_CONTROL_HELLO:
		return hopseal_hello_receive(km, link, key, r, greeting);
	case HOPSEAL_CONTROL_UPDATE:
		return hopseal_rotation_receive(km, link, key);
	case HOPSEAL_CONTROL_LIST_GET:
	case HOPSEAL_CONTROL_LIST_PART:
		return hopseal_spreading_receive(km, link, type, r);
	default:
		return HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
}

void hopseal_keymgmt_drop(struct hopseal_keymgmt *km, int link)
{
	hopseal_links_close(km, link, HOPSEAL_REASON_EVICTED);
}

int hopseal_keymgmt_connect(struct hopseal_keymgmt *km, const struct hopseal_addr *peer,
			    bool urgent)
{
	int link = hopseal_linksec_find(km->linksec, peer);

	if (!hopseal_addr_is_node(peer) || hopseal_addr_equal(peer, &km->env->addr)) {
		return -EINVAL;
	}
	if ((link != HOPSEAL_NO_LINK && !km->links[link].doubted) ||
	    hopseal_session_ours(km, peer) != NULL) {
		return -EALREADY;
	}
	if (!hopseal_links_admits(km, peer, true, urgent)) {
		return -ENOSPC;
	}
	return hopseal_session_start(km, peer, false,
				     urgent ? HOPSEAL_CAUSE_URGENT : HOPSEAL_CAUSE_OURS);
}
