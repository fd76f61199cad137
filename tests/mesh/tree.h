/* SPDX-License-Identifier: Apache-2.0 */

/* What a tree can do at this moment, read from the nodes' tables without sending anything. */

#ifndef MESH_TREE_H_
#define MESH_TREE_H_

#include "graph.h"

/* The sink that a frame from the member would reach, or NULL. Fails the test if it would circle. */
struct member *tree_sink_of(const struct member *member);

/* Whether a frame from the sink would reach the member. */
bool tree_leads_down(const struct member *sink, const struct member *member);

/* How many of the origin's readings that no sink has printed the holder has yet to pass on. */
size_t tree_readings_held(const struct member *holder, const struct member *origin);

/* Runs the seeds from 1 to last, or those of HOPSEAL_SEEDS=FIRST-LAST. */
void tree_run_seeds(void (*run_trial)(uint64_t seed), uint64_t last);

#endif /* MESH_TREE_H_ */
