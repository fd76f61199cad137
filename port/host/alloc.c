/* SPDX-License-Identifier: Apache-2.0 */

#include "alloc.h"

#include <stdio.h>
#include <stdlib.h>

static void *checked(void *memory)
{
	if (memory == NULL) {
		(void)fputs("out of memory\n", stderr);
		abort();
	}
	return memory;
}

void *host_alloc(size_t size)
{
	return checked(calloc(1, size));
}

void *host_grow(void *array, size_t count, size_t item_size)
{
	if ((count & (count - 1)) != 0) {
		return array;
	}
	return checked(realloc(array, (count == 0 ? 1 : 2 * count) * item_size));
}
