/* SPDX-License-Identifier: Apache-2.0 */

#include <zephyr/drivers/adc/adc_emul.h>
#include <zephyr/ztest.h>

#include "supply.h"

#define DIVIDER      (DT_HAS_CHOSEN(hopseal_store_voltage) ? 2 : 1)
#define TOLERANCE_MV 4

static const struct device *const adc = DEVICE_DT_GET(DT_NODELABEL(store_adc));

static int fail(const struct device *dev, unsigned int channel, void *data, uint32_t *result)
{
	return -EIO;
}

ZTEST(supply, test_the_store_is_read_in_millivolts)
{
	for (int millivolts = 0; millivolts <= 3600; millivolts += 900) {
		zassert_ok(adc_emul_const_value_set(adc, 0, millivolts / DIVIDER));
		zassert_within(hopseal_supply_millivolts(NULL), millivolts, TOLERANCE_MV);
	}
}

ZTEST(supply, test_a_failed_conversion_is_an_error)
{
	zassert_ok(adc_emul_value_func_set(adc, 0, fail, NULL));
	zassert_equal(hopseal_supply_millivolts(NULL), -EIO);
}

ZTEST_SUITE(supply, NULL, NULL, NULL, NULL, NULL);
