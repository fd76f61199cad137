/* SPDX-License-Identifier: Apache-2.0 */

#include "table.h"

#include <stdlib.h>

#include "alloc.h"
#include "channel.h"

uint64_t table_digest(uint64_t digest, const void *data, size_t len)
{
	const uint8_t *bytes = data;

	for (size_t i = 0; i < len; i++) {
		digest = host_mix(digest ^ bytes[i]);
	}
	return digest != 0 ? digest : 1;
}

static struct table_entry *probe(const struct table *table, uint64_t key)
{
	size_t at = key % table->size;

	while (table->entries[at].key != 0 && table->entries[at].key != key) {
		at = (at + 1) % table->size;
	}
	return &table->entries[at];
}

static void grow(struct table *table)
{
	struct table old = *table;

	table->size = 2 * old.size + 64;
	table->entries = host_alloc(table->size * sizeof(*table->entries));
	for (size_t i = 0; i < old.size; i++) {
		if (old.entries[i].key != 0) {
			*probe(table, old.entries[i].key) = old.entries[i];
		}
	}
	free(old.entries);
}

uint64_t *table_at(struct table *table, uint64_t key)
{
	struct table_entry *entry;

	if (2 * table->count >= table->size) {
		grow(table);
	}
	entry = probe(table, key);
	table->count += entry->key == 0 ? 1 : 0;
	entry->key = key;
	return &entry->value;
}

void table_free(struct table *table)
{
	free(table->entries);
}
