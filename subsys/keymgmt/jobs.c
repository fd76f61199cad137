/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Key management's curve operations, most pressing first: a signed object, then rekeys, then
 * other handshakes, oldest first. In idle time it makes the next ephemeral key.
 */

#include "keymgmt/internal.h"

#include "energy/gate.h"

#define SPARE_RETRY HOPSEAL_SECONDS(5)

static void take_spare(void *ctx, const struct hopseal_curve_job *job, uint32_t cost_us)
{
	struct hopseal_keymgmt *km = ctx;

	if (job->result != 0) {
		HOPSEAL_EACH_SESSION(km, s) {
			if (s->step == HOPSEAL_STEP_EPHEMERAL) {
				hopseal_session_fail(km, s, HOPSEAL_REASON_CRYPTO_FAILED);
			}
		}
		return;
	}
	memcpy(km->spare.key.scalar, job->scalar, sizeof(km->spare.key.scalar));
	memcpy(km->spare.key.x, &job->point[1], sizeof(km->spare.key.x));
	km->spare.cost_us = cost_us;
	km->spare.ready = true;
}

static void take_verdict(void *ctx, const struct hopseal_curve_job *job, uint32_t cost_us)
{
	hopseal_spreading_take_result(ctx, job->result);
}

static void take_step(void *ctx, const struct hopseal_curve_job *job, uint32_t cost_us)
{
	struct hopseal_keymgmt *km = ctx;
	struct hopseal_session *s = km->computing;

	km->computing = NULL;
	if (s != NULL) {
		hopseal_guard_charge(km, s, cost_us);
		hopseal_handshake_take_result(km, s, job);
	}
}

static const struct hopseal_job_owner for_spare = {.done = take_spare, .for_keys = true};
static const struct hopseal_job_owner for_list = {.done = take_verdict, .for_keys = true};
static const struct hopseal_job_owner for_session = {.done = take_step, .for_keys = true};

static struct hopseal_session *most_pressing(struct hopseal_keymgmt *km)
{
	struct hopseal_session *best = NULL;

	HOPSEAL_EACH_SESSION(km, s) {
		if (s->step != HOPSEAL_STEP_EPHEMERAL && !hopseal_session_needs_job(s)) {
			continue;
		}
		if (best == NULL || s->exchange.secured > best->exchange.secured ||
		    (s->exchange.secured == best->exchange.secured &&
		     s->started_at < best->started_at)) {
			best = s;
		}
	}
	return best;
}

static bool start_spare(struct hopseal_keymgmt *km)
{
	struct hopseal_curve_job *job = &km->jobs->job;

	km->spare.retry_at = hopseal_after(km->env, SPARE_RETRY);
	if (!hopseal_entropy(km->env, job->scalar, sizeof(job->scalar))) {
		return false;
	}
	job->op = HOPSEAL_CURVE_PUBLIC_KEY;
	hopseal_jobs_start(km->jobs, &for_spare, km);
	return true;
}

static void give_spare(struct hopseal_keymgmt *km, struct hopseal_session *s)
{
	struct hopseal_ephemeral ephemeral = km->spare.key;

	hopseal_wipe(&km->spare.key, sizeof(km->spare.key));
	km->spare.ready = false;
	km->spare.retry_at = km->env->now;
	hopseal_guard_charge(km, s, km->spare.cost_us);
	hopseal_handshake_take_ephemeral(km, s, &ephemeral);
	hopseal_wipe(&ephemeral, sizeof(ephemeral));
}

/* Always starts a job, moves the session on, or ends it. */
static void serve(struct hopseal_keymgmt *km, struct hopseal_session *s)
{
	enum hopseal_reason reason = HOPSEAL_REASON_NONE;

	if (s->step != HOPSEAL_STEP_EPHEMERAL) {
		reason = hopseal_handshake_make_job(km, s, &km->jobs->job);
		if (reason == HOPSEAL_REASON_NONE) {
			km->computing = s;
			hopseal_jobs_start(km->jobs, &for_session, km);
		}
	} else if (km->spare.ready) {
		give_spare(km, s);
	} else if (!start_spare(km)) {
		reason = HOPSEAL_REASON_NO_ENTROPY;
	}
	if (reason != HOPSEAL_REASON_NONE) {
		hopseal_wipe(&km->jobs->job, sizeof(km->jobs->job));
		hopseal_session_fail(km, s, reason);
	}
}

void hopseal_keymgmt_start_job(struct hopseal_keymgmt *km)
{
	while (hopseal_jobs_is_free(km->jobs)) {
		struct hopseal_session *s = most_pressing(km);

		if (km->fetch.step == HOPSEAL_FETCH_VERIFYING) {
			hopseal_object_make_job(km, &km->jobs->job);
			hopseal_jobs_start(km->jobs, &for_list, km);
		} else if (s != NULL) {
			serve(km, s);
		} else {
			hopseal_renewal_start_job(km);
			return;
		}
	}
}

/* Idle time is when no handshake is about to need the CPU. */
static bool is_idle(struct hopseal_keymgmt *km)
{
	HOPSEAL_EACH_SESSION(km, s) {
		if (s->step != HOPSEAL_STEP_FREE && s->step != HOPSEAL_STEP_DONE) {
			return false;
		}
	}
	return true;
}

/* A harvested node makes its ephemeral key only once the gate has let a handshake start. */
void hopseal_keymgmt_start_spare(struct hopseal_keymgmt *km)
{
	if (!km->spare.ready && !hopseal_gate_is_on(km->env) && is_idle(km) &&
	    hopseal_due(km->env, km->spare.retry_at)) {
		(void)start_spare(km);
	}
}
