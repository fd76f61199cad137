/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The stock application, for every port. It reports the chip's temperature and supply to the
 * gateway, which can switch its LED. While no gateway answers, the temperature goes to the sink in
 * plain.
 */

#include <errno.h>

#include <hopseal/readings.h>
#include <hopseal/values.h>

struct sensor {
	struct hopseal_device *device;
	struct hopseal_schedule schedule;
	uint32_t boot_id;
};

_Static_assert(sizeof(struct sensor) <= CONFIG_HOPSEAL_APP_STATE_BYTES, "No room for the state");

#ifdef CONFIG_HOPSEAL_VALUES

static int set_led(void *state, const struct hopseal_value *value, int32_t wanted)
{
	const struct sensor *sensor = state;

	return hopseal_device_led(sensor->device, wanted != 0);
}

static const struct hopseal_value temperature = {
	.name = "temperature", .unit = "Cel", .decimals = 2};
static const struct hopseal_value battery = {.name = "battery_voltage", .unit = "V", .decimals = 3};
static const struct hopseal_value led = {.name = "led", .type = HOPSEAL_VALUE_BOOL, .set = set_led};

/* A sensor of the devicetree's may have taken a name, and then stands in for ours. */
static void declare(struct sensor *sensor)
{
	(void)hopseal_values_declare(sensor->device, &temperature, 1, sensor);
	(void)hopseal_values_declare(sensor->device, &battery, 1, sensor);
	if (hopseal_device_led(sensor->device, false) == 0 &&
	    hopseal_values_declare(sensor->device, &led, 1, sensor) == 0) {
		(void)hopseal_value_report(sensor->device, &led, false, NULL);
	}
}

/* Returns 0 if the temperature has been kept, and gives its sample's number. */
static int report(struct sensor *sensor, int32_t centi_celsius, uint32_t *number)
{
	int32_t millivolts;
	bool measured = hopseal_device_supply(sensor->device, &millivolts) == 0;
	int err = hopseal_value_report(sensor->device, &temperature, centi_celsius, number);

	if (measured) {
		(void)hopseal_value_report(sensor->device, &battery, millivolts, NULL);
	}
	return err;
}

#else

#define declare(sensor)                  ((void)0)
#define report(sensor, celsius, number)  (-ENOTSUP)
#define hopseal_values_connected(device) false

#endif /* CONFIG_HOPSEAL_VALUES */

static void start(void *state, struct hopseal_device *device, const struct hopseal_node_info *self)
{
	struct sensor *sensor = state;

	sensor->device = device;
	sensor->boot_id = self->boot_id;
	hopseal_schedule_init(&sensor->schedule, self);
	declare(sensor);
}

static int sample(void *state, int32_t *centi_celsius)
{
	const struct sensor *sensor = state;

	return hopseal_device_temperature(sensor->device, centi_celsius);
}

static void make_reading(struct sensor *sensor, uint32_t seq)
{
	struct hopseal_reading reading = {.boot_id = sensor->boot_id, .seq = seq};
	struct hopseal_encoder *out;
	uint32_t number = 0;
	int err = sample(sensor, &reading.centi_celsius);
	bool kept = err == 0 && report(sensor, reading.centi_celsius, &number) == 0;

	if (err == 0 && !hopseal_values_connected(sensor->device)) {
		err = hopseal_reading_send(sensor->device, &reading);
	}
	out = hopseal_print_begin(sensor->device, "made");
	hopseal_encode_uint(out, "boot", reading.boot_id);
	hopseal_encode_uint(out, "seq", reading.seq);
	if (err != 0 && !(kept && err == -ENOTSUP)) {
		hopseal_encode_error(out, "error", err);
	}
	if (kept) {
		hopseal_encode_uint(out, "sample", number);
	}
	hopseal_print_end(sensor->device);
}

static uint64_t keep_schedule(void *state, uint64_t now)
{
	struct sensor *sensor = state;
	int32_t interval_ms = hopseal_node_get(hopseal_device_lock(sensor->device),
					       HOPSEAL_SETTING_READING_INTERVAL);
	uint32_t seq;

	hopseal_device_unlock(sensor->device);
	if (hopseal_schedule_poll(&sensor->schedule, now, (uint32_t)interval_ms, &seq)) {
		make_reading(sensor, seq);
	}
	return sensor->schedule.due;
}

const struct hopseal_application hopseal_application = {
	.component = {.start = start, .poll = keep_schedule},
	.sample = sample,
	.version = {APP_VERSION_PARTS},
};
