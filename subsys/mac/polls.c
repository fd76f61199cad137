/* SPDX-License-Identifier: Apache-2.0 */

/* When a sleeping leaf polls its parent. */

#include "mac/internal.h"

/* The gaps between extra polls double from the first to the last. */
#define HURRY_FIRST_MS 250
#define HURRY_LAST_MS  8000

void hopseal_mac_hurry(struct hopseal_mac *mac, bool on)
{
	struct hopseal_receiver *rx = &mac->receiver;

	rx->hurry_ms = on ? HURRY_FIRST_MS : 0;
	if (on) {
		rx->poll_at = HOPSEAL_MIN(rx->poll_at, mac->env->now + HOPSEAL_MS(HURRY_FIRST_MS));
	}
}

bool hopseal_mac_next_poll(struct hopseal_mac *mac, int parent, struct hopseal_message *message)
{
	struct hopseal_receiver *rx = &mac->receiver;
	uint64_t interval = hopseal_mac_own_sleep(mac);

	if (interval == 0 || parent == HOPSEAL_NO_LINK) {
		return false;
	}
	rx->poll_at = HOPSEAL_MIN(rx->poll_at, mac->env->now + interval);
	if (!rx->summoned && !hopseal_due(mac->env, rx->poll_at)) {
		return false;
	}
	if (!hopseal_mac_can_reach(mac, parent)) {
		hopseal_mac_defer(mac, parent);
		return false;
	}
	if (!rx->summoned) {
		rx->empty_polls = 0;
		rx->hurry_ms = rx->hurry_ms < HURRY_LAST_MS ? 2 * rx->hurry_ms : 0;
	}
	/* In a crowd, extra polls would only delay the answer. */
	if (rx->hurry_ms != 0 && !hopseal_mac_is_crowded(mac)) {
		interval = HOPSEAL_MIN(interval, HOPSEAL_MS(rx->hurry_ms));
	}
	rx->summoned = false;
	/* A little short of the interval, by chance, so that leaves drift apart. */
	rx->poll_at = hopseal_after_about(mac->env, interval / 64) + interval - interval / 32;
	(void)hopseal_linksec_begin(mac->linksec, message, HOPSEAL_TRAFFIC_POLL, parent, NULL);
	return true;
}
