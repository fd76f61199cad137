/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The modelled loss between two antennas. It remembers what it has worked out, which is most of a
 * large network's cost, and gives the same result as working it out anew.
 */

#ifndef HOST_PATHS_H_
#define HOST_PATHS_H_

#include "channel.h"

struct host_antenna;
struct host_paths;

struct host_paths *host_paths_new(void);
void host_paths_free(struct host_paths *paths);

/* Path loss and shadowing, in dB. */
double host_paths_loss(struct host_paths *paths, const struct host_channel *channel,
		       const struct host_antenna *from, const struct host_antenna *to);

/* What fading adds to the transmission with this number at a receiver, in dB. */
double host_paths_fading(struct host_paths *paths, const struct host_channel *channel,
			 uint64_t number, int receiver);

/* Whether that may be as much as `db`. Saying no takes far less time than working it out. */
bool host_paths_may_gain(const struct host_channel *channel, uint64_t number, int receiver,
			 double db);

#endif /* HOST_PATHS_H_ */
