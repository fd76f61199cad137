/* SPDX-License-Identifier: Apache-2.0 */

#include "output.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "alloc.h"
#include "common/cursor.h"

#define MILLION 1000000U

#define PCAP_MAGIC       0xa1b2c3d4U
#define PCAP_LINK_TYPE   195
#define PCAP_HEADER_SIZE 24
#define PCAP_RECORD_SIZE 16

#define TOTALS_VERSION 1

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-"
#define LOG_LINE_MAX    (CONFIG_HOPSEAL_CONSOLE_BYTES + 32)

/* A log is open only while it is written, as a network may have more nodes than open files. */
struct host_log {
	char name[256];
	size_t len;
	char text[LOG_LINE_MAX + 4096];
};

static void check(struct host_output *output, bool ok, const char *name)
{
	if (!ok && output->network->fault == NULL) {
		(void)snprintf(output->fault, sizeof(output->fault), "cannot write %s: %s", name,
			       strerror(errno));
		output->network->fault = output->fault;
	}
}

static FILE *open_file(struct host_output *output, const char *name, const char *mode)
{
	FILE *file = fopen(name, mode);

	check(output, file != NULL, name);
	return file;
}

static void put(struct host_output *output, FILE *file, const char *name, const void *data,
		size_t len)
{
	check(output, file != NULL && fwrite(data, 1, len, file) == len, name);
}

static void close_file(struct host_output *output, FILE *file, const char *name)
{
	check(output, file != NULL && fclose(file) == 0, name);
}

static void flush_log(struct host_output *output, struct host_log *log, const char *mode)
{
	FILE *file = open_file(output, log->name, mode);

	put(output, file, log->name, log->text, log->len);
	close_file(output, file, log->name);
	log->len = 0;
}

void host_output_open(struct host_output *output, struct host_network *network)
{
	static const char columns[] = "time_us,node,dbm\n";
	static const char totals[] = "version,time_us,node,powered_us,radio_us,microcoulombs\n";
	uint8_t header[PCAP_HEADER_SIZE];
	struct hopseal_writer w = hopseal_writer_of(header, sizeof(header));

	hopseal_put_le(&w, PCAP_MAGIC, 4);
	hopseal_put_le(&w, 2, 2);
	hopseal_put_le(&w, 4, 2);
	hopseal_put_le(&w, 0, 4);
	hopseal_put_le(&w, 0, 4);
	hopseal_put_le(&w, UINT16_MAX, 4);
	hopseal_put_le(&w, PCAP_LINK_TYPE, 4);

	output->network = network;
	output->pcap = open_file(output, "air.pcap", "wb");
	output->csv = open_file(output, "air.csv", "w");
	output->totals = open_file(output, "totals.csv", "w");
	put(output, output->totals, "totals.csv", totals, strlen(totals));
	put(output, output->pcap, "air.pcap", header, w.len);
	put(output, output->csv, "air.csv", columns, strlen(columns));
}

bool host_output_add_log(struct host_output *output, const char *name)
{
	size_t len = strlen(name);
	struct host_log *log;

	if (len == 0 || len >= sizeof(log->name) || strspn(name, NAME_CHARACTERS) != len) {
		return false;
	}
	log = host_alloc(sizeof(*log));
	memcpy(log->name, name, len + 1);
	output->logs = host_grow(output->logs, output->log_count, sizeof(void *));
	output->logs[output->log_count++] = log;
	flush_log(output, log, "w");
	return true;
}

void host_output_line(struct host_output *output, const struct host_node *node, const char *line)
{
	struct host_log *log = output->logs[node->index];
	uint64_t now = host_network_now(output->network);

	if (sizeof(log->text) - log->len < LOG_LINE_MAX) {
		flush_log(output, log, "a");
	}
	log->len += (size_t)snprintf(&log->text[log->len], LOG_LINE_MAX,
				     "[%7" PRIu64 ".%06" PRIu64 "] %s\n", now / MILLION,
				     now % MILLION, line);
}

void host_output_frame(struct host_output *output, const struct host_node *sender,
		       const struct host_frame *frame)
{
	uint64_t now = host_network_now(output->network);
	uint8_t record[PCAP_RECORD_SIZE + HOPSEAL_FRAME_MAX + HOST_FCS_SIZE];
	struct hopseal_writer w = hopseal_writer_of(record, sizeof(record));

	hopseal_put_le(&w, (uint32_t)(now / MILLION), 4);
	hopseal_put_le(&w, (uint32_t)(now % MILLION), 4);
	hopseal_put_le(&w, (uint32_t)frame->len + HOST_FCS_SIZE, 4);
	hopseal_put_le(&w, (uint32_t)frame->len + HOST_FCS_SIZE, 4);
	hopseal_put(&w, frame->data, frame->len);
	hopseal_put_le(&w, host_frame_fcs(frame), HOST_FCS_SIZE);
	put(output, output->pcap, "air.pcap", record, w.len);
	check(output,
	      output->csv != NULL &&
		      fprintf(output->csv, "%" PRIu64 ",%ld,%d\n", now,
			      sender != NULL ? (long)sender->index : -1L, frame->dbm) > 0,
	      "air.csv");
}

void host_output_totals(struct host_output *output)
{
	bool ok = output->totals != NULL;

	for (size_t i = 0; ok && i < host_network_size(output->network); i++) {
		struct host_totals totals =
			host_supply_totals(host_network_node(output->network, i));

		ok = fprintf(output->totals, "%d,%" PRIu64 ",%zu,%" PRIu64 ",%" PRIu64 ",%.6f\n",
			     TOTALS_VERSION, host_network_now(output->network), i,
			     totals.powered_us, totals.radio_us, totals.microcoulombs) > 0;
	}
	check(output, ok, "totals.csv");
}

static void write_radio_times(struct host_output *output)
{
	FILE *file = open_file(output, "radio.csv", "w");
	bool ok = file != NULL && fputs("node,listen_us,transmit_us\n", file) >= 0;

	for (size_t i = 0; ok && i < host_network_size(output->network); i++) {
		struct host_radio_time time =
			host_radio_time(&host_network_node(output->network, i)->radio);

		ok = fprintf(file, "%zu,%" PRIu64 ",%" PRIu64 "\n", i, time.listen_us,
			     time.transmit_us) > 0;
	}
	check(output, ok, "radio.csv");
	close_file(output, file, "radio.csv");
}

void host_output_flush(struct host_output *output)
{
	for (size_t i = 0; i < output->log_count; i++) {
		if (output->logs[i]->len > 0) {
			flush_log(output, output->logs[i], "a");
		}
	}
	check(output, output->pcap != NULL && fflush(output->pcap) == 0, "air.pcap");
	check(output, output->csv != NULL && fflush(output->csv) == 0, "air.csv");
}

void host_output_close(struct host_output *output)
{
	for (size_t i = 0; i < output->log_count; i++) {
		flush_log(output, output->logs[i], "a");
		free(output->logs[i]);
	}
	free(output->logs);
	write_radio_times(output);
	close_file(output, output->pcap, "air.pcap");
	close_file(output, output->csv, "air.csv");
	close_file(output, output->totals, "totals.csv");
}
