/* SPDX-License-Identifier: Apache-2.0 */

/* A growing hash table from 64-bit digests to numbers. */

#ifndef SUPPORT_TABLE_H_
#define SUPPORT_TABLE_H_

#include <stddef.h>
#include <stdint.h>

struct table_entry {
	uint64_t key;
	uint64_t value;
};

/* Starts zeroed. */
struct table {
	struct table_entry *entries;
	size_t size;
	size_t count;
};

/* Folds bytes into a digest, which is never 0. */
uint64_t table_digest(uint64_t digest, const void *data, size_t len);

/* The value under a digest, which starts at 0. The pointer lasts until the next call. */
uint64_t *table_at(struct table *table, uint64_t key);

void table_free(struct table *table);

#endif /* SUPPORT_TABLE_H_ */
