/* SPDX-License-Identifier: Apache-2.0 */

/**
 * @file
 * @brief Node addresses and roles.
 */

#ifndef HOPSEAL_ADDRESS_H_
#define HOPSEAL_ADDRESS_H_

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/** An EUI-64 in the order in which people write it; the air carries it reversed. */
struct hopseal_addr {
	uint8_t bytes[8];
};

/** The bytes of the network's IPv6 prefix, a /64. All zeros stand for none. */
#define HOPSEAL_PREFIX_SIZE 8

/** What a credential allows a node to be. */
enum hopseal_role {
	HOPSEAL_ROLE_SINK = 0,
	HOPSEAL_ROLE_ROUTER = 1,
	HOPSEAL_ROLE_LEAF = 2,
};

/** Whichever node is the sink: fe80::ff:fe00:1 in IPv6. */
extern const struct hopseal_addr hopseal_addr_sink;

/** Every secured neighbour, one hop away: ff02::1 in IPv6. */
extern const struct hopseal_addr hopseal_addr_broadcast;

/** @return Whether two addresses are the same. */
bool hopseal_addr_equal(const struct hopseal_addr *a, const struct hopseal_addr *b);

#ifdef __cplusplus
}
#endif

#endif /* HOPSEAL_ADDRESS_H_ */
