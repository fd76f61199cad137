/* SPDX-License-Identifier: Apache-2.0 */

/* Joins the drivers to the portable device. */

#include "bare.h"
#include "nrf52840.h"
#include "device/standalone.h"

static struct hopseal_standalone app;
static uint64_t timer_due = HOPSEAL_NEVER;
static struct hopseal_curve_job *volatile curve_job;
static volatile bool curve_done;

static void timer_set(void *ctx, uint64_t at)
{
	timer_due = at;
}

static void curve_start(void *ctx, struct hopseal_curve_job *job)
{
	curve_job = job;
}

static const struct hopseal_port port = {
	.radio = &hopseal_radio_nrf52840,
	.now = clock_now,
	.timer_set = timer_set,
	.entropy = entropy_read,
	.radio_configure = radio_configure,
	.radio_listen = radio_listen,
	.radio_send = radio_send,
	.radio_ack_power = radio_ack_power,
	.radio_pending = filter_set_pending,
	.radio_control = &radio_control,
	.curve_start = curve_start,
	.load = flash_load,
	.save = flash_save,
	.last_reset = recovery_last_reset,
};

static const struct hopseal_platform platform = {
	.port = &port,
	.firmware = "bare",
	.write = console_write_line,
	.temperature = temperature_read,
	.supply = board_supply,
	.led = board_led,
	.reboot = reboot,
	.stacks = stacks_record,
};

void core_handler(void)
{
	static bool started;
	char byte;

	if (!started && !recovery_may_start()) {
		return;
	}
	if (!started) {
		started = true;
		/* A node that cannot start says why, and goes on answering its console. */
		(void)hopseal_standalone_start(&app, &platform, &hopseal_application);
	}
	radio_deliver(&app.node);
	if (curve_done) {
		curve_done = false;
		hopseal_node_curve_done(&app.node);
	}
	if (console_take_room()) {
		hopseal_standalone_resume(&app);
	}
	while (!hopseal_standalone_busy(&app) && console_read(&byte)) {
		hopseal_standalone_input(&app, byte);
	}
	if (clock_now(NULL) >= timer_due) {
		timer_due = HOPSEAL_NEVER;
		hopseal_standalone_timer(&app);
		recovery_check_stable();
	}
	clock_wake_at(timer_due);
}

void curve_thread(void)
{
	recovery_init();
	clock_init();
	entropy_init();
	/* Last, since a byte that arrives wakes the core, which needs the other two. */
	console_init();
	core_wake();

	for (;;) {
		/* A masked interrupt still ends the sleep, so no job can slip in before it. */
		irq_lock();
		if (curve_job == NULL) {
			wait_for_interrupt();
		}
		irq_unlock();
		recovery_feed();

		if (curve_job != NULL) {
			hopseal_curve_run(curve_job);
			curve_job = NULL;
			curve_done = true;
			core_wake();
		}
	}
}
