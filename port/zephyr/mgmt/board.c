/* SPDX-License-Identifier: Apache-2.0 */

/* The chip's supply, and the board's first LED. */

#include <zephyr/drivers/adc.h>
#include <zephyr/drivers/gpio.h>

#include "mgmt.h"

#ifdef CONFIG_ADC_NRFX_SAADC

#include <zephyr/dt-bindings/adc/nrf-saadc.h>

/* Some releases of Zephyr name the supply's input in a header of its own. */
#ifndef NRF_SAADC_VDD
#include <zephyr/dt-bindings/adc/nrf-saadc-v2.h>
#endif

#define RESOLUTION 12

/* The channel is set up for each sample, since the application may share the converter. */
int hopseal_board_supply(void *ctx, int32_t *millivolts)
{
	static const struct adc_channel_cfg channel = {
		.gain = ADC_GAIN_1_6,
		.reference = ADC_REF_INTERNAL,
		.acquisition_time = ADC_ACQ_TIME_DEFAULT,
		.channel_id = 7,
		.input_positive = NRF_SAADC_VDD,
	};
	const struct device *adc = DEVICE_DT_GET_ONE(nordic_nrf_saadc);
	int16_t sample = 0;
	const struct adc_sequence sequence = {
		.channels = BIT(channel.channel_id),
		.buffer = &sample,
		.buffer_size = sizeof(sample),
		.resolution = RESOLUTION,
	};

	if (!device_is_ready(adc) || adc_channel_setup(adc, &channel) != 0 ||
	    adc_read(adc, &sequence) != 0) {
		return -EIO;
	}
	*millivolts = sample;
	return adc_raw_to_millivolts(adc_ref_internal(adc), channel.gain, RESOLUTION, millivolts);
}

#else

int hopseal_board_supply(void *ctx, int32_t *millivolts)
{
	return -ENOTSUP;
}

#endif /* CONFIG_ADC_NRFX_SAADC */

int hopseal_board_led(void *ctx, bool on)
{
#if defined(CONFIG_GPIO) && DT_NODE_HAS_PROP(DT_ALIAS(led0), gpios)
	static const struct gpio_dt_spec led = GPIO_DT_SPEC_GET(DT_ALIAS(led0), gpios);

	return gpio_is_ready_dt(&led)
		       ? gpio_pin_configure_dt(&led, on ? GPIO_OUTPUT_ACTIVE : GPIO_OUTPUT_INACTIVE)
		       : -EIO;
#else
	return -ENOTSUP;
#endif
}
