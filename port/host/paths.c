/* SPDX-License-Identifier: Apache-2.0 */

#include "paths.h"

#include <stdlib.h>

#include "common/util.h"

#include "air.h"
#include "alloc.h"

#define RECENT 16
/* Twice the natural logarithm of 2, rounded up. */
#define LN_4   1.3863

/* The hash that gave a draw tells whether it still holds. */
struct draw {
	uint64_t hash;
	double gauss;
};

struct host_paths {
	struct host_channel channel;
	size_t size;
	struct host_position *places;
	/* A row for each recent transmission. */
	struct draw *fading;
	/* A row for each sender. Zero is not yet known. */
	double *losses;
};

struct host_paths *host_paths_new(void)
{
	return host_alloc(sizeof(struct host_paths));
}

void host_paths_free(struct host_paths *paths)
{
	if (paths != NULL) {
		free(paths->places);
		free(paths->fading);
		free(paths->losses);
		free(paths);
	}
}

static bool same_losses(const struct host_channel *a, const struct host_channel *b)
{
	return a->seed == b->seed && a->loss_at_1m_db == b->loss_at_1m_db &&
	       a->exponent == b->exponent && a->floor_loss_db == b->floor_loss_db &&
	       a->floor_height_m == b->floor_height_m && a->shadowing_db == b->shadowing_db;
}

static void start_anew(struct host_paths *paths, const struct host_channel *channel, size_t least)
{
	free(paths->places);
	free(paths->fading);
	free(paths->losses);
	paths->channel = *channel;
	paths->size = least > paths->size ? least + least / 4 : paths->size;
	paths->places = host_alloc(paths->size * sizeof(*paths->places));
	paths->fading = host_alloc(RECENT * paths->size * sizeof(*paths->fading));
	paths->losses = host_alloc(paths->size * paths->size * sizeof(*paths->losses));
}

static void follow(struct host_paths *paths, const struct host_antenna *antenna)
{
	size_t index = (size_t)antenna->index;
	struct host_position *known = &paths->places[index];

	if (known->x != antenna->position.x || known->y != antenna->position.y ||
	    known->floor != antenna->position.floor) {
		*known = antenna->position;
		for (size_t other = 0; other < paths->size; other++) {
			paths->losses[index * paths->size + other] = 0;
			paths->losses[other * paths->size + index] = 0;
		}
	}
}

static double mean_loss(const struct host_channel *channel, const struct host_antenna *from,
			const struct host_antenna *to)
{
	uint64_t low = (uint64_t)HOPSEAL_MIN(from->index, to->index);
	uint64_t high = (uint64_t)HOPSEAL_MAX(from->index, to->index);

	return host_channel_path_loss(channel, &from->position, &to->position) +
	       channel->shadowing_db *
		       host_gauss(host_hash(channel->seed, HOST_DRAW_SHADOWING, low, high));
}

double host_paths_loss(struct host_paths *paths, const struct host_channel *channel,
		       const struct host_antenna *from, const struct host_antenna *to)
{
	int last = HOPSEAL_MAX(from->index, to->index);
	double *loss;

	if (from->index == HOST_NO_NODE || to->index == HOST_NO_NODE) {
		return mean_loss(channel, from, to);
	}
	if ((size_t)last >= paths->size || !same_losses(&paths->channel, channel)) {
		start_anew(paths, channel, (size_t)last + 1);
	}
	follow(paths, from);
	follow(paths, to);
	loss = &paths->losses[(size_t)from->index * paths->size + (size_t)to->index];
	if (*loss == 0) {
		*loss = mean_loss(channel, from, to);
	}
	return *loss;
}

static uint64_t fading_hash(const struct host_channel *channel, uint64_t number, int receiver)
{
	return host_hash(channel->seed, HOST_DRAW_FADING, number, (uint64_t)receiver);
}

double host_paths_fading(struct host_paths *paths, const struct host_channel *channel,
			 uint64_t number, int receiver)
{
	uint64_t hash = fading_hash(channel, number, receiver);
	struct draw *draw;

	if ((size_t)receiver >= paths->size) {
		return channel->fading_db * host_gauss(hash);
	}
	draw = &paths->fading[number % RECENT * paths->size + (size_t)receiver];
	if (draw->hash != hash) {
		*draw = (struct draw){hash, host_gauss(hash)};
	}
	return channel->fading_db * draw->gauss;
}

/* host_gauss() squared is at most -2 ln u, and u is at least 2 to the minus (zeros + 1). */
bool host_paths_may_gain(const struct host_channel *channel, uint64_t number, int receiver,
			 double db)
{
	int zeros = __builtin_clzll(fading_hash(channel, number, receiver) | 1);

	return db <= 0 || db * db <= channel->fading_db * channel->fading_db * LN_4 * (zeros + 1);
}
