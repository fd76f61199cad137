/* SPDX-License-Identifier: Apache-2.0 */

#include "printer.h"

#include <zephyr/drivers/uart.h>
#include <zephyr/kernel.h>
#include <zephyr/logging/log_ctrl.h>

#include <hopseal/zephyr.h>

#ifdef CONFIG_SHELL_BACKEND_SERIAL
#include <zephyr/shell/shell_uart.h>
#endif

#define PRINTS_LOG (IS_ENABLED(CONFIG_LOG_MODE_DEFERRED) && !IS_ENABLED(CONFIG_LOG_PROCESS_THREAD))

#define STACK_SIZE (PRINTS_LOG ? 1280 : IS_ENABLED(CONFIG_SHELL) ? 768 : 384)
#define PRIORITY   7

/* What the heap takes for itself and for one line. */
#define HEAP_OVERHEAD 128

BUILD_ASSERT(CONFIG_APP_PRINTER_BYTES >= APP_CONSOLE_LINE_SIZE + HEAP_OVERHEAD,
	     "The longest line would wait for room for ever");

struct line {
	void *fifo_link;
	char text[];
};

static K_HEAP_DEFINE(room, CONFIG_APP_PRINTER_BYTES);
static K_FIFO_DEFINE(lines);

static void queue_line(void *ctx, const char *text, size_t len)
{
	struct line *line = k_heap_alloc(&room, sizeof(*line) + len + 1, K_FOREVER);

	memcpy(line->text, text, len + 1);
	k_fifo_put(&lines, line);
}

struct app_console app_printer;

#ifdef CONFIG_SHELL_BACKEND_SERIAL

/*
 * The shell writes its echo and the log under one mutex. It drops a line if it has not started
 * or cannot take the mutex in time, so wait for both first.
 */
static void print(const char *text)
{
	const struct shell *shell = shell_backend_uart_get_ptr();

	while (!shell_ready(shell)) {
		k_msleep(1);
	}
	(void)k_mutex_lock(&shell->ctx->wr_mtx, K_FOREVER);
	shell_print(shell, "%s", text);
	(void)k_mutex_unlock(&shell->ctx->wr_mtx);
}

#else

static void print(const char *text)
{
	const struct device *uart = DEVICE_DT_GET(DT_CHOSEN(zephyr_console));

	for (; *text != '\0'; text++) {
		uart_poll_out(uart, *text);
	}
	uart_poll_out(uart, '\r');
	uart_poll_out(uart, '\n');
}

#endif

/* Never takes the node's lock, whose holder may be waiting for room. */
static void run(void *p1, void *p2, void *p3)
{
	for (;;) {
		struct line *line = k_fifo_get(&lines, PRINTS_LOG ? K_SECONDS(1) : K_FOREVER);

		if (line != NULL) {
			print(line->text);
			k_heap_free(&room, line);
		}
		while (PRINTS_LOG && log_process()) {
		}
	}
}

K_THREAD_DEFINE(printer, STACK_SIZE, run, NULL, NULL, NULL, PRIORITY, 0, 0);

static void print_event(struct hopseal_listener *listener, const struct hopseal_event *event)
{
	app_console_event(&app_printer, event);
}

static int init(void)
{
	static struct hopseal_listener listener = {.event = print_event};

	app_console_init(&app_printer, queue_line, NULL);
	hopseal_listener_add(&listener);
	return 0;
}

SYS_INIT(init, APPLICATION, 0);
