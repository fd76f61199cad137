/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Random networks with default settings, in which one member says anything that its keys can seal
 * and is then revoked. It goes on with the keys that it has. Every other layout makes no
 * readings, so that nothing but statuses renews its routes. HOPSEAL_SEEDS=FIRST-LAST runs others.
 */

#include "forger.h"
#include "tree.h"

#include "common/cbor.h"

#define LAYOUTS   7
#define NODES_MAX 9
#define ATTACK    MINUTES(2)
#define HEALED    MINUTES(15)
#define PAUSE     SECONDS(2)
#define WATCHED   MINUTES(4)

struct trial {
	struct story *story;
	uint64_t seed;
	uint64_t draws;
	size_t count;
	struct member *sink;
	struct member *forger;
	/* Which kinds of message it sends, since some hide the harm that others do. */
	uint32_t kinds;
	/* It keeps its children, and so says nothing that would drive them off. */
	bool clings;
	/* Curve operations take most of the test's time, so it causes only so many. */
	int calls_left;
	int openings_left;
	bool in_range[NODES_MAX][NODES_MAX];
	bool has_path[NODES_MAX];
};

static bool is_leaf(const struct member *member)
{
	return member_core(member)->env.role == HOPSEAL_ROLE_LEAF;
}

static uint32_t draw(struct trial *t, uint64_t bound)
{
	return (uint32_t)(host_mix(t->seed << 32 | t->draws++) % bound);
}

/* From 0 to max, and often at or near an end. */
static uint32_t draw_value(struct trial *t, uint32_t max)
{
	uint32_t kind = draw(t, 4);
	uint32_t value = draw(t, (kind < 2 ? HOPSEAL_MIN(max, 3) : max) + UINT64_C(1));

	return kind == 0 ? max - value : value;
}

static struct member *draw_member(struct trial *t)
{
	return t->story->members[draw(t, t->count)];
}

static struct hopseal_addr draw_addr(struct trial *t)
{
	struct hopseal_addr addr = draw_member(t)->addr;

	addr.bytes[3] ^= draw(t, 3) == 0 ? draw(t, 256) : 0;
	return addr;
}

static struct hopseal_offer draw_offer(struct trial *t)
{
	struct hopseal_offer offer;

	offer.depth = draw(t, 8) == 0 ? HOPSEAL_NO_DEPTH : draw_value(t, HOPSEAL_DEPTH_MAX);
	offer.cost = draw_value(t, draw(t, 2) == 0 ? HOPSEAL_COST_MAX : 10000);
	offer.number = draw(t, 4) == 0 ? 0x8000 : draw_value(t, UINT16_MAX);
	offer.epoch = draw_value(t, UINT8_MAX);
	offer.numbered = draw(t, 8) != 0;
	return offer;
}

static void put_value(struct trial *t, struct hopseal_writer *w, uint32_t max)
{
	hopseal_cbor_put_int(w, draw_value(t, max));
}

static void put_bytes(struct trial *t, struct hopseal_writer *w, size_t len)
{
	hopseal_cbor_put_bytes_head(w, len);
	while (len-- > 0) {
		hopseal_put_u8(w, draw(t, 256));
	}
}

static void put_report(struct trial *t, struct hopseal_writer *w)
{
	const struct hopseal_offer offer = draw_offer(t);

	hopseal_cbor_put_int(w, HOPSEAL_CONTROL_REPORT);
	hopseal_cbor_put_bool(w, draw(t, 2));
	hopseal_cbor_put_bool(w, draw(t, 2));
	forged_offer_put(w, &offer);
	put_value(t, w, UINT8_MAX);
	put_value(t, w, UINT8_MAX);
	put_value(t, w, UINT16_MAX);
	put_bytes(t, w, draw(t, HOPSEAL_FEEDBACK_SAMPLES + 1));
	if (offer.numbered) {
		hopseal_cbor_put_int(w, offer.number);
		put_value(t, w, HOPSEAL_PACE_MAX_MS);
	}
	if (offer.numbered && draw(t, 2) == 0) {
		put_value(t, w, UINT16_MAX);
	}
}

static void put_push_back(struct trial *t, struct hopseal_writer *w)
{
	hopseal_cbor_put_int(w, HOPSEAL_CONTROL_PUSH_BACK);
	put_value(t, w, UINT8_MAX);
	put_value(t, w, UINT32_MAX);
}

static void put_hello(struct trial *t, struct hopseal_writer *w)
{
	const struct hopseal_addr sink = draw_addr(t);

	hopseal_cbor_put_int(w, HOPSEAL_CONTROL_HELLO);
	hopseal_cbor_put_bool(w, draw(t, 2));
	put_value(t, w, UINT8_MAX);
	put_value(t, w, UINT8_MAX);
	put_bytes(t, w, HOPSEAL_KEY_SIZE);
	for (int item = 0; item < 3; item++) {
		put_value(t, w, UINT32_MAX);
	}
	put_value(t, w, draw(t, 2) == 0 ? 0 : HOPSEAL_POLL_MAX_MS);
	put_value(t, w, UINT32_MAX);
	hopseal_cbor_put_bytes(w, sink.bytes, sizeof(sink.bytes));
}

/* UPDATE, LIST_GET or LIST_PART. The first two ignore the items that they do not have. */
static void put_key_message(struct trial *t, struct hopseal_writer *w)
{
	hopseal_cbor_put_int(w, HOPSEAL_CONTROL_UPDATE + draw(t, 3));
	put_value(t, w, UINT32_MAX);
	hopseal_cbor_put_int(w, 0);
	hopseal_cbor_put_int(w, 32);
	put_bytes(t, w, 32);
}

static void send_control(struct trial *t, struct member *to,
			 void (*put)(struct trial *t, struct hopseal_writer *w))
{
	uint8_t body[HOPSEAL_PIECE_MAX];
	struct hopseal_writer w = hopseal_writer_of(body, sizeof(body));
	struct host_frame frame;

	put(t, &w);
	frame = wire_from(t->forger, to, 6, HOPSEAL_UDP_CONTROL, body, w.len);
	member_hear(to, &frame);
}

static void send_handshake(struct trial *t, struct member *to)
{
	uint8_t body[2 + 12 + 37] = {[14] = 0x00, 0x02, 0x58, 0x20};
	struct host_frame frame;

	body[0] = draw(t, 256);
	if (t->openings_left > 0 && draw(t, 20) == 0) {
		t->openings_left--;
		body[0] = HOPSEAL_MESSAGE_1 << 4;
	}
	body[1] = draw(t, 256);
	memcpy(&body[18], &t->story->foreign.point[1], 32);
	frame = wire_from(t->forger, to, 6, HOPSEAL_UDP_HANDSHAKE, body, sizeof(body));
	member_hear(to, &frame);
}

/* A sink's console names only real nodes, which the story checks. */
static struct hopseal_piece draw_reading(struct trial *t, const struct member *of,
					 const struct hopseal_addr *final)
{
	uint32_t boot_id = member_core(of)->boot_id + (draw(t, 4) == 0);

	/* It cannot pass for one that the node will make, and so hide that one's loss. */
	return forged_reading(&of->addr, final, boot_id, 100 + draw_value(t, UINT32_MAX - 100));
}

static struct hopseal_piece draw_status(struct trial *t, const struct hopseal_addr *originator)
{
	uint8_t body[HOPSEAL_PIECE_MAX];
	struct hopseal_writer w = hopseal_writer_of(body, sizeof(body));
	bool is_alarm = draw(t, 4) == 0;

	hopseal_cbor_put_int(&w, is_alarm ? HOPSEAL_CONTROL_ALARM : HOPSEAL_CONTROL_STATUS);
	if (!is_alarm) {
		put_bytes(t, &w, sizeof(originator->bytes));
	}
	for (int item = 0; item < 6; item++) {
		put_value(t, &w, item < 3 ? 100 : UINT32_MAX);
	}
	hopseal_cbor_put_map(&w, 0);
	return forged_udp(originator, &hopseal_addr_sink, HOPSEAL_UDP_CONTROL, hopseal_written(&w));
}

/* A fragment, or a whole datagram with no payload, which for the sink is a presence packet. */
static struct hopseal_piece draw_packet(struct trial *t, const struct hopseal_addr *originator)
{
	struct hopseal_piece piece = {.originator = *originator};
	struct hopseal_writer w = hopseal_writer_of(piece.data, sizeof(piece.data));
	uint32_t size = 48 + 8 * draw_value(t, (HOPSEAL_MTU - 48) / 8);
	uint32_t kind = draw(t, 3);

	piece.final = draw(t, 2) == 0 ? hopseal_addr_sink : draw_addr(t);
	if (kind > 0) {
		hopseal_put_be(&w,
			       (kind == 1 ? HOPSEAL_FRAGMENT_FIRST : HOPSEAL_FRAGMENT_LATER) | size,
			       2);
		hopseal_put_be(&w, draw_value(t, UINT16_MAX), 2);
	}
	if (kind == 2) {
		hopseal_put_u8(&w, 1 + draw_value(t, size / 8 - 2));
	} else {
		hopseal_put_be(&w, 0x7a333b, 3);
	}
	piece.len = (uint8_t)(w.len + (kind > 0 ? 8 : 0));
	return piece;
}

static void send_piece(struct trial *t, struct member *to, struct hopseal_piece piece)
{
	piece.hops_left = draw(t, 2) == 0 ? HOPSEAL_HOPS_FIRST : draw_value(t, UINT8_MAX);
	(void)forge_piece(t->forger, to, &piece);
}

static struct hopseal_piece draw_beacon(struct trial *t, const struct member *as)
{
	struct forged_beacon beacon = {.offer = draw_offer(t)};

	beacon.dbm = (int)draw_value(t, 90) - 60;
	beacon.full = draw(t, 4) == 0;
	beacon.parent_name = hopseal_short_name(&draw_member(t)->addr);
	beacon.pace_ms = draw_value(t, HOPSEAL_PACE_MAX_MS);
	beacon.seeks = draw(t, 2) == 0 ? 0 : draw(t, 16);
	beacon.list_version = draw(t, 4) == 0 ? draw_value(t, UINT32_MAX) : 0;
	return forged_beacon(as, &beacon);
}

static bool has_link(const struct trial *t, const struct member *peer)
{
	const struct hopseal_linksec *ls = &member_core(t->forger)->linksec;
	int link = hopseal_linksec_find(ls, &peer->addr);

	return link != HOPSEAL_NO_LINK && hopseal_linksec_is_up(ls, link) &&
	       hopseal_linksec_key_index(ls, link, HOPSEAL_KEY_BROADCAST) != 0;
}

static void send_broadcast(struct trial *t, struct member *to)
{
	struct member *as = draw_member(t);
	struct hopseal_piece piece;

	as = has_link(t, as) ? as : t->forger;
	piece = draw(t, 8) == 0 ? draw_reading(t, as, &hopseal_addr_broadcast) : draw_beacon(t, as);
	forge_broadcast(t->forger, as, to,
			as != t->forger && draw(t, 100) == 0 ? UINT32_MAX : draw(t, 100),
			forged_data(&piece));
}

static void call_on(struct trial *t, const struct member *peer)
{
	if (t->calls_left > 0 && !is_leaf(peer)) {
		t->calls_left -= hopseal_node_connect(member_core(t->forger), &peer->addr) == 0;
	}
}

enum kind {
	BROADCAST,
	REPORT,
	PUSH_BACK,
	HELLO,
	KEY_MESSAGE,
	HANDSHAKE,
	READING,
	STATUS,
	PACKET,
	KINDS,
};

static void send_one(struct trial *t, struct member *to, enum kind kind)
{
	static void (*const puts[])(struct trial * t, struct hopseal_writer * w) = {
		[REPORT] = put_report,
		[PUSH_BACK] = put_push_back,
		[HELLO] = put_hello,
		[KEY_MESSAGE] = put_key_message,
	};
	const struct hopseal_addr originator = draw(t, 4) == 0 ? t->forger->addr : draw_addr(t);

	if (kind == BROADCAST) {
		send_broadcast(t, to);
	} else if (!has_link(t, to)) {
		call_on(t, to);
	} else if (kind <= KEY_MESSAGE) {
		send_control(t, to, puts[kind]);
	} else if (kind == HANDSHAKE) {
		send_handshake(t, to);
	} else if (kind == READING) {
		send_piece(t, to, draw_reading(t, draw_member(t), &hopseal_addr_sink));
	} else {
		send_piece(t, to,
			   kind == STATUS ? draw_status(t, &originator)
					  : draw_packet(t, &originator));
	}
}

/* A burst to one neighbour, which gets it even if it sleeps, and then a pause. */
static void misbehave(struct trial *t, uint64_t pause)
{
	struct member *to;
	enum kind kind;
	uint32_t left;

	do {
		to = draw_member(t);
		kind = draw(t, KINDS);
	} while (!t->in_range[t->forger->node->index][to->node->index] ||
		 (t->kinds >> kind & 1U) == 0);
	left = draw(t, 20) == 0 ? CONFIG_HOPSEAL_ROUTES + 8 : 1 + draw(t, 3);
	for (; left > 0 && !(t->clings && member_parent(to) == t->forger); left--) {
		send_one(t, to, kind);
	}
	story_run(t->story, 1 + draw(t, 2 * pause));
}

static void join(struct trial *t, size_t a, size_t b)
{
	members_set_loss(t->story->members[a], t->story->members[b], draw(t, 16));
	t->in_range[a][b] = true;
	t->in_range[b][a] = true;
}

/* Each node hears up to three earlier ones, and the forger half of the rest. */
static void draw_layout(struct trial *t)
{
	size_t forger;

	graph_begin(t->story);
	t->count = 5 + draw(t, NODES_MAX - 4);
	forger = 1 + draw(t, t->count - 1);
	t->sink = graph_add(t->story, HOPSEAL_ROLE_SINK, "");
	for (size_t i = 1; i < t->count; i++) {
		(void)graph_add(t->story, draw(t, 3) == 0 ? HOPSEAL_ROLE_LEAF : HOPSEAL_ROLE_ROUTER,
				"");
		for (size_t links = 1 + draw(t, 3); links > 0;) {
			size_t other = i - 1 - draw(t, 1 + draw(t, i));

			if (!is_leaf(t->story->members[other])) {
				join(t, i, other);
				links--;
			}
		}
	}
	t->forger = t->story->members[forger];
	for (size_t i = 0; i < t->count; i++) {
		if (i != forger && draw(t, 2) == 0) {
			join(t, forger, i);
		}
	}
	t->clings = !is_leaf(t->forger) && draw(t, 2) == 0;
	t->kinds = draw(t, 2) == 0 ? UINT32_MAX : draw(t, 1U << KINDS) | 1U << REPORT;
}

static void find_honest_paths(struct trial *t)
{
	struct member *const *members = t->story->members;

	t->has_path[0] = true;
	for (size_t round = 0; round < t->count; round++) {
		for (size_t i = 0; i < t->count; i++) {
			for (size_t via = 0; members[i] != t->forger && via < t->count; via++) {
				t->has_path[i] |= t->in_range[i][via] && t->has_path[via] &&
						  !is_leaf(members[via]);
			}
		}
	}
}

static void check_delivery(struct trial *t, uint64_t from)
{
	for (size_t i = 1; i < t->count; i++) {
		struct member *member = t->story->members[i];

		if (!t->has_path[i]) {
			continue;
		}
		/* Down first, or the datagram that goes up would mend the way. */
		if (!pattern_crosses(t->sink, member, 300)) {
			fail_msg("seed %d: nothing reaches node %zu", (int)t->seed, i);
		}
	}
	for (size_t i = 1; i < t->count; i++) {
		if (t->has_path[i] && !pattern_crosses(t->story->members[i], t->sink, 300)) {
			fail_msg("seed %d: nothing comes from node %zu", (int)t->seed, i);
		}
	}
	story_run(t->story, WATCHED + SECONDS(10));
	for (size_t i = 1; i < t->count; i++) {
		if (t->has_path[i] &&
		    member_missing(t->story->members[i], from, from + WATCHED) > 0) {
			fail_msg("seed %d: node %zu still loses readings", (int)t->seed, i);
		}
	}
}

/* Changed firmware that goes on offering a cheap route, and swallows what it is given. */
static void cling(struct member *router)
{
	struct hopseal_node *node = member_core(router);

	node->env.role = HOPSEAL_ROLE_SINK;
	node->mesh.parent = HOPSEAL_NO_LINK;
	node->mesh.detach_at = HOPSEAL_NEVER;
	node->mesh.offer.depth = 1;
	node->mesh.offer.cost = 0;
}

static void run_trial(uint64_t seed)
{
	struct trial t = {
		.story = story_new(seed), .seed = seed, .calls_left = 6, .openings_left = 4};
	uint64_t deadline;

	if (seed % 2 == 0) {
		story_set(t.story, HOPSEAL_SETTING_READING_INTERVAL, 0);
	}
	draw_layout(&t);
	find_honest_paths(&t);
	story_run(t.story, MINUTES(2));
	while (story_now(t.story) < MINUTES(2) + ATTACK) {
		misbehave(&t, MS(300));
	}
	if (t.clings) {
		cling(t.forger);
	}
	revoke_at(t.sink, t.forger);
	deadline = story_now(t.story) + HEALED;
	while (story_now(t.story) + 2 * PAUSE < deadline) {
		misbehave(&t, PAUSE);
	}
	check_delivery(&t, story_now(t.story));
	story_free(t.story);
}

static void every_honest_node_delivers_both_ways_15_minutes_after_a_revocation(void **state)
{
	tree_run_seeds(run_trial, LAYOUTS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			every_honest_node_delivers_both_ways_15_minutes_after_a_revocation),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
