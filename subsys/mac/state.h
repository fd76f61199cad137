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

	/* How often it went unanswered, which its sender may read, and found the channel busy. */
	uint8_t misses;
	uint8_t busy;
	bool cancelled;
	enum hopseal_mac_state state;
	uint64_t send_at;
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
	uint64_t listen_until;
	bool listening;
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
};

struct hopseal_mac {
	struct hopseal_env *env;
	const struct hopseal_linksec *linksec;
	struct hopseal_meter *meter;
	struct hopseal_transmission frames[HOPSEAL_MAC_FRAMES];
	/* The one that the radio has, or NULL. */
	struct hopseal_transmission *sending;
	struct hopseal_sleepers sleepers;
	struct hopseal_receiver receiver;
	struct hopseal_measurement measurement;
	struct hopseal_noise noise;
	struct hopseal_radio_capabilities radio;
	/* Nothing is sent until then, because the radio failed or the channel stays busy. */
	uint64_t rest_until;
	/* Frames in a row that never found the channel clear. */
	uint8_t jams;
	/* The share of recent attempts that did not, in 255ths. */
	uint8_t busy_share;
	uint8_t channel;
	int8_t ack_dbm;
};

#endif /* HOPSEAL_MAC_STATE_H_ */
