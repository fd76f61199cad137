/* SPDX-License-Identifier: Apache-2.0 */

/* The host port's heap. Running out of memory ends the process with a message. */

#ifndef HOST_ALLOC_H_
#define HOST_ALLOC_H_

#include <stddef.h>

/* Zeroed memory, for free(). */
void *host_alloc(size_t size);

/* Makes room for one more in an array of count items that only this function has sized. */
void *host_grow(void *array, size_t count, size_t item_size);

#define HOST_CONTAINER(pointer, type, member)                                                      \
	((type *)(void *)((char *)(pointer)-offsetof(type, member)))

#endif /* HOST_ALLOC_H_ */
