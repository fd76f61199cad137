/* SPDX-License-Identifier: Apache-2.0 */

#include "device/device.h"

#include <errno.h>

#include "common/util.h"
#include "mgmt/records.h"

#define APPLICATION HOPSEAL_SERVICE_COUNT

const struct hopseal_component *hopseal_device_component(const struct hopseal_device *device,
							 size_t index)
{
	if (index != APPLICATION) {
		return hopseal_services_component(index);
	}
	return device->application != NULL ? &device->application->component : NULL;
}

static void *state_of(struct hopseal_device *device, size_t index)
{
	return index != APPLICATION ? hopseal_services_state(&device->services, index)
				    : device->application_state;
}

static void event_ended(void *ctx, bool kept)
{
	struct hopseal_device *device = ctx;

	if (kept) {
		device->ops->printed(device->ctx);
	} else {
		device->dropped++;
		hopseal_node_count(device->node, HOPSEAL_REASON_CONSOLE_OVERRUN);
	}
}

void hopseal_device_release_event(struct hopseal_device *device)
{
	struct hopseal_encoder *out = &device->events.encoder;

	hopseal_backlog_release(&device->events.backlog);
	if (device->dropped > 0 && hopseal_backlog_oldest(&device->events.backlog) == NULL) {
		hopseal_encode_begin(out, "overrun");
		hopseal_encode_uint(out, "lines", device->dropped);
		device->dropped = 0;
		hopseal_encode_end(out);
	}
}

#ifdef CONFIG_HOPSEAL_COMMANDS

static void answer_ended(void *ctx, bool kept)
{
	struct hopseal_device *device = ctx;

	if (!kept) {
		device->answer_cut = true;
		hopseal_node_count(device->node, HOPSEAL_REASON_CONSOLE_OVERRUN);
	}
}

void hopseal_device_begin(struct hopseal_device *device, struct hopseal_call *call, int words,
			  char *const argv[])
{
	if (words > 0 && strcmp(argv[0], "hopseal") == 0) {
		hopseal_call_begin(call, &device->builtin.set, (size_t)words - 1, &argv[1]);
	} else {
		hopseal_call_refuse(call, words < 0 ? words : -ENOEXEC);
	}
}

void hopseal_device_step(struct hopseal_device *device)
{
	device->answer_cut = false;
	hopseal_call_step(&device->call, device->node, &device->answers.encoder);
	/* A command may have left its last record open. */
	hopseal_encode_end(&device->answers.encoder);
	if (device->answer_cut) {
		device->call.result = -EMSGSIZE;
	}
}

static void init_commands(struct hopseal_device *device, hopseal_stacks_t stacks)
{
	hopseal_builtin_init(&device->builtin, stacks);
	hopseal_json_init(&device->answers, device->answer_text, sizeof(device->answer_text),
			  answer_ended, device);
}

static void add_commands(struct hopseal_device *device, size_t index)
{
	const struct hopseal_component *component = hopseal_device_component(device, index);

	device->sets[index] = (struct hopseal_command_set){.commands = component->commands,
							   .count = component->command_count,
							   .state = state_of(device, index)};
	hopseal_commands_add(&device->builtin.set, &device->sets[index]);
}

#else

#define init_commands(device, stacks) ((void)0)
#define add_commands(device, index)   ((void)0)

#endif /* CONFIG_HOPSEAL_COMMANDS */

void hopseal_device_init(struct hopseal_device *device, struct hopseal_node *node,
			 const struct hopseal_device_ops *ops, void *ctx, hopseal_stacks_t stacks)
{
	device->ops = ops;
	device->ctx = ctx;
	device->node = node;
	hopseal_json_init(&device->events, device->event_text, sizeof(device->event_text),
			  event_ended, device);
	init_commands(device, stacks);
}

static void start_component(struct hopseal_device *device, size_t index)
{
	const struct hopseal_component *component = hopseal_device_component(device, index);
	struct hopseal_node_info self = {0};

	(void)hopseal_node_info(device->node, &self);
	if (component->start != NULL) {
		component->start(state_of(device, index), device, &self);
	}
	add_commands(device, index);
}

void hopseal_device_start(struct hopseal_device *device, int err, const char *firmware)
{
	struct hopseal_node_info self;

	device->running = err == 0 && hopseal_node_info(device->node, &self) == 0;
	if (device->running) {
		hopseal_record_boot(&device->events.encoder, &self, firmware);
	} else {
		hopseal_record_halted(&device->events.encoder, err);
	}
	for (size_t index = 0; index != APPLICATION; index++) {
		start_component(device, index);
	}
}

void hopseal_device_start_application(struct hopseal_device *device,
				      const struct hopseal_application *application)
{
	device->application = application;
	start_component(device, APPLICATION);
}

void hopseal_device_event(struct hopseal_device *device, const struct hopseal_event *event)
{
	hopseal_record_event(&device->events.encoder, event);
	for (size_t index = 0; index < HOPSEAL_COMPONENTS; index++) {
		const struct hopseal_component *component = hopseal_device_component(device, index);

		if (component != NULL && component->event != NULL) {
			component->event(state_of(device, index), event);
		}
	}
}

bool hopseal_device_receive(struct hopseal_device *device, const struct hopseal_addr *from,
			    const struct hopseal_udp *udp)
{
	for (size_t index = 0; index < HOPSEAL_COMPONENTS; index++) {
		const struct hopseal_component *component = hopseal_device_component(device, index);
		void *state = state_of(device, index);
		enum hopseal_reason reason;

		if (component == NULL || component->receive == NULL ||
		    component->port != udp->destination_port ||
		    (component->takes != NULL && !component->takes(state, udp))) {
			continue;
		}
		reason = component->receive(state, from, udp);
		if (reason != HOPSEAL_REASON_NONE) {
			hopseal_node_count(device->node, reason);
		}
		return true;
	}
	return false;
}

static uint64_t poll_component(struct hopseal_device *device, size_t index, uint64_t now)
{
	const struct hopseal_component *component = hopseal_device_component(device, index);

	if (!device->running || component == NULL || component->poll == NULL) {
		return HOPSEAL_NEVER;
	}
	return component->poll(state_of(device, index), now);
}

uint64_t hopseal_device_poll_services(struct hopseal_device *device, uint64_t now)
{
	uint64_t earliest = HOPSEAL_NEVER;

	for (size_t index = 0; index != APPLICATION; index++) {
		uint64_t due = poll_component(device, index, now);

		earliest = HOPSEAL_MIN(earliest, due);
	}
	return earliest;
}

uint64_t hopseal_device_poll_application(struct hopseal_device *device, uint64_t now)
{
	uint64_t due = poll_component(device, APPLICATION, now);

#ifdef CONFIG_HOPSEAL_VALUES
	if (device->running) {
		uint64_t sample_at = hopseal_values_sample(&device->services.values, now);

		due = HOPSEAL_MIN(due, sample_at);
	}
#endif
	return due;
}

struct hopseal_node *hopseal_device_lock(struct hopseal_device *device)
{
	if (device->ops->lock != NULL) {
		device->ops->lock(device->ctx);
	}
	return device->node;
}

void hopseal_device_unlock(struct hopseal_device *device)
{
	if (device->ops->unlock != NULL) {
		device->ops->unlock(device->ctx);
	}
}

struct hopseal_encoder *hopseal_print_begin(struct hopseal_device *device, const char *event)
{
	(void)hopseal_device_lock(device);
	hopseal_encode_begin(&device->events.encoder, event);
	return &device->events.encoder;
}

void hopseal_print_end(struct hopseal_device *device)
{
	hopseal_encode_end(&device->events.encoder);
	hopseal_device_unlock(device);
}

int hopseal_device_send(struct hopseal_device *device, const struct hopseal_addr *to, uint16_t port,
			const uint8_t *payload, size_t len)
{
	const struct hopseal_udp udp = {
		.source_port = port,
		.destination_port = port,
		.payload = payload,
		.len = len,
	};

	return device->ops->send(device->ctx, to, &udp);
}

int hopseal_device_temperature(struct hopseal_device *device, int32_t *centi_celsius)
{
	return device->ops->temperature(device->ctx, centi_celsius);
}

int hopseal_device_sample(struct hopseal_device *device, int32_t *centi_celsius)
{
	if (device->application == NULL || device->application->sample == NULL) {
		return -ENOTSUP;
	}
	return device->application->sample(device->application_state, centi_celsius);
}

void hopseal_device_wake(struct hopseal_device *device)
{
	device->ops->wake(device->ctx);
}

int hopseal_device_supply(struct hopseal_device *device, int32_t *millivolts)
{
	return device->ops->supply != NULL ? device->ops->supply(device->ctx, millivolts)
					   : -ENOTSUP;
}

int hopseal_device_led(struct hopseal_device *device, bool on)
{
	return device->ops->led != NULL ? device->ops->led(device->ctx, on) : -ENOTSUP;
}
