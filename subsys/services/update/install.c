/* SPDX-License-Identifier: Apache-2.0 */

/* From a whole image to a confirmed one: the check, the swap and the trial. */

#include "services/update/internal.h"

/* For so long before a restart, the gateway is asked which samples it has stored. */
#define FLUSH_TIME     HOPSEAL_SECONDS(15)
#define FLUSH_EVERY    HOPSEAL_SECONDS(3)
/* A node that samples all the time may never have none in doubt. */
#define FLUSH_PATIENCE HOPSEAL_SECONDS(120)
/* Once the gateway has been away for so long, it must ask again. */
#define RESTART_LIFE   HOPSEAL_SECONDS(600)
/* A swap costs about as much as listening for so long. */
#define SWAP_RADIO_US  HOPSEAL_SECONDS(40)
#define CONFIRM_RETRY  HOPSEAL_SECONDS(10)

static enum hopseal_verdict parse_spare(const struct hopseal_update *update,
					struct hopseal_image *image)
{
	return hopseal_image_parse(hopseal_span_of(update->slots->spare, update->offer.size),
				   image);
}

static void check(struct hopseal_update *update)
{
	struct hopseal_image image;

	update->verdict = parse_spare(update, &image);
	if (update->verdict == HOPSEAL_IMAGE_GOOD) {
		update->verdict = hopseal_image_judge(&image, &update->running);
	}
	/* Under any other digest, the new image would not know itself after the swap. */
	if (update->verdict == HOPSEAL_IMAGE_GOOD &&
	    memcmp(image.digest, update->offer.digest, sizeof(update->offer.digest)) != 0) {
		update->verdict = HOPSEAL_IMAGE_ALTERED;
	}
	update->check = update->verdict == HOPSEAL_IMAGE_GOOD ? HOPSEAL_CHECK_SIGNATURE
							      : HOPSEAL_CHECK_DONE;
	hopseal_service_wake(update->node);
}

static void take_result(void *ctx, const struct hopseal_curve_job *job, uint32_t cost_us)
{
	struct hopseal_update *update = ctx;

	/* Another image may have been offered since. */
	if (update->check == HOPSEAL_CHECK_RUNNING) {
		update->check = job->result == -EIO ? HOPSEAL_CHECK_SIGNATURE : HOPSEAL_CHECK_DONE;
		update->verdict = job->result == 0 || job->result == -EIO ? HOPSEAL_IMAGE_GOOD
									  : HOPSEAL_IMAGE_FOREIGN;
		hopseal_device_wake(update->device);
	}
}

void hopseal_install_start_job(void *ctx, struct hopseal_jobs *jobs)
{
	static const struct hopseal_job_owner owner = {.done = take_result};
	struct hopseal_update *update = ctx;
	struct hopseal_image image;

	if (update->check == HOPSEAL_CHECK_SIGNATURE &&
	    hopseal_gate_allows(&update->node->env, HOPSEAL_WORK_HANDSHAKE) &&
	    parse_spare(update, &image) == HOPSEAL_IMAGE_GOOD) {
		update->check = HOPSEAL_CHECK_RUNNING;
		hopseal_image_make_job(&image, &jobs->job);
		hopseal_jobs_start(jobs, &owner, update);
	}
}

static bool is_whole(const struct hopseal_update *update)
{
	return update->offer.task == HOPSEAL_UPDATE_INSTALL && !update->offer.reverted &&
	       !hopseal_update_runs_offer(update) && !hopseal_update_is_on_trial(update) &&
	       update->pages.have == update->pages.count;
}

bool hopseal_install_is_ready(const struct hopseal_update *update)
{
	return is_whole(update) && update->check == HOPSEAL_CHECK_DONE &&
	       update->verdict == HOPSEAL_IMAGE_GOOD;
}

static bool has_energy(struct hopseal_update *update)
{
	int32_t millivolts = 0;
	int err;

	if (hopseal_gate_is_on(&update->node->env)) {
		return hopseal_gate_allows_radio(&update->node->env, SWAP_RADIO_US);
	}
	err = hopseal_device_supply(update->device, &millivolts);
	return err == -ENOTSUP || (err == 0 && millivolts >= CONFIG_HOPSEAL_UPDATE_MIN_MV);
}

static void call_off(struct hopseal_update *update, const char *obstacle)
{
	update->restart_at = HOPSEAL_NEVER;
	update->obstacle = obstacle;
}

int hopseal_install_restart_at(struct hopseal_update *update, uint64_t at)
{
	if (!hopseal_install_is_ready(update)) {
		return -EBUSY;
	}
	if (has_energy(update)) {
		update->restart_at = at;
		update->flush_at = at - HOPSEAL_MIN(at, FLUSH_TIME);
		update->obstacle = NULL;
	} else {
		call_off(update, "low_battery");
	}
	return 0;
}

/* The record comes last: a power cut before it must not look like an image that has failed. */
static void swap(struct hopseal_update *update)
{
	const struct hopseal_slots *slots = update->slots;

	if (!has_energy(update)) {
		call_off(update, "low_battery");
		return;
	}
	if (slots->erase(slots->ctx, slots->size - HOPSEAL_SECTOR_SIZE) != 0 ||
	    slots->request_swap(slots->ctx) != 0) {
		hopseal_node_count(update->node, HOPSEAL_REASON_STORAGE_FAILED);
		call_off(update, "flash_failed");
		return;
	}
	update->offer.swaps += update->offer.swaps < UINT8_MAX;
	update->offer.swapping = true;
	(void)hopseal_offer_save(update);
	update->restart_at = HOPSEAL_NEVER;
	update->device->ops->reboot(update->device->ctx);
}

/* Samples wait in RAM, so the restart waits for them. */
static uint64_t poll_restart(struct hopseal_update *update, uint64_t now)
{
	struct hopseal_values *values = &update->device->services.values;

	if (now >= update->restart_at + RESTART_LIFE) {
		call_off(update, NULL);
		return HOPSEAL_NEVER;
	}
	if (now >= update->restart_at &&
	    (hopseal_values_are_stored(values) ||
	     (now >= update->restart_at + FLUSH_PATIENCE && hopseal_values_keep_up(values)))) {
		swap(update);
		return HOPSEAL_NEVER;
	}
	if (now >= update->flush_at) {
		update->flush_at = now + FLUSH_EVERY;
		hopseal_values_flush(values);
	}
	return now < update->restart_at ? HOPSEAL_MIN(update->restart_at, update->flush_at)
					: update->flush_at;
}

static uint64_t poll_trial(struct hopseal_update *update, uint64_t now)
{
	bool reached = hopseal_values_have_reached(&update->device->services.values);

	if (reached && update->slots->confirm(update->slots->ctx) == 0) {
		update->trial_ends_at = HOPSEAL_NEVER;
		hopseal_update_note_busy(update);
		return now;
	}
	if (now >= update->trial_ends_at) {
		update->device->ops->reboot(update->device->ctx);
		return now + CONFIRM_RETRY;
	}
	return reached ? now + CONFIRM_RETRY : update->trial_ends_at;
}

uint64_t hopseal_install_poll(struct hopseal_update *update, uint64_t now)
{
	if (hopseal_update_is_on_trial(update)) {
		return poll_trial(update, now);
	}
	if (update->check == HOPSEAL_CHECK_OWED && is_whole(update)) {
		check(update);
	}
	return update->restart_at == HOPSEAL_NEVER ? HOPSEAL_NEVER : poll_restart(update, now);
}
