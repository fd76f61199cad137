/* SPDX-License-Identifier: Apache-2.0 */

/*
 * RFC 4944 fragments. Routers forward them one by one, and only the destination puts them
 * together. Sizes and offsets count the bytes of the packet before it was compressed.
 */

#include "mesh/internal.h"

#include <errno.h>

/* A buffer waits this long for its next fragment, or this long if another datagram needs it. */
#define SILENCE_MAX HOPSEAL_SECONDS(20)
#define SILENCE_MIN HOPSEAL_SECONDS(2)

#define BLOCKS(bytes)       (((bytes) + HOPSEAL_BLOCK_SIZE - 1) / HOPSEAL_BLOCK_SIZE)
#define WHOLE_BLOCKS(bytes) ((bytes) / HOPSEAL_BLOCK_SIZE * HOPSEAL_BLOCK_SIZE)

/* The caller has made sure that there is room. */
static struct hopseal_writer new_piece(struct hopseal_mesh *mesh, const struct hopseal_piece *model,
				       size_t len)
{
	struct hopseal_piece *piece = hopseal_queue_add(mesh, model);

	piece->len = (uint8_t)len;
	return hopseal_writer_of(piece->data, sizeof(piece->data));
}

static void move(struct hopseal_writer *w, struct hopseal_reader *r, size_t len)
{
	struct hopseal_span bytes = hopseal_take(r, len);

	hopseal_put(w, bytes.data, bytes.len);
}

int hopseal_fragments_queue(struct hopseal_mesh *mesh, const struct hopseal_addr *to,
			    struct hopseal_span head, struct hopseal_span rest, size_t full_size)
{
	const struct hopseal_piece model = {
		.originator = mesh->env->addr,
		.final = *to,
		.hops_left = HOPSEAL_HOPS_FIRST,
		.own = true,
		.paced = hopseal_pace_ms(mesh) != 0 && hopseal_addr_equal(to, &hopseal_addr_sink),
	};
	size_t room = hopseal_piece_room(mesh, to);
	size_t full_head = full_size - rest.len;
	bool whole = head.len + rest.len <= room;
	/* The headers are a whole number of blocks in full, and so is the rest of each fragment. */
	size_t first = whole ? rest.len : WHOLE_BLOCKS(room - HOPSEAL_FIRST_HEADER - head.len);
	size_t later = WHOLE_BLOCKS(room - HOPSEAL_LATER_HEADER);
	struct hopseal_reader r = hopseal_reader_of(rest);
	struct hopseal_writer w;

	if ((model.paced && !hopseal_pace_admits(mesh)) ||
	    !hopseal_admit_own(mesh, to, 1 + (rest.len - first + later - 1) / later)) {
		hopseal_count(mesh->env, HOPSEAL_REASON_QUEUE_FULL);
		return -ENOBUFS;
	}
	w = new_piece(mesh, &model, (whole ? 0 : HOPSEAL_FIRST_HEADER) + head.len + first);
	if (!whole) {
		hopseal_put_be(&w, HOPSEAL_FRAGMENT_FIRST | (uint32_t)full_size, 2);
		hopseal_put_be(&w, ++mesh->next_tag, 2);
	}
	hopseal_put(&w, head.data, head.len);
	move(&w, &r, first);
	while (r.left > 0) {
		size_t len = HOPSEAL_MIN(r.left, later);

		w = new_piece(mesh, &model, HOPSEAL_LATER_HEADER + len);
		hopseal_put_be(&w, HOPSEAL_FRAGMENT_LATER | (uint32_t)full_size, 2);
		hopseal_put_be(&w, mesh->next_tag, 2);
		hopseal_put_u8(&w, (uint8_t)((full_head + rest.len - r.left) / HOPSEAL_BLOCK_SIZE));
		move(&w, &r, len);
	}
	return 0;
}

static void abandon(struct hopseal_mesh *mesh, struct hopseal_reassembly *buffer)
{
	buffer->size = 0;
	hopseal_count(mesh->env, HOPSEAL_REASON_REASSEMBLY_TIMEOUT);
}

void hopseal_fragments_service(struct hopseal_mesh *mesh)
{
	for (size_t i = 0; i < CONFIG_HOPSEAL_REASSEMBLY_BUFFERS; i++) {
		struct hopseal_reassembly *buffer = &mesh->reassemblies[i];

		if (buffer->size != 0 &&
		    hopseal_due(mesh->env, buffer->heard_at + SILENCE_MAX +
						   hopseal_mac_own_sleep(mesh->mac))) {
			abandon(mesh, buffer);
		}
	}
}

/* One originator may use every buffer only while no other needs one. */
static bool is_shut_out(const struct hopseal_mesh *mesh, const struct hopseal_addr *originator)
{
	const struct hopseal_addr *holder = &mesh->reassemblies[0].originator;
	size_t held = 1;

	for (size_t i = 1; i < CONFIG_HOPSEAL_REASSEMBLY_BUFFERS; i++) {
		held += hopseal_addr_equal(&mesh->reassemblies[i].originator, holder);
	}
	return held > 1 && held == CONFIG_HOPSEAL_REASSEMBLY_BUFFERS &&
	       !hopseal_addr_equal(originator, holder);
}

static struct hopseal_reassembly *buffer_for(struct hopseal_mesh *mesh,
					     const struct hopseal_datagram *addresses, uint16_t tag,
					     uint16_t size)
{
	struct hopseal_reassembly *spare = mesh->reassemblies;

	for (size_t i = 0; i < CONFIG_HOPSEAL_REASSEMBLY_BUFFERS; i++) {
		struct hopseal_reassembly *buffer = &mesh->reassemblies[i];

		if (buffer->size == size && buffer->tag == tag &&
		    hopseal_addr_equal(&buffer->originator, &addresses->source) &&
		    hopseal_addr_equal(&buffer->final, &addresses->destination)) {
			return buffer;
		}
		if (spare->size != 0 && (buffer->size == 0 || buffer->heard_at < spare->heard_at)) {
			spare = buffer;
		}
	}
	if (spare->size != 0 && mesh->env->now < spare->heard_at + SILENCE_MIN &&
	    !is_shut_out(mesh, &addresses->source)) {
		return NULL;
	}
	if (spare->size != 0) {
		abandon(mesh, spare);
	}
	spare->originator = addresses->source;
	spare->final = addresses->destination;
	spare->tag = tag;
	spare->size = size;
	spare->missing_blocks = BLOCKS(size);
	memset(spare->have, 0, sizeof(spare->have));
	return spare;
}

/* Marks the blocks from offset to end as present, unless any already is. */
static enum hopseal_reason claim(struct hopseal_reassembly *buffer, size_t offset, size_t end)
{
	size_t first = offset / HOPSEAL_BLOCK_SIZE;
	size_t present = 0;

	for (size_t block = first; block < BLOCKS(end); block++) {
		present += buffer->have[block / 8] >> block % 8 & 1U;
	}
	if (present > 0) {
		return present == BLOCKS(end) - first ? HOPSEAL_REASON_DUPLICATE
						      : HOPSEAL_REASON_FRAGMENT_INVALID;
	}
	for (size_t block = first; block < BLOCKS(end); block++) {
		buffer->have[block / 8] |= (uint8_t)(1U << block % 8);
		buffer->missing_blocks--;
	}
	return HOPSEAL_REASON_NONE;
}

/* Where a first fragment ends in the full packet. */
static size_t first_end(const struct hopseal_mesh *mesh, struct hopseal_reader *r,
			const struct hopseal_datagram *addresses)
{
	struct hopseal_datagram part = *addresses;
	struct hopseal_headers headers;

	part.data = r->next;
	part.len = r->left;
	hopseal_require(r, hopseal_lowpan_parse_with(&part, hopseal_prefix(mesh->env), &headers));
	return hopseal_lowpan_full_size(&headers);
}

/* The payload already lies where it would behind full headers. */
static void expand_in_place(const struct hopseal_mesh *mesh, struct hopseal_reassembly *buffer,
			    struct hopseal_datagram *datagram)
{
	struct hopseal_writer w = hopseal_writer_of(buffer->bytes, sizeof(buffer->bytes));
	struct hopseal_headers headers;

	if (hopseal_lowpan_parse_with(datagram, hopseal_prefix(mesh->env), &headers) &&
	    headers.uses_context) {
		hopseal_put_u8(&w, HOPSEAL_LOWPAN_IPV6);
		hopseal_lowpan_put_full(&w, &headers);
		datagram->data = buffer->bytes;
		datagram->len = w.len + headers.udp.len;
	}
}

enum hopseal_reason hopseal_fragments_take(struct hopseal_mesh *mesh, struct hopseal_reader *r,
					   struct hopseal_datagram *datagram)
{
	uint32_t header = hopseal_get_be(r, 2);
	uint16_t size = header & HOPSEAL_FRAGMENT_SIZE;
	uint16_t tag = (uint16_t)hopseal_get_be(r, 2);
	bool is_first = (header & HOPSEAL_FRAGMENT_MASK) == HOPSEAL_FRAGMENT_FIRST;
	size_t offset = is_first ? 0 : (size_t)hopseal_get_u8(r) * HOPSEAL_BLOCK_SIZE;
	size_t end = is_first ? first_end(mesh, r, datagram) : offset + r->left;
	struct hopseal_reassembly *buffer;
	enum hopseal_reason reason;
	size_t start = 1 + end - r->left;

	if (r->failed || r->left == 0 || r->left > 1 + end || size > HOPSEAL_MTU || end > size ||
	    (offset == 0) != is_first || (end < size && end % HOPSEAL_BLOCK_SIZE != 0)) {
		return HOPSEAL_REASON_FRAGMENT_INVALID;
	}
	buffer = buffer_for(mesh, datagram, tag, size);
	if (buffer == NULL) {
		return HOPSEAL_REASON_REASSEMBLY_FULL;
	}
	buffer->heard_at = mesh->env->now;
	reason = claim(buffer, offset, end);
	if (reason != HOPSEAL_REASON_NONE) {
		return reason;
	}
	if (is_first) {
		buffer->start = (uint8_t)start;
	}
	hopseal_get(r, &buffer->bytes[start], r->left);
	if (buffer->missing_blocks == 0) {
		datagram->data = &buffer->bytes[buffer->start];
		datagram->len = 1U + size - buffer->start;
		buffer->size = 0;
		expand_in_place(mesh, buffer, datagram);
	}
	return HOPSEAL_REASON_NONE;
}
