/* SPDX-License-Identifier: Apache-2.0 */

/* The files of a run, in the current folder: console logs, the capture and its tables. */

#ifndef HOST_OUTPUT_H_
#define HOST_OUTPUT_H_

#include <stdio.h>

#include "network.h"

struct host_log;

/* Starts zeroed. A file that cannot be written sets the network's fault. */
struct host_output {
	struct host_network *network;
	FILE *pcap;
	FILE *csv;
	FILE *totals;
	struct host_log **logs;
	size_t log_count;
	char fault[384];
};

void host_output_open(struct host_output *output, struct host_network *network);

/* Starts the next node's log. Returns false if the name is not a plain file name. */
bool host_output_add_log(struct host_output *output, const char *name);

void host_output_line(struct host_output *output, const struct host_node *node, const char *line);

void host_output_frame(struct host_output *output, const struct host_node *sender,
		       const struct host_frame *frame);

/* Adds a row to totals.csv for each node. */
void host_output_totals(struct host_output *output);

/* Brings the logs and the capture up to date. */
void host_output_flush(struct host_output *output);

/* Writes what is left, and frees the output. */
void host_output_close(struct host_output *output);

#endif /* HOST_OUTPUT_H_ */
