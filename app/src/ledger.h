/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Which readings the sink has reported. For each origin it keeps the two boots heard most
 * recently, and for each boot the highest sequence number and the APP_LEDGER_WINDOW before it.
 * It lives in RAM, so a copy that arrives after the sink has rebooted is new again.
 */

#ifndef APP_LEDGER_H_
#define APP_LEDGER_H_

#include <hopseal/address.h>

#include "reading.h"

#define APP_LEDGER_WINDOW 64

enum app_ledger_verdict {
	APP_LEDGER_NEW,
	/* New, and the origin heard least recently was forgotten to make room. */
	APP_LEDGER_NEW_EVICTING,
	APP_LEDGER_DUPLICATE,
	/* Behind the window, where the ledger cannot tell. */
	APP_LEDGER_TOO_OLD,
};

struct app_ledger_boot {
	/* Bit n stands for highest - 1 - n. */
	uint64_t earlier;
	uint32_t id;
	uint32_t highest;
};

struct app_ledger_origin {
	struct hopseal_addr addr;
	/* The one heard last comes first. */
	struct app_ledger_boot boots[2];
	uint32_t heard;
	uint8_t boot_count;
};

struct app_ledger {
	size_t count;
	/* Counts readings, to order the origins by age. */
	uint32_t clock;
	struct app_ledger_origin origins[CONFIG_APP_LEDGER_ORIGINS];
};

/* A zeroed ledger is also empty. */
void app_ledger_init(struct app_ledger *ledger);

enum app_ledger_verdict app_ledger_enter(struct app_ledger *ledger, const struct hopseal_addr *from,
					 const struct app_reading *reading);

#endif /* APP_LEDGER_H_ */
