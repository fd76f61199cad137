/* SPDX-License-Identifier: Apache-2.0 */

/* A sink with two members hears 100 forged message_1 frames a second. */

#include "curve_cache.h"
#include "keymgmt/internal.h"
#include "support/wire.h"

#define SPACING     MS(10)
#define UPDATE_S    15
#define HANDSHAKE_S 40
#define DURATION_S  130

/* mbedTLS with Zephyr's defaults, in thousands of instructions; 46 run in a microsecond. */
static const uint32_t slow_back_end[HOST_CURVE_OPS] = {12640, 12660, 13700, 27370};

static const struct host_position attacker_at = {.x = -8, .y = 0};

enum source {
	NEW_ADDRESSES,
	NEIGHBORS_ADDRESS,
	/* Each message for two seconds, so that the victim repeats its answer. */
	REPEATED_MESSAGES,
	SOURCES,
};

enum effort {
	NO_COOKIES,
	/* Made with the victim's own key: better than any attacker could collect them. */
	VALID_COOKIES,
	/* Also a message_3 that decrypts, with a member's credential and a wrong signature. */
	MESSAGE_3,
	EFFORTS,
};

struct flood {
	struct story *story;
	struct pair pair;
	enum source source;
	enum effort effort;
	struct key_pair ephemeral;
	uint32_t sent;
	struct hopseal_flight message_2;
	struct hopseal_flight message_3;
	struct hopseal_exchange answered;
};

static void write_message_1(const struct flood *flood, struct hopseal_edhoc *edhoc,
			    struct hopseal_writer *w)
{
	static const int32_t suite = HOPSEAL_EDHOC_SUITE;
	static const uint8_t c_i = 0;

	assert_int_equal(hopseal_edhoc_write_1(edhoc, w, &suite, 1, &flood->ephemeral.point[1],
					       hopseal_span_of(&c_i, 1)),
			 0);
}

static void make_cookie(const struct flood *flood, const struct hopseal_exchange *exchange,
			uint8_t *cookie)
{
	const struct member *sink = flood->pair.sink;
	uint32_t period = (uint32_t)(host_node_clock(sink->node) >> 25);
	uint8_t nonce[HOPSEAL_NONCE_SIZE];
	struct hopseal_writer w = hopseal_writer_of(nonce, sizeof(nonce));

	hopseal_put(&w, exchange->peer.bytes, sizeof(exchange->peer.bytes));
	hopseal_put_u8(&w, exchange->id);
	hopseal_put_be(&w, period, 4);
	assert_int_equal(hopseal_ccm_seal(member_core(sink)->keymgmt.guard.cookie_key, nonce,
					  hopseal_span_of(NULL, 0), cookie, 0, HOPSEAL_COOKIE_SIZE),
			 0);
	cookie[0] = (uint8_t)((cookie[0] & ~1U) | (period & 1U));
}

static void send(struct flood *flood, const struct hopseal_addr *from,
		 const struct hopseal_writer *w, uint64_t delay)
{
	const struct host_frame frame =
		wire_handshake(from, &flood->pair.sink->addr, w->data, w->len);

	host_network_inject(flood->story->network, story_now(flood->story) + delay, attacker_at,
			    &frame);
}

static void send_message_1(struct flood *flood)
{
	uint32_t n = flood->source == REPEATED_MESSAGES ? flood->sent / 400 * 2 + flood->sent % 2
							: flood->sent;
	struct hopseal_exchange exchange = {
		.peer = {{0x06, 1, 2, 3, 4, (uint8_t)(n >> 16), (uint8_t)(n >> 8), (uint8_t)n}},
		.id = (uint8_t)n};
	struct hopseal_edhoc edhoc = {0};
	uint8_t cookie[HOPSEAL_COOKIE_SIZE] = {0};
	uint8_t bytes[HOPSEAL_PAYLOAD_MAX];
	struct hopseal_writer w = hopseal_writer_of(bytes, sizeof(bytes));

	if (flood->source == NEIGHBORS_ADDRESS) {
		exchange.peer = flood->pair.router->addr;
	}
	if (flood->effort != NO_COOKIES) {
		make_cookie(flood, &exchange, cookie);
	}
	hopseal_put_u8(&w, HOPSEAL_MESSAGE_1 << 4);
	hopseal_put_u8(&w, exchange.id);
	hopseal_put_be(&w, 0, HOPSEAL_SERIAL_SIZE);
	hopseal_put(&w, cookie, sizeof(cookie));
	write_message_1(flood, &edhoc, &w);
	send(flood, &exchange.peer, &w, 0);
	flood->sent++;
}

static void make_message_3(struct flood *flood)
{
	const struct member *router = flood->pair.router;
	const struct claims claims = {flood->answered.peer, 99, HOPSEAL_ROLE_ROUTER,
				      flood->ephemeral};
	struct blob credential = router->identity.credential;
	struct hopseal_span message = hopseal_span_of(&flood->message_2.bytes[HOPSEAL_SERIAL_SIZE],
						      flood->message_2.len - HOPSEAL_SERIAL_SIZE);
	struct hopseal_curve_job job = {.op = HOPSEAL_CURVE_ECDH, .point = {0x02}};
	struct hopseal_writer w =
		hopseal_writer_of(flood->message_3.bytes, sizeof(flood->message_3.bytes));
	uint8_t plaintext[HOPSEAL_EDHOC_PLAINTEXT_MAX];
	struct hopseal_edhoc edhoc = {0};
	struct hopseal_edhoc_proof proof;

	if (flood->source != NEIGHBORS_ADDRESS) {
		credential = authority_credential(&flood->story->foreign, &claims);
	}
	write_message_1(flood, &edhoc, &w);
	memcpy(job.scalar, flood->ephemeral.scalar, sizeof(job.scalar));
	assert_int_equal(hopseal_edhoc_read_g_y(message, &job.point[1]), 0);
	host_curve_run(&job);
	assert_int_equal(hopseal_edhoc_agree(&edhoc, &job.point[1], job.shared), 0);
	assert_int_equal(hopseal_edhoc_read_proof(&edhoc, message, plaintext, &proof), 0);
	assert_int_equal(hopseal_edhoc_accept(&edhoc, &proof, NULL), 0);

	/* The victim's own signature is well formed, so all the work of checking it is done. */
	proof.c_r.len = 0;
	proof.cred = hopseal_span_of(credential.data, credential.len);
	w.len = 0;
	assert_int_equal(hopseal_edhoc_write_proof(&edhoc, &w, NULL, &proof, NULL), 0);
	flood->message_3.type = HOPSEAL_MESSAGE_3;
	flood->message_3.len = (uint16_t)w.len;
	flood->message_3.offset = 0;
	flood->message_3.fragment = 0;
}

static void send_message_3(struct flood *flood)
{
	uint8_t bytes[HOPSEAL_PAYLOAD_MAX - HOPSEAL_UDP_OVERHEAD];
	struct hopseal_writer w = hopseal_writer_of(bytes, sizeof(bytes));

	hopseal_flight_put_next(&w, &flood->message_3, &flood->answered);
	send(flood, &flood->answered.peer, &w, MS(4));
}

static void overhear(void *ctx, struct host_node *sender, struct host_frame *frame,
		     struct host_fate *fate)
{
	struct flood *flood = ctx;
	const struct wire wire = wire_read(sender->user, frame);
	struct hopseal_fragment fragment = {.exchange.peer = wire.header.destination};

	if (sender->user != flood->pair.sink || wire.header.secured ||
	    !wire_is(&wire, WIRE_HANDSHAKE, HOPSEAL_MESSAGE_2)) {
		return;
	}
	assert_true(hopseal_fragment_parse(hopseal_span_of(wire.body, wire.len), &fragment));
	if (fragment.index == 0) {
		flood->message_2.type = 0;
	}
	if (hopseal_flight_add(&flood->message_2, &fragment) > 0) {
		flood->answered = fragment.exchange;
		make_message_3(flood);
	}
}

static void run_flood(struct flood *flood, uint64_t duration)
{
	for (uint64_t t = 0; t < duration; t += SPACING) {
		send_message_1(flood);
		if (flood->message_3.offset < flood->message_3.len) {
			send_message_3(flood);
		}
		story_run(flood->story, SPACING);
	}
}

static void check_link(const struct member *member, uint64_t until)
{
	assert_int_equal(member_missing(member, 0, until), 0);
	assert_int_equal(member->duplicates, 0);
	assert_int_equal(member->events[HOPSEAL_EVENT_LINK_DOWN], 0);
	assert_true(member->events[HOPSEAL_EVENT_LINK_UPDATED] >= DURATION_S / UPDATE_S / 2);
	assert_true(member->events[HOPSEAL_EVENT_LINK_REKEYED] >= DURATION_S / HANDSHAKE_S - 1);
}

/* Returns the share of the victim's time that went to curve operations, less its real rekeys. */
static double withstand(enum source source, enum effort effort, bool slow)
{
	struct story *story = story_new(1);
	struct flood flood = {story, .source = source, .effort = effort};
	struct host_node *victim;
	struct member *other;
	uint64_t rekey_us = 0;
	uint64_t spent_us;

	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 2000);
	story_set(story, HOPSEAL_SETTING_KEY_UPDATE_INTERVAL, UPDATE_S * 1000);
	story_set(story, HOPSEAL_SETTING_HANDSHAKE_INTERVAL, HANDSHAKE_S * 1000);
	flood.ephemeral = key_pair_of(1000);
	flood.pair = story_add_joined_pair(story);
	other = story_add(story, HOPSEAL_ROLE_LEAF, 0, 10);
	assert_true(story_run_until_delivered(story, other, 1, SECONDS(10)));
	victim = flood.pair.sink->node;
	for (size_t op = 0; op < HOST_CURVE_OPS; op++) {
		for (size_t i = 0; slow && i < story->member_count; i++) {
			story->members[i]->node->curve_us[op] = slow_back_end[op] * 1000ULL / 46;
		}
		rekey_us += victim->curve_us[op];
	}
	story_hook(story, effort == MESSAGE_3 ? overhear : NULL, &flood);

	spent_us = victim->curve_total_us;
	run_flood(&flood, SECONDS(DURATION_S));
	spent_us = victim->curve_total_us - spent_us -
		   rekey_us * flood.pair.sink->events[HOPSEAL_EVENT_LINK_REKEYED];

	check_link(flood.pair.router, story_now(story) - SECONDS(3));
	check_link(other, story_now(story) - SECONDS(3));
	assert_true(spent_us > 0);
	assert_true(source == REPEATED_MESSAGES ||
		    member_counter(flood.pair.sink, effort == NO_COOKIES
							    ? HOPSEAL_REASON_COOKIE_NEEDED
							    : HOPSEAL_REASON_RATE_LIMITED) > 0);
	assert_true(effort != MESSAGE_3 ||
		    flood.pair.sink->reasons[source == NEIGHBORS_ADDRESS
						     ? HOPSEAL_REASON_HANDSHAKE_UNPROVEN
						     : HOPSEAL_REASON_CREDENTIAL_FOREIGN] > 0);
	story_free(story);
	return (double)spent_us / (double)SECONDS(DURATION_S);
}

static void withstand_all(bool slow)
{
	static const char *const sources[] = {"new addresses", "a neighbour's address", "repeats"};
	static const char *const efforts[] = {"no cookies", "valid cookies", "with message_3"};

	for (enum source source = 0; source < SOURCES; source++) {
		for (enum effort effort = 0; effort < EFFORTS; effort++) {
			double share = withstand(source, effort, slow);

			print_message("%s, %s: %.2f%% of the CPU\n", sources[source],
				      efforts[effort], 100 * share);
			assert_true(share < 0.05);
		}
	}
}

static void a_flood_takes_under_5_percent_and_links_go_on(void **state)
{
	withstand_all(false);
}

static void the_same_holds_on_the_slow_back_end(void **state)
{
	withstand_all(true);
}

static void a_newcomer_joins_through_a_flood_that_answers_no_cookies(void **state)
{
	struct story *story = *state;
	struct flood flood = {story, .ephemeral = key_pair_of(1000)};
	struct member *newcomer;

	flood.pair = story_add_joined_pair(story);
	run_flood(&flood, SECONDS(20));
	newcomer = story_add(story, HOPSEAL_ROLE_LEAF, 0, 3);
	members_set_loss(newcomer, flood.pair.router, 100);
	while (!members_agree(newcomer, flood.pair.sink)) {
		assert_true(story_now(story) < SECONDS(140));
		run_flood(&flood, MS(100));
	}
	print_message("joined after %.1f s\n", (double)story_now(story) / 1e6 - 20);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_flood_takes_under_5_percent_and_links_go_on),
		cmocka_unit_test(the_same_holds_on_the_slow_back_end),
		STORY(a_newcomer_joins_through_a_flood_that_answers_no_cookies),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
