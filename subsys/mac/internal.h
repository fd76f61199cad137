/* SPDX-License-Identifier: Apache-2.0 */

/* What the files of subsys/mac call in one another. */

#ifndef HOPSEAL_MAC_INTERNAL_H_
#define HOPSEAL_MAC_INTERNAL_H_

#include "mac/mac.h"

/* How long a sleeper listens for its frame. Its parent starts one only in the first half. */
#define HOPSEAL_SLEEPER_WAIT HOPSEAL_MS(40)

static inline bool hopseal_mac_has_channel(const struct hopseal_mac *mac, uint8_t channel)
{
	return channel < 32 && (mac->radio.channels >> channel & 1U) != 0;
}

/* Whether a frame may have to wait for a window, and so must not hold others up. */
static inline bool hopseal_mac_is_parked(const struct hopseal_transmission *tx)
{
	return tx->misses > 0 || tx->aimed;
}

#ifdef CONFIG_HOPSEAL_WINDOWS

/* A frame is heard if it begins in this time. */
#define HOPSEAL_WINDOW_US  3000U
/* How long both ends stay on after a frame with the pending bit. */
#define HOPSEAL_LINGER_US  12000U
/* The other end may have to start its crystal before it hears the next frame. */
#define HOPSEAL_RESTART_US 2000U

/* Whether the receiver must be on now, to be listening from one time until the other. */
static inline bool hopseal_mac_listens(struct hopseal_mac *mac, uint64_t from, uint64_t until)
{
	uint64_t now = mac->env->now;
	bool on = now + mac->radio.wake_us >= from;

	if (now >= until) {
		return false;
	}
	mac->switch_at = HOPSEAL_MIN(mac->switch_at, on ? until : from - mac->radio.wake_us);
	return on;
}

/* What tells one frame of a link from those round it. */
static inline uint16_t hopseal_frame_name(const struct hopseal_frame *frame)
{
	return (uint16_t)(frame->counter ^ (uint32_t)frame->key_index << 8);
}

/* budget.c */

void hopseal_budget_charge(struct hopseal_mac *mac, enum hopseal_budget_kind kind, uint64_t us);
void hopseal_budget_refund(struct hopseal_mac *mac, enum hopseal_budget_kind kind, uint64_t us);
/* Whether the time from now until the next call is to be charged. */
void hopseal_budget_spend(struct hopseal_mac *mac, enum hopseal_budget_kind kind, bool spending);

/* strangers.c */

/* Whether the receiver must be on for them. */
bool hopseal_strangers_service(struct hopseal_mac *mac);
/* A wake-up frame has come: for us, or to announce a broadcast at a time. */
void hopseal_strangers_called(struct hopseal_mac *mac, const struct hopseal_addr *caller);
void hopseal_strangers_announced(struct hopseal_mac *mac, uint64_t at);
void hopseal_strangers_broadcast_came(struct hopseal_mac *mac);
/* An authentic frame has come. Returns whether its sender had to call us first. */
bool hopseal_strangers_was_caller(struct hopseal_mac *mac, const struct hopseal_addr *peer);
/* We have answered a handshake datagram. */
void hopseal_strangers_answered(struct hopseal_mac *mac, bool delivered);

/* window.c */

/* Whether a sleeping router's receiver must be on now. */
bool hopseal_window_service(struct hopseal_mac *mac);
void hopseal_window_linger(struct hopseal_mac *mac, int link);
/* The link's entry while both ends stay on, or NULL. */
const struct hopseal_linger *hopseal_window_lingers(const struct hopseal_mac *mac, int link);
void hopseal_window_heard(struct hopseal_mac *mac, int link, const struct hopseal_frame *frame,
			  uint64_t began_at);
void hopseal_window_heard_again(struct hopseal_mac *mac, int link);
/* A frame for another router's window began at a time. */
void hopseal_window_note_aimed(struct hopseal_mac *mac, uint64_t at);
void hopseal_window_forget(struct hopseal_mac *mac, int link);

/* aim.c */

/* Where a window may be. Wake-up frames must sweep it unless the guard is small. */
struct hopseal_target {
	uint64_t middle;
	uint32_t guard_us;
};

/* The first whose guard begins after a time, widened by extra_us. False if it could be anywhere. */
bool hopseal_aim_find(const struct hopseal_mac *mac, int link, uint64_t after, uint32_t extra_us,
		      struct hopseal_target *target);

/* calls.c */

/* When a frame for the neighbour should be made. That is now, unless it is a sleeping router. */
uint64_t hopseal_call_ready_at(const struct hopseal_mac *mac, int link);
/* Sets when the frame goes next, or returns false if CSMA-CA alone decides that. */
bool hopseal_call_plan(struct hopseal_mac *mac, struct hopseal_transmission *tx);
/* Whether it is still in time. If not, it has been planned afresh. */
bool hopseal_call_is_punctual(struct hopseal_mac *mac, struct hopseal_transmission *tx);
struct hopseal_span hopseal_call_write(struct hopseal_mac *mac,
				       const struct hopseal_transmission *tx);
/* A wake-up frame has ended. Returns false if the call has, and nobody answered. */
bool hopseal_call_sent(struct hopseal_mac *mac, struct hopseal_transmission *tx,
		       enum hopseal_tx_result result);
/* The frame itself has been delivered, or given up after its last miss. */
void hopseal_call_ended(struct hopseal_mac *mac, const struct hopseal_transmission *tx,
			enum hopseal_tx_result result);
/* Whether the receiver must be on for an aimed frame, and whether that is for a call. */
bool hopseal_call_service(struct hopseal_mac *mac, bool *calling);

#else

#define hopseal_budget_spend(mac, kind, spending)  ((void)(spending))
#define hopseal_strangers_service(mac)             false
#define hopseal_strangers_broadcast_came(mac)      ((void)(mac))
#define hopseal_window_service(mac)                false
#define hopseal_window_heard(mac, link, frame, at) ((void)(at))
#define hopseal_window_heard_again(mac, link)      ((void)(mac), (void)(link))
#define hopseal_window_forget(mac, link)           ((void)(link))
#define hopseal_call_ready_at(mac, link)           ((void)(link), (mac)->env->now)
#define hopseal_call_plan(mac, tx)                 false
#define hopseal_call_is_punctual(mac, tx)          true
#define hopseal_call_write(mac, tx)                hopseal_span_of(NULL, 0)
#define hopseal_call_sent(mac, tx, result)         false
#define hopseal_call_ended(mac, tx, result)        ((void)(tx))
#define hopseal_call_service(mac, calling)         false

#endif /* CONFIG_HOPSEAL_WINDOWS */

/* noise.c */

void hopseal_noise_init(struct hopseal_mac *mac);
/* Gives the radio the threshold for the noise that was last found. */
void hopseal_noise_apply(const struct hopseal_mac *mac);
/* The channel stays busy, so the noise may have risen. */
void hopseal_noise_suspect(struct hopseal_mac *mac);
void hopseal_noise_sampled(struct hopseal_mac *mac, int8_t dbm);

#ifdef CONFIG_HOPSEAL_ORDERS
#define hopseal_survey_visit(mac) ((mac)->noise.visit)
void hopseal_survey_sampled(struct hopseal_mac *mac, int8_t dbm);
#else
#define hopseal_survey_visit(mac)        0
#define hopseal_survey_sampled(mac, dbm) ((void)(dbm))
#endif

/* measure.c */

static inline bool hopseal_measure_is_wanted(const struct hopseal_mac *mac)
{
	return mac->measurement.done != NULL || mac->noise.wanted;
}

/* The receiver is on, and nothing else needs it. */
void hopseal_measure_begin(struct hopseal_mac *mac);

/* sleepers.c */

void hopseal_sleepers_heard(struct hopseal_mac *mac, int link, const struct hopseal_frame *frame,
			    uint64_t at);
/* A frame has gone to the link, after which a sleeper stops listening. */
void hopseal_sleepers_served(struct hopseal_mac *mac, int link);

/* receiver.c */

/* Whether a sleeping leaf is listening for a frame, which sending would make it miss. */
bool hopseal_receiver_is_waiting(const struct hopseal_mac *mac);
void hopseal_receiver_delivered(struct hopseal_mac *mac, const struct hopseal_transmission *tx,
				enum hopseal_tx_result result);
void hopseal_receiver_heard(struct hopseal_mac *mac);

#endif /* HOPSEAL_MAC_INTERNAL_H_ */
