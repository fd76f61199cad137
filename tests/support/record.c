/* SPDX-License-Identifier: Apache-2.0 */

#include "record.h"

#include <stdio.h>
#include <stdlib.h>

#include "alloc.h"

struct member *record_member_at(const struct story *story, const struct hopseal_addr *addr)
{
	for (size_t i = 0; i < story->member_count; i++) {
		if (hopseal_addr_equal(&story->members[i]->addr, addr)) {
			return story->members[i];
		}
	}
	return NULL;
}

/* How often sinks have printed a reading. */
static uint64_t *times_printed(const struct member *origin, const struct made_reading *reading)
{
	const uint32_t id[] = {origin->serial, reading->boot_id, reading->seq};

	return table_at(&origin->story->printed, table_digest(0, id, sizeof(id)));
}

size_t member_missing(const struct member *member, uint64_t from, uint64_t to)
{
	size_t missing = 0;

	for (size_t i = 0; i < member->made; i++) {
		const struct made_reading *reading = &member->readings[i];

		if (reading->time >= from && reading->time < to &&
		    *times_printed(member, reading) == 0) {
			missing++;
		}
	}
	return missing;
}

static uint64_t number_after(const char *line, const char *label, int base)
{
	const char *found = strstr(line, label);

	assert_non_null(found);
	return found != NULL ? strtoull(found + strlen(label), NULL, base) : 0;
}

static struct made_reading reading_in(const struct story *story, const char *line)
{
	return (struct made_reading){
		.time = story_now(story),
		.boot_id = (uint32_t)number_after(line, "\"boot\":", 10),
		.seq = (uint32_t)number_after(line, "\"seq\":", 10),
	};
}

static void note_made(struct member *member, const char *line)
{
	member->readings = host_grow(member->readings, member->made, sizeof(*member->readings));
	member->readings[member->made++] = reading_in(member->story, line);
	member->refused += strstr(line, "\"error\":") != NULL ? 1 : 0;
}

static void note_printed(struct story *story, const char *line)
{
	const struct made_reading reading = reading_in(story, line);
	uint64_t from = number_after(line, "\"from\":\"", 16);
	struct hopseal_addr addr;
	struct member *origin;

	for (size_t i = 0; i < sizeof(addr.bytes); i++) {
		addr.bytes[i] = (uint8_t)(from >> (56 - 8 * i));
	}
	origin = record_member_at(story, &addr);
	if (origin == NULL) {
		story->network->fault = "a sink printed a reading from an address that no node has";
	} else if ((*times_printed(origin, &reading))++ > 0) {
		origin->duplicates++;
	} else {
		origin->delivered++;
		origin->delivered_at = reading.time;
	}
}

static void trace(const struct story *story, const struct host_node *node, const char *text)
{
	(void)fprintf(stderr, "[%14.6f] %ld: %s\n", (double)story_now(story) / 1e6,
		      node != NULL ? (long)node->index : -1L, text);
}

static void on_line(void *ctx, struct host_node *node, const char *line)
{
	struct story *story = ctx;
	struct member *member = node->user;

	if (story->trace >= 1) {
		trace(story, node, line);
	}
	free(member->line);
	member->line = memcpy(host_alloc(strlen(line) + 1), line, strlen(line) + 1);
	if (strstr(line, "{\"event\":\"made\"") == line) {
		note_made(member, line);
	} else if (strstr(line, "{\"event\":\"reading\"") == line) {
		note_printed(story, line);
	}
	if (story->observer.line != NULL) {
		story->observer.line(story->observer.ctx, node, line);
	}
}

static void trace_frame(const struct story *story, const struct host_node *sender,
			const struct host_frame *frame)
{
	const struct member *member = sender != NULL ? sender->user : NULL;
	char text[2 * HOPSEAL_FRAME_MAX + 32];
	struct opened_frame opened;
	bool open = member != NULL && sniffer_open(&member->keys, frame, &opened);
	const struct host_frame *shown = open ? &opened.plain : frame;
	int len = snprintf(text, sizeof(text), "%d dBm %s", frame->dbm, open ? "opened " : "");

	for (size_t i = 0; i < shown->len; i++) {
		len += snprintf(&text[len], 3, "%02x", shown->data[i]);
	}
	trace(story, sender, text);
}

static void on_frame(void *ctx, struct host_node *sender, const struct host_frame *frame)
{
	struct story *story = ctx;

	if (story->trace >= 2) {
		trace_frame(story, sender, frame);
	}
	story->air_digest =
		table_digest(story->air_digest ^ story_now(story), frame->data, frame->len);
	if (sender != NULL) {
		struct member *member = sender->user;

		member->frames++;
		if (story->network->fault == NULL) {
			story->network->fault = sniffer_check(&story->nonces, &member->keys, frame);
		}
	}
	if (story->observer.frame != NULL) {
		story->observer.frame(story->observer.ctx, sender, frame);
	}
}

static void on_event(void *ctx, struct host_node *node, const struct hopseal_event *event)
{
	struct story *story = ctx;
	struct member *member = node->user;

	if ((size_t)event->type < COUNT_OF(member->events)) {
		member->events[event->type]++;
	}
	if (event->type == HOPSEAL_EVENT_KEY) {
		key_log_add(&member->keys, event);
	} else if (event->type == HOPSEAL_EVENT_LINK_DOWN ||
		   event->type == HOPSEAL_EVENT_HANDSHAKE_FAILED) {
		member->reasons[event->reason]++;
	}
	if (story->observer.event != NULL) {
		story->observer.event(story->observer.ctx, node, event);
	}
}

static void on_datagram(void *ctx, struct host_node *node, const struct hopseal_datagram *datagram)
{
	struct story *story = ctx;
	struct member *member = node->user;

	if (datagram->len > sizeof(member->datagram_data)) {
		story->network->fault = "a node delivered a datagram past the MTU";
		return;
	}
	member->datagrams++;
	member->datagram = *datagram;
	member->datagram.data = memcpy(member->datagram_data, datagram->data, datagram->len);
	if (story->observer.datagram != NULL) {
		story->observer.datagram(story->observer.ctx, node, datagram);
	}
}

struct host_observer record_observer(struct story *story)
{
	return (struct host_observer){
		.ctx = story,
		.frame = on_frame,
		.line = on_line,
		.event = on_event,
		.datagram = on_datagram,
	};
}
