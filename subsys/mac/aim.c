/* SPDX-License-Identifier: Apache-2.0 */

/*
 * When a sleeping neighbour listens. Its report names one of our frames, and says how long before
 * its window that began. Two such samples give the drift between the clocks. Only reports, which
 * are authenticated, change any of this.
 */

#include "mac/internal.h"

#include <stdlib.h>

#include "common/cbor.h"

#define MILLION 1000000
#define BILLION 1000000000

/* The error in the difference of two samples. */
#define SAMPLE_ERROR_US 150
/* Two crystals before their drift is known, and what temperature leaves unknown afterwards. */
#define DOUBT_FIRST_PPM 100
#define DOUBT_LEAST_PPM 2
/* An error that would take more drift than this has another cause. */
#define DRIFT_MAX_PPM   500

void hopseal_aim_greeted(struct hopseal_mac *mac, int link, uint16_t wake_ms, bool rebooted)
{
	struct hopseal_aim *aim = &mac->windows.aims[link];

	aim->known &= !rebooted && wake_ms == aim->wake_ms;
	aim->wake_ms = wake_ms;
	hopseal_window_heard_of(mac, wake_ms);
}

void hopseal_aim_link_opened(struct hopseal_mac *mac, int link)
{
	struct hopseal_windows *w = &mac->windows;

	if (hopseal_addr_equal(hopseal_linksec_peer(mac->linksec, link), &w->contact)) {
		w->aims[link].wake_ms = w->contact_wake_ms;
	}
}

static int64_t guard_after(const struct hopseal_aim *aim, int64_t elapsed)
{
	return llabs(elapsed) * aim->doubt_ppm / MILLION;
}

/* The middle of the first window at or after a time. */
static uint64_t next_middle(const struct hopseal_aim *aim, uint64_t after)
{
	int64_t interval = (int64_t)HOPSEAL_MS(aim->wake_ms);
	int64_t since = (int64_t)(after - aim->middle);
	int64_t nominal = ((since - since * aim->drift_ppb / BILLION) / interval - 2) * interval;
	int64_t elapsed;

	do {
		nominal += interval;
		elapsed = nominal + nominal * aim->drift_ppb / BILLION;
	} while (elapsed < since);
	return aim->middle + (uint64_t)elapsed;
}

bool hopseal_aim_find(const struct hopseal_mac *mac, int link, uint64_t after, uint32_t extra_us,
		      struct hopseal_target *target)
{
	const struct hopseal_aim *aim = &mac->windows.aims[link];
	int64_t guard = guard_after(aim, (int64_t)(after - aim->middle)) + extra_us;

	if (!aim->known || aim->lost || guard >= (int64_t)HOPSEAL_MS(aim->wake_ms) / 2) {
		return false;
	}
	target->guard_us = (uint32_t)guard;
	target->middle = next_middle(aim, after + target->guard_us);
	return true;
}

/* Returns whether the sample should replace the one that we have. */
static bool learn_drift(struct hopseal_aim *aim, uint64_t middle)
{
	int64_t half = (int64_t)HOPSEAL_MS(aim->wake_ms) / 2;
	int64_t elapsed = (int64_t)(middle - aim->middle);
	int64_t error = (int64_t)(middle - next_middle(aim, middle - (uint64_t)half));
	int64_t guard = guard_after(aim, elapsed);
	bool surprises = llabs(error) > SAMPLE_ERROR_US + guard;
	int64_t unsure = SAMPLE_ERROR_US;

	/* So soon after the last, it would only make the estimate worse. */
	if (!surprises && guard < SAMPLE_ERROR_US) {
		return false;
	}
	if (guard >= half || llabs(error) > elapsed * DRIFT_MAX_PPM / MILLION) {
		aim->doubt_ppm = DOUBT_FIRST_PPM;
		return true;
	}
	/* A drift that has changed since the last sample shows only in part. */
	unsure += surprises ? llabs(error) / 2 : 0;
	aim->doubt_ppm =
		(uint8_t)HOPSEAL_MIN(DOUBT_LEAST_PPM + unsure * MILLION / elapsed, DOUBT_FIRST_PPM);
	aim->drift_ppb = (int32_t)HOPSEAL_CLAMP(aim->drift_ppb + error * BILLION / elapsed,
						-DRIFT_MAX_PPM * 1000, DRIFT_MAX_PPM * 1000);
	return true;
}

void hopseal_aim_get(struct hopseal_mac *mac, int link, struct hopseal_reader *rest)
{
	struct hopseal_aim *aim = &mac->windows.aims[link];
	uint32_t name = hopseal_cbor_get_uint(rest, UINT16_MAX);
	uint64_t middle =
		aim->sent_at + hopseal_cbor_get_uint(rest, (uint32_t)HOPSEAL_MS(aim->wake_ms));
	uint8_t generation = (uint8_t)hopseal_cbor_get_uint(rest, UINT8_MAX);

	if (rest->failed || aim->wake_ms == 0 || aim->sent_at == 0 || name != aim->sent_name) {
		return;
	}
	if (!aim->known) {
		aim->drift_ppb = 0;
		aim->doubt_ppm = DOUBT_FIRST_PPM;
	}
	if (!aim->known || generation != aim->generation || learn_drift(aim, middle)) {
		aim->middle = middle;
	}
	aim->generation = generation;
	aim->known = true;
	aim->lost = false;
}
