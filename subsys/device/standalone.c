/* SPDX-License-Identifier: Apache-2.0 */

#include "device/standalone.h"

#include <errno.h>

#include "common/util.h"

static void arm(struct hopseal_standalone *standalone)
{
	standalone->platform->port->timer_set(
		standalone, HOPSEAL_MIN(standalone->core_due, standalone->components_due));
}

static void core_timer_set(void *ctx, uint64_t at)
{
	struct hopseal_standalone *standalone = ctx;

	standalone->core_due = at;
	arm(standalone);
}

static void wake(void *ctx)
{
	struct hopseal_standalone *standalone = ctx;

	standalone->components_due = 0;
	arm(standalone);
}

static int send_udp(void *ctx, const struct hopseal_addr *to, const struct hopseal_udp *udp)
{
	struct hopseal_standalone *standalone = ctx;

	return hopseal_node_send_udp(&standalone->node, to, udp);
}

static int temperature(void *ctx, int32_t *centi_celsius)
{
	const struct hopseal_standalone *standalone = ctx;

	return standalone->platform->temperature(ctx, centi_celsius);
}

static int supply(void *ctx, int32_t *millivolts)
{
	const struct hopseal_platform *platform = ((struct hopseal_standalone *)ctx)->platform;

	return platform->supply != NULL ? platform->supply(ctx, millivolts) : -ENOTSUP;
}

static int led(void *ctx, bool on)
{
	const struct hopseal_platform *platform = ((struct hopseal_standalone *)ctx)->platform;

	return platform->led != NULL ? platform->led(ctx, on) : -ENOTSUP;
}

/* The host port frees the device, so this waits until no component runs. */
static void owe_reboot(void *ctx)
{
	struct hopseal_standalone *standalone = ctx;

	standalone->reboot_owed = true;
}

static void carried(void *ctx, const char *line)
{
	const struct hopseal_standalone *standalone = ctx;

	if (standalone->platform->carried != NULL) {
		standalone->platform->carried(ctx, line);
	}
}

static const struct hopseal_slots *slots(void *ctx)
{
	const struct hopseal_platform *platform = ((struct hopseal_standalone *)ctx)->platform;

	return platform->slots != NULL ? platform->slots(ctx) : NULL;
}

#ifdef CONFIG_HOPSEAL_GATEWAY

bool hopseal_standalone_attached(const struct hopseal_standalone *standalone)
{
	return hopseal_gateway_attached(&standalone->device.services.gateway);
}

static bool write_frame(struct hopseal_standalone *standalone)
{
	const struct hopseal_platform *platform = standalone->platform;
	struct hopseal_gateway *gateway = &standalone->device.services.gateway;
	const char *frame = hopseal_gateway_frame(gateway);

	if (frame == NULL ||
	    !(platform->write_frame != NULL ? platform->write_frame
					    : platform->write)(standalone, frame, strlen(frame))) {
		return false;
	}
	hopseal_gateway_frame_sent(gateway);
	return true;
}

void hopseal_standalone_input(struct hopseal_standalone *standalone, char byte)
{
	if (hopseal_standalone_attached(standalone)) {
		hopseal_gateway_input(&standalone->device.services.gateway, (uint8_t)byte);
	} else {
		hopseal_standalone_type(standalone, byte);
	}
}

#else

bool hopseal_standalone_attached(const struct hopseal_standalone *standalone)
{
	return false;
}

#define write_frame(standalone) false

void hopseal_standalone_input(struct hopseal_standalone *standalone, char byte)
{
	hopseal_standalone_type(standalone, byte);
}

#endif /* CONFIG_HOPSEAL_GATEWAY */

/* Events and answers take turns. Returns false if there is no line, or no room for it. */
static bool write_one(struct hopseal_standalone *standalone)
{
	struct hopseal_device *device = &standalone->device;
	const char *event = hopseal_standalone_attached(standalone)
				    ? NULL
				    : hopseal_backlog_oldest(&device->events.backlog);
	const char *answer = hopseal_backlog_oldest(&device->answers.backlog);
	bool answering = answer != NULL && (event == NULL || standalone->answer_next);
	const char *line = answering ? answer : event;

	if (line == NULL || !standalone->platform->write(standalone, line, strlen(line))) {
		return false;
	}
	standalone->answer_next = !answering;
	if (answering) {
		hopseal_backlog_release(&device->answers.backlog);
	} else {
		hopseal_device_release_event(device);
	}
	return true;
}

static void write_lines(void *ctx)
{
	struct hopseal_standalone *standalone = ctx;

	if (!standalone->writing) {
		standalone->writing = true;
		while (write_one(standalone) || write_frame(standalone)) {
		}
		standalone->writing = false;
	}
}

static bool take(struct hopseal_standalone *standalone, const struct hopseal_datagram *datagram)
{
	struct hopseal_headers headers;

	if (!hopseal_lowpan_parse(datagram, &headers)) {
		return false;
	}
	if (!headers.is_udp) {
		return hopseal_echo_receive(&standalone->echo, datagram, &headers);
	}
	return hopseal_lowpan_checksum_holds(&headers) &&
	       !hopseal_ipv6_is_foreign(&standalone->node, headers.source) &&
	       hopseal_device_receive(&standalone->device, &datagram->source, &headers.udp);
}

static void on_datagram(void *ctx, const struct hopseal_datagram *datagram)
{
	struct hopseal_standalone *standalone = ctx;
	const struct hopseal_callbacks *observer = &standalone->platform->observer;
	bool taken = take(standalone, datagram);

	if (observer->datagram != NULL) {
		observer->datagram(ctx, datagram);
	} else if (!taken) {
		hopseal_node_count(&standalone->node, HOPSEAL_REASON_UNDELIVERABLE);
	}
}

static void on_event(void *ctx, const struct hopseal_event *event)
{
	struct hopseal_standalone *standalone = ctx;

	hopseal_device_event(&standalone->device, event);
	if (standalone->platform->observer.event != NULL) {
		standalone->platform->observer.event(ctx, event);
	}
}

int hopseal_standalone_start(struct hopseal_standalone *standalone,
			     const struct hopseal_platform *platform,
			     const struct hopseal_application *application)
{
	static const struct hopseal_callbacks callbacks = {
		.datagram = on_datagram,
		.event = on_event,
	};
	static const struct hopseal_device_ops ops = {
		.printed = write_lines,
		.wake = wake,
		.send = send_udp,
		.temperature = temperature,
		.supply = supply,
		.led = led,
		.reboot = owe_reboot,
		.carried = carried,
		.slots = slots,
	};
	int err;

	memset(standalone, 0, sizeof(*standalone));
	standalone->platform = platform;
	standalone->port = *platform->port;
	standalone->port.timer_set = core_timer_set;
	standalone->port.version = application->version;
	standalone->core_due = HOPSEAL_NEVER;
	standalone->components_due = HOPSEAL_NEVER;
	hopseal_device_init(&standalone->device, &standalone->node, &ops, standalone,
			    platform->stacks);
	hopseal_echo_init(&standalone->echo, &standalone->device);

	err = hopseal_node_start(&standalone->node, &standalone->port, &callbacks, standalone);
	hopseal_device_start(&standalone->device, err, platform->firmware);
	hopseal_device_start_application(&standalone->device, application);
	hopseal_standalone_timer(standalone);
	return err;
}

static void run_due(struct hopseal_standalone *standalone)
{
	uint64_t now = standalone->port.now(standalone);
	uint64_t application_due;
	uint64_t services_due;

	if (now >= standalone->core_due) {
		standalone->core_due = HOPSEAL_NEVER;
		hopseal_node_timer(&standalone->node);
	}
	/* A component may ask for another round during this one. */
	standalone->components_due = HOPSEAL_NEVER;
	application_due = hopseal_device_poll_application(&standalone->device, now);
	services_due = hopseal_device_poll_services(&standalone->device, now);
	if (standalone->components_due != 0) {
		standalone->components_due = HOPSEAL_MIN(application_due, services_due);
	}
	arm(standalone);
}

void hopseal_standalone_timer(struct hopseal_standalone *standalone)
{
	if (standalone->device.running) {
		run_due(standalone);
	}
	if (standalone->reboot_owed && standalone->platform->reboot != NULL) {
		standalone->reboot_owed = false;
		standalone->platform->reboot(standalone);
	}
}

static bool answer_waits(const struct hopseal_standalone *standalone)
{
	return hopseal_backlog_oldest(&standalone->device.answers.backlog) != NULL;
}

bool hopseal_standalone_busy(const struct hopseal_standalone *standalone)
{
	const struct hopseal_call *call = &standalone->device.call;

	return call->active || call->request.reboot || answer_waits(standalone);
}

void hopseal_standalone_resume(struct hopseal_standalone *standalone)
{
	struct hopseal_call *call = &standalone->device.call;
	bool stepped = false;

	write_lines(standalone);
	while (call->active && !answer_waits(standalone)) {
		hopseal_device_step(&standalone->device);
		write_lines(standalone);
		stepped = true;
	}
	if (call->request.reboot && !call->active && !answer_waits(standalone)) {
		call->request.reboot = false;
		if (standalone->platform->reboot != NULL) {
			standalone->platform->reboot(standalone);
			return;
		}
	}
	if (stepped) {
		/* The command may have changed an interval. */
		hopseal_standalone_timer(standalone);
	}
}

void hopseal_standalone_type(struct hopseal_standalone *standalone, char byte)
{
	struct hopseal_device *device = &standalone->device;
	int words;

	if (hopseal_standalone_busy(standalone)) {
		standalone->input.err = byte == '\r' || byte == '\n' ? 0 : -EBUSY;
		return;
	}
	words = hopseal_line_reader_put(&standalone->input, byte);
	if (words == 0) {
		return;
	}
	hopseal_device_begin(device, &device->call, words, standalone->input.argv);
	hopseal_standalone_resume(standalone);
}
