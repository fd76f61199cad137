/* SPDX-License-Identifier: Apache-2.0 */

/* The values that the application has declared, and the taking of their samples. */

#include "services/values/internal.h"

/* Samples that are reported within this time of one another share a frame. */
#define GATHER_TIME HOPSEAL_MS(20)

static size_t length_of(const char *text, size_t most)
{
	size_t len = 0;

	while (text != NULL && len <= most && text[len] != '\0') {
		len++;
	}
	return len;
}

static bool is_valid(const struct hopseal_value *value)
{
	size_t len = length_of(value->name, HOPSEAL_VALUE_NAME_MAX);

	return len > 0 && len <= HOPSEAL_VALUE_NAME_MAX &&
	       length_of(value->unit, HOPSEAL_VALUE_UNIT_MAX) <= HOPSEAL_VALUE_UNIT_MAX &&
	       (unsigned int)value->type <= HOPSEAL_VALUE_BOOL &&
	       value->decimals <= HOPSEAL_VALUE_DECIMALS_MAX && value->min <= value->max;
}

static int add(struct hopseal_value_table *table, const struct hopseal_value *value, void *state)
{
	uint8_t fields[HOPSEAL_TABLE_NAME_SIZE + HOPSEAL_VALUE_NAME_MAX + HOPSEAL_VALUE_UNIT_MAX +
		       13];
	struct hopseal_writer w = hopseal_writer_of(fields, sizeof(fields));
	uint8_t hash[HOPSEAL_HASH_SIZE];
	struct hopseal_span hashed;

	if (!is_valid(value)) {
		return -EINVAL;
	}
	for (size_t i = 0; i < table->count; i++) {
		if (strcmp(table->entries[i].value->name, value->name) == 0) {
			return -EEXIST;
		}
	}
	if (table->count == CONFIG_HOPSEAL_VALUES_MAX) {
		return -ENOSPC;
	}
	hopseal_put(&w, table->name, sizeof(table->name));
	hopseal_put(&w, (const uint8_t *)value->name, strlen(value->name) + 1);
	hopseal_put(&w, (const uint8_t *)value->unit,
		    length_of(value->unit, HOPSEAL_VALUE_UNIT_MAX));
	hopseal_put_u8(&w, (uint8_t)value->type);
	hopseal_put_u8(&w, value->decimals);
	hopseal_put_u8(&w, value->set != NULL);
	hopseal_put_be(&w, (uint32_t)value->min, 4);
	hopseal_put_be(&w, (uint32_t)value->max, 4);
	hashed = hopseal_written(&w);
	if (hopseal_sha256(&hashed, 1, hash) != 0) {
		return -EIO;
	}
	memcpy(table->name, hash, sizeof(table->name));
	table->entries[table->count++] =
		(struct hopseal_value_entry){.value = value, .state = state};
	table->has_reads |= value->read != NULL;
	return 0;
}

int hopseal_values_declare(struct hopseal_device *device, const struct hopseal_value *values,
			   size_t count, void *state)
{
	struct hopseal_values *service = &device->services.values;
	struct hopseal_value_table *table = &service->table;
	uint8_t name[HOPSEAL_TABLE_NAME_SIZE];
	uint8_t before;
	int err = 0;

	(void)hopseal_device_lock(device);
	before = table->count;
	memcpy(name, table->name, sizeof(name));
	for (size_t i = 0; i < count && err == 0; i++) {
		err = add(table, &values[i], state);
	}
	if (err != 0) {
		table->count = before;
		memcpy(table->name, name, sizeof(name));
	} else if (device->running) {
		hopseal_values_wake(service);
	}
	hopseal_device_unlock(device);
	return err;
}

void hopseal_table_count_dropped(struct hopseal_values *values)
{
	/* With no gateway and plain readings on, the buffer is not what carries them. */
	if (values->session.has_been_up ||
	    hopseal_node_get(values->node, HOPSEAL_SETTING_PLAIN_READINGS) == HOPSEAL_PLAIN_OFF) {
		values->node->env.counters[HOPSEAL_REASON_SAMPLE_DROPPED] += values->table.dropped;
		values->table.dropped = 0;
	}
}

int hopseal_table_keep(struct hopseal_values *values, size_t index, int32_t sample, bool always)
{
	struct hopseal_value_entry *entry = &values->table.entries[index];
	uint64_t now = hopseal_values_now(values);
	int64_t change;

	entry->latest = entry->value->type == HOPSEAL_VALUE_BOOL ? sample != 0 : sample;
	change = (int64_t)entry->latest - entry->kept;
	if (!always && entry->sampled && HOPSEAL_MAX(change, -change) < entry->value->change) {
		return -EALREADY;
	}
	entry->sampled = true;
	entry->kept = entry->latest;
	if (values->reporting.fresh == values->samples.next) {
		values->gather_until = HOPSEAL_MAX(values->gather_until, now + GATHER_TIME);
	}
	values->table.dropped += hopseal_samples_add(
		&values->samples,
		&(struct hopseal_sample){.taken = hopseal_values_ticks(values, now),
					 .value = entry->kept,
					 .index = (uint8_t)index});
	hopseal_table_count_dropped(values);
	if (values->session.up) {
		hopseal_values_wake(values);
	}
	return 0;
}

int hopseal_value_report(struct hopseal_device *device, const struct hopseal_value *value,
			 int32_t sample, uint32_t *number)
{
	struct hopseal_values *values = &device->services.values;
	size_t index = 0;
	int err = -ENETDOWN;

	(void)hopseal_device_lock(device);
	while (index < values->table.count && values->table.entries[index].value != value) {
		index++;
	}
	if (device->running) {
		err = index < values->table.count ? hopseal_table_keep(values, index, sample, false)
						  : -ENOENT;
	}
	if (err == 0 && number != NULL) {
		*number = values->samples.next - 1;
	}
	hopseal_device_unlock(device);
	return err;
}

/* Every schedule has the same seed, so values with one interval are taken together. */
static bool comes_due(struct hopseal_values *values, struct hopseal_value_entry *entry,
		      uint64_t now)
{
	uint32_t interval_ms = entry->value->interval_ms;
	struct hopseal_node_info self;
	uint32_t round;

	if (!entry->scheduled && hopseal_node_info(values->node, &self) == 0) {
		hopseal_schedule_init(&entry->schedule, &self);
		entry->scheduled = true;
	}
	if (interval_ms == 0) {
		interval_ms =
			(uint32_t)hopseal_node_get(values->node, HOPSEAL_SETTING_READING_INTERVAL);
	}
	return hopseal_schedule_poll(&entry->schedule, now, interval_ms, &round);
}

static void read_value(struct hopseal_values *values, size_t index)
{
	const struct hopseal_value_entry *entry = &values->table.entries[index];
	int32_t sample = 0;
	int err;

	hopseal_device_unlock(values->device);
	err = entry->value->read(entry->state, entry->value, &sample);
	(void)hopseal_device_lock(values->device);
	if (err == 0) {
		(void)hopseal_table_keep(values, index, sample, false);
	} else {
		struct hopseal_encoder *out = hopseal_print_begin(values->device, "read_failed");

		hopseal_encode_text(out, "name", entry->value->name);
		hopseal_encode_error(out, "error", err);
		hopseal_print_end(values->device);
	}
}

uint64_t hopseal_values_sample(struct hopseal_values *values, uint64_t now)
{
	uint64_t due = HOPSEAL_NEVER;

	(void)hopseal_device_lock(values->device);
	for (size_t i = 0; values->table.has_reads && i < values->table.count; i++) {
		struct hopseal_value_entry *entry = &values->table.entries[i];

		if (entry->value->read == NULL) {
			continue;
		}
		if (comes_due(values, entry, now)) {
			values->gather_until = HOPSEAL_NEVER;
			read_value(values, i);
		}
		due = HOPSEAL_MIN(due, entry->schedule.due);
	}
	if (values->gather_until == HOPSEAL_NEVER) {
		values->gather_until = 0;
		hopseal_values_wake(values);
	}
	hopseal_device_unlock(values->device);
	return due;
}

static void put_sample(struct hopseal_encoder *out, const struct hopseal_value_entry *entry)
{
	if (!entry->sampled) {
		hopseal_encode_null(out, "value");
	} else if (entry->value->type == HOPSEAL_VALUE_BOOL) {
		hopseal_encode_bool(out, "value", entry->latest != 0);
	} else {
		hopseal_encode_decimal(out, "value", entry->latest, entry->value->decimals);
	}
}

int hopseal_table_command(struct hopseal_request *request)
{
	const struct hopseal_value_table *table = &((struct hopseal_values *)request->state)->table;
	struct hopseal_encoder *out = request->out;
	const struct hopseal_value *value;

	if (request->cursor == table->count) {
		return 0;
	}
	value = table->entries[request->cursor].value;
	hopseal_encode_begin(out, "value");
	hopseal_encode_text(out, "name", value->name);
	if (value->unit != NULL) {
		hopseal_encode_text(out, "unit", value->unit);
	}
	if (value->type == HOPSEAL_VALUE_NUMBER) {
		hopseal_encode_uint(out, "decimals", value->decimals);
	}
	if (value->set != NULL) {
		hopseal_encode_bool(out, "settable", true);
	}
	if (value->min != 0 || value->max != 0) {
		hopseal_encode_decimal(out, "min", value->min, value->decimals);
		hopseal_encode_decimal(out, "max", value->max, value->decimals);
	}
	put_sample(out, &table->entries[request->cursor++]);
	hopseal_encode_end(out);
	return HOPSEAL_COMMAND_MORE;
}
