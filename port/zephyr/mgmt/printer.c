/* SPDX-License-Identifier: Apache-2.0 */

/* Takes lines and a gateway's frames to the console. It holds the node's lock only between them. */

#include <zephyr/drivers/uart.h>
#include <zephyr/logging/log_ctrl.h>
#include <zephyr/shell/shell.h>

#ifdef CONFIG_SHELL_BACKEND_SERIAL
#include <zephyr/shell/shell_uart.h>
#endif

#include "mgmt.h"

#define PRINTS_LOG IS_ENABLED(CONFIG_HOPSEAL_PRINTER_RUNS_LOG)

#define STACK_SIZE (PRINTS_LOG ? 1280 : IS_ENABLED(CONFIG_SHELL) ? 1024 : 448)
#define PRIORITY   MIN(7, K_LOWEST_APPLICATION_THREAD_PRIO)

static K_SEM_DEFINE(woken, 0, 1);

void hopseal_printer_wake(void *ctx)
{
	k_sem_give(&woken);
}

#ifdef CONFIG_SHELL

/*
 * shell_print() silently drops a line if another writer keeps the shell for 50 ms. Changing the
 * prompt takes the same lock but reports that, and an empty prompt is refused and changes nothing.
 */
void hopseal_printer_shell_line(const struct shell *shell, const char *line)
{
	static K_MUTEX_DEFINE(turn);

	(void)k_mutex_lock(&turn, K_FOREVER);
	while (shell_prompt_change(shell, "") == -EBUSY) {
	}
	shell_print(shell, "%s", line);
	(void)k_mutex_unlock(&turn);
}

#endif /* CONFIG_SHELL */

#if defined(CONFIG_SHELL_BACKEND_SERIAL)

/* A shell that has not started drops lines too. It may never start, so the wait slows down. */
static void print(const char *line)
{
	const struct shell *shell = shell_backend_uart_get_ptr();

	for (int32_t wait_ms = 1; !shell_ready(shell); wait_ms = MIN(2 * wait_ms, 10000)) {
		k_msleep(wait_ms);
	}
	hopseal_printer_shell_line(shell, line);
}

#elif defined(CONFIG_SERIAL) && DT_HAS_CHOSEN(zephyr_console) && !defined(CONFIG_SHELL)

static void print(const char *line)
{
	const struct device *uart = DEVICE_DT_GET(DT_CHOSEN(zephyr_console));

	for (; *line != '\0'; line++) {
		uart_poll_out(uart, *line);
	}
	uart_poll_out(uart, '\r');
	uart_poll_out(uart, '\n');
}

#else

/* The shell is on RTT or the like, and the UART may be the application's. */
static void print(const char *line)
{
	printk("%s\n", line);
}

#endif

static void run(void *p1, void *p2, void *p3)
{
	struct hopseal_device *device = hopseal_device_get();
	const char *line = NULL;
	bool linked = false;

	for (;;) {
		hopseal_lock();
		if (line != NULL && !linked) {
			hopseal_device_release_event(device);
		}
		linked = IS_ENABLED(CONFIG_HOPSEAL_GATEWAY) &&
			 hopseal_link_turn(line != NULL && linked, &line);
		if (!linked) {
			line = hopseal_backlog_oldest(&device->events.backlog);
		}
		k_sem_reset(&woken);
		hopseal_unlock();

		if (line != NULL) {
			print(line);
		} else {
			(void)k_sem_take(&woken, PRINTS_LOG ? K_SECONDS(1) : K_FOREVER);
		}
		while (PRINTS_LOG && log_process()) {
		}
	}
}

K_THREAD_DEFINE(hopseal_printer, STACK_SIZE, run, NULL, NULL, NULL, PRIORITY, 0, 0);
