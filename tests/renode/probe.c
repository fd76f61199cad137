/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The bare port's drivers under a console, in place of the core. A command is a letter and two
 * digits. Node N has the address 00..0N, and is powered as node 0 with its receiver off.
 */

#include <hopseal/node.h>
#include <hopseal/enrol.h>
#include <hopseal/store.h>

#include "bare.h"
#include "nrf52840.h"

#define PAN_ID 0xabcd

static uint8_t self;

static void say(const char *what, uint32_t number)
{
	console_print(what);
	console_print(" ");
	console_print_number(number);
	console_print("\n");
}

void hopseal_node_received(struct hopseal_node *node, const uint8_t *frame, size_t len,
			   int8_t rssi_dbm)
{
	say("heard", (uint32_t)-rssi_dbm);
}

void hopseal_node_sent(struct hopseal_node *node, enum hopseal_tx_result result)
{
	say("sent", result);
}

void hopseal_node_energy_detected(struct hopseal_node *node, int8_t dbm)
{
	say("energy", (uint32_t)-dbm);
}

void hopseal_node_count(struct hopseal_node *node, enum hopseal_reason reason)
{
	say("counted", reason);
}

/* These two go straight to the flash: an empty record erases, and any other is written. */
int hopseal_store_load(const struct hopseal_flash *flash, uint32_t offset,
		       enum hopseal_record record, uint8_t *out, size_t size)
{
	return flash->read(NULL, offset, out, size);
}

int hopseal_store_save(const struct hopseal_flash *flash, uint32_t offset,
		       enum hopseal_record record, const uint8_t *data, size_t len)
{
	return len == 0 ? flash->erase(NULL, offset) : flash->write(NULL, offset, data, len);
}

int hopseal_enrol_load_list(const struct hopseal_flash *flash, uint32_t identity,
			    int (*load)(void *ctx, enum hopseal_record record, uint8_t *out,
					size_t size),
			    void *ctx, uint8_t *out, size_t size)
{
	return load(ctx, HOPSEAL_RECORD_REVOCATIONS, out, size);
}

static void send(uint8_t to, int8_t dbm)
{
	uint8_t frame[60] = {0x61, 0xdc, 7, PAN_ID & 0xff, PAN_ID >> 8, to, [13] = self};

	radio_send(NULL, frame, sizeof(frame), dbm);
}

static void obey(char command, uint8_t a, uint8_t b)
{
	struct hopseal_addr addr = {.bytes[7] = a};
	uint32_t word = a;

	switch (command) {
	case 'n': /* Become node a, on channel 11 + b. */
		self = a;
		radio_configure(NULL, &addr, PAN_ID, 11 + b);
		radio_control.cca_threshold(NULL, CONFIG_HOPSEAL_CCA_THRESHOLD_DBM);
		break;
	case 'l':
		radio_listen(NULL, a != 0);
		break;
	case 's': /* Send to node a at -4 * b dBm. */
		send(a, (int8_t)(-4 * b));
		break;
	case 'a':
		radio_ack_power(NULL, (int8_t)(-4 * a));
		break;
	case 'p':
		filter_set_pending(NULL, &addr, b != 0);
		break;
	case 't':
		say("seconds", (uint32_t)(clock_now(NULL) / 1000000));
		break;
	case 'e':
		say(entropy_read(NULL, (uint8_t *)&word, 4) == 0 ? "random" : "failed", word);
		break;
	case 'w': /* Write b bytes of the word a. */
		(void)flash_save(NULL, HOPSEAL_RECORD_SETTINGS, (uint8_t *)&word, b);
		break;
	case 'r':
		(void)flash_load(NULL, HOPSEAL_RECORD_SETTINGS, (uint8_t *)&word, sizeof(word));
		say("flash", word);
		break;
	default:
		__builtin_trap();
	}
}

void core_handler(void)
{
	static char line[4];
	static size_t len;

	radio_deliver(NULL);
	while (console_read(&line[len])) {
		len = (len + 1) % sizeof(line);
		if (len == 0) {
			obey(line[0], line[1] - '0', line[2] - '0');
		}
	}
}

void curve_thread(void)
{
	console_init();
	clock_init();
	entropy_init();
	say("boot", 0);
	for (;;) {
		wait_for_interrupt();
	}
}
