/* SPDX-License-Identifier: Apache-2.0 */

#include "supply.h"

#include <zephyr/drivers/adc.h>
#include <zephyr/drivers/sensor.h>
#include <zephyr/kernel.h>

#if DT_HAS_CHOSEN(hopseal_store_voltage)

BUILD_ASSERT(IS_ENABLED(CONFIG_SENSOR), "hopseal,store-voltage needs CONFIG_SENSOR=y");

int hopseal_supply_millivolts(void *ctx)
{
	const struct device *sensor = DEVICE_DT_GET(DT_CHOSEN(hopseal_store_voltage));
	struct sensor_value volts;
	int err = device_is_ready(sensor) ? sensor_sample_fetch(sensor) : -ENODEV;

	if (err == 0) {
		err = sensor_channel_get(sensor, SENSOR_CHAN_VOLTAGE, &volts);
	}
	return err != 0 ? -EIO : (int)CLAMP(sensor_value_to_milli(&volts), 0, INT32_MAX);
}

#elif DT_PROP_HAS_NAME(DT_PATH(zephyr_user), io_channels, store)

BUILD_ASSERT(IS_ENABLED(CONFIG_ADC), "The ADC channel named store needs CONFIG_ADC=y");

/* The channel is set up for each sample, since the application may share the converter. */
int hopseal_supply_millivolts(void *ctx)
{
	static const struct adc_dt_spec channel =
		ADC_DT_SPEC_GET_BY_NAME(DT_PATH(zephyr_user), store);
	/* Signed, as the SAADC gives a little below zero for an empty store. */
	int16_t sample = 0;
	struct adc_sequence sequence = {.buffer = &sample, .buffer_size = sizeof(sample)};
	int32_t value;

	if (!adc_is_ready_dt(&channel) || adc_channel_setup_dt(&channel) != 0 ||
	    adc_sequence_init_dt(&channel, &sequence) != 0 ||
	    adc_read_dt(&channel, &sequence) != 0) {
		return -EIO;
	}
	value = MAX(sample, 0);
	return adc_raw_to_millivolts_dt(&channel, &value) != 0 ? -EIO : value;
}

#else

BUILD_ASSERT(COND_CODE_1(CONFIG_HOPSEAL_HARVEST_GATE, (CONFIG_HOPSEAL_STORE_UF), (0)) == 0,
	     "CONFIG_HOPSEAL_STORE_UF needs the devicetree to name the store's voltage");

int hopseal_supply_millivolts(void *ctx)
{
	return -ENODEV;
}

#endif
