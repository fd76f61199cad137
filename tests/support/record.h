/* SPDX-License-Identifier: Apache-2.0 */

/* Fills in a story's and its members' records from what the nodes send and print. */

#ifndef SUPPORT_RECORD_H_
#define SUPPORT_RECORD_H_

#include "story.h"

struct host_observer record_observer(struct story *story);

/* NULL if no member has this address. */
struct member *record_member_at(const struct story *story, const struct hopseal_addr *addr);

#endif /* SUPPORT_RECORD_H_ */
