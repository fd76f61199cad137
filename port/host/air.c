/* SPDX-License-Identifier: Apache-2.0 */

#include "air.h"

#include <math.h>
#include <stdlib.h>

#include "alloc.h"

#define LOCK_SINR_DB (-4.0)

/* More than two of the longest frames. */
#define HISTORY_US 10000

#define LN10_TENTH 0.23025850929940456840

static double milliwatts(double dbm)
{
	return exp(dbm * LN10_TENTH);
}

static bool is_measured(const struct host_air *air, const struct host_transmission *tx)
{
	return air->measured && tx->from.index != HOST_NO_NODE;
}

static const struct host_link *link_of(const struct host_air *air,
				       const struct host_transmission *tx,
				       const struct host_antenna *at)
{
	return host_links_find(&air->links, tx->from.index, (size_t)at->index, at->channel);
}

/* The noise that a transmission meets. */
static double floor_dbm(const struct host_air *air, const struct host_transmission *tx,
			const struct host_antenna *at)
{
	const struct host_link *link = link_of(air, tx, at);

	return link != NULL ? link->floor_dbm : air->channel.noise_dbm;
}

static double burst_milliwatts(const struct host_air *air, const struct host_antenna *at,
			       uint64_t start, uint64_t end)
{
	const struct host_interference *source;

	if (at->channel > HOST_LAST_CHANNEL) {
		return 0;
	}
	source = &air->interference[at->channel];
	return host_channel_burst(&air->channel, source->duty, start, end) ? milliwatts(source->dbm)
									   : 0;
}

static double signal_dbm(const struct host_air *air, const struct host_transmission *tx,
			 const struct host_antenna *at)
{
	int from = tx->from.index;
	double loss;

	if (from == at->index ||
	    (tx->from.channel != HOST_ANY_CHANNEL && tx->from.channel != at->channel)) {
		return -INFINITY;
	}

	if (is_measured(air, tx)) {
		const struct host_link *link = link_of(air, tx, at);

		loss = link != NULL ? -link->gain_db : INFINITY;
	} else {
		loss = host_paths_loss(air->paths, &air->channel, &tx->from, at) -
		       host_paths_fading(air->paths, &air->channel, tx->number, at->index);
	}
	for (size_t i = 0; i < at->loss_count; i++) {
		loss += at->losses[i].from == from ? at->losses[i].db : 0;
	}
	return tx->frame.dbm - loss;
}

/*
 * The most power that noise, interference and all transmissions but `except` give from start to
 * end. The level only rises when a transmission starts, so those are the times to look at.
 */
static double peak_milliwatts(const struct host_air *air, const struct host_antenna *at,
			      const struct host_transmission *except, uint64_t start, uint64_t end)
{
	double noise_dbm = except != NULL ? floor_dbm(air, except, at) : air->channel.noise_dbm;
	double level = milliwatts(noise_dbm) + burst_milliwatts(air, at, start, end);
	double peak = level;
	uint64_t time = start;

	for (struct host_transmission *tx = air->oldest; tx != NULL && tx->start < end;
	     tx = tx->newer) {
		if (tx == except || tx->end <= start) {
			continue;
		}
		for (const struct host_transmission *old = tx->older;
		     tx->start > time && old != NULL; old = old->older) {
			if (old != except && old->end > time && old->end <= tx->start) {
				level -= old->scratch_mw;
			}
		}
		time = tx->start > time ? tx->start : time;
		tx->scratch_mw = milliwatts(signal_dbm(air, tx, at));
		level += tx->scratch_mw;
		peak = fmax(peak, level);
	}
	return peak;
}

static void forget_oldest(struct host_air *air)
{
	struct host_transmission *tx = air->oldest;

	air->oldest = tx->newer;
	if (air->oldest != NULL) {
		air->oldest->older = NULL;
	} else {
		air->newest = NULL;
	}
	free(tx);
}

void host_air_free(struct host_air *air)
{
	while (air->oldest != NULL) {
		forget_oldest(air);
	}
	host_links_free(&air->links);
	host_paths_free(air->paths);
	air->paths = NULL;
}

struct host_transmission *host_air_add(struct host_air *air, uint64_t now,
				       const struct host_antenna *from,
				       const struct host_frame *frame)
{
	struct host_transmission *tx = host_alloc(sizeof(*tx));

	while (air->oldest != NULL && air->oldest->end + HISTORY_US < now) {
		forget_oldest(air);
	}

	air->paths = air->paths != NULL ? air->paths : host_paths_new();
	tx->number = air->count++;
	tx->start = now;
	tx->end = now + host_air_time(frame->len + HOST_FCS_SIZE);
	tx->from = *from;
	tx->frame = *frame;
	tx->header = host_frame_header(frame);
	tx->older = air->newest;
	if (air->newest != NULL) {
		air->newest->newer = tx;
	} else {
		air->oldest = tx;
	}
	air->newest = tx;
	return tx;
}

/* Most receivers in a large network are, and this is a quick way to tell. */
static bool is_out_of_reach(const struct host_air *air, const struct host_transmission *tx,
			    const struct host_antenna *at)
{
	const struct host_channel *channel = &air->channel;

	return !air->measured && at->loss_count == 0 && link_of(air, tx, at) == NULL &&
	       !host_paths_may_gain(channel, tx->number, at->index,
				    channel->noise_dbm + LOCK_SINR_DB - tx->frame.dbm +
					    host_paths_loss(air->paths, channel, &tx->from, at));
}

bool host_air_locks(const struct host_air *air, const struct host_transmission *tx,
		    const struct host_antenna *at, int8_t *rssi_dbm)
{
	double dbm;
	double noise_dbm;
	double bearable;
	double rest;

	if (is_out_of_reach(air, tx, at)) {
		return false;
	}
	dbm = signal_dbm(air, tx, at);
	noise_dbm = floor_dbm(air, tx, at);
	if (dbm < noise_dbm + LOCK_SINR_DB) {
		return false;
	}
	bearable = milliwatts(dbm - LOCK_SINR_DB) - milliwatts(noise_dbm);
	rest = burst_milliwatts(air, at, tx->start, tx->start + 1);
	for (const struct host_transmission *old = tx->older; old != NULL && rest <= bearable;
	     old = old->older) {
		rest += old->end > tx->start ? milliwatts(signal_dbm(air, old, at)) : 0;
	}
	if (rest > bearable) {
		return false;
	}
	if (rssi_dbm != NULL) {
		/* A measured strength has the noise in it already. */
		rest += is_measured(air, tx) ? 0 : milliwatts(noise_dbm);
		*rssi_dbm = (int8_t)lround(
			fmin(INT8_MAX, fmax(INT8_MIN, 10 * log10(milliwatts(dbm) + rest))));
	}
	return true;
}

static uint64_t filtered_at(const struct host_transmission *tx)
{
	return tx->start + host_air_time(tx->header.filter_len);
}

bool host_air_holds(const struct host_air *air, const struct host_transmission *last,
		    const struct host_antenna *at, uint64_t since, uint64_t now)
{
	const struct host_transmission *first = NULL;
	uint64_t free_at = now;

	if (last == NULL) {
		return false;
	}
	/* Back to a moment when nothing could have held the receiver, then forward from there. */
	for (const struct host_transmission *tx = last; tx != NULL && tx->start >= since;
	     tx = tx->older) {
		if (filtered_at(tx) > free_at) {
			first = tx;
			free_at = tx->start;
		}
	}
	for (const struct host_transmission *tx = first; tx != NULL && tx != last->newer;
	     tx = tx->newer) {
		if (tx->start >= free_at && host_air_locks(air, tx, at, NULL)) {
			free_at = filtered_at(tx);
		}
	}
	return free_at > now;
}

bool host_air_intact(const struct host_air *air, const struct host_transmission *tx,
		     const struct host_antenna *at)
{
	double sinr = milliwatts(signal_dbm(air, tx, at)) /
		      peak_milliwatts(air, at, tx, tx->start, tx->end);
	uint64_t draw =
		host_hash(air->channel.seed, HOST_DRAW_ERRORS, tx->number, (uint64_t)at->index);

	return !tx->lost &&
	       host_uniform(draw) < host_channel_success(sinr, tx->frame.len + HOST_FCS_SIZE);
}

double host_air_peak_dbm(const struct host_air *air, const struct host_antenna *at, uint64_t start,
			 uint64_t end)
{
	return 10 * log10(peak_milliwatts(air, at, NULL, start, end));
}
