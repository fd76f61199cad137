/* SPDX-License-Identifier: Apache-2.0 */

#include <hopseal/zephyr.h>

#define IID_OFFSET    8
#define UNIVERSAL_BIT 0x02

void hopseal_addr_to_ipv6(const struct hopseal_addr *addr, struct in6_addr *ipv6)
{
	if (hopseal_addr_equal(addr, &hopseal_addr_broadcast)) {
		net_ipv6_addr_create_ll_allnodes_mcast(ipv6);
		return;
	}
	*ipv6 = (struct in6_addr){.s6_addr = {0xfe, 0x80}};
	memcpy(&ipv6->s6_addr[IID_OFFSET], addr->bytes, sizeof(addr->bytes));
	ipv6->s6_addr[IID_OFFSET] ^= UNIVERSAL_BIT;
}

void hopseal_addr_from_ipv6(const struct in6_addr *ipv6, struct hopseal_addr *addr)
{
	if (net_ipv6_is_addr_mcast(ipv6)) {
		*addr = hopseal_addr_broadcast;
		return;
	}
	memcpy(addr->bytes, &ipv6->s6_addr[IID_OFFSET], sizeof(addr->bytes));
	addr->bytes[0] ^= UNIVERSAL_BIT;
}
