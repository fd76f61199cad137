/* SPDX-License-Identifier: Apache-2.0 */

#include "forger.h"

#include "common/cbor.h"
#include "services/readings/format.h"

struct hopseal_piece forged_udp(const struct hopseal_addr *originator,
				const struct hopseal_addr *final, uint16_t port,
				struct hopseal_span body)
{
	const struct hopseal_udp udp = {port, port, body.data, body.len};
	struct hopseal_piece piece = {
		.originator = *originator, .final = *final, .hops_left = HOPSEAL_HOPS_FIRST};
	struct hopseal_writer w = hopseal_writer_of(piece.data, sizeof(piece.data));

	hopseal_lowpan_put_udp(&w, originator, final, &udp);
	hopseal_put(&w, body.data, body.len);
	assert_false(w.failed);
	piece.len = (uint8_t)w.len;
	return piece;
}

struct hopseal_piece forged_reading(const struct hopseal_addr *originator,
				    const struct hopseal_addr *final, uint32_t boot_id,
				    uint32_t seq)
{
	uint8_t body[HOPSEAL_READING_MAX_SIZE];
	size_t len = hopseal_reading_encode(&(struct hopseal_reading){boot_id, seq, 9900}, body);

	return forged_udp(originator, final, HOPSEAL_UDP_READINGS, hopseal_span_of(body, len));
}

enum hopseal_reason forge_piece(struct member *by, struct member *to,
				const struct hopseal_piece *piece)
{
	uint8_t bytes[HOPSEAL_FRAME_MAX];
	struct hopseal_writer w = hopseal_writer_of(bytes, sizeof(bytes));

	hopseal_header_put(&w, piece);
	hopseal_put(&w, piece->data, piece->len);
	return forge(by, to, bytes, w.len);
}

void forge_broadcast(struct member *by, const struct member *as, struct member *to, uint32_t ahead,
		     struct hopseal_span payload)
{
	struct hopseal_key *key = as == by ? &member_core(by)->linksec.broadcast
					   : &member_keys(by, as)->keys[HOPSEAL_KEY_BROADCAST];
	uint32_t counter = key->counter + HOPSEAL_MIN(ahead, UINT32_MAX - 1 - key->counter);
	const struct hopseal_frame header = {.source = as->addr,
					     .destination = hopseal_addr_broadcast,
					     .pan_id = STORY_PAN_ID,
					     .level = 6,
					     .key_index = key->index,
					     .counter = counter};
	struct host_frame frame = {0};
	struct hopseal_writer w = hopseal_writer_of(frame.data, sizeof(frame.data));

	key->counter = HOPSEAL_MIN(counter + 1, UINT32_MAX - 1);
	assert_int_equal(hopseal_frame_seal(&w, &header, key->bytes, payload), 0);
	frame.len = w.len;
	member_hear(to, &frame);
}

void forged_offer_put(struct hopseal_writer *w, const struct hopseal_offer *offer)
{
	hopseal_cbor_put_int(w, offer->depth == HOPSEAL_NO_DEPTH ? -1 : offer->depth);
	hopseal_cbor_put_int(w, offer->cost);
	hopseal_cbor_put_int(w, offer->epoch);
}

struct hopseal_piece forged_beacon(const struct member *as, const struct forged_beacon *beacon)
{
	uint8_t body[HOPSEAL_PIECE_MAX];
	struct hopseal_writer w = hopseal_writer_of(body, sizeof(body));

	hopseal_cbor_put_int(&w, HOPSEAL_CONTROL_BEACON);
	hopseal_cbor_put_int(&w, beacon->dbm);
	hopseal_cbor_put_bool(&w, !beacon->full);
	hopseal_cbor_put_int(&w, beacon->parent_name);
	forged_offer_put(&w, &beacon->offer);
	if (beacon->offer.numbered) {
		hopseal_cbor_put_int(&w, beacon->offer.number);
		hopseal_cbor_put_int(&w, beacon->pace_ms);
		hopseal_cbor_put_int(&w, beacon->seeks);
		hopseal_cbor_put_int(&w, beacon->list_version);
	}
	return forged_udp(&as->addr, &hopseal_addr_broadcast, HOPSEAL_UDP_CONTROL,
			  hopseal_written(&w));
}

void revoke_at(struct member *sink, struct member *member)
{
	const struct blob list = story_revocations(sink->story, &member, 1);

	assert_int_equal(hopseal_node_revoke(member_core(sink), list.data, list.len), 0);
}
