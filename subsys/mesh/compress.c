/* SPDX-License-Identifier: Apache-2.0 */

/* Writes headers, in the shortest form of RFC 6282. */

#include "mesh/iphc.h"

#define HOP_LIMIT_DEFAULT 64

static enum hopseal_flow_mode put_flow(struct hopseal_writer *w, const struct hopseal_headers *h)
{
	uint32_t ecn = h->traffic_class & 0x3U;
	uint32_t dscp = h->traffic_class >> 2;

	if (h->flow_label == 0 && h->traffic_class == 0) {
		return HOPSEAL_FLOW_NONE;
	}
	if (h->flow_label == 0) {
		hopseal_put_u8(w, (uint8_t)(ecn << 6 | dscp));
		return HOPSEAL_FLOW_NO_LABEL;
	}
	if (dscp == 0) {
		hopseal_put_be(w, ecn << 22 | h->flow_label, 3);
		return HOPSEAL_FLOW_NO_DSCP;
	}
	hopseal_put_be(w, ecn << 30 | dscp << 24 | h->flow_label, 4);
	return HOPSEAL_FLOW_ALL;
}

static uint32_t put_hop_limit(struct hopseal_writer *w, uint8_t hop_limit)
{
	static const uint8_t hop_limits[] = HOP_LIMITS;

	for (uint32_t mode = 1; mode <= MODE_MASK; mode++) {
		if (hop_limit == hop_limits[mode]) {
			return mode;
		}
	}
	hopseal_put_u8(w, hop_limit);
	return 0;
}

static bool differ_before_tail(const uint8_t *a, const uint8_t *b, size_t tail)
{
	/* The usual case has a fixed size, which compiles to a few words. */
	if (tail == 0) {
		uint64_t first[2];
		uint64_t second[2];

		memcpy(first, a, sizeof(first));
		memcpy(second, b, sizeof(second));
		return first[0] != second[0] || first[1] != second[1];
	}
	return memcmp(a, b, HOPSEAL_IPV6_ADDR_SIZE - tail) != 0;
}

static void put_tail(struct hopseal_writer *w, const uint8_t *address, size_t len)
{
	hopseal_put(w, &address[HOPSEAL_IPV6_ADDR_SIZE - len], len);
}

/* These two try the shortest mode first, against what a reader would fill in. */
static uint32_t put_unicast(struct hopseal_writer *w, const uint8_t *address,
			    const struct hopseal_addr *link)
{
	static const uint8_t carried[] = UNICAST_CARRIED;
	uint8_t implied[HOPSEAL_IPV6_ADDR_SIZE];
	uint32_t mode = MODE_ELIDED;

	hopseal_iphc_derive(link, implied);
	while (differ_before_tail(address, implied, carried[mode])) {
		hopseal_iphc_derive(&hopseal_addr_sink, implied);
		mode--;
	}
	put_tail(w, address, carried[mode]);
	return mode;
}

/* The mode, with DEST_CONTEXT if the prefix is left out. A source's bits are these, shifted. */
static uint32_t put_under(struct hopseal_writer *w, const uint8_t *address,
			  const struct hopseal_addr *link, const uint8_t *prefix)
{
	uint8_t link_local[HOPSEAL_IPV6_ADDR_SIZE] = {0xfe, 0x80};

	if (prefix == NULL || memcmp(address, prefix, HOPSEAL_PREFIX_SIZE) != 0) {
		return put_unicast(w, address, link);
	}
	memcpy(&link_local[HOPSEAL_PREFIX_SIZE], &address[HOPSEAL_PREFIX_SIZE],
	       sizeof(link_local) - HOPSEAL_PREFIX_SIZE);
	return put_unicast(w, link_local, link) | DEST_CONTEXT;
}

static uint32_t put_multicast(struct hopseal_writer *w, const uint8_t *address)
{
	static const uint8_t carried[] = MULTICAST_CARRIED;
	uint8_t implied[HOPSEAL_IPV6_ADDR_SIZE];
	uint32_t mode = MODE_ELIDED;

	hopseal_iphc_derive(&hopseal_addr_broadcast, implied);
	while (differ_before_tail(address, implied, carried[mode])) {
		implied[1] = address[1];
		mode--;
	}
	if (mode != 0 && mode != MODE_ELIDED) {
		hopseal_put_u8(w, address[1]);
	}
	put_tail(w, address, carried[mode]);
	return mode;
}

static void put_compressed_udp(struct hopseal_writer *w, const struct hopseal_headers *h)
{
	uint16_t source = h->udp.source_port;
	uint16_t destination = h->udp.destination_port;
	bool short_destination = (destination & ~0xff) == PORT_BYTE_BASE;
	bool short_source = !short_destination && (source & ~0xff) == PORT_BYTE_BASE;

	if ((source & ~0xf) == PORT_NIBBLE_BASE && (destination & ~0xf) == PORT_NIBBLE_BASE) {
		hopseal_put_u8(w, NHC_UDP | NHC_NIBBLES);
		hopseal_put_u8(w, (uint8_t)((source & 0xf) << 4 | (destination & 0xf)));
	} else {
		hopseal_put_u8(w, NHC_UDP | (short_source ? NHC_SHORT_SOURCE : 0) |
					  (short_destination ? NHC_SHORT_DEST : 0));
		hopseal_put_be(w, source, short_source ? 1 : 2);
		hopseal_put_be(w, destination, short_destination ? 1 : 2);
	}
	hopseal_put_be(w, h->checksum, 2);
}

void hopseal_lowpan_put_compressed(struct hopseal_writer *w, const struct hopseal_addr *from,
				   const struct hopseal_addr *to, const struct hopseal_headers *h)
{
	hopseal_lowpan_put_with(w, from, to, NULL, h);
}

void hopseal_lowpan_put_with(struct hopseal_writer *w, const struct hopseal_addr *from,
			     const struct hopseal_addr *to, const uint8_t *prefix,
			     const struct hopseal_headers *h)
{
	static const uint8_t unspecified[HOPSEAL_IPV6_ADDR_SIZE];
	uint8_t *first = hopseal_reserve(w, 2);
	uint32_t iphc = IPHC | (uint32_t)put_flow(w, h) << FLOW_SHIFT;

	if (!h->is_udp) {
		hopseal_put_u8(w, h->protocol);
	}
	iphc |= put_hop_limit(w, h->hop_limit) << HOP_LIMIT_SHIFT;
	iphc |= differ_before_tail(h->source, unspecified, 0)
			? put_under(w, h->source, from, prefix) << SOURCE_SHIFT
			: SOURCE_CONTEXT;
	iphc |= h->destination[0] == 0xff ? put_multicast(w, h->destination) | MULTICAST
					  : put_under(w, h->destination, to, prefix);
	if (h->is_udp) {
		iphc |= NEXT_COMPRESSED;
		put_compressed_udp(w, h);
	}
	if (first != NULL) {
		first[0] = (uint8_t)(iphc >> 8);
		first[1] = (uint8_t)iphc;
	}
}

void hopseal_lowpan_put_udp(struct hopseal_writer *w, const struct hopseal_addr *from,
			    const struct hopseal_addr *to, const struct hopseal_udp *udp)
{
	struct hopseal_headers h = {.hop_limit = HOP_LIMIT_DEFAULT, .is_udp = true, .udp = *udp};

	hopseal_iphc_derive(from, h.source);
	hopseal_iphc_derive(to, h.destination);
	h.checksum = hopseal_iphc_checksum(&h);
	hopseal_lowpan_put_compressed(w, from, to, &h);
}

struct hopseal_headers hopseal_lowpan_udp_under(const uint8_t *prefix,
						const struct hopseal_addr *from,
						const struct hopseal_addr *to,
						const struct hopseal_udp *udp)
{
	struct hopseal_headers h = {.protocol = PROTOCOL_UDP,
				    .hop_limit = HOP_LIMIT_DEFAULT,
				    .full_size = HOPSEAL_UDP_HEADERS_FULL,
				    .is_udp = true,
				    .udp = *udp};

	hopseal_lowpan_address(prefix, from, h.source);
	hopseal_lowpan_address(prefix, to, h.destination);
	h.checksum = hopseal_iphc_checksum(&h);
	return h;
}
