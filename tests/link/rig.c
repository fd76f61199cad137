/* SPDX-License-Identifier: Apache-2.0 */

/*
 * A story that rig.py tells a line at a time, so that the two ends of the link meet under the
 * sanitizers. The answer to each line ends with "now TIME".
 *
 *   add ROLE METRES          gives "added EUI64"
 *   run UNTIL                stops early once node 0 has sent something on its serial port
 *   write NODE HEX, type NODE TEXT, off NODE, on NODE
 *
 * Meanwhile it prints "serial HEX" for node 0, and "line NODE TEXT".
 */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/story.h"

static void print_hex(const char *word, const uint8_t *bytes, size_t len)
{
	(void)printf("%s ", word);
	for (size_t i = 0; i < len; i++) {
		(void)printf("%02x", bytes[i]);
	}
	(void)printf("\n");
}

static bool spoke;

static void on_serial(void *ctx, struct host_node *node, const uint8_t *bytes, size_t len)
{
	if (node->index == 0) {
		print_hex("serial", bytes, len);
		spoke = true;
	}
}

static void on_line(void *ctx, struct host_node *node, const char *line)
{
	(void)printf("line %zu %s\n", node->index, line);
}

static bool has_spoken(void *ctx)
{
	return spoke;
}

static void write_hex(struct host_node *node, const char *hex)
{
	uint8_t bytes[HOST_SERIAL_BYTES];
	int len = hopseal_parse_hex(hex, bytes, sizeof(bytes));

	assert_true(len >= 0);
	assert_int_equal(host_node_serial_write(node, bytes, (size_t)len), len);
}

static void obey(struct story *story, const char *verb, uint64_t number, const char *rest)
{
	struct host_node *node = host_network_node(story->network, number);

	spoke = false;
	if (strcmp(verb, "add") == 0) {
		const struct member *member =
			story_add(story, (enum hopseal_role)number, strtod(rest, NULL), 0);

		print_hex("added", member->addr.bytes, sizeof(member->addr.bytes));
	} else if (strcmp(verb, "run") == 0) {
		(void)story_run_until(story, has_spoken, NULL, number - story_now(story));
	} else if (strcmp(verb, "write") == 0) {
		write_hex(node, rest);
	} else if (strcmp(verb, "type") == 0) {
		host_node_type(node, rest);
	} else if (strcmp(verb, "off") == 0) {
		host_node_power_off(node);
	} else {
		assert_string_equal(verb, "on");
		host_node_power_on(node);
	}
}

int main(void)
{
	static char line[2 * HOST_SERIAL_BYTES + 32];
	struct story *story = story_new(1);

	story->network->observer.serial = on_serial;
	story->observer.line = on_line;
	while (fgets(line, sizeof(line), stdin) != NULL) {
		char *rest = &line[strcspn(line, " ")];
		uint64_t number;

		line[strcspn(line, "\n")] = '\0';
		assert_int_equal(*rest, ' ');
		*rest++ = '\0';
		number = strtoull(rest, &rest, 10);
		obey(story, line, number, &rest[strspn(rest, " ")]);
		(void)printf("now %" PRIu64 "\n", story_now(story));
		(void)fflush(stdout);
	}
	story_free(story);
	return 0;
}
