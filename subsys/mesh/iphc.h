/* SPDX-License-Identifier: Apache-2.0 */

/* The bits of RFC 6282, which lowpan.c reads and compress.c writes. */

#ifndef HOPSEAL_MESH_IPHC_H_
#define HOPSEAL_MESH_IPHC_H_

#include "mesh/lowpan.h"

/* The two bytes of LOWPAN_IPHC. */
#define IPHC_MASK       0xe000
#define IPHC            0x6000
#define FLOW_SHIFT      11
#define NEXT_COMPRESSED 0x0400
#define HOP_LIMIT_SHIFT 8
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
#define IPV6_VERSION     6U
#define FLOW_LABEL_MASK  0xfffffU

/* By mode: the hop limit that it stands for, and the bytes of an address that it carries. */
#define HOP_LIMITS                                                                                 \
	{                                                                                          \
		0, 1, 64, 255                                                                      \
	}
#define UNICAST_CARRIED                                                                            \
	{                                                                                          \
		16, 8, 2, 0                                                                        \
	}
#define MULTICAST_CARRIED                                                                          \
	{                                                                                          \
		16, 5, 3, 1                                                                        \
	}

/* What is carried of the traffic class and the flow label. */
enum hopseal_flow_mode {
	HOPSEAL_FLOW_ALL,
	HOPSEAL_FLOW_NO_DSCP,
	HOPSEAL_FLOW_NO_LABEL,
	HOPSEAL_FLOW_NONE,
};

/* The IPv6 address that a link address stands for. */
void hopseal_iphc_derive(const struct hopseal_addr *addr, uint8_t out[HOPSEAL_IPV6_ADDR_SIZE]);

uint16_t hopseal_iphc_checksum(const struct hopseal_headers *h);

#endif /* HOPSEAL_MESH_IPHC_H_ */
