/* SPDX-License-Identifier: Apache-2.0 */

/* The supply's voltage, and the first LED of the nRF52840 DK. */

#include <errno.h>

#include "bare.h"
#include "nrf52840.h"

#define LED_PIN 13

/* After a reset a channel has the internal reference of 0.6 V, and a gain of 1/6. */
#define INPUT_VDD     9
#define TWELVE_BITS   2
#define FULL_SCALE_MV 3600
#define FULL_SCALE    4096
#define PATIENCE_US   1000

static bool run(volatile uint32_t *task, volatile uint32_t *event)
{
	uint64_t deadline = clock_now(NULL) + PATIENCE_US;
	bool late;
	bool done;

	*task = 1;
	do {
		late = clock_now(NULL) >= deadline;
		done = take_event(event);
	} while (!done && !late);
	return done;
}

int board_supply(void *ctx, int32_t *millivolts)
{
	static volatile int16_t result;
	bool done;

	SAADC_CH0_PSELP = INPUT_VDD;
	SAADC_RESOLUTION = TWELVE_BITS;
	SAADC_RESULT_PTR = address_of(&result);
	SAADC_RESULT_MAXCNT = 1;
	SAADC_ENABLE = 1;
	done = run(&SAADC_TASKS_START, &SAADC_EVENTS_STARTED) &&
	       run(&SAADC_TASKS_SAMPLE, &SAADC_EVENTS_END);
	(void)run(&SAADC_TASKS_STOP, &SAADC_EVENTS_STOPPED);
	SAADC_ENABLE = 0;
	*millivolts = (result * FULL_SCALE_MV + FULL_SCALE / 2) / FULL_SCALE;
	return done ? 0 : -EIO;
}

/* The LED lies between the pin and the supply. */
int board_led(void *ctx, bool on)
{
	if (on) {
		P0_OUTCLR = BIT(LED_PIN);
	} else {
		P0_OUTSET = BIT(LED_PIN);
	}
	P0_DIRSET = BIT(LED_PIN);
	return 0;
}
