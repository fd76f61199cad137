/* SPDX-License-Identifier: Apache-2.0 */

/* Applies the chosen policy to links, ACKs and broadcasts. */

#include "txpower/policy.h"

#define START_DBM        0
#define SEARCH_FIRST_DBM (-8)
#define SEARCH_STEP_DB   8
#define OPEN_HOLD        HOPSEAL_SECONDS(3)
#define NO_ACK_LEVEL     UINT8_MAX
/* Beyond this the two directions really differ, and the worse one decides. */
#define ASYMMETRY        HOPSEAL_DB(8)

static const struct hopseal_policy *chosen_policy(const struct hopseal_env *env)
{
	switch (env->settings[HOPSEAL_SETTING_TXPOWER_POLICY]) {
	case HOPSEAL_TXPOWER_FIXED:
		return &hopseal_policy_fixed;
#ifdef CONFIG_HOPSEAL_TXPOWER_WITH_THRESHOLD
	case HOPSEAL_TXPOWER_THRESHOLD:
	case HOPSEAL_TXPOWER_THRESHOLD_FLOOR:
		return &hopseal_policy_threshold;
#endif
	default:
		return &hopseal_policy_margin;
	}
}

void hopseal_txpower_init(struct hopseal_txpower *tp, struct hopseal_env *env,
			  struct hopseal_mac *mac)
{
	tp->env = env;
	tp->mac = mac;
	tp->parent = HOPSEAL_NO_LINK;
	tp->ack_level = NO_ACK_LEVEL;
	tp->noise_dbm = env->port->radio->noise_dbm;
	hopseal_txpower_configure(tp);
}

void hopseal_txpower_configure(struct hopseal_txpower *tp)
{
	tp->policy = chosen_policy(tp->env);
	tp->cap = hopseal_level_at(tp, tp->env->settings[HOPSEAL_SETTING_TXPOWER_MAX_DBM]);
	tp->start = HOPSEAL_MIN(hopseal_level_at(tp, START_DBM), tp->cap);
	tp->threshold = (struct hopseal_threshold){.level = tp->start};
	for (int link = 0; link < tp->env->link_end; link++) {
		struct hopseal_txpower_link *l = &tp->links[link];

		if (l->up) {
			l->level = HOPSEAL_MIN(l->level, tp->cap);
			l->wants_report = true;
			hopseal_txpower_set_level(tp, link, tp->policy->level(tp, link, 0));
			hopseal_txpower_refresh(tp, link);
		}
	}
}

void hopseal_txpower_describe(const struct hopseal_txpower *tp, int link,
			      struct hopseal_neighbor_info *info)
{
	const struct hopseal_txpower_link *l = &tp->links[link];
	uint8_t level = tp->policy->level(tp, link, 0);
	int margin = l->out.weight == 0 ? 0 : hopseal_model_margin(tp, level, &l->out);

	info->dbm = hopseal_level_dbm(tp, level);
	info->margin_db = (int8_t)HOPSEAL_CLAMP(margin / HOPSEAL_DB(1), INT8_MIN, INT8_MAX);
	info->quality = (uint8_t)((l->quality * 100 + UINT8_MAX / 2) / UINT8_MAX);
}

static void announce(struct hopseal_txpower *tp, int link)
{
	struct hopseal_event event = {.type = HOPSEAL_EVENT_POWER};
	struct hopseal_neighbor_info info;

	hopseal_txpower_describe(tp, link, &info);
	event.power.dbm = info.dbm;
	event.power.margin_db = info.margin_db;
	tp->env->emit(tp->env, &event, link);
}

void hopseal_txpower_set_level(struct hopseal_txpower *tp, int link, uint8_t level)
{
	if (tp->links[link].level != level) {
		tp->links[link].level = level;
		announce(tp, link);
	}
}

/* Both directions of a link as one path. */
static struct hopseal_path both_ways(const struct hopseal_txpower_link *l)
{
	struct hopseal_path path = l->out.weight > 0 ? l->out : l->back;
	int weight = l->out.weight + l->back.weight;
	int difference = l->back.loss - l->out.loss;

	if (l->out.weight > 0 && l->back.weight > 0 && difference > -ASYMMETRY) {
		path.loss = (int16_t)(path.loss + (difference > ASYMMETRY
							   ? difference
							   : difference * l->back.weight / weight));
		path.weight = (uint8_t)weight;
	}
	path.loss = (int16_t)(path.loss + l->penalty);
	return path;
}

static uint8_t ack_need(const struct hopseal_txpower *tp, const struct hopseal_txpower_link *l)
{
	struct hopseal_path path = hopseal_path_at_worst(&l->out, l->penalty);
	unsigned int level = l->out.weight == 0 ? tp->start : hopseal_model_safe_level(tp, &path);

	return (uint8_t)HOPSEAL_MIN(HOPSEAL_MAX(level, l->level) + l->ack_boost, tp->cap);
}

void hopseal_txpower_refresh(struct hopseal_txpower *tp, int link)
{
	struct hopseal_path path = both_ways(&tp->links[link]);

	tp->links[link].loudness = path.weight == 0 ? 0 : hopseal_model_loudness(tp, &path);
	tp->links[link].cost = path.weight == 0
				       ? UINT32_MAX
				       : tp->policy->cost(tp, &path) + tp->links[link].loudness;
	tp->ack_needed = 0;
	for (int other = 0; other < tp->env->link_end; other++) {
		const struct hopseal_txpower_link *l = &tp->links[other];

		if (l->up && (l->depends || l->ack_boost > 0)) {
			uint8_t need = ack_need(tp, l);

			tp->ack_needed = HOPSEAL_MAX(tp->ack_needed, need);
		}
	}
}

uint32_t hopseal_txpower_path_cost(const struct hopseal_txpower *tp,
				   const struct hopseal_path *path)
{
	/* Of many rough estimates the best is probably flattering, so few samples count against. */
	struct hopseal_path worst = hopseal_path_at_worst(path, 0);

	return tp->policy->cost(tp, &worst) + hopseal_model_loudness(tp, &worst);
}

bool hopseal_txpower_reaches(const struct hopseal_txpower *tp, const struct hopseal_path *path)
{
	struct hopseal_path worst = hopseal_path_at_worst(path, 0);

	return hopseal_model_success(tp, tp->cap, &worst) > HOPSEAL_CERTAIN / 2;
}

void hopseal_txpower_service(struct hopseal_txpower *tp)
{
	uint8_t level = hopseal_due(tp->env, tp->open_until) ? tp->ack_needed : tp->cap;

	if (hopseal_mac_is_noisy(tp->mac)) {
		tp->noise_dbm = hopseal_mac_noise(tp->mac);
	} else {
		tp->noise_dbm = tp->env->port->radio->noise_dbm;
	}
	if (tp->policy->service != NULL) {
		tp->policy->service(tp);
	}
	level = tp->policy->other(tp, level);
	if (level != tp->ack_level) {
		tp->ack_level = level;
		hopseal_mac_set_ack_power(tp->mac, hopseal_level_dbm(tp, level));
	}
}

static bool is_contact(const struct hopseal_txpower *tp, const struct hopseal_addr *peer)
{
	return hopseal_addr_equal(peer, &tp->contact);
}

/* A node that calls on us has usually chosen us for being near, like those that depend on us. */
static uint8_t first_level(const struct hopseal_txpower *tp, const struct hopseal_addr *peer)
{
	if (is_contact(tp, peer)) {
		return HOPSEAL_MIN(tp->contact_level, tp->cap);
	}
	return tp->ack_needed > 0 ? HOPSEAL_MIN(tp->ack_needed, tp->start) : tp->start;
}

void hopseal_txpower_link_up(struct hopseal_txpower *tp, int link, const struct hopseal_addr *peer)
{
	tp->links[link] = (struct hopseal_txpower_link){
		.up = true,
		/* The handshake has just proved that the contact's level gets there. */
		.level = is_contact(tp, peer) ? first_level(tp, peer) : tp->start,
		.quality = UINT8_MAX,
		.report_every = 1,
		.sent_levels = UINT64_MAX,
		.cost = UINT32_MAX,
	};
	hopseal_txpower_heard_open(tp);
	announce(tp, link);
}

void hopseal_txpower_link_down(struct hopseal_txpower *tp, int link)
{
	tp->links[link] = (struct hopseal_txpower_link){0};
	hopseal_txpower_refresh(tp, link);
}

void hopseal_txpower_set_depends(struct hopseal_txpower *tp, int link, bool depends)
{
	if (tp->links[link].depends != depends) {
		tp->links[link].depends = depends;
		hopseal_txpower_refresh(tp, link);
	}
}

void hopseal_txpower_set_parent(struct hopseal_txpower *tp, int link)
{
	tp->parent = link;
	if (link == HOPSEAL_NO_LINK) {
		return;
	}
	if (tp->policy->new_parent != NULL) {
		tp->policy->new_parent(tp, link);
	}
	hopseal_txpower_set_level(tp, link, tp->policy->level(tp, link, 0));
}

/* Outside a link each miss raises the level, and the next frame starts from there. */
static uint8_t open_level(struct hopseal_txpower *tp, const struct hopseal_frame *frame,
			  uint8_t misses)
{
	unsigned int level;

	/* A frame with no ACK gets one chance. */
	if (!frame->ack_request) {
		return tp->cap;
	}
	level = first_level(tp, &frame->destination) + misses;
	tp->contact = frame->destination;
	tp->contact_level = (uint8_t)HOPSEAL_MIN(level, tp->cap);
	return tp->contact_level;
}

/*
 * A miss at a sleeping router costs a whole interval. So retries rise sooner, and a node that
 * carries the frames of others starts from a safe level.
 */
static uint8_t link_level(const struct hopseal_txpower *tp, int link, uint8_t misses)
{
	uint8_t level;

	if (hopseal_window_peer_ms(tp->mac, link) == 0 || tp->policy != &hopseal_policy_margin) {
		return tp->policy->level(tp, link, misses);
	}
	level = tp->policy->level(tp, link, misses + (misses > 0));
	return tp->env->role == HOPSEAL_ROLE_LEAF
		       ? level
		       : HOPSEAL_MAX(level, ack_need(tp, &tp->links[link]));
}

int8_t hopseal_txpower_attempt(struct hopseal_txpower *tp, int link,
			       const struct hopseal_frame *frame, uint8_t misses)
{
	uint8_t level;

	if (link == HOPSEAL_NO_LINK) {
		level = tp->policy->other(tp, open_level(tp, frame, misses));
	} else {
		level = link_level(tp, link, misses);
		hopseal_txpower_note_sent(tp, link, frame, level);
	}
	return hopseal_level_dbm(tp, level);
}

void hopseal_txpower_outcome(struct hopseal_txpower *tp, int link, bool delivered, uint8_t misses)
{
	struct hopseal_txpower_link *l = &tp->links[link];
	uint8_t level = l->level;

	for (uint8_t i = 0; i < misses; i++) {
		l->quality -= (l->quality + 15) / 16;
	}
	if (delivered) {
		l->quality += (UINT8_MAX - l->quality + 15) / 16;
	}
	l->attempts = (uint8_t)HOPSEAL_MIN(l->attempts + misses + delivered, UINT8_MAX);
	if (tp->policy->outcome != NULL) {
		tp->policy->outcome(tp, link, delivered, misses);
	}
	if (l->level != level) {
		hopseal_txpower_refresh(tp, link);
	}
}

int8_t hopseal_txpower_broadcast(const struct hopseal_txpower *tp, int8_t at_least)
{
	uint8_t level = hopseal_level_at(tp, at_least);

	level = HOPSEAL_CLAMP(level, tp->ack_needed, tp->cap);
	return hopseal_level_dbm(tp, tp->policy->other(tp, level));
}

int8_t hopseal_txpower_search(const struct hopseal_txpower *tp, uint8_t round)
{
	return hopseal_txpower_broadcast(
		tp, (int8_t)HOPSEAL_MIN(SEARCH_FIRST_DBM + SEARCH_STEP_DB * round, INT8_MAX));
}

void hopseal_txpower_heard_beacon(struct hopseal_txpower *tp, int link, int loss_db)
{
	(void)hopseal_path_add_all(&tp->links[link].back, &loss_db, 1, false);
	hopseal_txpower_refresh(tp, link);
}

void hopseal_txpower_heard_open(struct hopseal_txpower *tp)
{
	tp->open_until = hopseal_after(tp->env, OPEN_HOLD);
}

void hopseal_txpower_expect(struct hopseal_txpower *tp, const struct hopseal_addr *peer,
			    const struct hopseal_path *path)
{
	struct hopseal_path worst = hopseal_path_at_worst(path, 0);

	tp->contact = *peer;
	tp->contact_level = hopseal_model_safe_level(tp, &worst);
}
