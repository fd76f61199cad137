/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The linker puts these between the core and three of its own functions, to see what nodes send
 * before it is encrypted. So the seeds follow the protocol as it changes.
 */

#ifndef FUZZ_TAPS_H_
#define FUZZ_TAPS_H_

#include "linksec/linksec.h"

struct taps {
	/* Each of these may be NULL. */
	void (*frame)(const struct hopseal_frame *frame, enum hopseal_traffic traffic,
		      struct hopseal_span payload, struct hopseal_span sealed);
	void (*udp)(const struct hopseal_addr *from, const struct hopseal_addr *to,
		    const struct hopseal_udp *udp);
	void (*plaintext)(struct hopseal_span plaintext);
	/* Unless it is empty, the next PLAINTEXT_2 or PLAINTEXT_3 that any node sends. */
	struct hopseal_span forged_plaintext;
};

extern struct taps taps;

#endif /* FUZZ_TAPS_H_ */
