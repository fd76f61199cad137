/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The RNG fills a pool in the background. Every byte passes the two health tests of NIST SP
 * 800-90B, section 4.4, set for 4 bits of entropy a byte. After one failure no more are given.
 */

#include <errno.h>

#include "bare.h"
#include "nrf52840.h"

#define BIAS_CORRECTION   1
#define REPETITION_CUTOFF 6
#define PROPORTION_WINDOW 512
#define PROPORTION_CUTOFF 62
#define DISCARDED_AT_BOOT 64
/* A byte takes about 120 microseconds. */
#define PATIENCE_US       20000

static uint8_t pool[256];
static volatile size_t pool_len;
static volatile bool failed;

void entropy_init(void)
{
	RNG_CONFIG = BIAS_CORRECTION;
	INTENSET(RNG) = INT(RNG_EVENTS_VALRDY);
	irq_enable(RNG, PRIORITY_DEVICE);
	RNG_TASKS_START = 1;
}

static bool is_healthy(uint8_t byte)
{
	static uint8_t previous, reference;
	static unsigned int repeats, matches, position;

	repeats = byte == previous ? repeats + 1 : 1;
	previous = byte;

	if (position == 0) {
		reference = byte;
		matches = 0;
	}
	matches += byte == reference;
	position = (position + 1) % PROPORTION_WINDOW;

	return repeats < REPETITION_CUTOFF && matches < PROPORTION_CUTOFF;
}

void entropy_handler(void)
{
	static unsigned int discarded;
	uint8_t byte;

	if (!take_event(&RNG_EVENTS_VALRDY)) {
		return;
	}
	byte = (uint8_t)RNG_VALUE;
	if (!is_healthy(byte)) {
		failed = true;
	} else if (discarded < DISCARDED_AT_BOOT) {
		discarded++;
	} else if (pool_len < sizeof(pool)) {
		pool[pool_len++] = byte;
	}
	if (failed || pool_len == sizeof(pool)) {
		RNG_TASKS_STOP = 1;
	}
}

static void await_byte(void)
{
	uint64_t deadline = clock_now(NULL) + PATIENCE_US;

	clock_wake_at(deadline);
	while (pool_len == 0 && !failed) {
		if (clock_now(NULL) >= deadline) {
			failed = true;
		} else {
			wait_for_interrupt();
		}
	}
}

int entropy_read(void *ctx, uint8_t *out, size_t len)
{
	for (size_t i = 0; i < len && !failed; i++) {
		if (pool_len == 0) {
			await_byte();
		}
		irq_lock();
		if (!failed) {
			out[i] = pool[--pool_len];
			pool[pool_len] = 0;
			RNG_TASKS_START = 1;
		}
		irq_unlock();
	}
	if (failed) {
		memset(out, 0, len);
		return -EIO;
	}
	return 0;
}
