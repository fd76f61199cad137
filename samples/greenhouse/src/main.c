/* SPDX-License-Identifier: Apache-2.0 */

/* A greenhouse node: it reports the humidity, and its valve can be opened from MQTT. */

#include <zephyr/drivers/gpio.h>
#include <zephyr/drivers/sensor.h>

#include <hopseal/values.h>
#include <hopseal/zephyr_device.h>

static const struct device *const sht4x = DEVICE_DT_GET(DT_NODELABEL(sht4x));
static const struct gpio_dt_spec valve = GPIO_DT_SPEC_GET(DT_ALIAS(valve), gpios);

static int read_humidity(void *state, const struct hopseal_value *value, int32_t *tenths)
{
	struct sensor_value humidity;

	if (!device_is_ready(sht4x) || sensor_sample_fetch(sht4x) != 0 ||
	    sensor_channel_get(sht4x, SENSOR_CHAN_HUMIDITY, &humidity) != 0) {
		return -EIO;
	}
	*tenths = (int32_t)((sensor_value_to_centi(&humidity) + 5) / 10);
	return 0;
}

static int set_valve(void *state, const struct hopseal_value *value, int32_t open)
{
	return gpio_pin_set_dt(&valve, open);
}

static const struct hopseal_value values[] = {
	{.name = "humidity", .unit = "%RH", .decimals = 1, .read = read_humidity},
	{.name = "valve", .type = HOPSEAL_VALUE_BOOL, .set = set_valve},
};

int main(void)
{
	struct hopseal_device *device = hopseal_device_get();
	int err = gpio_pin_configure_dt(&valve, GPIO_OUTPUT_INACTIVE);

	if (err == 0) {
		err = hopseal_values_declare(device, values, ARRAY_SIZE(values), NULL);
	}
	if (err != 0) {
		return err;
	}
	/* The valve starts closed, and from now on each command reports it. */
	(void)hopseal_value_report(device, &values[1], false, NULL);
	return hopseal_run(NULL);
}
