/* SPDX-License-Identifier: Apache-2.0 */

/* RFC 4944's mesh header, and the dispatch values around it. */

#include "mesh/internal.h"

#define MESH_MASK        0xc0
#define MESH             0x80
#define SHORT_ORIGINATOR 0x20
#define SHORT_FINAL      0x10
/* This count means that the real one follows in a byte of its own. */
#define HOPS_DEEP        0x0f
#define SHORT_SINK       0x0001

bool hopseal_is_mesh_header(uint8_t dispatch)
{
	return (dispatch & MESH_MASK) == MESH;
}

bool hopseal_is_fragment(uint8_t dispatch)
{
	uint32_t kind = (uint32_t)dispatch << 8 & HOPSEAL_FRAGMENT_MASK;

	return kind == HOPSEAL_FRAGMENT_FIRST || kind == HOPSEAL_FRAGMENT_LATER;
}

static size_t header_size(const struct hopseal_addr *final)
{
	if (hopseal_addr_equal(final, &hopseal_addr_broadcast)) {
		return 0;
	}
	return 2 + sizeof(final->bytes) +
	       (hopseal_addr_equal(final, &hopseal_addr_sink) ? 2 : sizeof(final->bytes));
}

size_t hopseal_piece_room(const struct hopseal_mesh *mesh, const struct hopseal_addr *final)
{
	return HOPSEAL_MIN(hopseal_linksec_room(mesh->linksec, HOPSEAL_TRAFFIC_DATA) -
				   header_size(final),
			   HOPSEAL_PIECE_MAX);
}

void hopseal_header_put(struct hopseal_writer *w, const struct hopseal_piece *piece)
{
	bool for_sink = hopseal_addr_equal(&piece->final, &hopseal_addr_sink);

	hopseal_put_u8(w, MESH | (for_sink ? SHORT_FINAL : 0) | HOPS_DEEP);
	hopseal_put_u8(w, piece->hops_left);
	hopseal_put(w, piece->originator.bytes, sizeof(piece->originator.bytes));
	if (for_sink) {
		hopseal_put_be(w, SHORT_SINK, 2);
	} else {
		hopseal_put(w, piece->final.bytes, sizeof(piece->final.bytes));
	}
}

uint8_t hopseal_header_get(struct hopseal_reader *r, struct hopseal_datagram *datagram)
{
	uint8_t first = hopseal_get_u8(r);
	uint8_t hops_left =
		(first & HOPS_DEEP) == HOPS_DEEP ? hopseal_get_u8(r) : first & HOPS_DEEP;

	hopseal_get(r, datagram->source.bytes, sizeof(datagram->source.bytes));
	hopseal_require(r,
			(first & SHORT_ORIGINATOR) == 0 && hopseal_addr_is_node(&datagram->source));
	if ((first & SHORT_FINAL) != 0) {
		hopseal_require(r, hopseal_get_be(r, 2) == SHORT_SINK);
		datagram->destination = hopseal_addr_sink;
	} else {
		hopseal_get(r, datagram->destination.bytes, sizeof(datagram->destination.bytes));
		hopseal_require(r, hopseal_addr_is_node(&datagram->destination));
	}
	return hops_left;
}
