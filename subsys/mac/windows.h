/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Routers that sleep. Each listens in a short window of its own, and tells each neighbour when that
 * is by naming one of the neighbour's frames. There is no common clock.
 *
 * Without CONFIG_HOPSEAL_WINDOWS no node is known to have windows, and the rest does nothing.
 */

#ifndef HOPSEAL_MAC_WINDOWS_H_
#define HOPSEAL_MAC_WINDOWS_H_

#include "mac/state.h"

#define HOPSEAL_WAKE_MIN_MS   100
#define HOPSEAL_WAKE_USUAL_MS 500
#define HOPSEAL_WAKE_MAX_MS   2000

/* What a sleeping router may have no budget left for. */
enum hopseal_purpose {
	HOPSEAL_FOR_STRANGER,
	/* While we wait for a peer, anyone's frame is admitted, so each answer asks again. */
	HOPSEAL_FOR_ANSWER,
	/* A full search, or anything that we could do without. */
	HOPSEAL_FOR_LOOKING,
	/* A call to a node with which we have no link, and which may not exist. */
	HOPSEAL_FOR_CALLING,
	/* A handshake that we need, or a call to a neighbour whose window we have lost. */
	HOPSEAL_FOR_JOINING,
};

#ifdef CONFIG_HOPSEAL_WINDOWS

#define HOPSEAL_HAS_WINDOWS true

/* How often this node listens, or 0 unless it is a sleeping router. */
static inline uint16_t hopseal_window_own_ms(const struct hopseal_mac *mac)
{
	uint16_t ms = mac->env->role == HOPSEAL_ROLE_ROUTER
			      ? (uint16_t)mac->env->settings[HOPSEAL_SETTING_WAKE_INTERVAL]
			      : 0;

	return ms != 0 && mac->windows.brisk ? HOPSEAL_WAKE_MIN_MS : ms;
}

/* Likewise for a neighbour. */
static inline uint16_t hopseal_window_peer_ms(const struct hopseal_mac *mac, int link)
{
	return link == HOPSEAL_NO_LINK ? 0 : mac->windows.aims[link].wake_ms;
}

/* The longest interval that we have heard of or been given, or 0. */
static inline uint16_t hopseal_window_longest_ms(const struct hopseal_mac *mac)
{
	return (uint16_t)HOPSEAL_MAX(mac->windows.longest_ms,
				     mac->env->settings[HOPSEAL_SETTING_WAKE_INTERVAL]);
}

/* A beacon, which may be forged, states its sender's interval. */
static inline void hopseal_window_heard_of(struct hopseal_mac *mac, uint16_t wake_ms)
{
	mac->windows.longest_ms = HOPSEAL_MAX(mac->windows.longest_ms, wake_ms);
}

/* We are about to send to a node with which we have no link, and which stated this interval. */
static inline void hopseal_window_expect(struct hopseal_mac *mac, const struct hopseal_addr *peer,
					 uint16_t wake_ms)
{
	mac->windows.contact = *peer;
	mac->windows.contact_wake_ms = wake_ms;
}

/* Listen all the time for so long, or for as long as a neighbour needs it. */
static inline void hopseal_window_open(struct hopseal_mac *mac, uint64_t time)
{
	mac->windows.open_until = HOPSEAL_MAX(mac->windows.open_until, mac->env->now + time);
}

static inline bool hopseal_window_is_open(const struct hopseal_mac *mac)
{
	return mac->env->now < mac->windows.open_until;
}

static inline void hopseal_window_hold_open(struct hopseal_mac *mac, bool held)
{
	mac->windows.held_open = held;
}

/* Whether a neighbour should be told when our window is. */
static inline bool hopseal_window_is_owed(const struct hopseal_mac *mac, int link)
{
	return mac->windows.aims[link].owed;
}

/* Whether frames for the parent's window keep making us miss our own. */
static inline bool hopseal_window_clashes(const struct hopseal_mac *mac)
{
	return mac->windows.clashes == UINT8_MAX;
}

/* The setting has changed. */
void hopseal_window_configure(struct hopseal_mac *mac);

/* Moves our window, and listens in the old one too for so long. */
void hopseal_window_move(struct hopseal_mac *mac, uint64_t grace);

static inline bool hopseal_window_is_brisk(const struct hopseal_mac *mac)
{
	return mac->windows.brisk;
}

/* Changes to the shortest interval or back, likewise. Returns whether the interval changed. */
bool hopseal_window_set_brisk(struct hopseal_mac *mac, bool brisk, uint64_t grace);

/* A HELLO states the interval. After a reboot its sender's window is elsewhere. */
void hopseal_aim_greeted(struct hopseal_mac *mac, int link, uint16_t wake_ms, bool rebooted);

/* A link has been opened, and its HELLO has yet to come. */
void hopseal_aim_link_opened(struct hopseal_mac *mac, int link);

/* The trailing items of a REPORT. Those that are absent or wrong teach nothing. */
void hopseal_window_put(struct hopseal_mac *mac, int link, struct hopseal_writer *w);
void hopseal_aim_get(struct hopseal_mac *mac, int link, struct hopseal_reader *rest);

/* Takes a wake-up frame, or returns false if the frame is not one. */
bool hopseal_call_take(struct hopseal_mac *mac, const struct hopseal_rx *rx, uint64_t at);

/* Whether strangers have all but used up a sleeping router's budget for them. */
bool hopseal_budget_is_flooded(const struct hopseal_mac *mac);

/* Always true unless we are a sleeping router. */
bool hopseal_budget_allows(const struct hopseal_mac *mac, enum hopseal_purpose purpose);

/* A frame has proved nothing. Returns whether it may be acted on, and if so pays for that. */
bool hopseal_strangers_admit(struct hopseal_mac *mac);

/* A handshake has shown that its cost was a member's. */
void hopseal_budget_proved(struct hopseal_mac *mac, bool initiator);

#else

#define HOPSEAL_HAS_WINDOWS false

#define hopseal_window_own_ms(mac)               ((void)(mac), (uint16_t)0)
#define hopseal_window_peer_ms(mac, link)        ((void)(mac), (void)(link), (uint16_t)0)
#define hopseal_window_longest_ms(mac)           ((void)(mac), (uint16_t)0)
#define hopseal_window_heard_of(mac, ms)         ((void)(ms))
#define hopseal_window_expect(mac, peer, ms)     ((void)(ms))
#define hopseal_window_open(mac, time)           ((void)(time))
#define hopseal_window_is_open(mac)              false
#define hopseal_window_hold_open(mac, held)      ((void)(held))
#define hopseal_window_is_owed(mac, link)        false
#define hopseal_window_clashes(mac)              false
#define hopseal_window_configure(mac)            ((void)(mac))
#define hopseal_window_move(mac, grace)          ((void)(grace))
#define hopseal_window_is_brisk(mac)             false
#define hopseal_window_set_brisk(mac, on, grace) ((void)(grace), false)
#define hopseal_aim_greeted(mac, link, ms, anew) ((void)(ms), (void)(anew))
#define hopseal_aim_link_opened(mac, link)       ((void)(link))
#define hopseal_window_put(mac, link, w)         ((void)(w))
#define hopseal_aim_get(mac, link, rest)         ((void)(rest))
#define hopseal_call_take(mac, rx, at)           false
#define hopseal_budget_is_flooded(mac)           false
#define hopseal_budget_allows(mac, purpose)      true
#define hopseal_strangers_admit(mac)             true
#define hopseal_budget_proved(mac, initiator)    ((void)(mac))

#endif /* CONFIG_HOPSEAL_WINDOWS */

#endif /* HOPSEAL_MAC_WINDOWS_H_ */
