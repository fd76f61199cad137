/* SPDX-License-Identifier: Apache-2.0 */

#include "ledger.h"

void app_ledger_init(struct app_ledger *ledger)
{
	ledger->count = 0;
	ledger->clock = 0;
}

static struct app_ledger_origin *find(struct app_ledger *ledger, const struct hopseal_addr *addr)
{
	for (size_t i = 0; i < ledger->count; i++) {
		if (hopseal_addr_equal(&ledger->origins[i].addr, addr)) {
			return &ledger->origins[i];
		}
	}
	return NULL;
}

static struct app_ledger_origin *stalest(struct app_ledger *ledger)
{
	struct app_ledger_origin *found = &ledger->origins[0];

	for (size_t i = 1; i < ledger->count; i++) {
		if (ledger->clock - ledger->origins[i].heard > ledger->clock - found->heard) {
			found = &ledger->origins[i];
		}
	}
	return found;
}

static enum app_ledger_verdict mark(struct app_ledger_boot *boot, uint32_t seq)
{
	uint64_t bit;

	if (seq > boot->highest) {
		uint32_t skipped = seq - boot->highest - 1;

		boot->earlier =
			skipped < APP_LEDGER_WINDOW ? ((boot->earlier << 1) | 1U) << skipped : 0;
		boot->highest = seq;
		return APP_LEDGER_NEW;
	}
	if (seq == boot->highest) {
		return APP_LEDGER_DUPLICATE;
	}
	if (boot->highest - seq > APP_LEDGER_WINDOW) {
		return APP_LEDGER_TOO_OLD;
	}

	bit = UINT64_C(1) << (boot->highest - seq - 1);
	if ((boot->earlier & bit) != 0) {
		return APP_LEDGER_DUPLICATE;
	}
	boot->earlier |= bit;
	return APP_LEDGER_NEW;
}

static enum app_ledger_verdict enter(struct app_ledger_origin *origin,
				     const struct app_reading *reading)
{
	struct app_ledger_boot other = origin->boots[1];

	if (origin->boot_count > 0 && origin->boots[0].id == reading->boot_id) {
		return mark(&origin->boots[0], reading->seq);
	}

	origin->boots[1] = origin->boots[0];
	if (origin->boot_count > 1 && other.id == reading->boot_id) {
		origin->boots[0] = other;
		return mark(&origin->boots[0], reading->seq);
	}
	origin->boots[0] =
		(struct app_ledger_boot){.id = reading->boot_id, .highest = reading->seq};
	origin->boot_count = origin->boot_count == 0 ? 1 : 2;
	return APP_LEDGER_NEW;
}

enum app_ledger_verdict app_ledger_enter(struct app_ledger *ledger, const struct hopseal_addr *from,
					 const struct app_reading *reading)
{
	struct app_ledger_origin *origin = find(ledger, from);
	bool evicting = origin == NULL && ledger->count == CONFIG_APP_LEDGER_ORIGINS;
	enum app_ledger_verdict verdict;

	if (origin == NULL) {
		origin = evicting ? stalest(ledger) : &ledger->origins[ledger->count++];
		*origin = (struct app_ledger_origin){.addr = *from};
	}
	origin->heard = ++ledger->clock;
	verdict = enter(origin, reading);
	return evicting ? APP_LEDGER_NEW_EVICTING : verdict;
}
