/* SPDX-License-Identifier: Apache-2.0 */

/* Zephyr only: the console's commands, under `hopseal` in the shell. */

#include <zephyr/init.h>
#include <zephyr/shell/shell.h>
#include <zephyr/sys/reboot.h>

#include <hopseal/zephyr.h>

#include "commands.h"
#include "printer.h"
#include "signing_thread.h"
#include "stacks.h"

/* Long enough for the printer to empty at 115,200 baud. */
#define REBOOT_DELAY K_MSEC(100 + CONFIG_APP_PRINTER_BYTES / 10)

BUILD_ASSERT(CONFIG_SHELL_STACK_SIZE >= CONFIG_HOPSEAL_CURVE_STACK_SIZE + 1024,
	     "Enrolment runs curve jobs on the shell's stack");

static struct app_commands commands;

static void print_help(const struct shell *shell)
{
	for (size_t i = 0; i < app_command_count; i++) {
		const struct app_command *command = &app_command_table[i];

		shell_print(shell, "hopseal %-13s %-6s %-13s  %s", command->words[0],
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
	if (IS_ENABLED(CONFIG_APP_STACK_REPORT) && err == 0 && strcmp(argv[1], "counters") == 0) {
		app_stacks_print();
	}
	hopseal_unlock();
	if (err == -ENOEXEC) {
		print_help(shell);
	}
	if (commands.reboot_due) {
		k_sleep(REBOOT_DELAY);
		sys_reboot(SYS_REBOOT_COLD);
	}
	return err;
}

SHELL_CMD_REGISTER(hopseal, NULL, "Hopseal commands; alone, it lists them", run);

static int init(void)
{
	app_commands_init(&commands, hopseal_lock(), &app_printer);
	commands.signing = IS_ENABLED(CONFIG_HOPSEAL_SIGNING) ? &app_signer : NULL;
	hopseal_unlock();
	return 0;
}

SYS_INIT(init, APPLICATION, 0);
