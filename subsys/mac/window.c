/* SPDX-License-Identifier: Apache-2.0 */

/* Our own window: when it is, how long we stay on after it, and what neighbours are told of it. */

#include "mac/internal.h"

#include "common/cbor.h"

#define HALF_US       (HOPSEAL_WINDOW_US / 2)
/* A neighbour whose frame begins further than this from the middle is told. */
#define OFF_MIDDLE_US 900U
/* A frame and its ACK keep us from hearing any other that begins this close to it. */
#define CLASH_US      6000U
#define CLASHES_MAX   16

static uint64_t interval_of(const struct hopseal_mac *mac)
{
	return HOPSEAL_MS(hopseal_window_own_ms(mac));
}

void hopseal_window_configure(struct hopseal_mac *mac)
{
	struct hopseal_windows *w = &mac->windows;

	w->generation++;
	w->clashes = 0;
	w->middle = mac->env->now + HOPSEAL_WINDOW_US;
	w->former_until = 0;
	if (interval_of(mac) != 0) {
		w->middle += hopseal_random(mac->env, (uint32_t)interval_of(mac));
	}
	for (int link = 0; link < mac->env->link_end; link++) {
		w->aims[link].heard_ahead_us = 0;
	}
}

void hopseal_window_move(struct hopseal_mac *mac, uint64_t grace)
{
	struct hopseal_windows *w = &mac->windows;
	uint64_t interval = interval_of(mac);
	uint64_t former = w->middle;

	hopseal_window_configure(mac);
	w->middle = former + interval / 4 + hopseal_random(mac->env, (uint32_t)interval / 2);
	w->former_middle = former;
	w->former_ms = hopseal_window_own_ms(mac);
	w->former_until = mac->env->now + grace;
}

bool hopseal_window_set_brisk(struct hopseal_mac *mac, bool brisk, uint64_t grace)
{
	struct hopseal_windows *w = &mac->windows;
	uint16_t former_ms = hopseal_window_own_ms(mac);
	uint64_t former = w->middle;

	w->brisk = brisk;
	if (former_ms == hopseal_window_own_ms(mac)) {
		return false;
	}
	hopseal_window_configure(mac);
	w->former_middle = former;
	w->former_ms = former_ms;
	w->former_until = mac->env->now + grace;
	return true;
}

static bool is_in_window(struct hopseal_mac *mac, uint64_t *middle, uint64_t interval)
{
	uint64_t now = mac->env->now;

	/* The first step is nearly always the only one, and a division is slow. */
	if (now >= *middle + HALF_US) {
		*middle += interval;
	}
	if (interval != 0 && now >= *middle + HALF_US) {
		*middle += ((now - *middle - HALF_US) / interval + 1) * interval;
	}
	return hopseal_mac_listens(mac, *middle - HALF_US, *middle + HALF_US);
}

bool hopseal_window_service(struct hopseal_mac *mac)
{
	struct hopseal_windows *w = &mac->windows;
	bool on = w->held_open || hopseal_mac_listens(mac, 0, w->open_until);

	if (on) {
		return true;
	}
	on = is_in_window(mac, &w->middle, interval_of(mac));
	if (mac->env->now < w->former_until) {
		on |= is_in_window(mac, &w->former_middle, HOPSEAL_MS(w->former_ms));
	}
	for (size_t i = 0; i < HOPSEAL_COUNT(w->lingers); i++) {
		on |= hopseal_mac_listens(mac, 0, w->lingers[i].until);
	}
	return on;
}

const struct hopseal_linger *hopseal_window_lingers(const struct hopseal_mac *mac, int link)
{
	const struct hopseal_linger *lingers = mac->windows.lingers;

	for (size_t i = 0; i < HOPSEAL_COUNT(mac->windows.lingers); i++) {
		if (lingers[i].link == link && mac->env->now < lingers[i].until) {
			return &lingers[i];
		}
	}
	return NULL;
}

void hopseal_window_linger(struct hopseal_mac *mac, int link)
{
	struct hopseal_linger *lingers = mac->windows.lingers;
	const struct hopseal_linger *live = hopseal_window_lingers(mac, link);
	size_t slot = 0;

	if (live != NULL) {
		slot = (size_t)(live - lingers);
	} else {
		for (size_t i = 1; i < HOPSEAL_COUNT(mac->windows.lingers); i++) {
			slot = lingers[i].until < lingers[slot].until ? i : slot;
		}
		lingers[slot].link = link;
		lingers[slot].from = mac->env->now + HOPSEAL_RESTART_US;
	}
	lingers[slot].until = mac->env->now + HOPSEAL_LINGER_US;
}

/* From a time to the middle of our first window after it. */
static uint32_t ahead_of(const struct hopseal_mac *mac, uint64_t at)
{
	int64_t interval = (int64_t)interval_of(mac);
	int64_t ahead = (int64_t)(mac->windows.middle - at) % interval;

	return (uint32_t)(ahead < 0 ? ahead + interval : ahead);
}

static uint32_t distance_of(const struct hopseal_mac *mac, uint32_t ahead)
{
	return HOPSEAL_MIN(ahead, (uint32_t)interval_of(mac) - ahead);
}

void hopseal_window_heard(struct hopseal_mac *mac, int link, const struct hopseal_frame *frame,
			  uint64_t began_at)
{
	struct hopseal_aim *aim = &mac->windows.aims[link];

	if (interval_of(mac) != 0) {
		uint32_t ahead = ahead_of(mac, began_at);
		bool called = hopseal_strangers_was_caller(mac, &frame->source);

		aim->heard_name = hopseal_frame_name(frame);
		aim->heard_ahead_us = ahead + 1;
		aim->owed |= called || (hopseal_window_lingers(mac, link) == NULL &&
					distance_of(mac, ahead) > OFF_MIDDLE_US);
	}
	if (frame->pending && (interval_of(mac) != 0 || aim->wake_ms != 0)) {
		hopseal_window_linger(mac, link);
	}
}

/* The sender cannot tell which of its attempts we would name. */
void hopseal_window_heard_again(struct hopseal_mac *mac, int link)
{
	mac->windows.aims[link].heard_ahead_us = 0;
}

void hopseal_window_note_aimed(struct hopseal_mac *mac, uint64_t at)
{
	uint8_t *clashes = &mac->windows.clashes;

	if (interval_of(mac) == 0 || *clashes == UINT8_MAX) {
		return;
	}
	if (distance_of(mac, ahead_of(mac, at)) > CLASH_US) {
		*clashes -= *clashes > 0;
	} else if (++*clashes == CLASHES_MAX) {
		*clashes = UINT8_MAX;
	}
}

void hopseal_window_put(struct hopseal_mac *mac, int link, struct hopseal_writer *w)
{
	struct hopseal_aim *aim = &mac->windows.aims[link];

	aim->owed = false;
	if (aim->heard_ahead_us != 0) {
		hopseal_cbor_put_int(w, aim->heard_name);
		hopseal_cbor_put_int(w, aim->heard_ahead_us - 1);
		hopseal_cbor_put_int(w, mac->windows.generation);
	}
}

void hopseal_window_forget(struct hopseal_mac *mac, int link)
{
	struct hopseal_windows *w = &mac->windows;

	w->aims[link] = (struct hopseal_aim){0};
	for (size_t i = 0; i < HOPSEAL_COUNT(w->lingers); i++) {
		w->lingers[i].until = w->lingers[i].link == link ? 0 : w->lingers[i].until;
	}
}
