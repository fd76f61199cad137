/* SPDX-License-Identifier: Apache-2.0 */

#include "services/gateway/spread.h"

#include "common/util.h"
#include "node/ipv6.h"

#define SPACING    HOPSEAL_MS(200)
#define IDLE_TIME  HOPSEAL_SECONDS(1)
/* Time for an answer that is already on its way. */
#define ANSWER_S   8
/* After so many, a node gets one offer for each status. Its image may lack CONFIG_HOPSEAL_PREFIX.
 */
#define OFFERS_MAX 4
/* Offers that wait for sleepers leave room for other traffic. */
#define QUEUED_MAX (CONFIG_HOPSEAL_QUEUE_FRAMES / 2)

enum state {
	OWED,
	OWED_WHEN_DUE,
	OFFERED,
	HOLDS,
	/* It runs the first release. */
	UNABLE,
};

static uint8_t seconds(uint64_t now)
{
	return (uint8_t)(now / HOPSEAL_SECONDS(1));
}

static struct hopseal_spread_entry *find(struct hopseal_spread *spread,
					 const struct hopseal_node *node,
					 const struct hopseal_addr *addr)
{
	struct hopseal_addr to;
	struct hopseal_addr via;

	for (size_t slot = 0; slot < CONFIG_HOPSEAL_ROUTES; slot++) {
		if (hopseal_node_route(node, slot, &to, &via) == 0 &&
		    hopseal_addr_equal(&to, addr)) {
			return &spread->entries[slot];
		}
	}
	return NULL;
}

void hopseal_spread_restart(struct hopseal_spread *spread)
{
	for (size_t slot = 0; slot < CONFIG_HOPSEAL_ROUTES; slot++) {
		if (spread->entries[slot].state != UNABLE) {
			spread->entries[slot] = (struct hopseal_spread_entry){.state = OWED};
		}
	}
	spread->next_at = 0;
}

static bool is_due(const struct hopseal_spread_entry *entry, uint64_t now)
{
	return entry->state == OWED || (entry->state == OWED_WHEN_DUE &&
					(uint8_t)(entry->due - seconds(now) - 1) >= ANSWER_S);
}

static bool offer_one(struct hopseal_spread *spread, struct hopseal_node *node, uint64_t now)
{
	struct hopseal_addr to;
	struct hopseal_addr via;

	for (size_t looked = 0; looked < CONFIG_HOPSEAL_ROUTES; looked++) {
		size_t slot = spread->cursor;
		struct hopseal_spread_entry *entry = &spread->entries[slot];

		spread->cursor = (slot + 1) % CONFIG_HOPSEAL_ROUTES;
		if (hopseal_node_route(node, slot, &to, &via) != 0) {
			*entry = (struct hopseal_spread_entry){.state = OWED};
		} else if (is_due(entry, now)) {
			/* One that is refused fares like one that is lost. */
			(void)hopseal_prefix_offer(node, &to);
			entry->state = OFFERED;
			entry->offers += entry->offers < OFFERS_MAX;
			return true;
		}
	}
	return false;
}

uint64_t hopseal_spread_poll(struct hopseal_spread *spread, struct hopseal_node *node, uint64_t now)
{
	struct hopseal_node_info self;

	if (now >= spread->next_at && hopseal_node_info(node, &self) == 0) {
		bool offered = self.queued < QUEUED_MAX && offer_one(spread, node, now);

		spread->next_at = now + (offered ? SPACING : IDLE_TIME);
	}
	return spread->next_at;
}

static void offer_again(struct hopseal_spread_entry *entry, uint64_t now)
{
	entry->state = OWED_WHEN_DUE;
	entry->due = (uint8_t)(seconds(now) + ANSWER_S);
}

void hopseal_spread_active(struct hopseal_spread *spread, const struct hopseal_node *node,
			   const struct hopseal_addr *addr, uint64_t now)
{
	struct hopseal_spread_entry *entry = find(spread, node, addr);

	if (entry != NULL && entry->state == OFFERED && entry->offers < OFFERS_MAX) {
		offer_again(entry, now);
	}
}

void hopseal_spread_holds(struct hopseal_spread *spread, const struct hopseal_node *node,
			  const struct hopseal_addr *addr)
{
	struct hopseal_spread_entry *entry = find(spread, node, addr);

	if (entry != NULL) {
		*entry = (struct hopseal_spread_entry){.state = HOLDS};
	}
}

void hopseal_spread_status(struct hopseal_spread *spread, const struct hopseal_node *node,
			   const struct hopseal_event *event, uint64_t now)
{
	struct hopseal_spread_entry *entry = find(spread, node, event->peer);
	struct hopseal_node_info self;

	if (entry == NULL || hopseal_node_info(node, &self) != 0) {
		return;
	}
	if (event->status->first_release) {
		entry->state = UNABLE;
	} else if (memcmp(event->status->prefix, self.prefix, sizeof(self.prefix)) == 0) {
		*entry = (struct hopseal_spread_entry){.state = HOLDS};
	} else if (entry->state == OFFERED) {
		offer_again(entry, now);
	} else if (entry->state != OWED_WHEN_DUE) {
		entry->state = OWED;
	}
}
