/* SPDX-License-Identifier: Apache-2.0 */

#include "sink.h"

enum hopseal_reason app_sink_receive(struct app_ledger *ledger, struct app_console *console,
				     const struct hopseal_addr *from, const uint8_t *payload,
				     size_t len)
{
	struct app_reading reading;
	enum app_ledger_verdict verdict;

	if (app_reading_decode(payload, len, &reading) != 0) {
		return HOPSEAL_REASON_MESSAGE_MALFORMED;
	}

	verdict = app_ledger_enter(ledger, from, &reading);
	if (verdict == APP_LEDGER_DUPLICATE) {
		return HOPSEAL_REASON_DUPLICATE;
	}
	if (verdict == APP_LEDGER_TOO_OLD) {
		return HOPSEAL_REASON_UNDELIVERABLE;
	}
	app_console_reading(console, from, &reading);
	return verdict == APP_LEDGER_NEW_EVICTING ? HOPSEAL_REASON_EVICTED : HOPSEAL_REASON_NONE;
}
