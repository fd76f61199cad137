/* SPDX-License-Identifier: Apache-2.0 */

#include "wire.h"

#include <stdlib.h>

#include "alloc.h"
#include "mesh/lowpan.h"

#define RSSI_DBM (-70)

struct wire wire_read(const struct member *sender, const struct host_frame *frame)
{
	struct wire wire = {.header = host_frame_header(frame)};
	struct hopseal_datagram datagram = {.source = wire.header.source,
					    .destination = wire.header.destination};
	struct hopseal_udp udp;

	if (wire.header.audience == HOST_FOR_WAITING) {
		return wire;
	}
	wire.opened = (struct opened_frame){.plain = *frame, .payload = wire.header.len};
	assert_true(!wire.header.secured || sniffer_open(&sender->keys, frame, &wire.opened));
	if (wire.header.audience == HOST_FOR_ALL) {
		datagram.destination = hopseal_addr_broadcast;
	}
	datagram.data = &wire.opened.plain.data[wire.opened.payload];
	datagram.len = wire.opened.plain.len - wire.opened.payload;
	if (hopseal_udp_parse(&datagram, &udp) != 0 ||
	    (udp.destination_port != HOPSEAL_UDP_HANDSHAKE &&
	     udp.destination_port != HOPSEAL_UDP_CONTROL)) {
		wire.kind = WIRE_DATA;
		udp = (struct hopseal_udp){.payload = datagram.data, .len = datagram.len};
	} else if (udp.destination_port == HOPSEAL_UDP_CONTROL) {
		wire.kind = WIRE_CONTROL;
		wire.type = udp.payload[0];
	} else {
		wire.kind = WIRE_HANDSHAKE;
		wire.type = udp.payload[0] >> 4;
		wire.fragment = udp.payload[0] & 0x07;
		wire.last = (udp.payload[0] & 0x08) == 0;
	}
	wire.len = udp.len;
	memcpy(wire.body, udp.payload, udp.len);
	return wire;
}

struct host_frame wire_udp(struct hopseal_frame header, const uint8_t *key, uint16_t port,
			   const uint8_t *body, size_t len)
{
	const struct hopseal_udp udp = {port, port, body, len};
	struct host_frame frame = {0};
	uint8_t buffer[HOPSEAL_FRAME_MAX];
	struct hopseal_writer payload = hopseal_writer_of(buffer, sizeof(buffer));
	struct hopseal_writer w = hopseal_writer_of(frame.data, sizeof(frame.data));

	header.pan_id = STORY_PAN_ID;
	hopseal_lowpan_put_udp(&payload, &header.source, &header.destination, &udp);
	hopseal_put(&payload, body, len);
	assert_int_equal(hopseal_frame_seal(&w, &header, key, hopseal_written(&payload)), 0);
	frame.len = w.len;
	return frame;
}

struct host_frame wire_handshake(const struct hopseal_addr *from, const struct hopseal_addr *to,
				 const uint8_t *body, size_t len)
{
	const struct hopseal_frame header = {.source = *from, .destination = *to};

	return wire_udp(header, NULL, HOPSEAL_UDP_HANDSHAKE, body, len);
}

struct host_frame wire_from(struct member *from, const struct member *to, uint8_t level,
			    uint16_t port, const uint8_t *body, size_t len)
{
	struct hopseal_linksec_link *link = member_keys(from, to);
	const struct hopseal_key *key = &link->keys[HOPSEAL_KEY_CURRENT];
	const struct hopseal_frame header = {.source = from->addr,
					     .destination = to->addr,
					     .sequence = (uint8_t)link->tx_counter,
					     .level = level,
					     .key_index = key->index,
					     .counter = link->tx_counter};

	link->tx_counter++;
	return wire_udp(header, key->bytes, port, body, len);
}

void member_hear(struct member *member, const struct host_frame *frame)
{
	hopseal_node_received(member_core(member), frame->data, frame->len, RSSI_DBM);
}

static int link_to(const struct member *member, const struct member *peer)
{
	return member->node->powered
		       ? hopseal_linksec_find(&member_core(member)->linksec, &peer->addr)
		       : HOPSEAL_NO_LINK;
}

struct hopseal_linksec_link *member_keys(const struct member *member, const struct member *peer)
{
	int link = link_to(member, peer);

	assert_int_not_equal(link, HOPSEAL_NO_LINK);
	return &member_core(member)->linksec.links[HOPSEAL_MAX(link, 0)];
}

static bool is_settled(const struct member *member, const struct member *peer)
{
	int link = link_to(member, peer);

	return link != HOPSEAL_NO_LINK &&
	       hopseal_keymgmt_is_ready(&member_core(member)->keymgmt, link) &&
	       member_keys(member, peer)->keys[HOPSEAL_KEY_PREVIOUS].index == 0;
}

bool members_agree(const struct member *a, const struct member *b)
{
	return is_settled(a, b) && is_settled(b, a) &&
	       memcmp(member_keys(a, b)->keys[HOPSEAL_KEY_CURRENT].bytes,
		      member_keys(b, a)->keys[HOPSEAL_KEY_CURRENT].bytes, HOPSEAL_KEY_SIZE) == 0;
}

static bool agreed(void *ctx)
{
	const struct member **both = ctx;

	return members_agree(both[0], both[1]);
}

bool story_run_until_agreed(struct story *story, const struct member *a, const struct member *b,
			    uint64_t limit)
{
	const struct member *both[] = {a, b};

	return story_run_until(story, agreed, (void *)both, limit);
}

size_t member_rotations(const struct member *member)
{
	return member->events[HOPSEAL_EVENT_LINK_REKEYED] +
	       member->events[HOPSEAL_EVENT_LINK_UPDATED];
}

struct pair story_add_pair(struct story *story)
{
	struct member *sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);

	return (struct pair){sink, story_add(story, HOPSEAL_ROLE_ROUTER, 10, 0)};
}

static bool has_parent(void *ctx)
{
	return member_parent(ctx) != NULL;
}

struct pair story_add_joined_pair(struct story *story)
{
	struct pair pair = story_add_pair(story);

	assert_true(story_run_until(story, has_parent, pair.router, SECONDS(10)));
	story_run(story, MS(100));
	assert_true(members_agree(pair.sink, pair.router));
	return pair;
}

static bool is_retry(const struct tape *tape, const struct member *sender,
		     const struct host_frame *frame)
{
	for (size_t i = tape->count; i-- > 0;) {
		const struct taped_frame *last = &tape->frames[i];

		if (last->sender == sender) {
			return last->frame.len == frame->len &&
			       memcmp(last->frame.data, frame->data, frame->len) == 0;
		}
	}
	return false;
}

static void on_frame(void *ctx, struct host_node *sender, const struct host_frame *frame)
{
	struct tape *tape = ctx;

	if (sender != NULL && host_frame_header(frame).audience != HOST_FOR_WAITING &&
	    !is_retry(tape, sender->user, frame)) {
		tape->frames = host_grow(tape->frames, tape->count, sizeof(*tape->frames));
		tape->frames[tape->count++] =
			(struct taped_frame){story_now(tape->story), sender->user, *frame};
	}
}

void tape_start(struct tape *tape, struct story *story)
{
	*tape = (struct tape){.story = story};
	story->observer = (struct host_observer){.ctx = tape, .frame = on_frame};
}

void tape_stop(struct tape *tape)
{
	tape->story->observer = (struct host_observer){0};
}

void tape_free(struct tape *tape)
{
	tape_stop(tape);
	free(tape->frames);
}

size_t tape_count(const struct tape *tape, enum wire_kind kind, unsigned int type)
{
	size_t count = 0;

	for (size_t i = 0; i < tape->count; i++) {
		const struct wire wire = wire_read(tape->frames[i].sender, &tape->frames[i].frame);

		count += wire_is(&wire, kind, type) ? 1 : 0;
	}
	return count;
}

struct host_frame tape_find(const struct tape *tape, const struct member *sender,
			    enum wire_kind kind, unsigned int type)
{
	for (size_t i = 0; i < tape->count; i++) {
		const struct taped_frame *taped = &tape->frames[i];
		const struct wire wire = wire_read(taped->sender, &taped->frame);

		if (taped->sender == sender && wire_is(&wire, kind, type)) {
			return taped->frame;
		}
	}
	fail_msg("no frame of kind %d and type %u was sent", kind, type);
	return (struct host_frame){0};
}
