/* SPDX-License-Identifier: Apache-2.0 */

/* The port and the platform under one device. */

#include <errno.h>
#include <stdlib.h>

#include <hopseal/enrol.h>

#include "alloc.h"
#include "curve_cache.h"
#include "network.h"
#include "device/standalone.h"

#define MILLION 1000000

#define WATCHDOG_US (UINT64_C(60) * MILLION)

/* Further off than any run, and near enough for the clock's arithmetic. */
#define HORIZON_US (UINT64_C(1) << 56)

/*
 * All that a node loses with its power. The flash can cut the power in the middle of a call into
 * the core; the call then runs to its end, but no operation has any effect.
 */
struct host_boot {
	struct host_node *node;
	enum hopseal_reset_cause cause;
	uint64_t began;
	uint64_t clock_start;
	/* The clock's microseconds in a second. */
	uint64_t clock_rate;
	/* What the clock will read when the timer is due. */
	uint64_t timer_at;
	uint64_t entropy_key;
	uint64_t entropy_draws;
	struct hopseal_curve_job *job;
	bool led_was_lit;
	bool silent;
	struct hopseal_application application;
	struct hopseal_standalone app;
};

static struct host_boot *boot_of(void *ctx)
{
	return HOST_CONTAINER(ctx, struct host_boot, app);
}

/* NULL once the power has gone. */
static struct host_node *powered_node(void *ctx)
{
	struct host_node *node = boot_of(ctx)->node;

	return node->powered ? node : NULL;
}

static struct host_queue *queue_of(const struct host_node *node)
{
	return &node->network->medium.queue;
}

/* (value * multiplier + round) / divisor, with no overflow on the way. */
static uint64_t scale(uint64_t value, uint64_t multiplier, uint64_t divisor, uint64_t round)
{
	return value / divisor * multiplier + (value % divisor * multiplier + round) / divisor;
}

uint64_t host_node_clock(const struct host_node *node)
{
	const struct host_boot *boot = node->boot;

	return boot->clock_start +
	       scale(queue_of(node)->now - boot->began, boot->clock_rate, MILLION, 0);
}

static uint64_t port_now(void *ctx)
{
	return host_node_clock(boot_of(ctx)->node);
}

static void port_timer_set(void *ctx, uint64_t at)
{
	struct host_boot *boot = boot_of(ctx);
	struct host_node *node = powered_node(ctx);

	if (node == NULL) {
		return;
	}
	boot->timer_at = at;
	if (at <= host_node_clock(node)) {
		/* Time must pass, or a core that always asks for "now" would stop the network. */
		host_queue_set(queue_of(node), &node->timer, queue_of(node)->now + 1);
	} else if (at - boot->clock_start > HORIZON_US) {
		host_queue_cancel(queue_of(node), &node->timer);
	} else {
		host_queue_set(queue_of(node), &node->timer,
			       boot->began + scale(at - boot->clock_start, MILLION,
						   boot->clock_rate, boot->clock_rate - 1));
	}
}

void host_node_drift(struct host_node *node, int32_t ppm)
{
	struct host_boot *boot = node->boot;

	node->skew_ppm = ppm;
	if (!node->powered) {
		return;
	}
	boot->clock_start = host_node_clock(node);
	boot->began = queue_of(node)->now;
	boot->clock_rate = (uint64_t)((int64_t)MILLION + ppm);
	if (node->timer.place != 0) {
		port_timer_set(&boot->app, boot->timer_at);
	}
}

static void timer_due(struct host_timer *timer)
{
	struct host_node *node = HOST_CONTAINER(timer, struct host_node, timer);

	node->timer_calls++;
	hopseal_standalone_timer(&node->boot->app);
}

static int port_entropy(void *ctx, uint8_t *out, size_t len)
{
	struct host_boot *boot = boot_of(ctx);

	if (boot->node->entropy_fails) {
		return -EIO;
	}
	for (size_t i = 0; i < len; i++) {
		out[i] = (uint8_t)host_mix(boot->entropy_key ^ host_mix(boot->entropy_draws++));
	}
	return 0;
}

static void port_radio_configure(void *ctx, const struct hopseal_addr *addr, uint16_t pan_id,
				 uint8_t channel)
{
	host_radio_configure(&boot_of(ctx)->node->radio, addr, pan_id, channel);
}

static void port_radio_listen(void *ctx, bool on)
{
	struct host_node *node = boot_of(ctx)->node;

	host_radio_listen(&node->radio, on && node->powered);
}

static void port_radio_send(void *ctx, const uint8_t *data, size_t len, int8_t dbm)
{
	struct host_node *node = powered_node(ctx);
	struct host_frame frame = {.len = len, .dbm = dbm};

	if (node == NULL || boot_of(ctx)->silent) {
		return;
	}
	if (len > sizeof(frame.data)) {
		node->network->fault = "a node sent a frame of more than 127 bytes";
	} else if (node->radio.busy) {
		node->network->fault = "a node sent a frame before its last attempt had ended";
	} else {
		memcpy(frame.data, data, len);
		host_radio_send(&node->radio, &frame);
	}
}

static void port_radio_ack_power(void *ctx, int8_t dbm)
{
	boot_of(ctx)->node->radio.ack_dbm = dbm;
}

static void port_radio_pending(void *ctx, const struct hopseal_addr *addr, bool pending)
{
	host_radio_pending(&boot_of(ctx)->node->radio, addr, pending);
}

static void port_curve_start(void *ctx, struct hopseal_curve_job *job)
{
	struct host_node *node = powered_node(ctx);

	if (node == NULL) {
		return;
	}
	if (node->boot->job != NULL || (unsigned int)job->op >= HOST_CURVE_OPS) {
		node->network->fault = "a node started a second or an unknown curve job";
		return;
	}
	node->boot->job = job;
	node->curve_jobs[job->op]++;
	node->curve_total_us += node->curve_us[job->op];
	host_queue_set(queue_of(node), &node->curve_timer,
		       queue_of(node)->now + node->curve_us[job->op]);
	host_supply_update(node);
}

static void curve_due(struct host_timer *timer)
{
	struct host_boot *boot = HOST_CONTAINER(timer, struct host_node, curve_timer)->boot;

	host_curve_run(boot->job);
	boot->job = NULL;
	host_supply_update(boot->node);
	hopseal_node_curve_done(&boot->app.node);
}

static int load_record(void *ctx, enum hopseal_record record, uint8_t *out, size_t size)
{
	const struct hopseal_flash flash = host_flash_ops(&boot_of(ctx)->node->flash);

	return hopseal_store_load(&flash, host_flash_offset(record), record, out, size);
}

static int port_load(void *ctx, enum hopseal_record record, uint8_t *out, size_t size)
{
	const struct hopseal_flash flash = host_flash_ops(&boot_of(ctx)->node->flash);

	if (record == HOPSEAL_RECORD_REVOCATIONS) {
		return hopseal_enrol_load_list(&flash, host_flash_offset(HOPSEAL_RECORD_IDENTITY),
					       load_record, ctx, out, size);
	}
	return load_record(ctx, record, out, size);
}

static int port_save(void *ctx, enum hopseal_record record, const uint8_t *data, size_t len)
{
	struct host_node *node = boot_of(ctx)->node;
	const struct hopseal_flash flash = host_flash_ops(&node->flash);
	int err = hopseal_store_save(&flash, host_flash_offset(record), record, data, len);

	host_node_flash_used(node);
	return err;
}

static int port_store_millivolts(void *ctx)
{
	return host_supply_millivolts(boot_of(ctx)->node);
}

/* A modelled room: each node has its own level, which rises and falls by a degree an hour. */
static int temperature(void *ctx, int32_t *centi_celsius)
{
	const struct host_node *node = boot_of(ctx)->node;
	int32_t phase = (int32_t)(queue_of(node)->now / (UINT64_C(36) * MILLION) % 200);

	*centi_celsius = 2000 + 25 * (int32_t)(node->index % 16) + abs(phase - 100);
	return 0;
}

/* A modelled battery that never runs down, unless the node has a capacitor. */
static int supply(void *ctx, int32_t *millivolts)
{
	int stored = host_supply_millivolts(boot_of(ctx)->node);

	*millivolts = stored >= 0 ? stored : boot_of(ctx)->node->battery_mv;
	return 0;
}

static void show_line(void *ctx, const char *line)
{
	struct host_node *node = boot_of(ctx)->node;
	const struct host_observer *observer = &node->network->observer;

	if (node->powered && observer->line != NULL) {
		observer->line(observer->ctx, node, line);
	}
}

/* There is no light to see, so each change shows in the log. */
static int led(void *ctx, bool on)
{
	struct host_boot *boot = boot_of(ctx);

	if (on || boot->led_was_lit) {
		boot->led_was_lit = true;
		show_line(ctx, on ? "{\"event\":\"led\",\"on\":true}"
				  : "{\"event\":\"led\",\"on\":false}");
	}
	return 0;
}

static bool on_frame(void *ctx, const char *frame, size_t len)
{
	struct host_node *node = powered_node(ctx);

	return node == NULL || host_serial_frame(node, frame, len);
}

static bool on_line(void *ctx, const char *line, size_t len)
{
	struct host_node *node = boot_of(ctx)->node;

	if (node->console_held) {
		if (node->console_lines == 0) {
			return false;
		}
		node->console_lines--;
	}
	show_line(ctx, line);
	if (node->powered && !hopseal_standalone_attached(ctx)) {
		host_serial_line(node, line, len);
	}
	return true;
}

static void on_event(void *ctx, const struct hopseal_event *event)
{
	struct host_node *node = boot_of(ctx)->node;
	const struct host_observer *observer = &node->network->observer;

	node->supply.signed_queued |= event->type == HOPSEAL_EVENT_SIGNED;
	if (node->powered && observer->event != NULL) {
		observer->event(observer->ctx, node, event);
	}
}

static void on_datagram(void *ctx, const struct hopseal_datagram *datagram)
{
	struct host_node *node = boot_of(ctx)->node;
	const struct host_observer *observer = &node->network->observer;

	if (node->powered && observer->datagram != NULL) {
		observer->datagram(observer->ctx, node, datagram);
	}
}

static void restart(struct host_node *node, enum hopseal_reset_cause cause);

static void reboot(void *ctx)
{
	restart(boot_of(ctx)->node, HOPSEAL_RESET_REQUEST);
}

static struct hopseal_radio_capabilities port_capabilities(void *ctx)
{
	return host_radio_capabilities();
}

static void port_tune(void *ctx, uint8_t channel)
{
	host_radio_tune(&boot_of(ctx)->node->radio, channel);
}

static void port_cca_threshold(void *ctx, int8_t dbm)
{
	boot_of(ctx)->node->radio.cca_dbm = dbm;
}

static void port_detect_energy(void *ctx, uint16_t ms)
{
	struct host_node *node = powered_node(ctx);

	if (node != NULL) {
		host_radio_detect(&node->radio, ms);
	}
}

static const struct hopseal_radio_control radio_control = {
	.capabilities = port_capabilities,
	.tune = port_tune,
	.cca_threshold = port_cca_threshold,
	.detect_energy = port_detect_energy,
};

static struct hopseal_reset port_last_reset(void *ctx)
{
	return (struct hopseal_reset){.cause = boot_of(ctx)->cause};
}

static const struct hopseal_slots *slots(void *ctx)
{
	const struct host_slots *own = &boot_of(ctx)->node->slots;

	return own->cells != NULL ? &own->ops : NULL;
}

static const struct hopseal_port port = {
	.radio = &hopseal_radio_nrf52840,
	.now = port_now,
	.timer_set = port_timer_set,
	.entropy = port_entropy,
	.radio_configure = port_radio_configure,
	.radio_listen = port_radio_listen,
	.radio_send = port_radio_send,
	.radio_ack_power = port_radio_ack_power,
	.radio_pending = port_radio_pending,
	.radio_control = &radio_control,
	.curve_start = port_curve_start,
	.load = port_load,
	.save = port_save,
	.store_millivolts = port_store_millivolts,
	.last_reset = port_last_reset,
};

static const struct hopseal_platform platform = {
	.port = &port,
	.firmware = "host",
	.write = on_line,
	.write_frame = on_frame,
	.carried = show_line,
	.temperature = temperature,
	.supply = supply,
	.led = led,
	.reboot = reboot,
	.slots = slots,
	.observer = {.datagram = on_datagram, .event = on_event},
};

static void boot_after(struct host_node *node, enum hopseal_reset_cause cause);

static void watchdog_due(struct host_timer *timer)
{
	boot_after(HOST_CONTAINER(timer, struct host_node, slots.timer), HOPSEAL_RESET_WATCHDOG);
}

static void hold_boot(struct host_node *node, uint64_t us, void (*then)(struct host_timer *timer))
{
	node->slots.timer.fire = then;
	host_queue_set(queue_of(node), &node->slots.timer, queue_of(node)->now + us);
}

static void run_image(struct host_node *node, enum hopseal_reset_cause cause)
{
	struct hopseal_application application = *node->network->application;
	enum host_conduct conduct = host_slots_running(&node->slots, &application.version);
	struct host_boot *boot;

	if (conduct == HOST_IMAGE_HANGS) {
		hold_boot(node, WATCHDOG_US, watchdog_due);
		return;
	}
	free(node->boot);
	boot = host_alloc(sizeof(*boot));
	boot->node = node;
	boot->cause = cause;
	boot->application = application;
	boot->silent = conduct == HOST_IMAGE_SILENT;
	boot->began = queue_of(node)->now;
	boot->clock_start = node->uptime_us;
	boot->clock_rate = (uint64_t)((int64_t)MILLION + node->skew_ppm);
	boot->entropy_key = host_hash(node->network->medium.air.channel.seed, HOST_DRAW_ENTROPY,
				      node->index, node->boots++);

	node->boot = boot;
	node->uptime_us = 0;
	node->powered = true;
	node->flash.dead = false;
	node->timer.fire = timer_due;
	node->curve_timer.fire = curve_due;
	host_radio_reset(&node->radio);
	node->start_result = hopseal_standalone_start(&boot->app, &platform, &boot->application);
}

static void bootloader_due(struct host_timer *timer)
{
	struct host_node *node = HOST_CONTAINER(timer, struct host_node, slots.timer);

	host_slots_swap(node);
	run_image(node, node->cause);
}

/* A node counts as off while its bootloader swaps, or its image hangs. */
static void boot_after(struct host_node *node, enum hopseal_reset_cause cause)
{
	if (node->powered || node->slots.timer.place != 0 || !host_supply_switch_on(node)) {
		return;
	}
	node->cause = cause;
	if (host_slots_swap_us(&node->slots) != 0) {
		hold_boot(node, host_slots_swap_us(&node->slots), bootloader_due);
	} else {
		run_image(node, cause);
	}
}

void host_node_power_on(struct host_node *node)
{
	boot_after(node, HOPSEAL_RESET_POWER);
}

void host_node_power_off(struct host_node *node)
{
	node->powered = false;
	node->supply.waiting = false;
	host_queue_cancel(queue_of(node), &node->timer);
	host_queue_cancel(queue_of(node), &node->curve_timer);
	host_queue_cancel(queue_of(node), &node->slots.timer);
	host_serial_reset(node);
	host_radio_reset(&node->radio);
}

static void power_due(struct host_timer *timer)
{
	host_node_power_on(HOST_CONTAINER(timer, struct host_node, slots.timer));
}

void host_node_flash_used(struct host_node *node)
{
	if (!node->flash.dead || !node->powered) {
		return;
	}
	if (node->cut_us != 0) {
		show_line(&node->boot->app, "{\"event\":\"brownout\",\"during\":\"flash\"}");
	}
	host_node_power_off(node);
	if (node->cut_us != 0) {
		hold_boot(node, node->cut_us, power_due);
	}
}

static void restart(struct host_node *node, enum hopseal_reset_cause cause)
{
	if (node->powered) {
		host_node_power_off(node);
		boot_after(node, cause);
	}
}

void host_node_reboot(struct host_node *node)
{
	restart(node, HOPSEAL_RESET_PIN);
}

void host_node_type(struct host_node *node, const char *line)
{
	if (!node->powered) {
		return;
	}
	for (; *line != '\0'; line++) {
		hopseal_standalone_type(&node->boot->app, *line);
	}
	hopseal_standalone_type(&node->boot->app, '\n');
}

void host_node_serial_input(struct host_node *node, uint8_t byte)
{
	hopseal_standalone_input(&node->boot->app, (char)byte);
}

void host_node_console_pass(struct host_node *node, size_t lines)
{
	node->console_lines = lines;
	if (node->powered) {
		hopseal_standalone_resume(&node->boot->app);
	}
}

struct hopseal_device *host_node_device(const struct host_node *node)
{
	return node->powered ? &node->boot->app.device : NULL;
}

struct hopseal_node *host_node_core(const struct host_node *node)
{
	return node->powered ? &node->boot->app.node : NULL;
}

int host_node_set(struct host_node *node, enum hopseal_setting setting, int32_t value)
{
	int err;

	if (!node->powered) {
		return -ENETDOWN;
	}
	err = hopseal_node_set(&node->boot->app.node, setting, value);
	hopseal_standalone_timer(&node->boot->app);
	return err;
}
