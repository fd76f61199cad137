/* SPDX-License-Identifier: Apache-2.0 */

/* What the files of the update service call in one another. All need the node locked. */

#ifndef HOPSEAL_SERVICES_UPDATE_INTERNAL_H_
#define HOPSEAL_SERVICES_UPDATE_INTERNAL_H_

#include <errno.h>

#include "device/device.h"
#include "energy/gate.h"
#include "node/node.h"

/* The first byte of a datagram. Any below HOPSEAL_PARTS_MAX is the number of a part. */
#define HOPSEAL_PARTS_MAX  32U
#define HOPSEAL_PAGE_GET   0x81
#define HOPSEAL_PAGE_LATER 0x90
#define HOPSEAL_PAGE_NONE  0x91

/* That byte and the token. */
#define HOPSEAL_PART_HEADER  3U
#define HOPSEAL_IMAGE_ID     4U
/* How many parts one request may draw over several hops, where nothing paces them. */
#define HOPSEAL_PARTS_ROUTED 8U

/* What one page may cost the radio. */
#define HOPSEAL_PAGE_RADIO_US HOPSEAL_MS(250)

static inline uint64_t hopseal_update_now(const struct hopseal_update *update)
{
	return update->node->env.port->now(update->node->env.ctx);
}

/* A bit for each part of a page. */
static inline uint32_t hopseal_parts_of(size_t len, size_t part_size)
{
	return UINT32_MAX >> (HOPSEAL_PARTS_MAX - (len + part_size - 1) / part_size);
}

static inline struct hopseal_span hopseal_part_of(struct hopseal_span page, size_t part_size,
						  size_t part)
{
	return hopseal_span_of(&page.data[part * part_size],
			       HOPSEAL_MIN(page.len - part * part_size, part_size));
}

/* The lowest bits that are set, up to a count. */
static inline uint32_t hopseal_first_parts(uint32_t parts, size_t count)
{
	uint32_t rest = parts;

	for (size_t i = 0; i < count; i++) {
		rest &= rest - 1;
	}
	return parts ^ rest;
}

static inline bool hopseal_update_runs_offer(const struct hopseal_update *update)
{
	return update->offer.task != HOPSEAL_UPDATE_NOTHING &&
	       memcmp(update->offer.digest, update->running.digest, HOPSEAL_PAGE_HASH_SIZE) == 0;
}

static inline bool hopseal_update_is_on_trial(const struct hopseal_update *update)
{
	return update->trial_ends_at != HOPSEAL_NEVER;
}

/* For so long after the last sign of a rollout, a sleeping router expects more of it. */
#define HOPSEAL_UPDATE_BUSY HOPSEAL_SECONDS(600)

static inline void hopseal_update_note_busy(struct hopseal_update *update)
{
	hopseal_service_be_brisk(update->node, HOPSEAL_UPDATE_BUSY);
}

/* offer.c */

void hopseal_offer_load(struct hopseal_update *update);
int hopseal_offer_save(struct hopseal_update *update);
/* For a node that has not started, and may be enrolled in another network next. */
void hopseal_offer_forget(struct hopseal_update *update);
/* Answers the gateway. */
int hopseal_offer_answer(void *ctx, struct hopseal_reader *request, struct hopseal_writer *w);
/* One word, as docs/updates.md lists them. */
const char *hopseal_offer_state(const struct hopseal_update *update);

/* fetch.c. Each poll here and below returns when it next has work. */

void hopseal_fetch_restart(struct hopseal_update *update);
/* Whether we are taking pages. */
bool hopseal_fetch_is_on(const struct hopseal_update *update);
uint64_t hopseal_fetch_poll(struct hopseal_update *update, uint64_t now);
enum hopseal_reason hopseal_fetch_take(struct hopseal_update *update, uint8_t kind,
				       struct hopseal_delivery *d);

/* serve.c */

enum hopseal_reason hopseal_serve_take(struct hopseal_update *update, struct hopseal_delivery *d);
void hopseal_serve_turn(void *ctx);

/* install.c */

bool hopseal_install_is_ready(const struct hopseal_update *update);
/* Returns 0, or -EBUSY unless it is ready. */
int hopseal_install_restart_at(struct hopseal_update *update, uint64_t at);
void hopseal_install_start_job(void *ctx, struct hopseal_jobs *jobs);
uint64_t hopseal_install_poll(struct hopseal_update *update, uint64_t now);

#endif /* HOPSEAL_SERVICES_UPDATE_INTERNAL_H_ */
