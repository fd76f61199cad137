/* SPDX-License-Identifier: Apache-2.0 */

/* What the gateway asks for through its sealed session, and the record that keeps it. */

#include "services/update/internal.h"

#include "common/cbor.h"
#include "services/values/senml.h"

#define FORMAT       1
#define RECORD_ITEMS 9
#define RECORD_SIZE  64
#define KEY_ID_SIZE  8

/* A power cut undoes a good image too, so it earns another swap. */
#define SWAPS_MAX 3

enum verb {
	DESCRIBE,
	OFFER,
	PROGRESS,
	RESTART,
	PAUSE,
};

static void get_offer(struct hopseal_reader *r, struct hopseal_update_offer *offer)
{
	offer->task = (enum hopseal_update_task)hopseal_cbor_get_int(r, HOPSEAL_UPDATE_INSTALL,
								     HOPSEAL_UPDATE_PAUSE);
	offer->rollout = hopseal_cbor_get_uint(r, UINT32_MAX);
	offer->size = (uint32_t)hopseal_cbor_get_int(r, 1, UINT32_MAX);
	hopseal_cbor_get_fixed(r, offer->root, sizeof(offer->root));
	hopseal_cbor_get_fixed(r, offer->digest, sizeof(offer->digest));
}

int hopseal_offer_save(struct hopseal_update *update)
{
	const struct hopseal_update_offer *offer = &update->offer;
	struct hopseal_env *env = &update->node->env;
	uint8_t record[RECORD_SIZE];
	struct hopseal_writer w = hopseal_writer_of(record, sizeof(record));

	hopseal_cbor_put_array(&w, RECORD_ITEMS);
	hopseal_cbor_put_int(&w, FORMAT);
	hopseal_cbor_put_int(&w, offer->task);
	hopseal_cbor_put_int(&w, offer->rollout);
	hopseal_cbor_put_int(&w, offer->size);
	hopseal_cbor_put_bytes(&w, offer->root, sizeof(offer->root));
	hopseal_cbor_put_bytes(&w, offer->digest, sizeof(offer->digest));
	hopseal_cbor_put_int(&w, offer->swaps);
	hopseal_cbor_put_bool(&w, offer->reverted);
	hopseal_cbor_put_bool(&w, offer->swapping);
	if (env->port->save(env->ctx, HOPSEAL_RECORD_UPDATE, record, w.len) != 0) {
		hopseal_node_count(update->node, HOPSEAL_REASON_STORAGE_FAILED);
		return -EIO;
	}
	return 0;
}

void hopseal_offer_forget(struct hopseal_update *update)
{
	const struct hopseal_env *env = &update->node->env;
	uint8_t record[RECORD_SIZE];

	if (env->port != NULL &&
	    env->port->load(env->ctx, HOPSEAL_RECORD_UPDATE, record, sizeof(record)) > 0) {
		(void)env->port->save(env->ctx, HOPSEAL_RECORD_UPDATE, record, 0);
	}
}

static void begin(struct hopseal_update *update)
{
	const struct hopseal_update_offer *offer = &update->offer;

	memset(update->clients, 0, sizeof(update->clients));
	memset(update->fetch.pages_from, 0, sizeof(update->fetch.pages_from));
	update->check = HOPSEAL_CHECK_OWED;
	update->verdict = HOPSEAL_IMAGE_GOOD;
	if (offer->size > hopseal_pages_capacity(update->slots)) {
		update->pages = (struct hopseal_pages){.slots = update->slots};
		update->check = HOPSEAL_CHECK_DONE;
		update->verdict = HOPSEAL_IMAGE_TOO_BIG;
	} else {
		hopseal_pages_open(&update->pages, update->slots, offer->root, offer->size,
				   hopseal_update_runs_offer(update));
	}
	hopseal_fetch_restart(update);
}

/* The old image is running again after a swap. */
static void note_return(struct hopseal_update *update)
{
	struct hopseal_update_offer *offer = &update->offer;
	enum hopseal_reset_cause cause = update->node->reset.cause;

	offer->swapping = false;
	offer->reverted = (cause != HOPSEAL_RESET_POWER && cause != HOPSEAL_RESET_PIN) ||
			  offer->swaps >= SWAPS_MAX;
	(void)hopseal_offer_save(update);
}

void hopseal_offer_load(struct hopseal_update *update)
{
	const struct hopseal_env *env = &update->node->env;
	struct hopseal_update_offer offer = {0};
	uint8_t record[RECORD_SIZE];
	int len = env->port->load(env->ctx, HOPSEAL_RECORD_UPDATE, record, sizeof(record));
	struct hopseal_reader r =
		hopseal_reader_of(hopseal_span_of(record, (size_t)HOPSEAL_MAX(len, 0)));

	if (len == 0 || len == -ENOENT) {
		return;
	}
	hopseal_require(&r, hopseal_cbor_get_array(&r) == RECORD_ITEMS);
	hopseal_cbor_expect_int(&r, FORMAT);
	get_offer(&r, &offer);
	offer.swaps = (uint8_t)hopseal_cbor_get_uint(&r, UINT8_MAX);
	offer.reverted = hopseal_cbor_get_bool(&r);
	offer.swapping = hopseal_cbor_get_bool(&r);
	if (!hopseal_reader_done(&r)) {
		hopseal_node_count(update->node, HOPSEAL_REASON_STORAGE_FAILED);
		return;
	}
	update->offer = offer;
	if (offer.swapping && !hopseal_update_runs_offer(update)) {
		note_return(update);
	}
	begin(update);
}

static void get_above(struct hopseal_update *update, struct hopseal_reader *r)
{
	struct hopseal_span above = hopseal_cbor_get_bytes(r);

	update->fetch.above = (struct hopseal_addr){0};
	if (above.len == sizeof(update->fetch.above.bytes)) {
		memcpy(update->fetch.above.bytes, above.data, above.len);
	}
}

static int take_offer(struct hopseal_update *update, struct hopseal_reader *r)
{
	const struct hopseal_update_offer before = update->offer;
	struct hopseal_update_offer offer = {0};
	bool same;

	get_offer(r, &offer);
	get_above(update, r);
	if (r->failed) {
		return -EINVAL;
	}
	same = before.size == offer.size &&
	       memcmp(before.root, offer.root, sizeof(offer.root)) == 0 &&
	       memcmp(before.digest, offer.digest, sizeof(offer.digest)) == 0;
	if (same && offer.rollout == before.rollout) {
		if (offer.task == before.task) {
			return 0;
		}
		offer.swaps = before.swaps;
		offer.reverted = before.reverted;
	}
	/* The record must go on saying which image is on trial. */
	if (hopseal_update_is_on_trial(update)) {
		return -EBUSY;
	}
	update->offer = offer;
	if (hopseal_offer_save(update) != 0) {
		update->offer = before;
		return -EIO;
	}
	update->restart_at = HOPSEAL_NEVER;
	update->obstacle = NULL;
	if (same) {
		hopseal_fetch_restart(update);
	} else {
		begin(update);
	}
	return 0;
}

static int take_restart(struct hopseal_update *update, struct hopseal_reader *r)
{
	uint32_t rollout = hopseal_cbor_get_uint(r, UINT32_MAX);
	uint64_t tick = hopseal_cbor_get_uint(r, UINT32_MAX);

	if (r->failed || rollout != update->offer.rollout) {
		return -EINVAL;
	}
	return hopseal_install_restart_at(update,
					  update->node->env.started_at + tick * HOPSEAL_TICK_US);
}

static int take_pause(struct hopseal_update *update)
{
	if (update->offer.task == HOPSEAL_UPDATE_NOTHING || hopseal_update_runs_offer(update)) {
		return 0;
	}
	update->offer.task = HOPSEAL_UPDATE_PAUSE;
	update->restart_at = HOPSEAL_NEVER;
	return hopseal_offer_save(update);
}

const char *hopseal_offer_state(const struct hopseal_update *update)
{
	const struct hopseal_update_offer *offer = &update->offer;

	if (hopseal_update_is_on_trial(update)) {
		return "trial";
	}
	if (offer->task == HOPSEAL_UPDATE_NOTHING) {
		return "idle";
	}
	if (hopseal_update_runs_offer(update)) {
		return "running";
	}
	if (offer->reverted) {
		return "reverted";
	}
	if (update->verdict != HOPSEAL_IMAGE_GOOD &&
	    (offer->task == HOPSEAL_UPDATE_INSTALL || update->verdict == HOPSEAL_IMAGE_TOO_BIG)) {
		return hopseal_verdict_name(update->verdict);
	}
	if (offer->task != HOPSEAL_UPDATE_INSTALL) {
		return offer->task == HOPSEAL_UPDATE_CARRY ? "carrying" : "paused";
	}
	if (!hopseal_install_is_ready(update)) {
		return "fetching";
	}
	if (update->restart_at != HOPSEAL_NEVER) {
		return "restarting";
	}
	return update->obstacle != NULL ? update->obstacle : "ready";
}

static void put_progress(const struct hopseal_update *update, struct hopseal_writer *w)
{
	const char *state = hopseal_offer_state(update);
	struct hopseal_node_info self = {0};

	(void)hopseal_node_info(update->node, &self);
	hopseal_cbor_put_int(w, FORMAT);
	hopseal_cbor_put_text(w, state, strlen(state));
	hopseal_cbor_put_int(w, update->offer.rollout);
	hopseal_cbor_put_int(w, update->pages.have);
	hopseal_cbor_put_bytes(w, self.parent.bytes,
			       self.has_parent ? sizeof(self.parent.bytes) : 0);
}

static void put_description(const struct hopseal_update *update, struct hopseal_writer *w)
{
	const struct hopseal_image *running = &update->running;

	hopseal_cbor_put_int(w, running->version.major);
	hopseal_cbor_put_int(w, running->version.minor);
	hopseal_cbor_put_int(w, running->version.revision);
	hopseal_cbor_put_int(w, running->version.build);
	hopseal_cbor_put_bytes(w, running->digest, HOPSEAL_PAGE_HASH_SIZE);
	hopseal_cbor_put_bytes(w, running->application.data, running->application.len);
	hopseal_cbor_put_bytes(w, running->board.data, running->board.len);
	hopseal_cbor_put_bytes(w, &running->key[1], KEY_ID_SIZE);
	hopseal_cbor_put_int(w, hopseal_pages_capacity(update->slots));
}

int hopseal_offer_answer(void *ctx, struct hopseal_reader *request, struct hopseal_writer *w)
{
	struct hopseal_update *update = ctx;
	uint32_t verb;
	int err = 0;

	hopseal_cbor_expect_int(request, FORMAT);
	verb = hopseal_cbor_get_uint(request, PAUSE);
	if (request->failed) {
		return -EINVAL;
	}
	hopseal_update_note_busy(update);
	if (verb == OFFER) {
		err = take_offer(update, request);
	} else if (verb == PROGRESS) {
		get_above(update, request);
	} else if (verb == RESTART) {
		err = take_restart(update, request);
	} else if (verb == PAUSE) {
		err = take_pause(update);
	}
	put_progress(update, w);
	if (verb == DESCRIBE) {
		put_description(update, w);
		/* An offer is likely to follow. */
		hopseal_service_expect(update->node, true);
	}
	return err;
}
