/* SPDX-License-Identifier: Apache-2.0 */

/* A new authority signs the claims that we have, so our key and our serial number stay. */

#include "keymgmt/internal.h"

#include "energy/gate.h"

bool hopseal_keymgmt_is_renewed(const struct hopseal_keymgmt *km)
{
	return hopseal_same_authority(km->trust.issued_under, km->identity.charter_version);
}

void hopseal_keymgmt_renew(struct hopseal_keymgmt *km,
			   const uint8_t signature[HOPSEAL_SIGNATURE_SIZE])
{
	if (!hopseal_keymgmt_is_renewed(km)) {
		memcpy(km->trust.renewal, signature, sizeof(km->trust.renewal));
		km->trust.renewing = true;
	}
}

static void take_result(void *ctx, const struct hopseal_curve_job *job, uint32_t cost_us)
{
	struct hopseal_keymgmt *km = ctx;

	if (job->result != 0) {
		hopseal_count(km->env, HOPSEAL_REASON_ORDER_INVALID);
		return;
	}
	memcpy(km->identity.credential.signature, job->signature, sizeof(job->signature));
	km->trust.issued_under = km->identity.charter_version;
	hopseal_trust_save(km);
	/* Each neighbour sees the new credential, and so keeps our link when the old one goes. */
	for (int link = 0; link < km->env->link_end; link++) {
		if (hopseal_linksec_is_up(km->linksec, link)) {
			hopseal_keymgmt_rekey(km, link, true);
		}
	}
	hopseal_trust_announce(km);
}

void hopseal_renewal_start_job(struct hopseal_keymgmt *km)
{
	static const struct hopseal_job_owner owner = {.done = take_result, .for_keys = true};
	struct hopseal_curve_job *job = &km->jobs->job;

	if (!km->trust.renewing || !hopseal_gate_allows(km->env, HOPSEAL_WORK_HANDSHAKE)) {
		return;
	}
	km->trust.renewing = false;
	job->op = HOPSEAL_CURVE_VERIFY;
	memcpy(job->point, km->identity.authority, sizeof(job->point));
	if (hopseal_credential_digest(&km->identity.credential, &km->env->addr, job->digest) == 0) {
		memcpy(job->signature, km->trust.renewal, sizeof(job->signature));
	}
	hopseal_jobs_start(km->jobs, &owner, km);
}
