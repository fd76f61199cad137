/* SPDX-License-Identifier: Apache-2.0 */

/* One byte of a handshake is changed in every copy, with the UDP checksum made right again. */

#include "support/wire.h"

#define HEADER_SIZE 2

struct flip {
	uint8_t type;
	/* Counted over the fragments of the message. */
	size_t at;
	/* The bytes in its fragments so far, and in the whole message once that was seen. */
	size_t passed[8];
	size_t size;
	size_t flipped;
};

/* What comes before EDHOC's bytes: the serial of a held credential, and a cookie. */
static size_t envelope_size(uint8_t type)
{
	return (type <= HOPSEAL_MESSAGE_2 ? HOPSEAL_SERIAL_SIZE : 0) +
	       (type == HOPSEAL_MESSAGE_1 ? HOPSEAL_COOKIE_SIZE : 0);
}

static void flip_byte(void *ctx, struct host_node *sender, struct host_frame *frame,
		      struct host_fate *fate)
{
	struct flip *flip = ctx;
	struct wire wire = wire_read(sender->user, frame);
	struct hopseal_frame header;
	struct hopseal_reader r = hopseal_reader_of(hopseal_span_of(frame->data, frame->len));
	int8_t dbm = frame->dbm;
	size_t start;
	size_t end;

	if (!wire_is(&wire, WIRE_HANDSHAKE, flip->type)) {
		return;
	}
	start = flip->passed[wire.fragment];
	end = start + wire.len - HEADER_SIZE;
	flip->passed[wire.fragment + 1] = end;
	flip->size = wire.last ? end : flip->size;
	if (flip->at >= start && flip->at < end) {
		wire.body[HEADER_SIZE + flip->at - start] ^= 1U << flip->at % 8;
		hopseal_frame_get_header(&r, &header);
		*frame = wire_udp(header, NULL, HOPSEAL_UDP_HANDSHAKE, wire.body, wire.len);
		frame->dbm = dbm;
		flip->flipped++;
	}
}

/* Returns whether a link came up on either side, and checks that nothing else got through. */
static bool links_with(struct flip *flip)
{
	struct story *story = story_new(1);
	struct pair pair;
	bool linked;

	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 200);
	story_hook(story, flip_byte, flip);
	pair = story_add_pair(story);
	story_run(story, MS(1500));
	linked = pair.sink->events[HOPSEAL_EVENT_LINK_UP] +
			 pair.router->events[HOPSEAL_EVENT_LINK_UP] >
		 0;
	assert_true(pair.router->made > 0);
	assert_int_equal(linked, members_agree(pair.sink, pair.router));
	assert_int_equal(linked, pair.sink->datagrams > 0);
	assert_int_equal(linked, pair.router->events[HOPSEAL_EVENT_HANDSHAKE_FAILED] == 0);
	story_free(story);
	return linked;
}

static void no_link_comes_up_with_any_one_byte_of_edhoc_flipped(void **state)
{
	size_t bytes = 0;

	for (int type = HOPSEAL_MESSAGE_1; type <= HOPSEAL_MESSAGE_4; type++) {
		struct flip untouched = {.type = type, .at = SIZE_MAX};

		assert_true(links_with(&untouched));
		assert_true(untouched.size > envelope_size(type));
		for (size_t at = envelope_size(type); at < untouched.size; at++) {
			struct flip flip = {.type = type, .at = at};

			assert_false(links_with(&flip));
			assert_true(flip.flipped > 0);
			bytes++;
		}
	}
	print_message("%zu bytes flipped\n", bytes);
}

/* These lie outside the transcript, and can at most make a handshake fail. */
static void a_flipped_serial_or_cookie_never_splits_the_key(void **state)
{
	for (int type = HOPSEAL_MESSAGE_1; type <= HOPSEAL_MESSAGE_2; type++) {
		for (size_t at = 0; at < envelope_size(type); at++) {
			struct flip flip = {.type = type, .at = at};

			(void)links_with(&flip);
			assert_true(flip.flipped > 0);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_link_comes_up_with_any_one_byte_of_edhoc_flipped),
		cmocka_unit_test(a_flipped_serial_or_cookie_never_splits_the_key),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
