/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Who is awake when, and CSMA-CA with retries. Nothing else drives the radio.
 *
 * A sleeper listens for one frame after a poll that was answered with "frame pending", and after
 * any frame of its own that has the pending bit. Whatever would go to it at another time is
 * deferred, and sets "frame pending" in the ACKs that it gets. windows.h is about routers that
 * sleep.
 */

#ifndef HOPSEAL_MAC_MAC_H_
#define HOPSEAL_MAC_MAC_H_

#include "mac/windows.h"

#define HOPSEAL_POLL_MAX_MS (3600 * 1000)

/* A node answers a search within this time, and a sleeper listens for that long. */
#define HOPSEAL_SEARCH_WINDOW HOPSEAL_MS(400)
/* Likewise for a brief search, which is a beacon with the pending bit. */
#define HOPSEAL_BRIEF_WINDOW  HOPSEAL_MS(6)

/*
 * Starts the meter and tunes the radio, or returns -ENOTSUP if it lacks the channel. The receiver
 * stays off until hopseal_mac_service().
 */
int hopseal_mac_init(struct hopseal_mac *mac, struct hopseal_env *env,
		     const struct hopseal_linksec *linksec, struct hopseal_meter *meter,
		     uint8_t channel);

/* Turns the receiver on or off. awaits_peer says that a handshake waits for a message. */
void hopseal_mac_service(struct hopseal_mac *mac, bool awaits_peer);

/* When that must next be called for a window, which concerns no other part of the node. */
static inline uint64_t hopseal_mac_switch_at(const struct hopseal_mac *mac)
{
	return mac->switch_at;
}

/* Turns the receiver off for good. */
void hopseal_mac_stop(struct hopseal_mac *mac);

void hopseal_mac_set_ack_power(struct hopseal_mac *mac, int8_t dbm);

/* These three are as <hopseal/radio.h> describes them. */
int hopseal_mac_radio(const struct hopseal_mac *mac,
		      struct hopseal_radio_capabilities *capabilities);
int hopseal_mac_set_cca_threshold(struct hopseal_mac *mac, int8_t dbm);
int hopseal_mac_measure(struct hopseal_mac *mac, uint8_t channel, uint16_t ms,
			hopseal_measured_t done, void *user);

/* Changes the channel, unless the radio is in use. Returns whether it is there now. */
bool hopseal_mac_tune(struct hopseal_mac *mac, uint8_t channel);

#ifdef CONFIG_HOPSEAL_ORDERS
/* The usual strongest signal in a sample of each channel from 11 on, or 0 if there is none yet. */
static inline const int8_t *hopseal_mac_survey(const struct hopseal_mac *mac)
{
	return mac->noise.survey;
}
#endif

/* The noise on our channel, or HOPSEAL_NOT_MEASURED. */
static inline int8_t hopseal_mac_noise(const struct hopseal_mac *mac)
{
	return mac->noise.floor_dbm;
}

/* Whether that is above the least that the radio can measure. */
static inline bool hopseal_mac_is_noisy(const struct hopseal_mac *mac)
{
	return mac->noise.floor_dbm != HOPSEAL_NOT_MEASURED &&
	       mac->noise.floor_dbm > mac->radio.cca_min_dbm;
}

/* The radio has finished an energy detection. */
void hopseal_mac_measured(struct hopseal_mac *mac, int8_t dbm);

/*
 * When can a neighbour be reached, and how long does that take? None of these questions changes
 * anything. HOPSEAL_NO_LINK stands for strangers and broadcasts.
 */

/* How long this node sleeps between polls, or 0 unless it is a sleeping leaf. */
static inline uint64_t hopseal_mac_own_sleep(const struct hopseal_mac *mac)
{
	return mac->env->role == HOPSEAL_ROLE_LEAF
		       ? hopseal_interval(mac->env, HOPSEAL_SETTING_POLL_INTERVAL)
		       : 0;
}

/* Whether our receiver is mostly off, as a leaf's or as a router's. */
static inline bool hopseal_mac_sleeps(const struct hopseal_mac *mac)
{
	return hopseal_mac_own_sleep(mac) != 0 || hopseal_window_own_ms(mac) != 0;
}

/* How long the neighbour sleeps between polls. */
static inline uint64_t hopseal_mac_peer_sleep(const struct hopseal_mac *mac, int link)
{
	return link == HOPSEAL_NO_LINK ? 0 : HOPSEAL_MS(mac->sleepers.poll_ms[link]);
}

/* The longest that a frame may have to wait, in either direction, for its receiver to wake. */
static inline uint64_t hopseal_mac_wait(const struct hopseal_mac *mac, int link)
{
	return HOPSEAL_MAX(hopseal_mac_own_sleep(mac), hopseal_mac_peer_sleep(mac, link));
}

/*
 * The longest that a frame then takes on a clear channel, with all its retries: 125 ms by default,
 * and some intervals more for a sleeping router. The layers above count their time-outs in these.
 */
uint64_t hopseal_mac_delivery(const struct hopseal_mac *mac, int link);

/* False for a sleeping leaf that would not hear a frame now. */
bool hopseal_mac_is_awake(const struct hopseal_mac *mac, int link);

/* Whether no frame for the neighbour is in progress. */
bool hopseal_mac_is_free(const struct hopseal_mac *mac, int link);

/* Whether a frame that is made now would go at once, or as a sleeping router's window opens. */
bool hopseal_mac_can_reach(const struct hopseal_mac *mac, int link);

/* Whether the channel is so often busy that a lost frame says little about its link. */
static inline bool hopseal_mac_is_crowded(const struct hopseal_mac *mac)
{
	return mac->busy_share > UINT8_MAX / 4 || hopseal_budget_is_flooded(mac);
}

/* Whether no frame at all is in progress. */
static inline bool hopseal_mac_is_idle(const struct hopseal_mac *mac)
{
	for (size_t i = 0; i < HOPSEAL_MAC_FRAMES; i++) {
		if (mac->frames[i].state != HOPSEAL_MAC_FREE) {
			return false;
		}
	}
	return true;
}

/* What the layers above tell the MAC about neighbours. */

/* Something waits for a neighbour that cannot be reached. Say so at each turn until it has gone. */
void hopseal_mac_defer(struct hopseal_mac *mac, int link);

/* A node that we have no key for may be a sleeper, which would otherwise never hear our hint. */
void hopseal_mac_summon_stranger(struct hopseal_mac *mac, const struct hopseal_addr *addr);

/* Nothing is left to send, so whoever was not deferred again has nothing pending. */
void hopseal_mac_settle(struct hopseal_mac *mac);

static inline void hopseal_mac_set_peer_sleep(struct hopseal_mac *mac, int link, uint32_t poll_ms)
{
	mac->sleepers.poll_ms[link] = poll_ms;
}

/* The link is about to close. */
void hopseal_mac_forget(struct hopseal_mac *mac, int link);

/* A frame came in, whatever became of it. */
void hopseal_mac_received(struct hopseal_mac *mac, const struct hopseal_frame *frame,
			  bool for_keys);

/* It was an authentic unicast frame of len bytes, which ended at that time. */
void hopseal_mac_heard(struct hopseal_mac *mac, int link, const struct hopseal_frame *frame,
		       size_t len, uint64_t at);

/* It was data, and promised more. Our own frames would be in the way of that. */
void hopseal_mac_yield(struct hopseal_mac *mac);

/* It was a copy of the last one. */
void hopseal_mac_heard_again(struct hopseal_mac *mac, int link);

/* Sending. */

enum hopseal_mac_outcome {
	HOPSEAL_MAC_TRYING,
	HOPSEAL_MAC_DELIVERED,
	HOPSEAL_MAC_UNANSWERED,
	/* A busy channel, a failed radio or a cancelled frame: this says nothing of the link. */
	HOPSEAL_MAC_GAVE_UP,
};

/* Where to write the next frame, or NULL if the MAC takes none now. */
struct hopseal_transmission *hopseal_mac_room(struct hopseal_mac *mac);

/* Writes a poll to the parent if one is due. */
bool hopseal_mac_next_poll(struct hopseal_mac *mac, int parent, struct hopseal_message *message);

/* Has a sleeping leaf poll a few times over the next seconds, or stop that. */
void hopseal_mac_hurry(struct hopseal_mac *mac, bool on);

/* Whether a message's frame gets the pending bit. */
bool hopseal_mac_promises(const struct hopseal_mac *mac, const struct hopseal_message *message);

/* Begins to send the frame that was written. */
void hopseal_mac_start(struct hopseal_mac *mac, struct hopseal_transmission *tx);

/* The frame whose next attempt is due, or NULL. Set its power, and then transmit it. */
struct hopseal_transmission *hopseal_mac_due(struct hopseal_mac *mac);
void hopseal_mac_transmit(struct hopseal_mac *mac, struct hopseal_transmission *tx);

/* The frame that the radio has, or NULL. */
static inline struct hopseal_transmission *hopseal_mac_sending(const struct hopseal_mac *mac)
{
	return mac->sending;
}

/* Its attempt has ended. After any outcome but TRYING, it stays readable until the next start. */
enum hopseal_mac_outcome hopseal_mac_sent(struct hopseal_mac *mac, enum hopseal_tx_result result);

/* Makes no further attempt for a link. Returns its frame if that has thereby ended, or NULL. */
struct hopseal_transmission *hopseal_mac_cancel(struct hopseal_mac *mac, int link);

#endif /* HOPSEAL_MAC_MAC_H_ */
