/* SPDX-License-Identifier: Apache-2.0 */

#include "services/readings/ledger.h"

static struct hopseal_ledger_origin *find(struct hopseal_ledger *ledger,
					  const struct hopseal_addr *addr)
{
	for (size_t i = 0; i < ledger->count; i++) {
		if (hopseal_addr_equal(&ledger->origins[i].addr, addr)) {
			return &ledger->origins[i];
		}
	}
	return NULL;
}

static struct hopseal_ledger_origin *stalest(struct hopseal_ledger *ledger)
{
	struct hopseal_ledger_origin *found = &ledger->origins[0];

	for (size_t i = 1; i < ledger->count; i++) {
		if (ledger->clock - ledger->origins[i].heard > ledger->clock - found->heard) {
			found = &ledger->origins[i];
		}
	}
	return found;
}

static bool is_behind(const struct hopseal_ledger_boot *boot, uint32_t seq)
{
	return seq < boot->highest && boot->highest - seq > HOPSEAL_LEDGER_WINDOW;
}

/* A number behind the window starts it afresh. */
static enum hopseal_ledger_verdict mark(struct hopseal_ledger_boot *boot, uint32_t seq)
{
	uint64_t bit;

	if (seq > boot->highest) {
		uint32_t skipped = seq - boot->highest - 1;

		boot->earlier = skipped < HOPSEAL_LEDGER_WINDOW
					? ((boot->earlier << 1) | 1U) << skipped
					: 0;
		boot->highest = seq;
		return HOPSEAL_LEDGER_NEW;
	}
	if (seq == boot->highest) {
		return HOPSEAL_LEDGER_DUPLICATE;
	}
	if (is_behind(boot, seq)) {
		*boot = (struct hopseal_ledger_boot){.id = boot->id, .highest = seq};
		return HOPSEAL_LEDGER_NEW;
	}

	bit = UINT64_C(1) << (boot->highest - seq - 1);
	if ((boot->earlier & bit) != 0) {
		return HOPSEAL_LEDGER_DUPLICATE;
	}
	boot->earlier |= bit;
	return HOPSEAL_LEDGER_NEW;
}

static enum hopseal_ledger_verdict follow(struct hopseal_ledger_origin *origin, uint32_t seq,
					  uint32_t now_s)
{
	struct hopseal_ledger_boot *boot = &origin->boots[0];

	if (seq > boot->highest) {
		origin->in_run = false;
	} else if (!origin->in_run || seq < origin->run_seq) {
		origin->in_run = true;
		origin->run_since_s = now_s;
	} else if (seq > origin->run_seq && seq < boot->highest &&
		   now_s - origin->run_since_s >= HOPSEAL_LEDGER_HEAL_S) {
		origin->in_run = false;
		boot->highest = seq;
		boot->earlier = UINT64_MAX;
		return HOPSEAL_LEDGER_NEW;
	}
	origin->run_seq = seq;
	if (seq > boot->highest ? seq - boot->highest > HOPSEAL_LEDGER_WINDOW
				: is_behind(boot, seq) && (origin->boot_count == 1 ||
							   origin->boots[1].id != boot->id)) {
		origin->boots[1] = *boot;
		origin->boot_count = 2;
	}
	return mark(&origin->boots[is_behind(boot, seq)], seq);
}

static enum hopseal_ledger_verdict enter(struct hopseal_ledger_origin *origin,
					 const struct hopseal_reading *reading, uint32_t now_s)
{
	struct hopseal_ledger_boot other = origin->boots[1];

	if (origin->boot_count > 0 && origin->boots[0].id == reading->boot_id) {
		return follow(origin, reading->seq, now_s);
	}

	origin->in_run = false;
	origin->boots[1] = origin->boots[0];
	if (origin->boot_count > 1 && other.id == reading->boot_id) {
		origin->boots[0] = other;
		return mark(&origin->boots[0], reading->seq);
	}
	origin->boots[0] =
		(struct hopseal_ledger_boot){.id = reading->boot_id, .highest = reading->seq};
	origin->boot_count = origin->boot_count == 0 ? 1 : 2;
	return HOPSEAL_LEDGER_NEW;
}

enum hopseal_ledger_verdict hopseal_ledger_enter(struct hopseal_ledger *ledger,
						 const struct hopseal_addr *from,
						 const struct hopseal_reading *reading,
						 uint32_t now_s)
{
	struct hopseal_ledger_origin *origin = find(ledger, from);
	bool evicting = origin == NULL && ledger->count == CONFIG_HOPSEAL_LEDGER_ORIGINS;
	enum hopseal_ledger_verdict verdict;

	if (origin == NULL) {
		origin = evicting ? stalest(ledger) : &ledger->origins[ledger->count++];
		*origin = (struct hopseal_ledger_origin){.addr = *from};
	}
	origin->heard = ++ledger->clock;
	verdict = enter(origin, reading, now_s);
	return evicting ? HOPSEAL_LEDGER_NEW_EVICTING : verdict;
}
