/* SPDX-License-Identifier: Apache-2.0 */

/* A frame on the air, and the little of its header that a radio reads. */

#ifndef HOST_FRAME_H_
#define HOST_FRAME_H_

#include <hopseal/port.h>

#define HOST_FCS_SIZE 2

struct host_frame {
	/* Without the FCS, which is always right. */
	uint8_t data[HOPSEAL_FRAME_MAX];
	size_t len;
	int8_t dbm;
};

enum host_audience {
	HOST_FOR_NOBODY,
	HOST_FOR_ONE,
	HOST_FOR_ALL,
	/* An ACK, which any radio that waits for its sequence number takes. */
	HOST_FOR_WAITING,
};

struct host_header {
	enum host_audience audience;
	bool secured;
	bool pending;
	bool wants_ack;
	uint8_t sequence;
	uint16_t pan_id;
	struct hopseal_addr destination;
	/* Zeroes unless it is an extended address. */
	struct hopseal_addr source;
	/* PSDU bytes after which a radio that the frame is not for drops it. */
	size_t filter_len;
	/* Bytes up to the end of the addresses. */
	size_t len;
};

/* Reads IEEE 802.15.4-2006 addressing. A frame that is cut short or unknown is for nobody. */
struct host_header host_frame_header(const struct host_frame *frame);

struct host_frame host_frame_ack(uint8_t sequence, bool pending, int8_t dbm);

uint16_t host_frame_fcs(const struct host_frame *frame);

/* From the start of the preamble to the end of this many PSDU bytes. */
uint64_t host_air_time(size_t psdu_len);

#endif /* HOST_FRAME_H_ */
