/* SPDX-License-Identifier: Apache-2.0 */

/* Frames on the console's port, as docs/link.md describes them. */

#ifndef HOPSEAL_SERVICES_GATEWAY_FRAMING_H_
#define HOPSEAL_SERVICES_GATEWAY_FRAMING_H_

#include "common/cursor.h"

#define HOPSEAL_SEGMENT_MAX        128
#define HOPSEAL_FRAMING_BODY_MAX   (1 + HOPSEAL_SEGMENT_MAX)
#define HOPSEAL_FRAMING_CHECK_SIZE 4
/* The flag, every byte escaped, and a NUL. */
#define HOPSEAL_FRAMING_TEXT_SIZE  (2 + 2 * (HOPSEAL_FRAMING_BODY_MAX + HOPSEAL_FRAMING_CHECK_SIZE))

/* Starts zeroed. */
struct hopseal_deframer {
	uint8_t bytes[HOPSEAL_FRAMING_BODY_MAX + HOPSEAL_FRAMING_CHECK_SIZE];
	size_t len;
	bool escaped;
	bool overflowed;
};

/* Writes a frame as a string, which a flag or a line ending must follow. */
void hopseal_framing_encode(char text[HOPSEAL_FRAMING_TEXT_SIZE], struct hopseal_span body,
			    uint32_t seed);

/* Takes a byte. At a frame's end, gives it with its checksum until the next call; else nothing. */
struct hopseal_span hopseal_framing_take(struct hopseal_deframer *deframer, uint8_t byte);

/* The body of such a frame, which is empty unless its checksum holds. */
struct hopseal_span hopseal_framing_check(struct hopseal_span frame, uint32_t seed);

#endif /* HOPSEAL_SERVICES_GATEWAY_FRAMING_H_ */
