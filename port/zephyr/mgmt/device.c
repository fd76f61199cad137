/* SPDX-License-Identifier: Apache-2.0 */

/* The system's one device, and what it needs from Zephyr. */

#include <zephyr/init.h>
#include <zephyr/sys/reboot.h>

#include "../runner.h"
#include "mgmt.h"

static struct hopseal_device device;

struct hopseal_device *hopseal_device_get(void)
{
	return &device;
}

static void lock(void *ctx)
{
	(void)hopseal_lock();
}

static void unlock(void *ctx)
{
	hopseal_unlock();
}

static void wake(void *ctx)
{
	if (IS_ENABLED(CONFIG_HOPSEAL_WORKER)) {
		hopseal_worker_wake();
	}
}

static int send_udp(void *ctx, const struct hopseal_addr *to, const struct hopseal_udp *udp)
{
	return IS_ENABLED(CONFIG_NET_SOCKETS) ? hopseal_sockets_send(ctx, to, udp) : -ENOTSUP;
}

static void reboot(void *ctx)
{
	if (IS_ENABLED(CONFIG_HOPSEAL_GATEWAY) || IS_ENABLED(CONFIG_HOPSEAL_VALUES)) {
		sys_reboot(SYS_REBOOT_COLD);
	}
}

static void on_event(struct hopseal_listener *listener, const struct hopseal_event *event)
{
	hopseal_device_event(&device, event);
}

void hopseal_runner_started(int err)
{
	static struct hopseal_listener listener = {.event = on_event};

	hopseal_lock();
	hopseal_device_start(&device, err, "zephyr");
	hopseal_listener_add(&listener);
	if (IS_ENABLED(CONFIG_HOPSEAL_SENSOR_VALUES)) {
		hopseal_sensors_declare(&device);
	}
	hopseal_unlock();
}

/* Before the node starts, so that an application can print from its own SYS_INIT(). */
static int init(void)
{
	static const struct hopseal_device_ops ops = {
		.lock = lock,
		.unlock = unlock,
		.printed = hopseal_printer_wake,
		.wake = wake,
		.send = send_udp,
		.temperature = hopseal_thermometer_read,
		.supply = IS_ENABLED(CONFIG_HOPSEAL_BOARD_VALUES) ? hopseal_board_supply : NULL,
		.led = IS_ENABLED(CONFIG_HOPSEAL_BOARD_VALUES) ? hopseal_board_led : NULL,
		.reboot = reboot,
		.slots = IS_ENABLED(CONFIG_HOPSEAL_UPDATE) ? hopseal_mcuboot_slots : NULL,
	};

	hopseal_device_init(&device, hopseal_lock(), &ops, NULL,
			    IS_ENABLED(CONFIG_HOPSEAL_STACK_REPORT) ? hopseal_stacks_record : NULL);
	if (IS_ENABLED(CONFIG_HOPSEAL_SHELL)) {
		hopseal_shell_init(&device);
	}
	hopseal_unlock();
	return 0;
}

SYS_INIT(init, POST_KERNEL, 0);
