/* SPDX-License-Identifier: Apache-2.0 */

/* Reads headers, compressed or not, and writes them in full. */

#include "mesh/iphc.h"

#include <errno.h>

#define UNIVERSAL_BIT 0x02

void hopseal_iphc_derive(const struct hopseal_addr *addr, uint8_t out[HOPSEAL_IPV6_ADDR_SIZE])
{
	static const uint8_t all_nodes[HOPSEAL_IPV6_ADDR_SIZE] = {0xff, 0x02, [15] = 0x01};
	static const uint8_t link_local[8] = {0xfe, 0x80};

	if (hopseal_addr_equal(addr, &hopseal_addr_broadcast)) {
		memcpy(out, all_nodes, sizeof(all_nodes));
		return;
	}
	memcpy(out, link_local, sizeof(link_local));
	memcpy(&out[sizeof(link_local)], addr->bytes, sizeof(addr->bytes));
	out[sizeof(link_local)] ^= UNIVERSAL_BIT;
}

void hopseal_lowpan_address(const uint8_t *prefix, const struct hopseal_addr *addr,
			    uint8_t out[HOPSEAL_IPV6_ADDR_SIZE])
{
	hopseal_iphc_derive(addr, out);
	if (prefix != NULL) {
		memcpy(out, prefix, HOPSEAL_PREFIX_SIZE);
	}
}

struct hopseal_addr hopseal_lowpan_owner(const uint8_t address[HOPSEAL_IPV6_ADDR_SIZE])
{
	struct hopseal_addr addr = hopseal_addr_broadcast;

	if (address[0] != 0xff) {
		memcpy(addr.bytes, &address[HOPSEAL_PREFIX_SIZE], sizeof(addr.bytes));
		addr.bytes[0] ^= UNIVERSAL_BIT;
	}
	return addr;
}

static void get_tail(struct hopseal_reader *r, uint8_t out[HOPSEAL_IPV6_ADDR_SIZE], size_t len)
{
	hopseal_get(r, &out[HOPSEAL_IPV6_ADDR_SIZE - len], len);
}

static void get_unicast(struct hopseal_reader *r, unsigned int mode,
			const struct hopseal_addr *link, uint8_t out[HOPSEAL_IPV6_ADDR_SIZE])
{
	static const uint8_t carried[] = UNICAST_CARRIED;

	/* The sink's address has the prefix of every address made from 16 bits. */
	hopseal_iphc_derive(mode == MODE_ELIDED ? link : &hopseal_addr_sink, out);
	if (mode != MODE_ELIDED) {
		get_tail(r, out, carried[mode]);
	}
}

static void apply_context(struct hopseal_reader *r, unsigned int mode, const uint8_t *prefix,
			  struct hopseal_headers *h, uint8_t address[HOPSEAL_IPV6_ADDR_SIZE])
{
	hopseal_require(r, prefix != NULL && mode != 0 && address[0] != 0xff);
	if (prefix != NULL) {
		memcpy(address, prefix, HOPSEAL_PREFIX_SIZE);
	}
	h->uses_context = true;
}

static void get_multicast(struct hopseal_reader *r, unsigned int mode,
			  uint8_t out[HOPSEAL_IPV6_ADDR_SIZE])
{
	static const uint8_t carried[] = MULTICAST_CARRIED;

	hopseal_iphc_derive(&hopseal_addr_broadcast, out);
	if (mode != 0 && mode != MODE_ELIDED) {
		out[1] = hopseal_get_u8(r);
	}
	get_tail(r, out, carried[mode]);
}

static void get_compressed_udp(struct hopseal_reader *r, struct hopseal_headers *h)
{
	uint8_t nhc = hopseal_get_u8(r);

	hopseal_require(r, (nhc & NHC_UDP_MASK) == NHC_UDP);
	if ((nhc & NHC_NIBBLES) == NHC_NIBBLES) {
		uint8_t ports = hopseal_get_u8(r);

		h->udp.source_port = PORT_NIBBLE_BASE | ports >> 4;
		h->udp.destination_port = PORT_NIBBLE_BASE | (ports & 0xf);
	} else {
		h->udp.source_port = (uint16_t)((nhc & NHC_SHORT_SOURCE) != 0
							? PORT_BYTE_BASE | hopseal_get_u8(r)
							: hopseal_get_be(r, 2));
		h->udp.destination_port =
			(uint16_t)((nhc & NHC_SHORT_DEST) != 0 ? PORT_BYTE_BASE | hopseal_get_u8(r)
							       : hopseal_get_be(r, 2));
	}
	h->checksum = (uint16_t)hopseal_get_be(r, 2);
	h->protocol = PROTOCOL_UDP;
	h->is_udp = true;
}

static void get_next_header(struct hopseal_reader *r, struct hopseal_headers *h)
{
	h->is_udp = h->protocol == PROTOCOL_UDP;
	if (h->is_udp) {
		h->udp.source_port = (uint16_t)hopseal_get_be(r, 2);
		h->udp.destination_port = (uint16_t)hopseal_get_be(r, 2);
		(void)hopseal_take(r, 2);
		h->checksum = (uint16_t)hopseal_get_be(r, 2);
	}
}

/* Compressed, the two bits of ECN come before the six of DSCP. */
static void get_flow(struct hopseal_reader *r, unsigned int mode, struct hopseal_headers *h)
{
	uint8_t first = mode == HOPSEAL_FLOW_NONE ? 0 : hopseal_peek(r);

	h->traffic_class = first >> 6;
	if (mode == HOPSEAL_FLOW_ALL || mode == HOPSEAL_FLOW_NO_LABEL) {
		h->traffic_class |= (uint8_t)(hopseal_get_u8(r) << 2);
	}
	if (mode == HOPSEAL_FLOW_ALL || mode == HOPSEAL_FLOW_NO_DSCP) {
		h->flow_label = hopseal_get_be(r, 3) & FLOW_LABEL_MASK;
	}
}

static void get_iphc(struct hopseal_reader *r, const struct hopseal_datagram *datagram,
		     const uint8_t *prefix, struct hopseal_headers *h)
{
	static const uint8_t hop_limits[] = HOP_LIMITS;
	uint32_t iphc = hopseal_get_be(r, 2);
	unsigned int source_mode = iphc >> SOURCE_SHIFT & MODE_MASK;
	unsigned int hop_mode = iphc >> HOP_LIMIT_SHIFT & MODE_MASK;

	hopseal_require(r, (iphc & (IPHC_MASK | CONTEXT_ID)) == IPHC);
	get_flow(r, iphc >> FLOW_SHIFT & MODE_MASK, h);
	h->protocol = (iphc & NEXT_COMPRESSED) != 0 ? 0 : hopseal_get_u8(r);
	h->hop_limit = hop_mode == 0 ? hopseal_get_u8(r) : hop_limits[hop_mode];
	if ((iphc & SOURCE_CONTEXT) == 0) {
		get_unicast(r, source_mode, &datagram->source, h->source);
	} else if (source_mode != 0) {
		/* Mode 0 is the unspecified address, which needs no context. */
		get_unicast(r, source_mode, &datagram->source, h->source);
		apply_context(r, source_mode, prefix, h, h->source);
	}
	if ((iphc & MULTICAST) != 0) {
		get_multicast(r, iphc & MODE_MASK, h->destination);
	} else {
		get_unicast(r, iphc & MODE_MASK, &datagram->destination, h->destination);
	}
	if ((iphc & DEST_CONTEXT) != 0) {
		apply_context(r, iphc & MODE_MASK, prefix, h, h->destination);
	}
	if ((iphc & NEXT_COMPRESSED) != 0) {
		get_compressed_udp(r, h);
	} else {
		get_next_header(r, h);
	}
}

static void get_ipv6(struct hopseal_reader *r, struct hopseal_headers *h)
{
	uint32_t first = hopseal_get_be(r, 4);

	h->traffic_class = (uint8_t)(first >> 20);
	h->flow_label = first & FLOW_LABEL_MASK;
	/* The length follows from the datagram's. */
	(void)hopseal_take(r, 2);
	h->protocol = hopseal_get_u8(r);
	h->hop_limit = hopseal_get_u8(r);
	hopseal_get(r, h->source, sizeof(h->source));
	hopseal_get(r, h->destination, sizeof(h->destination));
	get_next_header(r, h);
}

static bool get_payload(const struct hopseal_reader *r, size_t len, struct hopseal_headers *h)
{
	h->size = (uint8_t)(len - r->left);
	h->full_size = IPV6_HEADER_SIZE + (h->is_udp ? UDP_HEADER_SIZE : 0);
	h->udp.payload = r->next;
	h->udp.len = r->left;
	return !r->failed;
}

bool hopseal_lowpan_parse(const struct hopseal_datagram *datagram, struct hopseal_headers *headers)
{
	return hopseal_lowpan_parse_with(datagram, NULL, headers);
}

bool hopseal_lowpan_parse_with(const struct hopseal_datagram *datagram, const uint8_t *prefix,
			       struct hopseal_headers *headers)
{
	struct hopseal_reader r = hopseal_reader_of(hopseal_span_of(datagram->data, datagram->len));

	*headers = (struct hopseal_headers){0};
	if (hopseal_peek(&r) == HOPSEAL_LOWPAN_IPV6) {
		(void)hopseal_take(&r, 1);
		get_ipv6(&r, headers);
	} else {
		get_iphc(&r, datagram, prefix, headers);
	}
	return get_payload(&r, datagram->len, headers);
}

void hopseal_lowpan_put_full(struct hopseal_writer *w, const struct hopseal_headers *h)
{
	uint32_t len = (uint32_t)hopseal_lowpan_full_size(h) - IPV6_HEADER_SIZE;

	hopseal_put_be(w, IPV6_VERSION << 28 | (uint32_t)h->traffic_class << 20 | h->flow_label, 4);
	hopseal_put_be(w, len, 2);
	hopseal_put_u8(w, h->protocol);
	hopseal_put_u8(w, h->hop_limit);
	hopseal_put(w, h->source, sizeof(h->source));
	hopseal_put(w, h->destination, sizeof(h->destination));
	if (h->is_udp) {
		hopseal_put_be(w, h->udp.source_port, 2);
		hopseal_put_be(w, h->udp.destination_port, 2);
		hopseal_put_be(w, len, 2);
		hopseal_put_be(w, h->checksum, 2);
	}
}

bool hopseal_lowpan_parse_full(struct hopseal_span packet, struct hopseal_headers *headers)
{
	struct hopseal_reader r = hopseal_reader_of(packet);
	uint8_t implied[HOPSEAL_UDP_HEADERS_FULL];
	struct hopseal_writer w = hopseal_writer_of(implied, sizeof(implied));

	*headers = (struct hopseal_headers){0};
	get_ipv6(&r, headers);
	if (!get_payload(&r, packet.len, headers)) {
		return false;
	}
	hopseal_lowpan_put_full(&w, headers);
	return memcmp(implied, packet.data, w.len) == 0;
}

static uint32_t sum_words(const uint8_t *data, size_t len)
{
	uint32_t sum = 0;

	for (size_t runs = len / 4; runs > 0; runs--, data += 4) {
		uint32_t two = (uint32_t)data[0] << 24 | (uint32_t)data[1] << 16 |
			       (uint32_t)data[2] << 8 | data[3];

		sum += (two >> 16) + (two & UINT16_MAX);
	}
	for (size_t i = 0; i < len % 4; i++) {
		sum += (uint32_t)data[i] << (i == 1 ? 0 : 8);
	}
	return sum;
}

/* Adds the addresses and the payload to a sum. */
static uint16_t fold_with(const struct hopseal_headers *h, uint32_t sum)
{
	sum += sum_words(h->source, sizeof(h->source)) +
	       sum_words(h->destination, sizeof(h->destination)) +
	       sum_words(h->udp.payload, h->udp.len);
	while (sum > UINT16_MAX) {
		sum = (sum & UINT16_MAX) + (sum >> 16);
	}
	return (uint16_t)sum;
}

uint16_t hopseal_iphc_checksum(const struct hopseal_headers *h)
{
	uint16_t sum = fold_with(h, PROTOCOL_UDP + 2 * (uint32_t)(UDP_HEADER_SIZE + h->udp.len) +
					    h->udp.source_port + h->udp.destination_port);

	return sum == UINT16_MAX ? UINT16_MAX : (uint16_t)~sum;
}

uint16_t hopseal_lowpan_payload_checksum(const struct hopseal_headers *headers)
{
	return (uint16_t)~fold_with(headers, headers->protocol + (uint32_t)headers->udp.len);
}

bool hopseal_lowpan_checksum_holds(const struct hopseal_headers *headers)
{
	return headers->is_udp && hopseal_iphc_checksum(headers) == headers->checksum;
}

int hopseal_udp_parse(const struct hopseal_datagram *datagram, struct hopseal_udp *udp)
{
	struct hopseal_headers headers;

	if (!hopseal_lowpan_parse(datagram, &headers) || !hopseal_lowpan_checksum_holds(&headers)) {
		return -EBADMSG;
	}
	*udp = headers.udp;
	return 0;
}
