/* SPDX-License-Identifier: Apache-2.0 */

#include "commands.h"

#include <errno.h>

#define PIECE_MAX 48

static int counters(struct app_commands *commands, const char *argument)
{
	uint32_t values[HOPSEAL_REASON_COUNT];

	(void)argument;
	for (int reason = 0; reason < HOPSEAL_REASON_COUNT; reason++) {
		values[reason] = hopseal_node_counter(commands->node, (enum hopseal_reason)reason);
	}
	app_console_counters(commands->console, values);
	return 0;
}

static int revocation_begin(struct app_commands *commands, const char *argument)
{
	(void)argument;
	commands->list_open = true;
	commands->list_len = 0;
	return 0;
}

static int hex_value(char digit)
{
	if (digit >= '0' && digit <= '9') {
		return digit - '0';
	}
	if (digit >= 'a' && digit <= 'f') {
		return digit - 'a' + 10;
	}
	return digit >= 'A' && digit <= 'F' ? digit - 'A' + 10 : -EINVAL;
}

/* A refused piece leaves the list as it was. */
static int revocation_add(struct app_commands *commands, const char *hex)
{
	size_t digits = strlen(hex);
	size_t len = digits / 2;

	if (!commands->list_open) {
		return -ENODATA;
	}
	if (len == 0 || digits % 2 != 0) {
		return -EINVAL;
	}
	if (len > PIECE_MAX || len > sizeof(commands->list) - commands->list_len) {
		return -EMSGSIZE;
	}
	for (size_t i = 0; i < len; i++) {
		int high = hex_value(hex[2 * i]);
		int low = hex_value(hex[2 * i + 1]);

		if (high < 0 || low < 0) {
			return -EINVAL;
		}
		commands->list[commands->list_len + i] = (uint8_t)(high << 4 | low);
	}
	commands->list_len += len;
	return 0;
}

static int revocation_commit(struct app_commands *commands, const char *argument)
{
	int err;

	(void)argument;
	if (!commands->list_open) {
		return -ENODATA;
	}
	err = hopseal_node_revoke(commands->node, commands->list, commands->list_len);
	/* A busy node can be offered the same list again without its being typed again. */
	commands->list_open = err == -EBUSY;
	return err;
}

const struct app_command app_command_table[] = {
	{{"counters", NULL}, NULL, "Print what this node has refused or dropped", counters},
	{{"revocation", "begin"}, NULL, "Start entering a revocation list", revocation_begin},
	{{"revocation", "add"}, "HEX", "Append up to 48 bytes to the list", revocation_add},
	{{"revocation", "commit"}, NULL, "Offer the list to the network", revocation_commit},
};

const size_t app_command_count = sizeof(app_command_table) / sizeof(app_command_table[0]);

void app_commands_init(struct app_commands *commands, struct hopseal_node *node,
		       struct app_console *console)
{
	commands->node = node;
	commands->console = console;
	commands->list_open = false;
	commands->list_len = 0;
}

static int dispatch(struct app_commands *commands, size_t argc, char *const argv[])
{
	if (argc < 2 || strcmp(argv[0], "hopseal") != 0) {
		return -ENOEXEC;
	}
	for (size_t i = 0; i < app_command_count; i++) {
		const struct app_command *command = &app_command_table[i];
		size_t words = command->words[1] == NULL ? 2 : 3;

		if (argc < words || strcmp(argv[1], command->words[0]) != 0 ||
		    (command->words[1] != NULL && strcmp(argv[2], command->words[1]) != 0)) {
			continue;
		}
		if (command->argument == NULL) {
			return argc == words ? command->run(commands, NULL) : -EINVAL;
		}
		return argc == words + 1 ? command->run(commands, argv[words]) : -EINVAL;
	}
	return -ENOEXEC;
}

int app_commands_run(struct app_commands *commands, size_t argc, char *const argv[])
{
	int err = dispatch(commands, argc, argv);

	app_console_answer(commands->console, err);
	return err;
}
