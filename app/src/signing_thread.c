/* SPDX-License-Identifier: Apache-2.0 */

#include "signing_thread.h"

#include <zephyr/kernel.h>

#include <hopseal/zephyr.h>

#include "printer.h"
#include "thermometer.h"

/* Above main(), so that each datagram's work is done before the next is read. */
#define PRIORITY (CONFIG_MAIN_THREAD_PRIORITY - 1)

/* A changed signed_interval is noticed within this time. */
#define LONGEST_SLEEP_US (60ULL * USEC_PER_SEC)

struct app_signing app_signer;

static K_THREAD_STACK_DEFINE(stack, CONFIG_HOPSEAL_STACK_SIZE);
static K_SEM_DEFINE(woken, 0, 1);

static void wake(void *ctx)
{
	k_sem_give(&woken);
}

static void run(void *p1, void *p2, void *p3)
{
	for (;;) {
		hopseal_lock();
		uint64_t now = k_ticks_to_us_floor64(k_uptime_ticks());

		app_signing_poll(&app_signer, now);
		uint64_t due = MIN(app_signer.due, now + LONGEST_SLEEP_US);

		hopseal_unlock();
		(void)k_sem_take(&woken, K_TIMEOUT_ABS_US(due));
	}
}

static void on_event(struct hopseal_listener *listener, const struct hopseal_event *event)
{
	app_signing_event(&app_signer, event);
}

void app_signing_thread_start(struct hopseal_node *node, const struct hopseal_node_info *self)
{

	static struct k_thread thread;
	static struct hopseal_listener listener = {.event = on_event};
	const struct app_signing_port port = {
		.node = node,
		.console = &app_printer,
		.temperature = app_thermometer_read,
		.wake = wake,
	};

	app_signing_init(&app_signer, self, &port);
	if (IS_ENABLED(CONFIG_HOPSEAL_SIGNING)) {
		hopseal_listener_add(&listener);
		k_thread_create(&thread, stack, K_THREAD_STACK_SIZEOF(stack), run, NULL, NULL, NULL,
				PRIORITY, 0, K_NO_WAIT);
		(void)k_thread_name_set(&thread, "signing");
	}
}
