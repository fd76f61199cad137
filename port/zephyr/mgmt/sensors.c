/* SPDX-License-Identifier: Apache-2.0 */

/* A value for each "hopseal,sensor-value" of the devicetree. */

#include <zephyr/drivers/sensor.h>

#include <hopseal/values.h>

#include "mgmt.h"

#define DT_DRV_COMPAT hopseal_sensor_value

#define MICRO_DECIMALS 6

struct source {
	const struct device *sensor;
	enum sensor_channel channel;
};

static int read_channel(void *state, const struct hopseal_value *value, int32_t *sample)
{
	const struct source *source = value->user_data;
	struct sensor_value measured;
	int64_t divisor = 1;
	int64_t scaled;
	int err = device_is_ready(source->sensor) ? sensor_sample_fetch(source->sensor) : -EIO;

	if (err == 0) {
		err = sensor_channel_get(source->sensor, source->channel, &measured);
	}
	if (err != 0) {
		return err;
	}
	for (int i = value->decimals; i < MICRO_DECIMALS; i++) {
		divisor *= 10;
	}
	scaled = DIV_ROUND_CLOSEST(sensor_value_to_micro(&measured), divisor);
	*sample = (int32_t)scaled;
	return scaled == *sample ? 0 : -ERANGE;
}

#define CHANNEL(n) UTIL_CAT(SENSOR_CHAN_, DT_INST_STRING_UPPER_TOKEN(n, channel))
#define NAME(n)    DT_INST_PROP_OR(n, label, DT_INST_PROP(n, channel))

/* The units in which Zephyr gives the usual channels. */
/* clang-format off */
#define USUAL_UNIT(c)                                                                              \
	((c) == SENSOR_CHAN_AMBIENT_TEMP || (c) == SENSOR_CHAN_DIE_TEMP ? "Cel"                    \
	 : (c) == SENSOR_CHAN_HUMIDITY ? "%RH"                                                     \
	 : (c) == SENSOR_CHAN_PRESS ? "kPa"                                                        \
	 : (c) == SENSOR_CHAN_LIGHT ? "lx"                                                         \
	 : (c) == SENSOR_CHAN_CO2 ? "ppm"                                                          \
	 : (c) == SENSOR_CHAN_VOLTAGE ? "V"                                                        \
	 : (c) == SENSOR_CHAN_CURRENT ? "A"                                                        \
	 : (c) == SENSOR_CHAN_POWER ? "W"                                                          \
	 : (c) == SENSOR_CHAN_DISTANCE ? "m"                                                       \
	 : NULL)
/* clang-format on */

#define DEFINE_SOURCE(n)                                                                           \
	BUILD_ASSERT(sizeof(NAME(n)) <= HOPSEAL_VALUE_NAME_MAX + 1,                                \
		     "The value's name is too long");                                              \
	BUILD_ASSERT(sizeof(DT_INST_PROP_OR(n, unit, "")) <= HOPSEAL_VALUE_UNIT_MAX + 1,           \
		     "The value's unit is too long");                                              \
	static const struct source source_##n = {DEVICE_DT_GET(DT_INST_PHANDLE(n, sensor)),        \
						 CHANNEL(n)};

#define VALUE(n)                                                                                   \
	{                                                                                          \
		.name = NAME(n),                                                                   \
		.unit = DT_INST_PROP_OR(n, unit, USUAL_UNIT(CHANNEL(n))),                          \
		.decimals = DT_INST_PROP(n, decimals),                                             \
		.read = read_channel,                                                              \
		.interval_ms = DT_INST_PROP(n, interval_ms),                                       \
		.change = DT_INST_PROP(n, change),                                                 \
		.user_data = &source_##n,                                                          \
	},

DT_INST_FOREACH_STATUS_OKAY(DEFINE_SOURCE)

static const struct hopseal_value values[] = {DT_INST_FOREACH_STATUS_OKAY(VALUE)};

BUILD_ASSERT(ARRAY_SIZE(values) <= CONFIG_HOPSEAL_VALUES_MAX, "Raise CONFIG_HOPSEAL_VALUES_MAX");

void hopseal_sensors_declare(struct hopseal_device *device)
{
	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		int err = hopseal_values_declare(device, &values[i], 1, NULL);

		if (err != 0) {
			struct hopseal_encoder *out = hopseal_print_begin(device, "read_failed");

			hopseal_encode_text(out, "name", values[i].name);
			hopseal_encode_error(out, "error", -EINVAL);
			hopseal_print_end(device);
		}
	}
}
