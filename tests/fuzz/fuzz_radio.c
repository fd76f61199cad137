/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Frames into a running network: as they are, or with a right MIC and checksum from a member.
 *
 * The seeds come from short stories. Whatever a node sends in one is a seed alone, and also after
 * the story up to that moment, where the copy arrives first and finds the receiver waiting.
 */

#include "mesh/lowpan.h"
#include "script.h"
#include "taps.h"

#define ALLOWED     ((1U << SCRIPT_RECORD) - 1)
#define STORY_STEPS 150
#define REPLY_STEPS 6
#define TRIP_STEPS  24
#define RSSI_DBM    (-70)

enum variant {
	FAITHFUL,
	CUT,
	TWICE,
	CHANGED,
	VARIANTS = CHANGED + 4,
};

static struct script story;
static unsigned int story_steps;

/* Kinds of thing sent: an action, route and first byte. [0] is for all stories, [1] for this. */
static struct kinds {
	uint8_t seen[SCRIPT_ACTIONS][UINT8_MAX + 1][(UINT8_MAX + 1) / 8];
} kinds[2];

static bool is_new(struct kinds *known, enum script_action action, uint8_t route,
		   struct hopseal_span body)
{
	uint8_t first = body.len == 0 ? 0 : body.data[0];
	uint8_t *bits = &known->seen[action][route][first / 8];
	uint8_t before = *bits;

	*bits |= (uint8_t)(1U << first % 8);
	return *bits != before;
}

/*
 * libFuzzer keeps only inputs that reach something new, which a faithful copy rarely does. So each
 * also comes cut short, with one bit changed in each quarter, and twice.
 */
static void seed_variants(const struct script *before, const struct script *action, size_t body_len,
			  unsigned int steps)
{
	for (size_t variant = 0; variant < VARIANTS; variant++) {
		struct script script = *before;

		script_append(&script, action);
		if (variant == CUT && body_len > 0) {
			script.len--;
		} else if (variant == TWICE) {
			script_append(&script, action);
		} else if (variant >= CHANGED && body_len > 0) {
			script.bytes[script.len - body_len + body_len * (variant - CHANGED) / 4 +
				     body_len / 16] ^= 1;
		}
		script_add_run(&script, steps);
		fuzz_seed(script_span(&script));
	}
}

/* head and body follow an action's route. */
static void seed(enum script_action code, unsigned int route, struct hopseal_span head,
		 struct hopseal_span body)
{
	bool proof = code == SCRIPT_PLAINTEXT;
	unsigned int steps = proof || code == SCRIPT_DATAGRAM ? TRIP_STEPS : REPLY_STEPS;
	struct script before = {0};
	struct script action = {0};

	script_add(&action, code, route);
	script_add_bytes(&action, head.data, head.len);
	script_add_bytes(&action, body.data, body.len);
	if (!proof && is_new(&kinds[0], code, (uint8_t)route, body)) {
		seed_variants(&before, &action, body.len, steps);
	}
	if (proof || (code != SCRIPT_RAW && body.len <= HOPSEAL_FRAME_MAX &&
		      is_new(&kinds[1], code, (uint8_t)route, body))) {
		before = story;
		script_add_run(&before, story_steps + !proof);
		seed_variants(&before, &action, body.len, steps);
	}
}

static void on_frame(const struct hopseal_frame *frame, enum hopseal_traffic traffic,
		     struct hopseal_span payload, struct hopseal_span sealed)
{
	const struct hopseal_datagram datagram = {.source = frame->source,
						  .destination = frame->destination,
						  .data = payload.data,
						  .len = payload.len};
	const uint8_t head[] = {(uint8_t)RSSI_DBM, (uint8_t)traffic};
	unsigned int from = world_number(&frame->source);
	unsigned int route = SCRIPT_ROUTE(from, world_number(&frame->destination));
	enum script_action action = SCRIPT_FRAME;
	struct hopseal_headers headers;

	if (hopseal_frame_is_broadcast(frame)) {
		route = SCRIPT_BROADCAST |
			SCRIPT_ROUTE(from, from == WORLD_ROUTER ? WORLD_LEAF : WORLD_ROUTER);
	}
	route |= frame->poll ? SCRIPT_POLL : 0;
	if (traffic != HOPSEAL_TRAFFIC_DATA && hopseal_lowpan_parse(&datagram, &headers)) {
		action = SCRIPT_MESSAGE;
		payload = hopseal_span_of(headers.udp.payload, headers.udp.len);
	}
	seed(action, route, hopseal_span_of(head, 2), payload);
	if (traffic == HOPSEAL_TRAFFIC_OPEN) {
		/* The same from a stranger. */
		seed(action, route | WORLD_MEMBERS, hopseal_span_of(head, 2), payload);
	}
	seed(SCRIPT_RAW, route, hopseal_span_of(head, 1), sealed);
}

static void on_udp(const struct hopseal_addr *from, const struct hopseal_addr *to,
		   const struct hopseal_udp *udp)
{
	const uint8_t port = (uint8_t)udp->destination_port;

	if (hopseal_addr_equal(to, &hopseal_addr_sink)) {
		seed(SCRIPT_DATAGRAM, world_number(from) | SCRIPT_TO_SINK,
		     hopseal_span_of(&port, 1), hopseal_span_of(udp->payload, udp->len));
	}
}

static void on_plaintext(struct hopseal_span plaintext)
{
	seed(SCRIPT_PLAINTEXT, 0, hopseal_span_of(NULL, 0), plaintext);
}

/* Plays the story so far, records what follows from it, and begins a new one. */
static void record_story(void)
{
	script_play(script_span(&story), ALLOWED);
	taps = (struct taps){.frame = on_frame, .udp = on_udp, .plaintext = on_plaintext};
	for (story_steps = 0; story_steps < STORY_STEPS; story_steps++) {
		world_step();
	}
	taps = (struct taps){0};
	script_add_run(&story, STORY_STEPS);
	fuzz_seed(script_span(&story));
	story.len = 0;
	memset(&kinds[1], 0, sizeof(kinds[1]));
}

static void record_action(enum script_action action, unsigned int route, const void *bytes,
			  size_t len)
{
	script_add(&story, action, route);
	script_add_bytes(&story, bytes, len);
	record_story();
}

/* Two frames with the right key index and a wrong MIC raise an alarm. */
static void forge_mic(const struct hopseal_frame *frame, enum hopseal_traffic traffic,
		      struct hopseal_span payload, struct hopseal_span sealed)
{
	for (int copy = 0; copy < CONFIG_HOPSEAL_ALARM_MIC_FAILURES; copy++) {
		script_add(&story, SCRIPT_RAW, SCRIPT_ROUTE(WORLD_SINK, WORLD_ROUTER));
		script_add_byte(&story, (uint8_t)RSSI_DBM);
		script_add_bytes(&story, sealed.data, sealed.len - 1);
		script_add_byte(&story, ~sealed.data[sealed.len - 1]);
	}
}

static void record_alarm(void)
{
	static const uint8_t frame[] = {SCRIPT_FRAME, SCRIPT_ROUTE(WORLD_SINK, WORLD_ROUTER), 0,
					HOPSEAL_TRAFFIC_DATA, 0};

	taps.frame = forge_mic;
	script_play(hopseal_span_of(frame, sizeof(frame)), ALLOWED);
	taps.frame = NULL;
	record_story();
}

void fuzz_make_seeds(void)
{
	/* The longest datagram, to a port with no listener. */
	static const uint8_t long_udp[1 + HOPSEAL_MTU - HOPSEAL_UDP_HEADERS_FULL] = {0xb7};
	/* An uncompressed UDP packet, and ICMP with every field of IPHC in line. */
	static const uint8_t ipv6[120] = {0x41, 0x60, [7] = 17};
	static const uint8_t iphc[48] = {0x60, 0x00, [6] = 58};
	static const uint8_t one_neighbor[] = {HOPSEAL_SETTING_MAX_NEIGHBORS, 0, 0, 0, 1};
	const struct blob list = world_revocations(2);

	record_action(SCRIPT_BOOT, WORLD_NEWCOMER, NULL, 0);
	record_action(SCRIPT_BOOT, WORLD_ROUTER, NULL, 0);
	record_action(SCRIPT_REKEY, WORLD_LEAF, "\1", 1);
	record_action(SCRIPT_REKEY, WORLD_ROUTER, "\0", 1);
	record_action(SCRIPT_REVOKE, WORLD_SINK, list.data, list.len);
	record_action(SCRIPT_JUMP, 0, "\x1d", 1);
	record_action(SCRIPT_DISTURB, 0, "\x55\x55\xaa\xff", 4);
	record_action(SCRIPT_DATAGRAM, WORLD_LEAF | SCRIPT_TO_SINK, long_udp, 150);
	record_action(SCRIPT_DATAGRAM, WORLD_ROUTER | SCRIPT_TO_SINK, long_udp, sizeof(long_udp));
	record_action(SCRIPT_PACKET, SCRIPT_ROUTE(WORLD_SINK, WORLD_LEAF), ipv6, sizeof(ipv6));
	record_action(SCRIPT_PACKET, WORLD_ROUTER | SCRIPT_BROADCAST, iphc, sizeof(iphc));
	record_alarm();
	script_add(&story, SCRIPT_BOOT, WORLD_NEWCOMER);
	record_action(SCRIPT_SET, WORLD_SINK, one_neighbor, sizeof(one_neighbor));
	for (int policy = 0; policy <= HOPSEAL_TXPOWER_THRESHOLD_FLOOR; policy++) {
		const uint8_t setting[] = {HOPSEAL_SETTING_TXPOWER_POLICY, 0, 0, 0,
					   (uint8_t)policy};

		record_action(SCRIPT_SET, WORLD_ROUTER, setting, sizeof(setting));
	}
}

void fuzz_set_up(void)
{
	world_create();
}

void fuzz_run(struct hopseal_span input)
{
	script_play(input, ALLOWED);
}
