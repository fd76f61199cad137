/* SPDX-License-Identifier: Apache-2.0 */

/* Which IEEE 802.15.4-2006 frames this node takes, and how it acknowledges them. */

#include "bare.h"
#include "nrf52840.h"

/* The first byte of the frame control field. */
#define TYPE_MASK          0x07U
#define TYPE_BEACON        0
#define TYPE_DATA          1
#define TYPE_COMMAND       3
#define ACK_REQUEST        BIT(5)
#define PAN_ID_COMPRESSION BIT(6)

#define MODE_NONE     0
#define MODE_SHORT    2
#define MODE_EXTENDED 3
#define VERSION_2006  1
#define BROADCAST     0xffff

#define PAN_ID_AT      3
#define DESTINATION_AT 5

static uint64_t own_address;
static uint16_t own_pan_id;

static uint64_t pending_addresses[CONFIG_HOPSEAL_NEIGHBOR_SLOTS];
static size_t pending_count;

static uint64_t as_number(const struct hopseal_addr *addr)
{
	uint64_t number;

	memcpy(&number, addr->bytes, sizeof(number));
	return __builtin_bswap64(number);
}

/* The air and this processor are both little-endian. */
static uint64_t field(const uint8_t *frame, size_t at, size_t size)
{
	uint64_t number = 0;

	memcpy(&number, &frame[at], size);
	return number;
}

static unsigned int destination_mode(const uint8_t *frame)
{
	return frame[1] >> 2 & 3U;
}

static unsigned int version(const uint8_t *frame)
{
	return frame[1] >> 4 & 3U;
}

static unsigned int source_mode(const uint8_t *frame)
{
	return frame[1] >> 6;
}

static size_t find_pending(uint64_t address)
{
	size_t i = 0;

	while (i < pending_count && pending_addresses[i] != address) {
		i++;
	}
	return i;
}

void filter_configure(const struct hopseal_addr *addr, uint16_t pan_id)
{
	own_address = as_number(addr);
	own_pan_id = pan_id;
}

void filter_set_pending(void *ctx, const struct hopseal_addr *addr, bool pending)
{
	uint64_t address = as_number(addr);
	size_t i = find_pending(address);

	irq_lock();
	if (pending && i == pending_count && i < CONFIG_HOPSEAL_NEIGHBOR_SLOTS) {
		pending_addresses[pending_count++] = address;
	} else if (!pending && i < pending_count) {
		pending_addresses[i] = pending_addresses[--pending_count];
	}
	irq_unlock();
}

bool filter_accepts(const uint8_t *frame, size_t len)
{
	unsigned int type;
	uint64_t pan_id;

	if (len < DESTINATION_AT + 2 || version(frame) > VERSION_2006) {
		return false;
	}
	type = frame[0] & TYPE_MASK;
	pan_id = field(frame, PAN_ID_AT, 2);
	if ((type != TYPE_BEACON && type != TYPE_DATA && type != TYPE_COMMAND) ||
	    (pan_id != own_pan_id && pan_id != BROADCAST)) {
		return false;
	}
	switch (destination_mode(frame)) {
	case MODE_NONE:
		return type == TYPE_BEACON;
	case MODE_SHORT:
		return field(frame, DESTINATION_AT, 2) == BROADCAST;
	case MODE_EXTENDED:
		return len >= FILTER_BYTES && field(frame, DESTINATION_AT, 8) == own_address;
	default:
		return false;
	}
}

bool filter_wants_ack(const uint8_t *frame)
{
	return (frame[0] & ACK_REQUEST) != 0 && destination_mode(frame) == MODE_EXTENDED;
}

bool filter_has_pending(const uint8_t *frame, size_t len)
{
	size_t source_at = FILTER_BYTES + ((frame[0] & PAN_ID_COMPRESSION) != 0 ? 0 : 2);

	return source_mode(frame) == MODE_EXTENDED && len >= source_at + 8 &&
	       find_pending(field(frame, source_at, 8)) < pending_count;
}
