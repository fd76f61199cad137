/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The power of every frame, and what a link costs in energy.
 *
 * A neighbour reports the signal strength of our last few frames, by frame counter. We know the
 * power of each, so each gives one sample of the path loss towards it. Only those reports, which
 * are authenticated, ever lower a link's power. ACKs and duplicates can only raise it.
 */

#ifndef HOPSEAL_TXPOWER_TXPOWER_H_
#define HOPSEAL_TXPOWER_TXPOWER_H_

#include "mac/mac.h"

/* Losses and margins are in 128ths of a dB. */
#define HOPSEAL_DB(n) ((n)*128)

#define HOPSEAL_FEEDBACK_SAMPLES 8

/* A running estimate of the loss on a path. */
struct hopseal_path {
	int16_t loss;
	/* The standard deviation of its fading. */
	uint16_t spread;
	/* How many samples it rests on, up to a limit. */
	uint8_t weight;
};

/* The last frames that went one way on a link, which all had one key. */
struct hopseal_window {
	uint16_t newest_counter;
	uint8_t key_index;
};

struct hopseal_txpower_link {
	/* The highest level of each of our last 16 frames, a nibble each, newest lowest. */
	uint64_t sent_levels;
	struct hopseal_window sent;
	/* The signal strength of its last frames, as -dBm, newest first; 0 for none. */
	uint8_t heard_levels[HOPSEAL_FEEDBACK_SAMPLES];
	struct hopseal_window heard;

	/* Towards the neighbour, from its reports, and back, from its beacons. */
	struct hopseal_path out;
	struct hopseal_path back;
	uint32_t cost;
	uint16_t loudness;
	/* Margin for losses that signal strength does not explain, such as local noise. */
	uint16_t penalty;

	/* Indexes into the radio's table. */
	uint8_t level;
	uint8_t ack_boost;
	/* The share of attempts that were acknowledged, in 255ths. */
	uint8_t quality;
	uint8_t strikes;
	uint8_t strain;
	uint8_t duplicates;

	/* Transmissions since its last report, and how many it had received by then. */
	uint8_t attempts;
	uint8_t acknowledged;
	/* Its frames that we accepted, counted round; and frames since our last report. */
	uint8_t received;
	uint8_t unreported;
	uint8_t report_every;

	bool up: 1;
	/* A parent or a child, which our ACKs and beacons must reach. */
	bool depends: 1;
	bool wants_report: 1;
	/* Frames were missed in a row, and no report has explained it yet. */
	bool alarmed: 1;
};

struct hopseal_threshold {
	uint64_t changed_at;
	uint64_t judged_at;
	/* When a report is overdue. */
	uint64_t silent_at;
	uint32_t attempts;
	uint32_t arrived;
	uint8_t packets;
	uint8_t level;
	uint8_t floor;
	/* The parent that the floor was found for. */
	int floor_link;
	uint8_t last_share;
	bool lowered;
};

struct hopseal_txpower {
	struct hopseal_env *env;
	struct hopseal_mac *mac;
	const struct hopseal_policy *policy;
	struct hopseal_txpower_link links[HOPSEAL_LINKS];
	struct hopseal_threshold threshold;
	int parent;
	/* The highest level that the cap allows, and the one used when nothing is known. */
	uint8_t cap;
	uint8_t start;
	/* The radio's own noise, or the channel's where that is higher. */
	int8_t noise_dbm;
	/* What the links need of ACKs, and what the radio was last told. */
	uint8_t ack_needed;
	uint8_t ack_level;
	/* Until then ACKs must reach strangers too. */
	uint64_t open_until;
	uint64_t period_at;
	/* The node that we last sent to outside a link, and the level that reaches it. */
	struct hopseal_addr contact;
	uint8_t contact_level;
};

void hopseal_txpower_init(struct hopseal_txpower *tp, struct hopseal_env *env,
			  struct hopseal_mac *mac);

/* Applies the settings afresh. */
void hopseal_txpower_configure(struct hopseal_txpower *tp);

void hopseal_txpower_service(struct hopseal_txpower *tp);

void hopseal_txpower_link_up(struct hopseal_txpower *tp, int link, const struct hopseal_addr *peer);
void hopseal_txpower_link_down(struct hopseal_txpower *tp, int link);
void hopseal_txpower_set_depends(struct hopseal_txpower *tp, int link, bool depends);
void hopseal_txpower_set_parent(struct hopseal_txpower *tp, int link);

/* The power of an attempt at a unicast frame, after misses unanswered ones. link may be none. */
int8_t hopseal_txpower_attempt(struct hopseal_txpower *tp, int link,
			       const struct hopseal_frame *frame, uint8_t misses);

/* A secured frame was acknowledged after misses attempts, or never. */
void hopseal_txpower_outcome(struct hopseal_txpower *tp, int link, bool delivered, uint8_t misses);

/* Reaches all that depend on us, and is at least at_least where the policy allows. */
int8_t hopseal_txpower_broadcast(const struct hopseal_txpower *tp, int8_t at_least);

/* Whether the objective is to radiate little. */
bool hopseal_txpower_is_quiet(const struct hopseal_txpower *tp);

/* The power of a search for a parent, which rises with each round. */
int8_t hopseal_txpower_search(const struct hopseal_txpower *tp, uint8_t round);

/* An authenticated unicast frame, or a copy of the last one. */
void hopseal_txpower_heard(struct hopseal_txpower *tp, int link, const struct hopseal_frame *frame,
			   int8_t rssi_dbm, bool duplicate);
/* An authenticated beacon. It changes the link's cost and never its power. */
void hopseal_txpower_heard_beacon(struct hopseal_txpower *tp, int link, int loss_db);
/* A stranger is talking to us, or we to one. */
void hopseal_txpower_heard_open(struct hopseal_txpower *tp);

/* We are about to shake hands with a node whose beacons came over this path. */
void hopseal_txpower_expect(struct hopseal_txpower *tp, const struct hopseal_addr *peer,
			    const struct hopseal_path *path);

/* Whether a report should go to the neighbour now, and whether it should ask for one back. */
bool hopseal_txpower_owes_report(const struct hopseal_txpower *tp, int link);
static inline bool hopseal_txpower_wants_report(const struct hopseal_txpower *tp, int link)
{
	return tp->links[link].wants_report;
}

void hopseal_txpower_put_feedback(struct hopseal_txpower *tp, int link, struct hopseal_writer *w);

/* Changes nothing if the reader fails. asked says that the neighbour wants feedback sooner. */
void hopseal_txpower_get_feedback(struct hopseal_txpower *tp, int link, struct hopseal_reader *r,
				  bool asked);

/* Adds one sample, in dB, to an estimate. */
void hopseal_path_add(struct hopseal_path *path, int loss_db);

/* The expected energy of getting one frame over a path, in the objective's unit. */
uint32_t hopseal_txpower_path_cost(const struct hopseal_txpower *tp,
				   const struct hopseal_path *path);

/* Whether most attempts at full power would get over a path. */
bool hopseal_txpower_reaches(const struct hopseal_txpower *tp, const struct hopseal_path *path);

static inline uint32_t hopseal_txpower_link_cost(const struct hopseal_txpower *tp, int link)
{
	return tp->links[link].cost;
}

/* The part of that cost which only guides our own choice. Others must not pay it through us. */
static inline uint32_t hopseal_txpower_link_loudness(const struct hopseal_txpower *tp, int link)
{
	return tp->links[link].loudness;
}

/* Fills in dbm, margin_db and quality. */
void hopseal_txpower_describe(const struct hopseal_txpower *tp, int link,
			      struct hopseal_neighbor_info *info);

#endif /* HOPSEAL_TXPOWER_TXPOWER_H_ */
