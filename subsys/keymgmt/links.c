/* SPDX-License-Identifier: Apache-2.0 */

/* The table of links: who gets a slot, how a key enters it, and when a link ends. */

#include "keymgmt/internal.h"

/* From the exporter's private range. */
#define LABEL_LINK_KEY 32768

/* A new link is not evicted before the mesh has had time to put it to use. */
#define GRACE            HOPSEAL_SECONDS(5)
/* How long a responder keeps a key for a new peer who never uses it. */
#define UNCONFIRMED_LIFE HOPSEAL_SECONDS(30)
#define SILENCE_MAX      HOPSEAL_SECONDS(CONFIG_HOPSEAL_LINK_TIMEOUT_S)
/* A third of this is more than the frames between reports, so a sleeper seldom has to ask. */
#define SILENT_POLLS     120
/* A child that has missed so many polls, or its regular HELLO, makes way for a newcomer. */
#define MISSED_POLLS     4
#define MISSED_SLACK     HOPSEAL_SECONDS(30)
/* How long after its search a stranded router may displace a leaf. */
#define STRANDED_LIFE    HOPSEAL_SECONDS(20)

/* A doubted peer has this many fifths of a delivery to answer. Hints are then ignored a while. */
#define DOUBT_ANSWER 16
#define DOUBT_REST   HOPSEAL_SECONDS(1)

/* Deliveries from one handshake with a doubted peer to the next. Only a parent gets more tries. */
#define DOUBT_RETRY      5
#define DOUBT_DOUBLINGS  3
/* A sink that has rebooted hears first from those that need it as a parent. */
#define SPARE_SINK_DELAY HOPSEAL_SECONDS(30)

struct census {
	int open;
	/* Live children, and links too new to judge. */
	int held;
	int free;
	/* The longest silent among the spare links, the leaves, and all but the parent's. */
	int spare;
	int leaf;
	int any;
};

static void keep_quieter(const struct hopseal_keymgmt *km, int *quietest, int link)
{
	if (*quietest == HOPSEAL_NO_LINK ||
	    km->links[link].heard_at < km->links[*quietest].heard_at) {
		*quietest = link;
	}
}

static bool is_live_child(const struct hopseal_keymgmt *km, int link)
{
	uint64_t poll = hopseal_mac_peer_sleep(km->mac, link);
	uint64_t silence = poll == 0 ? SILENCE_MAX / 3 : MISSED_POLLS * poll;

	return km->links[link].use == HOPSEAL_LINK_CHILD &&
	       km->env->now < km->links[link].heard_at + silence + MISSED_SLACK;
}

static struct census take_census(const struct hopseal_keymgmt *km)
{
	struct census c = {.free = HOPSEAL_NO_LINK,
			   .spare = HOPSEAL_NO_LINK,
			   .leaf = HOPSEAL_NO_LINK,
			   .any = HOPSEAL_NO_LINK};

	for (int link = HOPSEAL_LINKS - 1; link >= 0; link--) {
		const struct hopseal_keymgmt_link *l = &km->links[link];

		if (!hopseal_linksec_is_open(km->linksec, link)) {
			c.free = link;
			continue;
		}
		c.open++;
		if (l->use == HOPSEAL_LINK_PARENT) {
			continue;
		}
		keep_quieter(km, &c.any, link);
		if (l->claims.role == HOPSEAL_ROLE_LEAF) {
			keep_quieter(km, &c.leaf, link);
		}
		if (is_live_child(km, link) || km->env->now < l->shaken_at + GRACE) {
			c.held++;
		} else {
			keep_quieter(km, &c.spare, link);
		}
	}
	return c;
}

/*
 * A slot for a new peer, which may have to be emptied first. A router keeps one for its parent. An
 * urgent peer is a parent that we need, or a router that calls on us: it brings slots of its own.
 */
static int choose_slot(const struct hopseal_keymgmt *km, bool initiator, bool urgent)
{
	int max = km->env->settings[HOPSEAL_SETTING_MAX_NEIGHBORS];
	struct census c = take_census(km);

	if (!initiator && c.held >= max - (km->env->role != HOPSEAL_ROLE_SINK)) {
		return urgent ? c.leaf : HOPSEAL_NO_LINK;
	}
	if (c.open < max) {
		return c.free;
	}
	return c.spare == HOPSEAL_NO_LINK && urgent ? c.any : c.spare;
}

bool hopseal_links_admits(const struct hopseal_keymgmt *km, const struct hopseal_addr *peer,
			  bool initiator, bool urgent)
{
	bool stranded = !initiator && km->env->now < km->stranded_until &&
			hopseal_addr_equal(peer, &km->stranded);

	return hopseal_linksec_find(km->linksec, peer) != HOPSEAL_NO_LINK ||
	       choose_slot(km, initiator, urgent || stranded) != HOPSEAL_NO_LINK;
}

bool hopseal_keymgmt_expect_router(struct hopseal_keymgmt *km, const struct hopseal_addr *peer)
{
	km->stranded = *peer;
	km->stranded_until = km->env->now + STRANDED_LIFE;
	return choose_slot(km, false, true) != HOPSEAL_NO_LINK;
}

bool hopseal_keymgmt_has_room(const struct hopseal_keymgmt *km)
{
	return choose_slot(km, false, false) != HOPSEAL_NO_LINK;
}

bool hopseal_keymgmt_is_ready(const struct hopseal_keymgmt *km, int link)
{
	return km->links[link].greeted && !km->links[link].doubted;
}

void hopseal_links_close(struct hopseal_keymgmt *km, int link, enum hopseal_reason reason)
{
	struct hopseal_addr peer = *hopseal_linksec_peer(km->linksec, link);
	const struct hopseal_event event = {
		.type = HOPSEAL_EVENT_LINK_DOWN, .peer = &peer, .reason = reason};
	bool was_up = hopseal_linksec_is_up(km->linksec, link);

	hopseal_session_end_all(km, &peer, NULL, true);
	hopseal_objects_link_closed(km, link);
	hopseal_mac_forget(km->mac, link);
	hopseal_linksec_close_link(km->linksec, link);
	hopseal_wipe(&km->links[link], sizeof(km->links[link]));
	hopseal_count(km->env, reason);
	if (was_up) {
		km->env->emit(km->env, &event, link);
	}
}

bool hopseal_links_derive(struct hopseal_keymgmt *km, int link, enum hopseal_key_source source)
{
	const struct hopseal_addr *ours = &km->env->addr;
	const struct hopseal_addr *theirs = hopseal_linksec_peer(km->linksec, link);
	bool ours_first = memcmp(ours->bytes, theirs->bytes, sizeof(ours->bytes)) < 0;
	uint8_t context[2 * sizeof(ours->bytes) + 2];
	struct hopseal_writer w = hopseal_writer_of(context, sizeof(context));
	uint8_t material[HOPSEAL_KEY_SIZE + 1];
	struct hopseal_key key = {0};
	int err;

	hopseal_put(&w, (ours_first ? ours : theirs)->bytes, sizeof(ours->bytes));
	hopseal_put(&w, (ours_first ? theirs : ours)->bytes, sizeof(ours->bytes));
	hopseal_put_be(&w, km->env->pan_id, 2);
	err = hopseal_edhoc_exporter(km->links[link].next_prk_out, LABEL_LINK_KEY,
				     hopseal_written(&w), material, sizeof(material));
	if (err == 0) {
		memcpy(key.bytes, material, sizeof(key.bytes));
		key.index = 1 + material[HOPSEAL_KEY_SIZE] % UINT8_MAX;
	}
	km->links[link].next_source = (uint8_t)(err == 0 ? source : HOPSEAL_SOURCE_NONE);
	hopseal_linksec_set_next(km->linksec, link, &key);
	hopseal_wipe(material, sizeof(material));
	hopseal_wipe(&key, sizeof(key));
	return err == 0;
}

/* The bookkeeping for a next key that linksec has just made current. */
static void key_in_use(struct hopseal_keymgmt *km, int link)
{
	struct hopseal_keymgmt_link *l = &km->links[link];
	struct hopseal_event event = {
		.type = HOPSEAL_EVENT_LINK_UPDATED,
		.peer = hopseal_linksec_peer(km->linksec, link),
		.link = {.role = (enum hopseal_role)l->claims.role,
			 .key_index =
				 hopseal_linksec_key_index(km->linksec, link, HOPSEAL_KEY_CURRENT)},
	};

	l->generation++;
	if (l->next_source != HOPSEAL_SOURCE_UPDATE) {
		event.type = l->phase == 0 ? HOPSEAL_EVENT_LINK_UP : HOPSEAL_EVENT_LINK_REKEYED;
		/* The leader goes in the last fifth of an interval, and its peer just after it. */
		l->phase = (uint8_t)(l->leads ? 104 + hopseal_random(km->env, 24)
					      : 136 + hopseal_random(km->env, 16));
		hopseal_budget_proved(km->mac, l->leads);
		l->generation = 0;
		l->shaken_at = km->env->now;
		l->handshake_asked = false;
		l->greeted = l->greeted && l->next_source == HOPSEAL_SOURCE_REKEY;
		hopseal_session_end_all(km, event.peer, NULL, false);
	}
	memcpy(l->prk_out, l->next_prk_out, sizeof(l->prk_out));
	hopseal_wipe(l->next_prk_out, sizeof(l->next_prk_out));
	l->next_source = HOPSEAL_SOURCE_NONE;
	l->keyed_at = km->env->now;
	l->heard_at = km->env->now;
	l->rotate_at = km->env->now;
	l->rotate_tries = 0;
	l->update_asked = false;
	l->doubted = false;
	l->doubt_at = km->env->now;
	km->env->emit(km->env, &event, link);
}

void hopseal_links_switch(struct hopseal_keymgmt *km, int link)
{
	hopseal_linksec_switch(km->linksec, link);
	hopseal_hello_ask(km, link);
	key_in_use(km, link);
}

static int claim_slot(struct hopseal_keymgmt *km, const struct hopseal_session *s)
{
	int link = hopseal_linksec_find(km->linksec, &s->exchange.peer);

	if (link != HOPSEAL_NO_LINK &&
	    km->links[link].claims.serial == s->credential.claims.serial) {
		return link;
	}
	/* A new credential starts a new link, so that no key outlives the one that it came from. */
	if (link == HOPSEAL_NO_LINK) {
		link = choose_slot(km, s->initiator,
				   s->initiator ? s->cause == HOPSEAL_CAUSE_URGENT
						: s->credential.claims.role == HOPSEAL_ROLE_ROUTER);
	}
	if (link == HOPSEAL_NO_LINK) {
		return link;
	}
	if (hopseal_linksec_is_open(km->linksec, link)) {
		hopseal_links_close(km, link, HOPSEAL_REASON_EVICTED);
	}
	hopseal_linksec_open_link(km->linksec, link, &s->exchange.peer);
	hopseal_aim_link_opened(km->mac, link);
	km->links[link].shaken_at = km->env->now;
	return link;
}

enum hopseal_reason hopseal_links_install(struct hopseal_keymgmt *km,
					  const struct hopseal_session *s)
{
	int link = claim_slot(km, s);
	struct hopseal_keymgmt_link *l;

	if (link == HOPSEAL_NO_LINK) {
		return HOPSEAL_REASON_TABLE_FULL;
	}
	l = &km->links[link];
	l->claims = s->credential.claims;
	l->by_former = s->issuer != 0;
	l->leads = s->initiator;
	l->heard_at = km->env->now;
	/* Leave the peer time to use this key before an update takes its place. */
	l->rotate_at = km->env->now + UNCONFIRMED_LIFE;
	if (hopseal_edhoc_prk_out(&s->edhoc, l->next_prk_out) != 0 ||
	    !hopseal_links_derive(km, link,
				  s->exchange.secured ? HOPSEAL_SOURCE_REKEY
						      : HOPSEAL_SOURCE_CONTACT)) {
		hopseal_links_close(km, link, HOPSEAL_REASON_CRYPTO_FAILED);
		return HOPSEAL_REASON_CRYPTO_FAILED;
	}
	if (s->initiator) {
		hopseal_links_switch(km, link);
	}
	return HOPSEAL_REASON_NONE;
}

void hopseal_keymgmt_heard(struct hopseal_keymgmt *km, int link, enum hopseal_key_slot key)
{
	struct hopseal_keymgmt_link *l = &km->links[link];

	l->heard_at = km->env->now;
	/* A frame under the previous key does not show that the peer can read ours. */
	if (l->doubted && key != HOPSEAL_KEY_PREVIOUS) {
		l->doubted = false;
		l->doubt_at = km->env->now + DOUBT_REST;
	}
	if (key == HOPSEAL_KEY_NEXT) {
		key_in_use(km, link);
		/* The peer may take a HELLO that we owed from before as the answer to its own. */
		if (!l->greeted) {
			hopseal_hello_ask(km, link);
		}
	}
}

/* A link that its initiator has not yet used may be doubted too: that one may have rebooted. */
void hopseal_keymgmt_doubt(struct hopseal_keymgmt *km, int link)
{
	struct hopseal_keymgmt_link *l = &km->links[link];

	if (!l->doubted && km->env->now >= l->doubt_at) {
		l->doubted = true;
		l->doubt_tries = 0;
		l->doubt_at =
			hopseal_after(km->env, hopseal_deliveries(km, link, DOUBT_ANSWER) / 5);
		hopseal_hello_ask(km, link);
	}
}

/* The peer did not answer under the live key, so try a handshake outside the link. */
static void resolve_doubt(struct hopseal_keymgmt *km, int link)
{
	const struct hopseal_addr *peer = hopseal_linksec_peer(km->linksec, link);
	struct hopseal_keymgmt_link *l = &km->links[link];

	/*
	 * A sleeper would not hear message_1, and answers nothing while it computes a rekey. If it
	 * has lost the link, it starts again itself.
	 */
	if (hopseal_mac_peer_sleep(km->mac, link) != 0) {
		l->doubt_at = HOPSEAL_NEVER;
		return;
	}
	if (l->doubt_tries == 0 && l->use == HOPSEAL_LINK_SPARE &&
	    l->claims.role == HOPSEAL_ROLE_SINK) {
		l->doubt_tries++;
		l->doubt_at = hopseal_after_about(km->env, SPARE_SINK_DELAY);
		l->hello_at = l->doubt_at;
		return;
	}
	l->doubt_at = hopseal_after_about(km->env, hopseal_deliveries(km, link, DOUBT_RETRY)
							   << l->doubt_tries);
	hopseal_session_end_all(km, peer, NULL, true);
	/* The wait grows with each handshake, and not while one goes on. */
	if (hopseal_session_ours(km, peer) != NULL) {
		return;
	}
	if (l->doubt_tries == DOUBT_DOUBLINGS && l->use != HOPSEAL_LINK_PARENT) {
		l->doubt_at = HOPSEAL_NEVER;
		return;
	}
	l->doubt_tries = HOPSEAL_MIN(l->doubt_tries + 1, DOUBT_DOUBLINGS);
	(void)hopseal_session_start(km, peer, false,
				    l->use == HOPSEAL_LINK_PARENT ? HOPSEAL_CAUSE_OURS
								  : HOPSEAL_CAUSE_HINT);
}

void hopseal_links_service(struct hopseal_keymgmt *km, int link)
{
	struct hopseal_keymgmt_link *l = &km->links[link];
	uint64_t polls = SILENT_POLLS * hopseal_mac_wait(km->mac, link);
	uint64_t silence = HOPSEAL_MAX(SILENCE_MAX, polls);
	bool up = hopseal_linksec_is_up(km->linksec, link);

	if (hopseal_due(km->env, l->heard_at + (up ? silence : UNCONFIRMED_LIFE))) {
		hopseal_links_close(km, link, HOPSEAL_REASON_LINK_SILENT);
	} else if (l->doubted && hopseal_due(km->env, l->doubt_at)) {
		resolve_doubt(km, link);
	} else if (l->use == HOPSEAL_LINK_PARENT && !l->hello_wanted &&
		   hopseal_due(km->env, l->heard_at + silence / 3)) {
		hopseal_hello_ask(km, link);
	}
}
