/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The voltage of a harvester's capacitor. The devicetree names its source: a sensor with
 * SENSOR_CHAN_VOLTAGE as the chosen node hopseal,store-voltage, or else the ADC channel that
 * /zephyr,user calls "store".
 */

#ifndef HOPSEAL_ZEPHYR_SUPPLY_H_
#define HOPSEAL_ZEPHYR_SUPPLY_H_

/* Returns -ENODEV if the devicetree names neither. */
int hopseal_supply_millivolts(void *ctx);

#endif /* HOPSEAL_ZEPHYR_SUPPLY_H_ */
