/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Chooses the one curve operation that runs at a time: a revocation list, then rekeys, then other
 * handshakes, oldest first, then the application's signature. When there is none it makes the next
 * ephemeral key.
 */

#include "keymgmt/internal.h"

#include "energy/gate.h"

#define SPARE_RETRY HOPSEAL_SECONDS(5)

static void start(struct hopseal_keymgmt *km, enum hopseal_job_owner owner,
		  struct hopseal_session *s)
{
	km->jobs.owner = owner;
	km->jobs.session = s;
	km->jobs.started_at = km->env->now;
	km->env->port->curve_start(km->env->ctx, &km->jobs.job);
}

static struct hopseal_session *most_pressing(struct hopseal_keymgmt *km)
{
	struct hopseal_session *best = NULL;

	HOPSEAL_EACH_SESSION(km, s) {
		if (s->step != HOPSEAL_STEP_EPHEMERAL && !hopseal_handshake_needs_job(s)) {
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
	struct hopseal_curve_job *job = &km->jobs.job;

	km->jobs.spare_retry_at = hopseal_after(km->env, SPARE_RETRY);
	if (!hopseal_entropy(km->env, job->scalar, sizeof(job->scalar))) {
		return false;
	}
	job->op = HOPSEAL_CURVE_PUBLIC_KEY;
	start(km, HOPSEAL_JOB_EPHEMERAL, NULL);
	return true;
}

static void give_spare(struct hopseal_keymgmt *km, struct hopseal_session *s)
{
	struct hopseal_ephemeral ephemeral = km->jobs.spare;

	hopseal_wipe(&km->jobs.spare, sizeof(km->jobs.spare));
	km->jobs.has_spare = false;
	km->jobs.spare_retry_at = km->env->now;
	hopseal_guard_charge(km, s, km->jobs.spare_cost_us);
	hopseal_handshake_take_ephemeral(km, s, &ephemeral);
	hopseal_wipe(&ephemeral, sizeof(ephemeral));
}

/* Always starts a job, moves the session on, or ends it. */
static void serve(struct hopseal_keymgmt *km, struct hopseal_session *s)
{
	enum hopseal_reason reason = HOPSEAL_REASON_NONE;

	if (s->step != HOPSEAL_STEP_EPHEMERAL) {
		reason = hopseal_handshake_make_job(km, s, &km->jobs.job);
		if (reason == HOPSEAL_REASON_NONE) {
			start(km, HOPSEAL_JOB_SESSION, s);
		}
	} else if (km->jobs.has_spare) {
		give_spare(km, s);
	} else if (!start_spare(km)) {
		reason = HOPSEAL_REASON_NO_ENTROPY;
	}
	if (reason != HOPSEAL_REASON_NONE) {
		hopseal_wipe(&km->jobs.job, sizeof(km->jobs.job));
		hopseal_session_fail(km, s, reason);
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

static bool start_signer(struct hopseal_keymgmt *km)
{
#ifdef CONFIG_HOPSEAL_SIGNING
	if (hopseal_signer_make_job(km, &km->jobs.job)) {
		start(km, HOPSEAL_JOB_SIGNER, NULL);
	}
#endif
	return km->jobs.owner != HOPSEAL_JOB_NONE;
}

/* A harvested node makes its ephemeral key only once the gate has let a handshake start. */
static bool wants_spare(struct hopseal_keymgmt *km)
{
	return !km->jobs.has_spare && !hopseal_gate_is_on(km->env) && is_idle(km) &&
	       hopseal_due(km->env, km->jobs.spare_retry_at);
}

void hopseal_jobs_service(struct hopseal_keymgmt *km)
{
	struct hopseal_jobs *jobs = &km->jobs;

	while (jobs->owner == HOPSEAL_JOB_NONE) {
		struct hopseal_session *s = most_pressing(km);

		if (km->revocation.step == HOPSEAL_LIST_VERIFYING) {
			hopseal_revocation_make_job(km, &jobs->job);
			start(km, HOPSEAL_JOB_LIST, NULL);
		} else if (s != NULL) {
			serve(km, s);
		} else if (start_signer(km) || !wants_spare(km) || !start_spare(km)) {
			return;
		}
	}
}

static void take_spare(struct hopseal_keymgmt *km, uint32_t cost_us)
{
	struct hopseal_jobs *jobs = &km->jobs;

	if (jobs->job.result != 0) {
		HOPSEAL_EACH_SESSION(km, s) {
			if (s->step == HOPSEAL_STEP_EPHEMERAL) {
				hopseal_session_fail(km, s, HOPSEAL_REASON_CRYPTO_FAILED);
			}
		}
		return;
	}
	memcpy(jobs->spare.scalar, jobs->job.scalar, sizeof(jobs->spare.scalar));
	memcpy(jobs->spare.x, &jobs->job.point[1], sizeof(jobs->spare.x));
	jobs->spare_cost_us = cost_us;
	jobs->has_spare = true;
}

uint32_t hopseal_keymgmt_curve_done(struct hopseal_keymgmt *km, bool *for_keys)
{
	struct hopseal_jobs *jobs = &km->jobs;
	uint32_t cost_us = (uint32_t)HOPSEAL_MIN(km->env->now - jobs->started_at, UINT32_MAX);
	struct hopseal_session *s = jobs->session;

	*for_keys = jobs->owner != HOPSEAL_JOB_SIGNER;
	if (jobs->owner == HOPSEAL_JOB_NONE) {
		return 0;
	}
	jobs->slowest_us = HOPSEAL_MAX(cost_us, jobs->slowest_us - jobs->slowest_us / 8);
	if (jobs->owner == HOPSEAL_JOB_EPHEMERAL) {
		take_spare(km, cost_us);
	} else if (jobs->owner == HOPSEAL_JOB_LIST) {
		hopseal_revocation_take_result(km, jobs->job.result);
#ifdef CONFIG_HOPSEAL_SIGNING
	} else if (jobs->owner == HOPSEAL_JOB_SIGNER) {
		hopseal_signer_take_result(km, &jobs->job);
#endif
	} else if (s != NULL) {
		hopseal_guard_charge(km, s, cost_us);
		hopseal_handshake_take_result(km, s, &jobs->job);
	}
	hopseal_wipe(&jobs->job, sizeof(jobs->job));
	jobs->owner = HOPSEAL_JOB_NONE;
	jobs->session = NULL;
	return cost_us;
}
