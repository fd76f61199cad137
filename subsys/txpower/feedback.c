/* SPDX-License-Identifier: Apache-2.0 */

/* The signal strengths that two neighbours report to each other. */

#include "txpower/policy.h"

#include "common/cbor.h"

#define NIBBLE_BITS 4
#define NO_LEVEL    0xfU
#define SENT_FRAMES 16

/* Reports start after every other frame, and thin out as the link settles. */
#define REPORT_EVERY_FIRST 2
#define REPORT_EVERY_MAX   32

/* How many frames a window moves on for this one; all of them if the key is new. */
static unsigned int advance(struct hopseal_window *window, const struct hopseal_frame *frame)
{
	uint16_t frames = (uint16_t)(frame->counter - window->newest_counter);

	if (window->key_index != frame->key_index) {
		frames = UINT16_MAX;
	}
	window->key_index = frame->key_index;
	window->newest_counter = (uint16_t)frame->counter;
	return frames;
}

void hopseal_txpower_note_sent(struct hopseal_txpower *tp, int link,
			       const struct hopseal_frame *frame, uint8_t level)
{
	struct hopseal_txpower_link *l = &tp->links[link];
	unsigned int frames = advance(&l->sent, frame);

	for (unsigned int i = HOPSEAL_MIN(frames, SENT_FRAMES); i > 0; i--) {
		l->sent_levels = l->sent_levels << NIBBLE_BITS | NO_LEVEL;
	}
	/* Any attempt may be the one that was heard. Taking the highest errs towards more power. */
	if (frames == 0) {
		level = HOPSEAL_MAX(level, l->sent_levels & NO_LEVEL);
	}
	l->sent_levels = (l->sent_levels & ~(uint64_t)NO_LEVEL) | level;
}

void hopseal_txpower_forget_sent(struct hopseal_txpower *tp, int link, unsigned int keep)
{
	tp->links[link].sent_levels |= UINT64_MAX << (keep * NIBBLE_BITS);
}

/* A neighbour that repeats a frame did not hear our ACK. Once may be a fade. */
static void heard_duplicate(struct hopseal_txpower *tp, int link)
{
	struct hopseal_txpower_link *l = &tp->links[link];

	if (l->duplicates++ > 0 && l->ack_boost < tp->cap) {
		l->ack_boost++;
		hopseal_txpower_refresh(tp, link);
	}
}

void hopseal_txpower_heard(struct hopseal_txpower *tp, int link, const struct hopseal_frame *frame,
			   int8_t rssi_dbm, bool duplicate)
{
	struct hopseal_txpower_link *l = &tp->links[link];
	size_t gap;

	if (duplicate) {
		/* Anyone can replay a frame from close by, so it is neither counted nor measured.
		 */
		heard_duplicate(tp, link);
		return;
	}
	l->received++;
	gap = advance(&l->heard, frame);
	gap = HOPSEAL_CLAMP(gap, 1, HOPSEAL_FEEDBACK_SAMPLES);
	memmove(&l->heard_levels[gap], l->heard_levels, HOPSEAL_FEEDBACK_SAMPLES - gap);
	memset(l->heard_levels, 0, gap);
	l->heard_levels[0] = (uint8_t)HOPSEAL_MAX(-rssi_dbm, 1);
	l->unreported += l->unreported < UINT8_MAX;
	l->duplicates = 0;
}

bool hopseal_txpower_owes_report(const struct hopseal_txpower *tp, int link)
{
	const struct hopseal_txpower_link *l = &tp->links[link];

	return l->wants_report || l->unreported >= HOPSEAL_MAX(l->report_every, 1);
}

void hopseal_txpower_put_feedback(struct hopseal_txpower *tp, int link, struct hopseal_writer *w)
{
	struct hopseal_txpower_link *l = &tp->links[link];
	size_t count = HOPSEAL_FEEDBACK_SAMPLES;

	while (count > 0 && l->heard_levels[count - 1] == 0) {
		count--;
	}
	hopseal_cbor_put_int(w, l->received);
	hopseal_cbor_put_int(w, l->heard.key_index);
	hopseal_cbor_put_int(w, l->heard.newest_counter);
	hopseal_cbor_put_bytes(w, l->heard_levels, count);

	memset(l->heard_levels, 0, sizeof(l->heard_levels));
	l->report_every = HOPSEAL_CLAMP(2 * l->report_every, REPORT_EVERY_FIRST, REPORT_EVERY_MAX);
	if (tp->policy->reports_by_clock && l->depends && link != tp->parent) {
		l->report_every = UINT8_MAX;
	}
	l->unreported = 0;
	l->wants_report = false;
}

static size_t match_samples(const struct hopseal_txpower *tp, const struct hopseal_txpower_link *l,
			    const struct hopseal_window *window, struct hopseal_span strengths,
			    int loss_db[HOPSEAL_FEEDBACK_SAMPLES])
{
	size_t age = (uint16_t)(l->sent.newest_counter - window->newest_counter);
	size_t count = 0;

	if (window->key_index != l->sent.key_index) {
		return 0;
	}
	for (size_t i = 0; i < strengths.len && age + i < SENT_FRAMES; i++) {
		uint8_t level = l->sent_levels >> ((age + i) * NIBBLE_BITS) & NO_LEVEL;

		if (level != NO_LEVEL && strengths.data[i] != 0) {
			loss_db[count++] = hopseal_level_dbm(tp, level) + strengths.data[i];
		}
	}
	return count;
}

void hopseal_txpower_get_feedback(struct hopseal_txpower *tp, int link, struct hopseal_reader *r,
				  bool asked)
{
	struct hopseal_txpower_link *l = &tp->links[link];
	uint8_t received = (uint8_t)hopseal_cbor_get_uint(r, UINT8_MAX);
	struct hopseal_feedback news = {.first = l->out.weight == 0,
					.arrived = received - l->acknowledged};
	int loss_db[HOPSEAL_FEEDBACK_SAMPLES];
	struct hopseal_window window;
	struct hopseal_span strengths;
	size_t count;

	window.key_index = (uint8_t)hopseal_cbor_get_uint(r, UINT8_MAX);
	window.newest_counter = (uint16_t)hopseal_cbor_get_uint(r, UINT16_MAX);
	strengths = hopseal_cbor_get_bytes(r);
	hopseal_require(r, strengths.len <= HOPSEAL_FEEDBACK_SAMPLES);
	if (r->failed) {
		return;
	}
	count = match_samples(tp, l, &window, strengths, loss_db);
	news.sampled = count > 0;
	/* A miss at a sleeping router says more about its window than about the path. */
	news.jumped = hopseal_path_add_all(
		&l->out, loss_db, count, l->alarmed && hopseal_window_peer_ms(tp->mac, link) == 0);
	l->acknowledged = received;
	l->attempts = 0;
	if (asked) {
		l->report_every = REPORT_EVERY_FIRST;
	}
	/* The report measures our own frames, which replaces what duplicates suggested. */
	l->ack_boost -= news.sampled && l->ack_boost > 0;
	if (tp->policy->feedback != NULL) {
		tp->policy->feedback(tp, link, &news);
	}
	hopseal_txpower_refresh(tp, link);
}
