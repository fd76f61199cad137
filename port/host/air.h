/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The medium: recent transmissions, and what they add up to at a place.
 *
 * A transmission wakes only the radios that it is for. What the others made of it is worked out
 * from this history if it comes to matter, so a unicast frame costs the same in any size of
 * network.
 */

#ifndef HOST_AIR_H_
#define HOST_AIR_H_

#include "channel.h"
#include "frame.h"
#include "links.h"
#include "paths.h"

struct host_extra_loss {
	int from;
	double db;
};

/* One end of a radio path. */
struct host_antenna {
	/* The node's index, or HOST_NO_NODE. */
	int index;
	struct host_position position;
	/* HOST_ANY_CHANNEL is heard on all of them. */
	uint8_t channel;
	struct host_extra_loss *losses;
	size_t loss_count;
};

#define HOST_NO_NODE     (-1)
#define HOST_ANY_CHANNEL 0

struct host_transmission {
	struct host_transmission *older;
	struct host_transmission *newer;
	uint64_t number;
	uint64_t start;
	uint64_t end;
	struct host_antenna from;
	struct host_frame frame;
	struct host_header header;
	/* It takes up the air, but reaches nobody intact. */
	bool lost;
	/* Its power at the place that is being worked out. */
	double scratch_mw;
};

/* Wi-Fi-like bursts, equally strong at every node. */
struct host_interference {
	double dbm;
	double duty;
};

/* Starts zeroed, but for the channel. */
struct host_air {
	struct host_channel channel;
	/* Nodes hear one another only over the links. */
	bool measured;
	struct host_links links;
	struct host_paths *paths;
	struct host_interference interference[HOST_LAST_CHANNEL + 1];
	uint64_t count;
	struct host_transmission *oldest;
	struct host_transmission *newest;
};

void host_air_free(struct host_air *air);

/* The result stays valid for some milliseconds after its end. */
struct host_transmission *host_air_add(struct host_air *air, uint64_t now,
				       const struct host_antenna *from,
				       const struct host_frame *frame);

/* Whether an idle receiver would lock on the transmission, and the RSSI that it would report. */
bool host_air_locks(const struct host_air *air, const struct host_transmission *tx,
		    const struct host_antenna *at, int8_t *rssi_dbm);

/*
 * Whether a receiver that has been listening from `since`, with no frame for itself, is held at
 * `now` by one for somebody else. Only transmissions up to `last` count.
 */
bool host_air_holds(const struct host_air *air, const struct host_transmission *last,
		    const struct host_antenna *at, uint64_t since, uint64_t now);

/* Whether a transmission that has ended was received with no error. */
bool host_air_intact(const struct host_air *air, const struct host_transmission *tx,
		     const struct host_antenna *at);

/* The highest level, noise included, in a time that has just ended. */
double host_air_peak_dbm(const struct host_air *air, const struct host_antenna *at, uint64_t start,
			 uint64_t end);

#endif /* HOST_AIR_H_ */
