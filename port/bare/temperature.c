/* SPDX-License-Identifier: Apache-2.0 */

#include <errno.h>

#include "bare.h"
#include "nrf52840.h"

/* A measurement takes 36 microseconds. */
#define PATIENCE_US       1000
#define CENTI_PER_QUARTER 25

int temperature_read(void *ctx, int32_t *centi_celsius)
{
	uint64_t deadline = clock_now(NULL) + PATIENCE_US;
	bool late;
	bool ready;

	TEMP_TASKS_START = 1;
	do {
		late = clock_now(NULL) >= deadline;
		ready = take_event(&TEMP_EVENTS_DATARDY);
	} while (!ready && !late);
	if (ready) {
		*centi_celsius = (int32_t)TEMP_TEMP * CENTI_PER_QUARTER;
	}
	TEMP_TASKS_STOP = 1;
	return ready ? 0 : -EIO;
}
