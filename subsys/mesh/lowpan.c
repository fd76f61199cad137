/* SPDX-License-Identifier: Apache-2.0 */

#include "mesh/lowpan.h"

#include <errno.h>

#define DISPATCH_IPV6 0x41

/* The two bytes of LOWPAN_IPHC. */
#define IPHC_MASK       0xe000
#define IPHC            0x6000
#define FLOW_SHIFT      11
#define FLOW_ELIDED     0x1800
#define NEXT_COMPRESSED 0x0400
#define HOP_LIMIT_MASK  0x0300
#define HOP_LIMIT_64    0x0200
#define CONTEXT_ID      0x0080
#define SOURCE_CONTEXT  0x0040
#define SOURCE_SHIFT    4
#define MULTICAST       0x0008
#define DEST_CONTEXT    0x0004
#define MODE_MASK       0x3
#define MODE_ELIDED     0x3

#define NHC_UDP_MASK     0xfc
#define NHC_UDP          0xf0
#define NHC_SHORT_SOURCE 0x02
#define NHC_SHORT_DEST   0x01
#define NHC_NIBBLES      0x03
#define PORT_BYTE_BASE   0xf000
#define PORT_NIBBLE_BASE 0xf0b0

#define IPV6_HEADER_SIZE 40
#define UDP_HEADER_SIZE  8
#define PROTOCOL_UDP     17
#define UNIVERSAL_BIT    0x02

/* The IPv6 address that a link address stands for. */
static void derive(const struct hopseal_addr *addr, uint8_t out[HOPSEAL_IPV6_ADDR_SIZE])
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

static void get_tail(struct hopseal_reader *r, uint8_t out[HOPSEAL_IPV6_ADDR_SIZE], size_t len)
{
	hopseal_get(r, &out[HOPSEAL_IPV6_ADDR_SIZE - len], len);
}

static void get_unicast(struct hopseal_reader *r, unsigned int mode,
			const struct hopseal_addr *link, uint8_t out[HOPSEAL_IPV6_ADDR_SIZE])
{
	static const uint8_t carried[] = {16, 8, 2, 0};

	/* The sink's address has the prefix of every address made from 16 bits. */
	derive(mode == MODE_ELIDED ? link : &hopseal_addr_sink, out);
	if (mode != MODE_ELIDED) {
		get_tail(r, out, carried[mode]);
	}
}

static void get_multicast(struct hopseal_reader *r, unsigned int mode,
			  uint8_t out[HOPSEAL_IPV6_ADDR_SIZE])
{
	static const uint8_t carried[] = {16, 5, 3, 1};

	derive(&hopseal_addr_broadcast, out);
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
	h->is_udp = true;
}

static void get_next_header(struct hopseal_reader *r, uint8_t protocol, struct hopseal_headers *h)
{
	h->is_udp = protocol == PROTOCOL_UDP;
	if (h->is_udp) {
		h->udp.source_port = (uint16_t)hopseal_get_be(r, 2);
		h->udp.destination_port = (uint16_t)hopseal_get_be(r, 2);
		(void)hopseal_take(r, 2);
		h->checksum = (uint16_t)hopseal_get_be(r, 2);
	}
}

static void get_iphc(struct hopseal_reader *r, const struct hopseal_datagram *datagram,
		     struct hopseal_headers *h)
{
	static const uint8_t flow_sizes[] = {4, 3, 1, 0};
	uint32_t iphc = hopseal_get_be(r, 2);
	unsigned int source_mode = iphc >> SOURCE_SHIFT & MODE_MASK;
	uint8_t protocol;

	hopseal_require(r, (iphc & (IPHC_MASK | CONTEXT_ID | DEST_CONTEXT)) == IPHC);
	(void)hopseal_take(r, flow_sizes[iphc >> FLOW_SHIFT & MODE_MASK]);
	protocol = (iphc & NEXT_COMPRESSED) != 0 ? 0 : hopseal_get_u8(r);
	(void)hopseal_take(r, (iphc & HOP_LIMIT_MASK) == 0 ? 1 : 0);
	if ((iphc & SOURCE_CONTEXT) != 0) {
		/* The unspecified address needs no context. */
		hopseal_require(r, source_mode == 0);
	} else {
		get_unicast(r, source_mode, &datagram->source, h->source);
	}
	if ((iphc & MULTICAST) != 0) {
		get_multicast(r, iphc & MODE_MASK, h->destination);
	} else {
		get_unicast(r, iphc & MODE_MASK, &datagram->destination, h->destination);
	}
	if ((iphc & NEXT_COMPRESSED) != 0) {
		get_compressed_udp(r, h);
	} else {
		get_next_header(r, protocol, h);
	}
}

static void get_ipv6(struct hopseal_reader *r, struct hopseal_headers *h)
{
	uint8_t protocol;

	/* The dispatch, the version and flow, and the length; later, the hop limit. */
	(void)hopseal_take(r, 1 + 4 + 2);
	protocol = hopseal_get_u8(r);
	(void)hopseal_take(r, 1);
	hopseal_get(r, h->source, sizeof(h->source));
	hopseal_get(r, h->destination, sizeof(h->destination));
	get_next_header(r, protocol, h);
}

bool hopseal_lowpan_parse(const struct hopseal_datagram *datagram, struct hopseal_headers *headers)
{
	struct hopseal_reader r = hopseal_reader_of(hopseal_span_of(datagram->data, datagram->len));

	*headers = (struct hopseal_headers){0};
	if (hopseal_peek(&r) == DISPATCH_IPV6) {
		get_ipv6(&r, headers);
	} else {
		get_iphc(&r, datagram, headers);
	}
	headers->size = (uint8_t)(datagram->len - r.left);
	headers->full_size = IPV6_HEADER_SIZE + (headers->is_udp ? UDP_HEADER_SIZE : 0);
	headers->udp.payload = r.next;
	headers->udp.len = r.left;
	return !r.failed;
}

static uint32_t sum_words(const uint8_t *data, size_t len)
{
	uint32_t high = len % 2 == 0 ? 0 : data[len - 1];
	uint32_t low = 0;

	for (size_t i = 1; i < len; i += 2) {
		high += data[i - 1];
		low += data[i];
	}
	return (high << 8) + low;
}

static uint16_t udp_checksum(const struct hopseal_headers *h)
{
	uint32_t sum = sum_words(h->source, sizeof(h->source)) +
		       sum_words(h->destination, sizeof(h->destination)) + PROTOCOL_UDP +
		       2 * (uint32_t)(UDP_HEADER_SIZE + h->udp.len) + h->udp.source_port +
		       h->udp.destination_port + sum_words(h->udp.payload, h->udp.len);

	while (sum > UINT16_MAX) {
		sum = (sum & UINT16_MAX) + (sum >> 16);
	}
	return sum == UINT16_MAX ? UINT16_MAX : (uint16_t)~sum;
}

bool hopseal_lowpan_checksum_holds(const struct hopseal_headers *headers)
{
	return headers->is_udp && udp_checksum(headers) == headers->checksum;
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

void hopseal_lowpan_put_udp(struct hopseal_writer *w, const struct hopseal_addr *from,
			    const struct hopseal_addr *to, const struct hopseal_udp *udp)
{
	bool multicast = hopseal_addr_equal(to, &hopseal_addr_broadcast);
	struct hopseal_headers h = {.udp = *udp};

	derive(from, h.source);
	derive(to, h.destination);
	hopseal_put_be(w,
		       IPHC | FLOW_ELIDED | NEXT_COMPRESSED | HOP_LIMIT_64 |
			       MODE_ELIDED << SOURCE_SHIFT | (multicast ? MULTICAST : 0) |
			       MODE_ELIDED,
		       2);
	if (multicast) {
		hopseal_put_u8(w, h.destination[HOPSEAL_IPV6_ADDR_SIZE - 1]);
	}
	if ((udp->source_port & ~0xf) == PORT_NIBBLE_BASE &&
	    (udp->destination_port & ~0xf) == PORT_NIBBLE_BASE) {
		hopseal_put_u8(w, NHC_UDP | NHC_NIBBLES);
		hopseal_put_u8(w, (uint8_t)((udp->source_port & 0xf) << 4 |
					    (udp->destination_port & 0xf)));
	} else {
		hopseal_put_u8(w, NHC_UDP);
		hopseal_put_be(w, udp->source_port, 2);
		hopseal_put_be(w, udp->destination_port, 2);
	}
	hopseal_put_be(w, udp_checksum(&h), 2);
}
