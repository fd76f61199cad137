/* SPDX-License-Identifier: Apache-2.0 */

/*
 * IPv6 and UDP headers, in full and compressed as in RFC 6282. The only context is number 0, the
 * network's prefix, and a node expands such headers as they arrive.
 */

#ifndef HOPSEAL_MESH_LOWPAN_H_
#define HOPSEAL_MESH_LOWPAN_H_

#include <hopseal/node.h>

#include "common/cursor.h"

#define HOPSEAL_IPV6_ADDR_SIZE 16

/* The dispatch byte of a packet that is not compressed. */
#define HOPSEAL_LOWPAN_IPV6 0x41

/* The IPv6 header at the start of a datagram, and the UDP header if one comes next. */
struct hopseal_headers {
	uint8_t source[HOPSEAL_IPV6_ADDR_SIZE];
	uint8_t destination[HOPSEAL_IPV6_ADDR_SIZE];
	uint32_t flow_label;
	uint8_t traffic_class;
	uint8_t protocol;
	uint8_t hop_limit;
	/* The bytes that they take as they are, and in full. */
	uint8_t size;
	uint8_t full_size;
	bool is_udp;
	bool uses_context;
	uint16_t checksum;
	/* Its payload is whatever follows the headers, for any protocol. */
	struct hopseal_udp udp;
};

/* False for contexts, compressed extension headers, an elided checksum or too few bytes. */
bool hopseal_lowpan_parse(const struct hopseal_datagram *datagram, struct hopseal_headers *headers);

/* Likewise with a context, if prefix is not NULL. */
bool hopseal_lowpan_parse_with(const struct hopseal_datagram *datagram, const uint8_t *prefix,
			       struct hopseal_headers *headers);

/* Likewise for a plain IPv6 packet. False also if its version or one of its lengths is wrong. */
bool hopseal_lowpan_parse_full(struct hopseal_span packet, struct hopseal_headers *headers);

/* The size of the whole packet, not compressed. */
static inline size_t hopseal_lowpan_full_size(const struct hopseal_headers *headers)
{
	return headers->full_size + headers->udp.len;
}

/* The checksum of a message that is not UDP: 0 if the right one stands in it. */
uint16_t hopseal_lowpan_payload_checksum(const struct hopseal_headers *headers);

bool hopseal_lowpan_checksum_holds(const struct hopseal_headers *headers);

/* The most that hopseal_lowpan_put_udp() writes, and what that stands for. */
#define HOPSEAL_UDP_HEADERS_MAX  10
#define HOPSEAL_UDP_HEADERS_FULL 48

/*
 * These write headers, and not the payload. Compressed ones are never longer than full ones.
 * from and to are the two ends of the path, not of the hop.
 */
void hopseal_lowpan_put_full(struct hopseal_writer *w, const struct hopseal_headers *h);
void hopseal_lowpan_put_compressed(struct hopseal_writer *w, const struct hopseal_addr *from,
				   const struct hopseal_addr *to, const struct hopseal_headers *h);
void hopseal_lowpan_put_with(struct hopseal_writer *w, const struct hopseal_addr *from,
			     const struct hopseal_addr *to, const uint8_t *prefix,
			     const struct hopseal_headers *h);
/* Link-local UDP between them, with its checksum. */
void hopseal_lowpan_put_udp(struct hopseal_writer *w, const struct hopseal_addr *from,
			    const struct hopseal_addr *to, const struct hopseal_udp *udp);

/* The headers of UDP between their global addresses, with its checksum. */
struct hopseal_headers hopseal_lowpan_udp_under(const uint8_t *prefix,
						const struct hopseal_addr *from,
						const struct hopseal_addr *to,
						const struct hopseal_udp *udp);

/* The address of a node under a prefix, or its link-local one if that is NULL. */
void hopseal_lowpan_address(const uint8_t *prefix, const struct hopseal_addr *addr,
			    uint8_t out[HOPSEAL_IPV6_ADDR_SIZE]);

/* The node that an address names by its last 64 bits. Any multicast is a broadcast. */
struct hopseal_addr hopseal_lowpan_owner(const uint8_t address[HOPSEAL_IPV6_ADDR_SIZE]);

/* Whether it is a unicast address that means something beyond one link. */
static inline bool hopseal_lowpan_is_global(const uint8_t *address)
{
	return address[0] != 0 && address[0] != 0xff &&
	       !(address[0] == 0xfe && (address[1] & 0xc0) == 0x80);
}

#endif /* HOPSEAL_MESH_LOWPAN_H_ */
