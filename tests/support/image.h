/* SPDX-License-Identifier: Apache-2.0 */

#ifndef SUPPORT_IMAGE_H_
#define SUPPORT_IMAGE_H_

#include "common/cursor.h"
#include "common/util.h"

static inline void image_put_tlv(struct hopseal_writer *w, uint16_t type, size_t len)
{
	hopseal_put_le(w, type, 2);
	hopseal_put_le(w, (uint32_t)len, 2);
	for (size_t i = 0; i < len; i++) {
		hopseal_put_u8(w, 1);
	}
}

/* Writes a labelled image of the right form, which is all that a node needs of its own. */
static inline size_t image_of_no_body(uint8_t *out, size_t size)
{
	const uint32_t label_size = 114;
	const uint32_t header[] = {0x96f3b83d, 0, label_size << 16 | 32, 0, 0, 0, 0, 0};
	struct hopseal_writer w = hopseal_writer_of(out, size);

	for (size_t i = 0; i < HOPSEAL_COUNT(header); i++) {
		hopseal_put_le(&w, header[i], 4);
	}
	hopseal_put_le(&w, label_size << 16 | 0x6908, 4);
	for (uint16_t type = 0xb0; type <= 0xb3; type++) {
		image_put_tlv(&w, type, type == 0xb3 ? 91 : 1);
	}
	hopseal_put_le(&w, 52 << 16 | 0x6907, 4);
	image_put_tlv(&w, 0x10, HOPSEAL_HASH_SIZE);
	hopseal_put(&w, (const uint8_t *)"\x22\x00\x08\x00\x30\x06\x02\x01\x01\x02\x01\x01", 12);
	return w.len;
}

#endif /* SUPPORT_IMAGE_H_ */
