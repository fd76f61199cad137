/* SPDX-License-Identifier: Apache-2.0 */

#include "runner.h"

#include <zephyr/drivers/entropy.h>
#include <zephyr/init.h>
#include <zephyr/kernel.h>
#include <zephyr/logging/log.h>

/* Zephyr makes this from the application's VERSION file, if there is one. */
#ifdef HOPSEAL_HAS_APP_VERSION
#include <zephyr/app_version.h>
#endif

#include "curve_thread.h"
#include "l2.h"
#include "node/node.h"
#include "radio.h"
#include "recovery.h"
#include "storage.h"
#include "supply.h"

LOG_MODULE_REGISTER(hopseal, CONFIG_HOPSEAL_LOG_LEVEL);

static K_THREAD_STACK_DEFINE(stack, CONFIG_HOPSEAL_STACK_SIZE);
static struct k_thread thread;
static K_SEM_DEFINE(wake, 0, 1);
static K_SEM_DEFINE(started, 0, 1);
static int start_result = -EAGAIN;

/* Guards the two below. */
static K_MUTEX_DEFINE(lock);
static struct hopseal_node node;
static sys_slist_t listeners;

static void on_timer(struct k_timer *expired)
{
	hopseal_runner_wake();
}

/* Set only when the deadline moves. A timeout on each wait would program the RTC twice a frame. */
static K_TIMER_DEFINE(timer, on_timer, NULL);

struct hopseal_node *hopseal_lock(void)
{
	(void)k_mutex_lock(&lock, K_FOREVER);
	return &node;
}

void hopseal_unlock(void)
{
	(void)k_mutex_unlock(&lock);
}

void hopseal_listener_add(struct hopseal_listener *listener)
{
	hopseal_lock();
	(void)sys_slist_find_and_remove(&listeners, &listener->link);
	sys_slist_append(&listeners, &listener->link);
	hopseal_unlock();
}

void hopseal_listener_remove(struct hopseal_listener *listener)
{
	hopseal_lock();
	(void)sys_slist_find_and_remove(&listeners, &listener->link);
	hopseal_unlock();
}

int hopseal_start_result(void)
{
	return start_result;
}

void hopseal_runner_wake(void)
{
	k_sem_give(&wake);
}

static uint64_t now(void *ctx)
{
	return k_ticks_to_us_floor64(k_uptime_ticks());
}

static void timer_set(void *ctx, uint64_t at)
{
	if (at == HOPSEAL_NEVER) {
		k_timer_stop(&timer);
	} else {
		k_timer_start(&timer, K_TIMEOUT_ABS_US(at), K_NO_WAIT);
	}
}

static int entropy(void *ctx, uint8_t *out, size_t len)
{
	const struct device *source = DEVICE_DT_GET(DT_CHOSEN(zephyr_entropy));

	if (!device_is_ready(source) || len > UINT16_MAX) {
		return -EIO;
	}
	return entropy_get_entropy(source, out, (uint16_t)len);
}

static void on_event(void *ctx, const struct hopseal_event *event)
{
	struct hopseal_listener *listener;

	if (IS_ENABLED(CONFIG_HOPSEAL_PREFIX) && event->type == HOPSEAL_EVENT_PREFIX) {
		hopseal_l2_prefix_changed();
	}
	SYS_SLIST_FOR_EACH_CONTAINER(&listeners, listener, link) {
		listener->event(listener, event);
	}
}

static const struct hopseal_port port = {
	.radio = &hopseal_radio_nrf52840,
	.now = now,
	.timer_set = timer_set,
	.entropy = entropy,
	.radio_configure = hopseal_radio_configure,
	.radio_listen = hopseal_radio_listen,
	.radio_send = hopseal_radio_send,
	.radio_ack_power = hopseal_radio_ack_power,
	.radio_pending = hopseal_radio_pending,
	.radio_control = &hopseal_radio_control,
	.curve_start = hopseal_curve_thread_start,
	.load = hopseal_storage_load,
	.save = hopseal_storage_save,
	.store_millivolts = hopseal_supply_millivolts,
	.last_reset = hopseal_recovery_last_reset,
#ifdef HOPSEAL_HAS_APP_VERSION
	.version = {APP_VERSION_MAJOR, APP_VERSION_MINOR, APP_PATCHLEVEL, APP_TWEAK},
#endif
};

static const struct hopseal_callbacks callbacks = {
	.datagram = hopseal_l2_datagram,
	.event = on_event,
};

static int start_node(void)
{
	struct hopseal_node_info info;
	int err = hopseal_radio_ready() ? 0 : -EIO;

	hopseal_lock();
	if (err == 0) {
		err = hopseal_node_start(&node, &port, &callbacks, NULL);
	}
	if (err == 0) {
		err = hopseal_node_info(&node, &info);
	}
	hopseal_unlock();
	return err == 0 ? hopseal_l2_up(&info) : err;
}

/*
 * Takes at most one thing from each source, so that none starves another. The end of a
 * transmission comes before any frame, which may be the answer to it.
 */
static bool step(void)
{
	enum hopseal_tx_result result;
	bool worked = false;
	int8_t dbm;

	if (hopseal_radio_take_result(&result)) {
		hopseal_node_sent(&node, result);
		hopseal_radio_result_taken();
		worked = true;
	}
	if (hopseal_radio_take_energy(&dbm)) {
		hopseal_node_energy_detected(&node, dbm);
		worked = true;
	}
	worked |= hopseal_l2_take_frame(&node);
	if (hopseal_curve_thread_take_done()) {
		hopseal_node_curve_done(&node);
		worked = true;
	}
	if (k_timer_status_get(&timer) > 0) {
		hopseal_node_timer(&node);
		worked = true;
	}
	worked |= hopseal_l2_take_packet(&node);
	return worked;
}

static void run(void *p1, void *p2, void *p3)
{
	int err = start_node();

	if (IS_ENABLED(CONFIG_HOPSEAL_MGMT)) {
		hopseal_runner_started(err);
	}
	start_result = err;
	k_sem_give(&started);
	if (start_result != 0) {
		LOG_ERR("Not joining: %s (%d)",
			start_result == -ENOENT ? "not provisioned" : "start failed", start_result);
		return;
	}

	for (;;) {
		hopseal_lock();
		bool worked = step();

		hopseal_unlock();
		hopseal_l2_deliver();
		hopseal_recovery_alive(HOPSEAL_WATCHED_RUNNER);
		if (!worked) {
			(void)k_sem_take(&wake, K_FOREVER);
		}
	}
}

/* Waits for the start, so that main() finds the interface up. */
static int init(void)
{
	k_thread_create(&thread, stack, K_THREAD_STACK_SIZEOF(stack), run, NULL, NULL, NULL,
			CONFIG_HOPSEAL_THREAD_PRIORITY, 0, K_NO_WAIT);
	(void)k_thread_name_set(&thread, "hopseal");
	return k_sem_take(&started, K_FOREVER);
}

SYS_INIT(init, APPLICATION, CONFIG_HOPSEAL_INIT_PRIORITY);
