/* SPDX-License-Identifier: Apache-2.0 */

/* The state of the MAC. Only subsys/mac reads it; others use mac.h. */

#ifndef HOPSEAL_MAC_STATE_H_
#define HOPSEAL_MAC_STATE_H_

#include <hopseal/radio.h>

#include "energy/meter.h"
#include "linksec/linksec.h"

/* Frames in progress at once, each for another neighbour. */
#define HOPSEAL_MAC_FRAMES 3

/* Sleepers that have mail at once, unless the radio's table holds fewer. */
#define HOPSEAL_PENDING_SLOTS HOPSEAL_MAX(HOPSEAL_LINKS, 16)

enum hopseal_mac_state {
	HOPSEAL_MAC_FREE,
	HOPSEAL_MAC_BACKING_OFF,
	HOPSEAL_MAC_SENDING,
};

/* One frame, from its first back-off to its outcome. Every attempt repeats the same bytes. */
struct hopseal_transmission {
	/* Its sender fills these in. */
	struct hopseal_frame frame;
	/* None unless it is a secured unicast frame on a link that is still there. */
	int link;
	enum hopseal_traffic traffic;
	/* The message's. */
	void *token;
	/* Key management wrote it. */
	bool for_keys;
	/* Of the latest attempt; a broadcast has it from the start. */
	int8_t dbm;
	uint8_t len;
	uint8_t bytes[HOPSEAL_FRAME_MAX];
	/* As in its message. */
	bool expects_answer;
	bool searches;
	/* It is for the parent. */
	bool ascends;
	uint16_t call_ms;

	/* How often it went unanswered, which its sender may read, and found the channel busy. */
	uint8_t misses;
	uint8_t busy;
	bool cancelled;
	enum hopseal_mac_state state;
	uint64_t send_at;
	/* That time is set by a sleeping router, and must be kept. */
	bool aimed;
	/* Unless this is 0, wake-up frames go first, until one is acknowledged or until then. */
	uint64_t call_until;
	/* They sweep a whole interval. */
	bool sweeps;
	/* When the latest attempt began, and when a wake-up frame did that was acknowledged, or 0.
	 */
	uint64_t began_at;
	uint64_t answered_at;
	/* Until when the router should listen after that. */
	uint64_t awake_until;
};

struct hopseal_pending {
	struct hopseal_addr addr;
	bool in_use;
	/* Something was held back since it last listened. Never set for a node with no link. */
	bool wanted;
	bool linked;
};

/* Neighbours whose radio is mostly off, as their parent sees them. */
struct hopseal_sleepers {
	/* Each link's poll interval in milliseconds, or 0 if it is always listening. */
	uint32_t poll_ms[HOPSEAL_LINKS];
	struct hopseal_pending pending[HOPSEAL_PENDING_SLOTS];
	/* One past the last slot that has been used. */
	uint8_t end;
	uint8_t next_stranger;
	/* When the token bucket for strangers is full again. */
	uint64_t strangers_full_at;
	/* False only while no slot is a link's. */
	bool any_linked;
	/* The last sleepers to say that they listen, and until when. */
	struct {
		uint64_t until;
		int link;
	} awake[2];
};

/* This node's own receiver. */
struct hopseal_receiver {
	uint64_t poll_at;
	/* The time to the next extra poll for an answer that is on its way, or 0. */
	uint16_t hurry_ms;
	uint64_t listen_until;
	bool listening;
	/* We listen for something that we have asked for, which may come from a stranger. */
	bool invites;
	/* That is for longer than a brief search takes. */
	bool searching;
	/* We listen for one frame from the parent; a poll asked for it; key management did. */
	bool expecting;
	bool fetching;
	bool for_keys;
	/* The parent may have more, so the next poll goes at once. */
	bool summoned;
	/* Nobody acknowledged key management's last frame, so no answer to it will come. */
	bool unanswered;
	uint8_t empty_polls;
};

/* An energy detection, from when it is asked for until done is NULL again. */
struct hopseal_measurement {
	hopseal_measured_t done;
	void *user;
	uint16_t ms;
	uint8_t channel;
	bool running;
};

/* The noise on our own channel. A survey is a few short energy detections. */
#define HOPSEAL_FIRST_CHANNEL 11
#define HOPSEAL_CHANNELS      16

struct hopseal_noise {
	uint64_t sample_at;
	uint64_t surveyed_at;
	int8_t floor_dbm;
	/* The survey so far: its least sample, how many it has, and how many are close to that. */
	int8_t least_dbm;
	uint8_t samples;
	uint8_t steady;
	/* A sample is due, and the radio is taking it. */
	bool wanted;
	bool running;
	/* The threshold that the application or the build chose. */
	int8_t chosen_dbm;
#ifdef CONFIG_HOPSEAL_ORDERS
	/* The channel that the next sample is of, if it is for the survey; and the last that was.
	 */
	uint8_t visit;
	uint8_t visited;
	uint8_t unvisited;
	int8_t survey[HOPSEAL_CHANNELS];
#endif
};

#ifdef CONFIG_HOPSEAL_WINDOWS

#define HOPSEAL_CALL_SIZE_MAX 24

/* When a neighbour listens, as far as we know, and what we can tell it of our own window. */
struct hopseal_aim {
	/* The middle of one of its windows, on our clock. */
	uint64_t middle;
	/* When our last acknowledged frame began, or 0. */
	uint64_t sent_at;
	/* How much longer its intervals take on our clock, in parts per 10^9. */
	int32_t drift_ppb;
	/* From the start of its last frame to the middle of our next window, plus one, or 0. */
	uint32_t heard_ahead_us;
	/* The names of those two frames. */
	uint16_t sent_name;
	uint16_t heard_name;
	/* Its interval, or 0 if it has no windows. */
	uint16_t wake_ms;
	/* By how much the drift may be wrong. */
	uint8_t doubt_ppm;
	/* Changes when it moves its window. */
	uint8_t generation;
	bool known: 1;
	/* It was not where we looked, so the next frame calls for a whole interval. */
	bool lost: 1;
	/* Its aim at our window is poor, and a report would mend that. */
	bool owed: 1;
};

/* After a frame with the pending bit, both ends of a link stay on for a moment. */
struct hopseal_linger {
	uint64_t from;
	uint64_t until;
	int link;
};

/* What nodes that have proved nothing make a sleeping router do. */
struct hopseal_strangers {
	/* We listen for them until then, and again for a broadcast that has been announced. */
	uint64_t listen_until;
	uint64_t broadcast_at;
	/* Whose wake-up frame came last, and when. */
	struct hopseal_addr caller;
	uint64_t called_at;
	/* When any of them last sent a frame. */
	uint64_t heard_at;
};

enum hopseal_budget_kind {
	HOPSEAL_BUDGET_STRANGERS,
	HOPSEAL_BUDGET_REPAIR,
	HOPSEAL_BUDGETS,
};

/* When it is full again, and since when it is being spent, or 0. */
struct hopseal_budget {
	uint64_t full_at;
	uint64_t spending_since;
};

struct hopseal_windows {
	struct hopseal_aim aims[HOPSEAL_LINKS];
	struct hopseal_linger lingers[3];
	struct hopseal_strangers strangers;
	struct hopseal_budget budgets[HOPSEAL_BUDGETS];

	/* The middle of our window, and of the one that we keep for a while after a move. */
	uint64_t middle;
	uint64_t former_middle;
	uint64_t former_until;
	/* We listen all the time until then, or for as long as a neighbour needs it. */
	uint64_t open_until;
	bool held_open;
	uint8_t generation;
	/* Frames in a row that we sent to a neighbour's window during our own. */
	uint8_t clashes;

	/* A sleeping router that we have no link with and are about to call on. */
	struct hopseal_addr contact;
	uint16_t contact_wake_ms;
	/* The longest interval of any sleeping router that we have heard of. */
	uint16_t longest_ms;
	/* The interval that goes with former_middle. */
	uint16_t former_ms;
	/* We listen at the shortest interval, whatever the setting. */
	bool brisk;
	uint8_t call[HOPSEAL_CALL_SIZE_MAX];
};

#endif /* CONFIG_HOPSEAL_WINDOWS */

struct hopseal_mac {
	struct hopseal_env *env;
	const struct hopseal_linksec *linksec;
	struct hopseal_meter *meter;
	struct hopseal_transmission frames[HOPSEAL_MAC_FRAMES];
	/* The one that the radio has, or NULL. */
	struct hopseal_transmission *sending;
	uint8_t sending_len;
	struct hopseal_sleepers sleepers;
	struct hopseal_receiver receiver;
#ifdef CONFIG_HOPSEAL_WINDOWS
	struct hopseal_windows windows;
#endif
	/* When the receiver is next to be turned on or off for a window. */
	uint64_t switch_at;
	struct hopseal_measurement measurement;
	struct hopseal_noise noise;
	struct hopseal_radio_capabilities radio;
	/* Nothing is sent until then, because the radio failed or the channel is taken. */
	uint64_t rest_until;
	/* Frames in a row that never found the channel clear. */
	uint8_t jams;
	/* The share of recent attempts that did not, in 255ths. */
	uint8_t busy_share;
	uint8_t channel;
	int8_t ack_dbm;
};

#endif /* HOPSEAL_MAC_STATE_H_ */
