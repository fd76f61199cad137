/* SPDX-License-Identifier: Apache-2.0 */

/* Zephyr only: the console's commands, under `hopseal` in the shell. */

#include <zephyr/init.h>
#include <zephyr/shell/shell.h>

#include <hopseal/zephyr.h>

#include "commands.h"
#include "printer.h"

static struct app_commands commands;

static void print_help(const struct shell *shell)
{
	for (size_t i = 0; i < app_command_count; i++) {
		const struct app_command *command = &app_command_table[i];

		shell_print(shell, "hopseal %-10s %-6s %-3s  %s", command->words[0],
			    command->words[1] != NULL ? command->words[1] : "",
			    command->argument != NULL ? command->argument : "", command->help);
	}
}

/* The shell knows only the first word, so that every mistake draws the same JSON as elsewhere. */
static int run(const struct shell *shell, size_t argc, char **argv)
{
	int err;

	hopseal_lock();
	err = app_commands_run(&commands, argc, argv);
	hopseal_unlock();
	if (err == -ENOEXEC) {
		print_help(shell);
	}
	return err;
}

SHELL_CMD_REGISTER(hopseal, NULL, "Hopseal commands; alone, it lists them", run);

static int init(void)
{
	app_commands_init(&commands, hopseal_lock(), &app_printer);
	hopseal_unlock();
	return 0;
}

SYS_INIT(init, APPLICATION, 0);
