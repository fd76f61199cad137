/* SPDX-License-Identifier: Apache-2.0 */

/*
 * What a node does when the way to the sink is crowded.
 *
 * A node whose frames need many attempts spreads them out, so that hidden senders stop drowning one
 * another. The gap is shorter the more nodes send through it.
 *
 * A router whose queue stays long divides the rate at which it drains among those nodes. Each then
 * leaves that much time, the pace, between its own frames. So excess is refused where it is made,
 * and costs no air time. The sink evens the pace out between its branches.
 */

#include "mesh/internal.h"

/* A frame is costly from this many busy channels on, where a missed ACK counts twice. */
#define COSTLY         6
#define SPREAD_STEP    50
#define SPREAD_MIN_MS  100
/* A longer gap gives few frames to judge by, so on a quiet channel it shrinks fast. */
#define SPREAD_LONG_MS 500
#define SPREAD_MAX_MS  3000

#define PERIOD_MS       2000
#define CROWDED_FRAMES  12
/* A shorter crowd is a burst, which pushing back is enough for. */
#define CROWDED_PERIODS 2
/* A node counts as sending for so long after its last frame. */
#define ACTIVE_S        20
#define PACE_MIN_MS     100
#define PACE_FIRST_MS   500
/* No branch can make the sink slow the whole network to less than one frame in this time. */
#define SINK_GAP_MS     18
/* How many frames of our own may wait for their turn. */
#define BACKLOG_MAX     6
#define DRAIN_UNIT      16

static uint32_t origins(const struct hopseal_mesh *mesh)
{
	return hopseal_route_count_active(mesh, ACTIVE_S) + 1;
}

bool hopseal_mesh_is_crowded(const struct hopseal_mesh *mesh)
{
	return hopseal_pace_ms(mesh) != 0 || hopseal_mac_is_crowded(mesh->mac);
}

bool hopseal_pace_admits(struct hopseal_mesh *mesh)
{
	size_t backlog = 0;

	HOPSEAL_EACH_PIECE(mesh, piece) {
		backlog += piece->paced && hopseal_piece_waits(piece);
	}
	return backlog < BACKLOG_MAX;
}

bool hopseal_pace_allows(struct hopseal_mesh *mesh, const struct hopseal_piece *piece)
{
	return hopseal_due(mesh->env, mesh->pace.gap_end) &&
	       (!piece->paced || hopseal_pace_ms(mesh) == 0 ||
		hopseal_due(mesh->env, mesh->pace.turn_at));
}

void hopseal_pace_tried(struct hopseal_mesh *mesh, const struct hopseal_transmission *tx,
			bool delivered)
{
	struct hopseal_pace *pace = &mesh->pace;
	uint32_t ms = pace->spread_ms;

	if (!delivered) {
		ms += ms + SPREAD_STEP;
	} else if (2 * tx->misses + tx->busy >= COSTLY) {
		ms += ms / 2 + SPREAD_STEP;
	} else if (ms > SPREAD_LONG_MS && tx->busy == 0 && !hopseal_mac_is_crowded(mesh->mac)) {
		ms /= 2;
	} else {
		ms -= (ms + 7) / 8;
	}
	pace->spread_ms = (uint16_t)HOPSEAL_MIN(ms, SPREAD_MAX_MS);
	if (ms >= SPREAD_MIN_MS) {
		ms = pace->spread_ms * 2U / 3 / origins(mesh);
		pace->gap_end = hopseal_after_about(mesh->env, HOPSEAL_MS(ms));
	}
}

void hopseal_pace_sent(struct hopseal_mesh *mesh, const struct hopseal_piece *piece)
{
	struct hopseal_pace *pace = &mesh->pace;
	uint32_t gap = hopseal_pace_ms(mesh) * 1000U;

	pace->forwarded += pace->forwarded < UINT16_MAX;
	if (piece->paced) {
		pace->turn_at = HOPSEAL_MAX(pace->turn_at, mesh->env->now) + gap / 2 +
				hopseal_random(mesh->env, gap);
		pace->turn_at = HOPSEAL_MIN(pace->turn_at,
					    mesh->env->now + HOPSEAL_MS(HOPSEAL_PACE_MAX_MS));
	}
}

void hopseal_pace_heard(struct hopseal_mesh *mesh, int link, uint16_t ms)
{
	if (link == mesh->parent) {
		mesh->pace.parent_ms = ms;
	} else if (ms != 0 && hopseal_mesh_is_sink(mesh) && mesh->links[link].child) {
		uint32_t even = HOPSEAL_MIN(ms - ms / 4U, origins(mesh) * SINK_GAP_MS);

		mesh->pace.own_ms = (uint16_t)HOPSEAL_MAX(mesh->pace.own_ms, even);
	}
}

void hopseal_pace_new_parent(struct hopseal_mesh *mesh)
{
	mesh->pace.parent_ms = 0;
	if (!hopseal_mac_is_crowded(mesh->mac)) {
		mesh->pace.spread_ms = 0;
		mesh->pace.gap_end = 0;
	}
}

/* A queue that is long and does not move at all shows an outage, which no pace would help. */
static bool is_backed_up(struct hopseal_mesh *mesh)
{
	size_t frames = 0;

	HOPSEAL_EACH_PIECE(mesh, piece) {
		frames += hopseal_piece_waits(piece) && !piece->own &&
			  hopseal_piece_is_for_sink(piece);
	}
	return mesh->pace.forwarded > 0 && (mesh->pace.overflowed || frames >= CROWDED_FRAMES);
}

static void end_period(struct hopseal_mesh *mesh)
{
	struct hopseal_pace *pace = &mesh->pace;
	uint32_t drained = DRAIN_UNIT * pace->forwarded;
	uint32_t ms = pace->own_ms;
	uint32_t share_ms;

	pace->drain =
		ms == 0 && pace->crowded_periods == 0 ? drained : (3 * pace->drain + drained) / 4;
	share_ms = DRAIN_UNIT * origins(mesh) * PERIOD_MS / HOPSEAL_MAX(pace->drain, 1);
	pace->crowded_periods =
		is_backed_up(mesh) ? HOPSEAL_MIN(pace->crowded_periods + 1, CROWDED_PERIODS) : 0;
	if (pace->crowded_periods == CROWDED_PERIODS) {
		uint32_t most = HOPSEAL_MAX(2U * hopseal_pace_ms(mesh), PACE_FIRST_MS);

		/* A fifth more than the share lets the backlog drain. */
		ms = (hopseal_pace_ms(mesh) + HOPSEAL_MIN(share_ms + share_ms / 5, most)) / 2;
	} else if (pace->crowded_periods == 0) {
		/* It eases slowly while it is what holds the senders back, and quickly if not. */
		ms -= share_ms > 3 * ms && !hopseal_mesh_is_sink(mesh) ? ms / 4
								       : ms / 32 + (ms > 0);
	}
	pace->own_ms = (uint16_t)(ms < PACE_MIN_MS ? 0 : HOPSEAL_MIN(ms, HOPSEAL_PACE_MAX_MS));
}

void hopseal_pace_service(struct hopseal_mesh *mesh)
{
	struct hopseal_pace *pace = &mesh->pace;
	bool watches = pace->own_ms != 0 || pace->crowded_periods != 0 || pace->overflowed ||
		       (mesh->waiting >= CROWDED_FRAMES && pace->forwarded > 0);
	uint32_t ms;

	if (mesh->env->now >= pace->period_end) {
		if (watches) {
			end_period(mesh);
		}
		pace->period_end = mesh->env->now + HOPSEAL_MS(PERIOD_MS);
		pace->forwarded = 0;
		pace->overflowed = false;
	}
	/* An idle node does not wake for this. */
	if (watches) {
		(void)hopseal_due(mesh->env, pace->period_end);
	}
	ms = hopseal_pace_ms(mesh);
	if (8 * ms > 9U * pace->stated_ms || 9 * ms < 8U * pace->stated_ms) {
		pace->stated_ms = (uint16_t)ms;
		hopseal_beacons_tell_children(mesh);
	}
}
