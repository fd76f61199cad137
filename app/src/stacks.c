/* SPDX-License-Identifier: Apache-2.0 */

#include "stacks.h"

#include <zephyr/kernel.h>

#include "printer.h"

/* What CONFIG_INIT_STACKS fills a stack with. */
#define UNUSED_BYTE 0xaa

#define LINE_START "{\"event\":\"stacks\",\"stacks\":{"

K_KERNEL_STACK_ARRAY_DECLARE(z_interrupt_stacks, CONFIG_MP_MAX_NUM_CPUS, CONFIG_ISR_STACK_SIZE);

static char line[APP_CONSOLE_LINE_SIZE];
static size_t len;

/* Ends the line in place of its last comma. */
static void flush(void)
{
	len--;
	len += snprintk(&line[len], sizeof(line) - len, "}}");
	app_printer.write(app_printer.ctx, line, len);
	len = 0;
}

/* Stacks that do not fit on one line go on another. */
static void add(const char *name, size_t size, size_t unused)
{
	char entry[CONFIG_THREAD_MAX_NAME_LEN + 48];
	size_t entry_len = snprintk(entry, sizeof(entry), "\"%s\":{\"size\":%zu,\"peak\":%zu},",
				    name, size, size - unused);

	if (len + entry_len + sizeof("}") > sizeof(line)) {
		flush();
	}
	len += snprintk(&line[len], sizeof(line) - len, "%s%s", len == 0 ? LINE_START : "", entry);
}

static void add_thread(const struct k_thread *thread, void *unused_argument)
{
	size_t unused;

	if (k_thread_stack_space_get(thread, &unused) == 0) {
		add(k_thread_name_get((k_tid_t)thread), thread->stack_info.size, unused);
	}
}

static void add_interrupts(void)
{
	const uint8_t *stack = (const uint8_t *)K_KERNEL_STACK_BUFFER(z_interrupt_stacks[0]);
	size_t size = K_KERNEL_STACK_SIZEOF(z_interrupt_stacks[0]);
	size_t unused = 0;

	while (unused < size && stack[unused] == UNUSED_BYTE) {
		unused++;
	}
	add("interrupts", size, unused);
}

void app_stacks_print(void)
{
	k_thread_foreach_unlocked(add_thread, NULL);
	add_interrupts();
	flush();
}
