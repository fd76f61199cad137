/* SPDX-License-Identifier: Apache-2.0 */

/* Estimates of a path's mean loss and of its fading. */

#include "txpower/policy.h"

#include <stdlib.h>

#define WEIGHT_MAX     64
#define SPREAD_ASSUMED HOPSEAL_DB(3)
/* The assumed spread counts for this many samples. */
#define SPREAD_PRIOR   6
#define LOSS_MAX_DB    160
#define SPREAD_MAX     HOPSEAL_DB(16)

/* The standard error of the mean of count samples. */
static int standard_error(const struct hopseal_path *path, size_t count)
{
	int root = 1;

	/* Four times the square root. */
	while ((size_t)(root + 1) * (size_t)(root + 1) <= 16 * count) {
		root++;
	}
	return 4 * path->spread / HOPSEAL_MAX(root, 4);
}

static int rounded_quotient(int dividend, int divisor)
{
	return (dividend + (dividend < 0 ? -divisor : divisor) / 2) / divisor;
}

void hopseal_path_add(struct hopseal_path *path, int loss_db)
{
	int error = HOPSEAL_DB(HOPSEAL_CLAMP(loss_db, 0, LOSS_MAX_DB)) - path->loss;

	if (path->spread == 0) {
		path->spread = SPREAD_ASSUMED;
	}
	if (path->weight > 0) {
		/* A normal distribution's deviation is 5/4 of its mean absolute one. */
		int seen = HOPSEAL_MIN(abs(error) * 5 / 4, SPREAD_MAX);
		int step = rounded_quotient(seen - path->spread, path->weight + SPREAD_PRIOR);

		path->spread = (uint16_t)HOPSEAL_MAX(path->spread + step, HOPSEAL_DB(1));
	}
	path->weight = HOPSEAL_MIN(path->weight + 1, WEIGHT_MAX);
	path->loss = (int16_t)(path->loss + rounded_quotient(error, path->weight));
}

bool hopseal_path_add_all(struct hopseal_path *path, const int *loss_db, size_t count, bool doubted)
{
	int sum = 0;
	bool jumped;

	for (size_t i = 0; i < count; i++) {
		sum += HOPSEAL_DB(loss_db[i]);
	}
	jumped = count > 0 && path->weight > 0 &&
		 abs(sum / (int)count - path->loss) >
			 HOPSEAL_DB(2) + (doubted ? 2 : 3) * standard_error(path, count);
	if (jumped) {
		path->weight = 0;
	}
	for (size_t i = 0; i < count; i++) {
		hopseal_path_add(path, loss_db[i]);
	}
	return jumped;
}

struct hopseal_path hopseal_path_at_worst(const struct hopseal_path *path, int extra)
{
	struct hopseal_path worst = *path;

	worst.loss = (int16_t)(worst.loss + extra + standard_error(path, path->weight));
	return worst;
}
