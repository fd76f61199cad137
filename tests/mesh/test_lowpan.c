/* SPDX-License-Identifier: Apache-2.0 */

/* RFC 6282 headers, against bytes and addresses that are written out from the RFC's rules. */

#include <arpa/inet.h>

#include "mesh/lowpan.h"
#include "support/test.h"

static const struct hopseal_addr from = {{0x02, 0x11, 0x22, 0x33, 0x44, 0x55, 0x66, 0x77}};
static const struct hopseal_addr to = {{0x00, 0x88, 0x99, 0xaa, 0xbb, 0xcc, 0xdd, 0xee}};

#define FROM "fe80::11:2233:4455:6677"
#define TO   "fe80::288:99aa:bbcc:ddee"

#define BYTES(text)  (const uint8_t *)(text), sizeof(text) - 1
#define DOCUMENTED   "\x20\x01\x0d\xb8\0\0\0\0\0\0\0\0\0\0\0"
#define ICMP         "\x3a"
#define ANY_CHECKSUM "\x12\x34"

static const struct sample {
	const uint8_t *bytes;
	size_t len;
	const char *source;
	const char *destination;
	/* 0 unless it is UDP. */
	uint16_t source_port;
	uint16_t destination_port;
} samples[] = {
	/* Traffic class and flow label of 0, 1, 3 and 4 bytes; the last has its hop limit too. */
	{BYTES("\x7a\x33" ICMP), FROM, TO, 0, 0},
	{BYTES("\x72\x33\x01" ICMP), FROM, TO, 0, 0},
	{BYTES("\x6a\x33\x01\x02\x03" ICMP), FROM, TO, 0, 0},
	{BYTES("\x60\x33\x01\x02\x03\x04" ICMP "\x09"), FROM, TO, 0, 0},
	/* Addresses. */
	{BYTES("\x7a\x21" ICMP "\xab\xcd\1\2\3\4\5\6\7\x08"), "fe80::ff:fe00:abcd",
	 "fe80::102:304:506:708", 0, 0},
	{BYTES("\x7a\x00" ICMP DOCUMENTED "\1" DOCUMENTED "\2"), "2001:db8::1", "2001:db8::2", 0,
	 0},
	{BYTES("\x7a\x4b" ICMP "\x16"), "::", "ff02::16", 0, 0},
	{BYTES("\x7a\x3a" ICMP "\x05\1\2\3"), FROM, "ff05::1:203", 0, 0},
	{BYTES("\x7a\x39" ICMP "\x02\x01\xff\1\2\3"), FROM, "ff02::1:ff01:203", 0, 0},
	/* Ports. */
	{BYTES("\x7e\x33\xf3\x12" ANY_CHECKSUM), FROM, TO, 61617, 61618},
	{BYTES("\x7e\x33\xf2\x12\x16\x33" ANY_CHECKSUM), FROM, TO, 0xf012, 5683},
	{BYTES("\x7e\x33\xf1\x16\x33\xb2" ANY_CHECKSUM), FROM, TO, 5683, 61618},
	{BYTES("\x7e\x33\xf0\x16\x33\xf0\xb2" ANY_CHECKSUM), FROM, TO, 5683, 61618},
	{BYTES("\x7a\x33\x11\x16\x33\xf0\xb2\0\x08" ANY_CHECKSUM), FROM, TO, 5683, 61618},
	/* Not compressed. */
	{BYTES("\x41\x60\0\0\0\0\x08\x11\x40" DOCUMENTED "\1" DOCUMENTED
	       "\2\x16\x33\xf0\xb2\0\x08" ANY_CHECKSUM),
	 "2001:db8::1", "2001:db8::2", 5683, 61618},
};

static bool parse(const uint8_t *bytes, size_t len, struct hopseal_headers *headers)
{
	return hopseal_lowpan_parse(&(struct hopseal_datagram){from, to, bytes, len}, headers);
}

static void assert_address(const uint8_t *address, const char *text)
{
	uint8_t expected[HOPSEAL_IPV6_ADDR_SIZE];

	assert_int_equal(inet_pton(AF_INET6, text, expected), 1);
	assert_memory_equal(address, expected, sizeof(expected));
}

static void each_stateless_form_gives_its_addresses_ports_and_sizes(void **state)
{
	for (const struct sample *s = samples; s < &samples[COUNT_OF(samples)]; s++) {
		struct hopseal_headers h;

		assert_true(parse(s->bytes, s->len, &h));
		assert_address(h.source, s->source);
		assert_address(h.destination, s->destination);
		assert_int_equal(h.udp.source_port, s->source_port);
		assert_int_equal(h.udp.destination_port, s->destination_port);
		assert_int_equal(h.size, s->len);
		assert_int_equal(hopseal_lowpan_full_size(&h), s->source_port != 0 ? 48 : 40);
	}
}

static void a_header_that_is_cut_at_any_byte_is_refused(void **state)
{
	struct hopseal_headers h;

	for (const struct sample *s = samples; s < &samples[COUNT_OF(samples)]; s++) {
		for (size_t len = 0; len < s->len; len++) {
			assert_false(parse(s->bytes, len, &h));
		}
	}
}

static void contexts_extension_headers_and_elided_checksums_are_refused(void **state)
{
	static const uint8_t refused[][48] = {
		{0x7a, 0xb3},       {0x7a, 0x73}, {0x7a, 0x37}, {0x7e, 0x33, 0xe0},
		{0x7e, 0x33, 0xf7}, {0x42},       {0x00},
	};
	struct hopseal_headers h;

	for (size_t i = 0; i < COUNT_OF(refused); i++) {
		assert_false(parse(refused[i], sizeof(refused[i]), &h));
	}
}

static void the_prefix_is_left_out_as_context_0(void **state)
{
	static const struct sample under[] = {
		{BYTES("\x7a\x77" ICMP), "2001:db8::11:2233:4455:6677",
		 "2001:db8::288:99aa:bbcc:ddee", 0, 0},
		{BYTES("\x7a\x65" ICMP "\0\1\0\0\0\0\0\0\0\2"), "2001:db8::ff:fe00:1",
		 "2001:db8::2", 0, 0},
		{BYTES("\x7a\x07" ICMP "\xfd\0\0\0\0\0\0\0\0\0\0\0\0\0\0\1"), "fd00::1",
		 "2001:db8::288:99aa:bbcc:ddee", 0, 0},
	};
	/* Another context, a reserved mode, and a multicast address made from the prefix. */
	static const uint8_t refused[][48] = {{0x7a, 0xf7, 0x10}, {0x7a, 0x34}, {0x7a, 0x3d}};
	const uint8_t *prefix = (const uint8_t *)DOCUMENTED;
	struct hopseal_headers h;

	for (const struct sample *s = under; s < &under[COUNT_OF(under)]; s++) {
		uint8_t bytes[HOPSEAL_UDP_HEADERS_FULL];
		struct hopseal_writer w = hopseal_writer_of(bytes, sizeof(bytes));

		assert_false(parse(s->bytes, s->len, &h));
		assert_true(hopseal_lowpan_parse_with(
			&(struct hopseal_datagram){from, to, s->bytes, s->len}, prefix, &h));
		assert_address(h.source, s->source);
		assert_address(h.destination, s->destination);
		hopseal_lowpan_put_with(&w, &from, &to, prefix, &h);
		assert_int_equal(w.len, s->len);
		assert_memory_equal(bytes, s->bytes, s->len);
	}
	for (size_t i = 0; i < COUNT_OF(refused); i++) {
		assert_false(hopseal_lowpan_parse_with(
			&(struct hopseal_datagram){from, to, refused[i], sizeof(refused[i])},
			prefix, &h));
	}
}

static void udp_is_written_with_its_checksum_and_refused_if_any_bit_of_it_changes(void **state)
{
	uint8_t expected[] = {0x7e, 0x33, 0xf3, 0x12, 0x5a, 0x10, 'a', 'b', 'c'};
	const struct hopseal_datagram datagram = {from, to, expected, sizeof(expected)};
	struct hopseal_udp udp = {61617, 61618, BYTES("abc")};
	uint8_t bytes[HOPSEAL_UDP_HEADERS_MAX];
	struct hopseal_writer w = hopseal_writer_of(bytes, sizeof(bytes));

	hopseal_lowpan_put_udp(&w, &from, &to, &udp);
	assert_int_equal(w.len, 6);
	assert_memory_equal(bytes, expected, w.len);
	assert_int_equal(hopseal_udp_parse(&datagram, &udp), 0);
	for (size_t bit = 24; bit < 8 * sizeof(expected); bit++) {
		expected[bit / 8] ^= 1U << bit % 8;
		assert_int_equal(hopseal_udp_parse(&datagram, &udp), -EBADMSG);
		expected[bit / 8] ^= 1U << bit % 8;
	}
}

static void the_longest_written_header_fits_and_is_read_back(void **state)
{
	struct hopseal_udp udp = {.source_port = 1, .destination_port = 65535};
	uint8_t bytes[HOPSEAL_UDP_HEADERS_MAX];
	struct hopseal_writer w = hopseal_writer_of(bytes, sizeof(bytes));
	struct hopseal_headers h;

	hopseal_lowpan_put_udp(&w, &from, &hopseal_addr_broadcast, &udp);
	assert_true(parse(bytes, w.len, &h));
	assert_true(hopseal_lowpan_checksum_holds(&h));
	assert_address(h.destination, "ff02::1");
	assert_int_equal(h.udp.destination_port, 65535);
}

/* Through the full form, which is read again, and back. Returns the compressed size. */
static size_t recompress(const struct hopseal_headers *h, uint8_t out[HOPSEAL_UDP_HEADERS_FULL])
{
	uint8_t full[HOPSEAL_UDP_HEADERS_FULL];
	struct hopseal_writer w = hopseal_writer_of(full, sizeof(full));
	struct hopseal_headers again;

	hopseal_lowpan_put_full(&w, h);
	assert_true(hopseal_lowpan_parse_full(hopseal_written(&w), &again));
	w = hopseal_writer_of(out, again.full_size);
	hopseal_lowpan_put_compressed(&w, &from, &to, &again);
	assert_false(w.failed);
	return w.len;
}

static void each_shortest_form_is_written_as_it_was_read(void **state)
{
	/* The last three samples have shorter forms. */
	for (const struct sample *s = samples; s < &samples[COUNT_OF(samples) - 3]; s++) {
		uint8_t bytes[HOPSEAL_UDP_HEADERS_FULL];
		struct hopseal_headers h;

		assert_true(parse(s->bytes, s->len, &h));
		assert_int_equal(recompress(&h, bytes), s->len);
		assert_memory_equal(bytes, s->bytes, s->len);
	}
}

static void ecn_and_dscp_change_places_in_the_full_header(void **state)
{
	/* ECN 1, DSCP 46, flow label 0x12345, hop limit 9. */
	static const uint8_t expected[] = {0x6b, 0x91, 0x23, 0x45, 0, 2, 0x3a, 9};
	uint8_t full[HOPSEAL_UDP_HEADERS_FULL];
	struct hopseal_writer w = hopseal_writer_of(full, sizeof(full));
	struct hopseal_headers h;

	assert_true(parse(BYTES("\x60\x33\x6e\x01\x23\x45" ICMP "\x09hi"), &h));
	hopseal_lowpan_put_full(&w, &h);
	assert_int_equal(w.len, 40);
	assert_memory_equal(full, expected, sizeof(expected));
}

static void any_header_survives_compression(void **state)
{
	uint32_t random = 1;

	for (size_t n = 0; n < 20000; n++) {
		const struct sample *s = &samples[n % COUNT_OF(samples)];
		uint8_t full[HOPSEAL_UDP_HEADERS_FULL];
		uint8_t bytes[HOPSEAL_UDP_HEADERS_FULL];
		uint8_t back[HOPSEAL_UDP_HEADERS_FULL];
		struct hopseal_writer w = hopseal_writer_of(full, sizeof(full));
		struct hopseal_headers h;

		assert_true(parse(s->bytes, s->len, &h));
		hopseal_lowpan_put_full(&w, &h);
		for (int changes = 0; changes < 2; changes++) {
			random = random * 1664525 + 1013904223;
			full[(random >> 16) % w.len] ^= 1U << (random >> 8) % 8;
		}
		/* A change of protocol turns the UDP header into payload. */
		if (hopseal_lowpan_parse_full(hopseal_written(&w), &h) && h.udp.len == 0) {
			assert_true(parse(bytes, recompress(&h, bytes), &h));
			w = hopseal_writer_of(back, sizeof(back));
			hopseal_lowpan_put_full(&w, &h);
			assert_memory_equal(back, full, w.len);
		}
	}
}

static void a_full_packet_with_a_wrong_version_or_length_is_refused(void **state)
{
	const struct sample *plain = &samples[COUNT_OF(samples) - 1];
	static const size_t version_and_lengths[] = {0, 5, 45};
	uint8_t packet[HOPSEAL_UDP_HEADERS_FULL];
	struct hopseal_headers h;

	memcpy(packet, plain->bytes + 1, sizeof(packet));
	for (size_t len = 0; len <= sizeof(packet); len++) {
		assert_int_equal(hopseal_lowpan_parse_full(hopseal_span_of(packet, len), &h),
				 len == sizeof(packet));
	}
	for (size_t i = 0; i < COUNT_OF(version_and_lengths); i++) {
		packet[version_and_lengths[i]] ^= 0x10;
		assert_false(
			hopseal_lowpan_parse_full(hopseal_span_of(packet, sizeof(packet)), &h));
		packet[version_and_lengths[i]] ^= 0x10;
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_stateless_form_gives_its_addresses_ports_and_sizes),
		cmocka_unit_test(the_prefix_is_left_out_as_context_0),
		cmocka_unit_test(a_header_that_is_cut_at_any_byte_is_refused),
		cmocka_unit_test(contexts_extension_headers_and_elided_checksums_are_refused),
		cmocka_unit_test(
			udp_is_written_with_its_checksum_and_refused_if_any_bit_of_it_changes),
		cmocka_unit_test(the_longest_written_header_fits_and_is_read_back),
		cmocka_unit_test(each_shortest_form_is_written_as_it_was_read),
		cmocka_unit_test(ecn_and_dscp_change_places_in_the_full_header),
		cmocka_unit_test(any_header_survives_compression),
		cmocka_unit_test(a_full_packet_with_a_wrong_version_or_length_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
