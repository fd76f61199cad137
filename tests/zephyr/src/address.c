/* SPDX-License-Identifier: Apache-2.0 */

#include <zephyr/ztest.h>

#include <hopseal/zephyr.h>

static struct in6_addr parsed(const char *text)
{
	struct in6_addr ipv6;

	zassert_ok(net_addr_pton(AF_INET6, text, &ipv6));
	return ipv6;
}

static void expect_node(const char *text, const struct hopseal_addr *expected)
{
	struct in6_addr ipv6 = parsed(text);
	struct hopseal_addr addr;

	hopseal_addr_from_ipv6(&ipv6, &addr);
	zassert_mem_equal(addr.bytes, expected->bytes, sizeof(addr.bytes), "%s", text);
}

static void expect_both_ways(const char *text, const struct hopseal_addr *addr)
{
	struct in6_addr expected = parsed(text);
	struct in6_addr ipv6;

	memset(&ipv6, 0xa5, sizeof(ipv6));
	hopseal_addr_to_ipv6(addr, &ipv6);
	zassert_mem_equal(&ipv6, &expected, sizeof(ipv6), "%s", text);
	expect_node(text, addr);
}

ZTEST(address, test_the_universal_bit_is_inverted)
{
	const struct hopseal_addr universal = {{0xf4, 0xce, 0x36, 1, 2, 3, 4, 5}};
	const struct hopseal_addr local = {{0x02, 0x48, 0x53, 0, 0, 0, 0, 7}};

	expect_both_ways("fe80::f6ce:3601:203:405", &universal);
	expect_both_ways("fe80::48:5300:0:7", &local);
}

ZTEST(address, test_the_sink_has_an_anycast_address)
{
	expect_both_ways("fe80::ff:fe00:1", &hopseal_addr_sink);
}

ZTEST(address, test_any_multicast_is_a_broadcast)
{
	expect_both_ways("ff02::1", &hopseal_addr_broadcast);
	expect_node("ff05::fd", &hopseal_addr_broadcast);
}

ZTEST(address, test_the_prefix_does_not_name_the_node)
{
	const struct hopseal_addr node = {{0x02, 0x48, 0x53, 0, 0, 0, 0, 7}};

	expect_node("2001:db8::48:5300:0:7", &node);
}

ZTEST_SUITE(address, NULL, NULL, NULL, NULL, NULL);
