/* SPDX-License-Identifier: Apache-2.0 */

/* An MCUboot image, and the label that Hopseal's build signs into it. */

#ifndef HOPSEAL_SERVICES_UPDATE_IMAGE_H_
#define HOPSEAL_SERVICES_UPDATE_IMAGE_H_

#include <hopseal/curve.h>
#include <hopseal/version.h>

#include "common/cursor.h"

/* The longest name of an application or a board. */
#define HOPSEAL_LABEL_MAX 64

enum hopseal_verdict {
	HOPSEAL_IMAGE_GOOD,
	HOPSEAL_IMAGE_TRUNCATED,
	/* It is no image, or is encrypted or compressed, or has no label. */
	HOPSEAL_IMAGE_UNSUPPORTED,
	HOPSEAL_IMAGE_ALTERED,
	/* It is not signed with the key that signed the running one. */
	HOPSEAL_IMAGE_FOREIGN,
	HOPSEAL_IMAGE_OTHER_BOARD,
	HOPSEAL_IMAGE_OTHER_APPLICATION,
	HOPSEAL_IMAGE_OLDER,
	HOPSEAL_IMAGE_TOO_BIG,
};

/* It points into the bytes that it was parsed from. */
struct hopseal_image {
	struct hopseal_version version;
	/* What the digest and the signature cover. */
	struct hopseal_span covered;
	/* SHA-256, as the image states it. */
	const uint8_t *digest;
	/* In DER. */
	struct hopseal_span signature;
	struct hopseal_span application;
	struct hopseal_span board;
	/* The signer's, as an uncompressed point. */
	const uint8_t *key;
};

/* Checks only the form. Bytes may follow the image. */
enum hopseal_verdict hopseal_image_parse(struct hopseal_span bytes, struct hopseal_image *image);

/* Whether it may replace the running one. If so, the job has yet to verify its signature. */
enum hopseal_verdict hopseal_image_judge(const struct hopseal_image *image,
					 const struct hopseal_image *running);

void hopseal_image_make_job(const struct hopseal_image *image, struct hopseal_curve_job *job);

const char *hopseal_verdict_name(enum hopseal_verdict verdict);

#endif /* HOPSEAL_SERVICES_UPDATE_IMAGE_H_ */
