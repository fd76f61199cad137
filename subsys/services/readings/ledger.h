/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Which readings the sink has reported. For each origin it keeps the two boots heard most
 * recently, and for each boot the highest sequence number and the HOPSEAL_LEDGER_WINDOW before it.
 * It lives in RAM, so a copy that arrives after the sink has rebooted is new again.
 *
 * A backlog that a long outage held up may come after readings that are far ahead of it. It gets a
 * window of its own, in place of the earlier boot's.
 *
 * A router can forge the next few readings, and so make the real ones pass for copies. Late copies
 * come in a burst or among newer readings, but real readings go on climbing while the highest
 * stands still. Once they have done so for HOPSEAL_LEDGER_HEAL_S, the ledger follows them instead.
 */

#ifndef HOPSEAL_SERVICES_READINGS_LEDGER_H_
#define HOPSEAL_SERVICES_READINGS_LEDGER_H_

#include <hopseal/readings.h>

#define HOPSEAL_LEDGER_WINDOW 64
#define HOPSEAL_LEDGER_HEAL_S 120

enum hopseal_ledger_verdict {
	HOPSEAL_LEDGER_NEW,
	/* New, and the origin heard least recently was forgotten to make room. */
	HOPSEAL_LEDGER_NEW_EVICTING,
	HOPSEAL_LEDGER_DUPLICATE,
};

struct hopseal_ledger_boot {
	/* Bit n stands for highest - 1 - n. */
	uint64_t earlier;
	uint32_t id;
	uint32_t highest;
};

struct hopseal_ledger_origin {
	struct hopseal_addr addr;
	/* The one heard last comes first. */
	struct hopseal_ledger_boot boots[2];
	uint32_t heard;
	/* The last of a rising run of readings behind the highest, and when the run began. */
	uint32_t run_seq;
	uint32_t run_since_s;
	bool in_run;
	uint8_t boot_count;
};

/* A zeroed ledger is empty. */
struct hopseal_ledger {
	size_t count;
	/* Counts readings, to order the origins by age. */
	uint32_t clock;
	struct hopseal_ledger_origin origins[CONFIG_HOPSEAL_LEDGER_ORIGINS];
};

enum hopseal_ledger_verdict hopseal_ledger_enter(struct hopseal_ledger *ledger,
						 const struct hopseal_addr *from,
						 const struct hopseal_reading *reading,
						 uint32_t now_s);

#endif /* HOPSEAL_SERVICES_READINGS_LEDGER_H_ */
