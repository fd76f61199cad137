/* SPDX-License-Identifier: Apache-2.0 */

/* A node's NOR flash: a write only clears bits, and power can fail in the middle of anything. */

#ifndef HOST_FLASH_H_
#define HOST_FLASH_H_

#include <hopseal/store.h>

/* Assign one to another to copy or restore a node's flash. */
struct host_flash_image {
	uint8_t bytes[HOPSEAL_RECORD_UPDATE * HOPSEAL_STORE_SIZE];
};

struct host_flash {
	struct host_flash_image image;
	uint32_t writes;
	uint32_t erases;
	/* Set to n, and the n-th write or erase from now is left half done as the power fails. */
	uint32_t cut_in;
	/* Set by the cut: every operation gives -EIO until the node is powered again. */
	bool dead;
};

/* Erased, with nothing counted. */
void host_flash_init(struct host_flash *flash);

struct hopseal_flash host_flash_ops(struct host_flash *flash);

/* These change other cells of the same chip, so they count and are cut like its own. */
int host_flash_write(struct host_flash *flash, uint8_t *cells, const void *data, size_t len);
int host_flash_erase(struct host_flash *flash, uint8_t page[HOPSEAL_STORE_PAGE_SIZE]);

/* Where a record's two pages start. */
uint32_t host_flash_offset(enum hopseal_record record);

#endif /* HOST_FLASH_H_ */
