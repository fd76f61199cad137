/* SPDX-License-Identifier: Apache-2.0 */

/* Networks of sleeping routers, and what their radios are seen to do. */

#ifndef MESH_DOZERS_H_
#define MESH_DOZERS_H_

#include "graph.h"

#define WAKE_MS 500

/* Adds a node as graph_add() does. A router sleeps, and clocks are 80 ppm apart in turn. */
struct member *dozers_add(struct story *story, enum hopseal_role role, const char *neighbors);

/*
 * A sink, two sleeping routers and a leaf in a row, run until no router is kept awake. The array
 * holds until the next call.
 */
struct member **dozers_chain(struct story *story);

struct usage {
	uint64_t since;
	struct host_totals totals;
};

struct usage usage_start(const struct member *member);

/* Since the start: the mean current, and the percentage of the time with the radio on. */
double usage_microamps(const struct member *member, const struct usage *start);
double usage_percent(const struct member *member, const struct usage *start);

bool is_wake_up_frame(const struct host_frame *frame);

/* Runs the story, and returns how many wake-up frames a member sent to single nodes meanwhile. */
size_t run_counting_calls(struct member *member, uint64_t duration);

#endif /* MESH_DOZERS_H_ */
