/* SPDX-License-Identifier: Apache-2.0 */

#include "services/update/image.h"

#define MAGIC           0x96f3b83dU
#define MAGIC_PROTECTED 0x6908U
#define MAGIC_OPEN      0x6907U
#define HEADER_SIZE     32U
#define AREA_HEAD_SIZE  4U

#define TLV_SHA256      0x10
#define TLV_ECDSA       0x22
/* The label, from the range that MCUboot leaves to vendors. */
#define TLV_FORMAT      0xb0
#define TLV_APPLICATION 0xb1
#define TLV_BOARD       0xb2
#define TLV_KEY         0xb3

#define FORMAT 1

/* A P-256 SubjectPublicKeyInfo, which ends in the point. */
#define KEY_INFO_SIZE 91U

#define DER_INTEGER  0x02
#define DER_SEQUENCE 0x30

/* Takes one area of TLVs. */
static struct hopseal_span get_area(struct hopseal_reader *r, uint32_t *magic)
{
	uint32_t size;

	*magic = hopseal_get_le(r, 2);
	size = hopseal_get_le(r, 2);
	return hopseal_take(r, size < AREA_HEAD_SIZE ? 0 : size - AREA_HEAD_SIZE);
}

/* The first value of a type, or an empty one. */
static struct hopseal_span find(struct hopseal_span area, uint32_t wanted)
{
	struct hopseal_reader r = hopseal_reader_of(area);

	while (r.left > 0 && !r.failed) {
		uint32_t type = hopseal_get_le(&r, 2);
		struct hopseal_span value = hopseal_take(&r, hopseal_get_le(&r, 2));

		if (type == wanted) {
			return value;
		}
	}
	return hopseal_span_of(NULL, 0);
}

static bool is_name(struct hopseal_span name)
{
	return name.len > 0 && name.len <= HOPSEAL_LABEL_MAX;
}

/* The label counts only among the protected TLVs, which the signature covers. */
static bool get_fields(struct hopseal_span label, struct hopseal_span open,
		       struct hopseal_image *image)
{
	struct hopseal_span format = find(label, TLV_FORMAT);
	struct hopseal_span key = find(label, TLV_KEY);
	struct hopseal_span digest = find(open, TLV_SHA256);

	image->application = find(label, TLV_APPLICATION);
	image->board = find(label, TLV_BOARD);
	image->signature = find(open, TLV_ECDSA);
	if (format.len != 1 || format.data[0] != FORMAT || key.len != KEY_INFO_SIZE ||
	    digest.len != HOPSEAL_HASH_SIZE) {
		return false;
	}
	image->digest = digest.data;
	image->key = &key.data[KEY_INFO_SIZE - HOPSEAL_FULL_POINT_SIZE];
	return is_name(image->application) && is_name(image->board);
}

enum hopseal_verdict hopseal_image_parse(struct hopseal_span bytes, struct hopseal_image *image)
{
	struct hopseal_reader r = hopseal_reader_of(bytes);
	bool known = hopseal_get_le(&r, 4) == MAGIC;
	struct hopseal_span label;
	struct hopseal_span open;
	uint32_t header_size;
	uint32_t label_size;
	uint32_t body_size;
	uint32_t magics[2];

	(void)hopseal_take(&r, 4);
	header_size = hopseal_get_le(&r, 2);
	label_size = hopseal_get_le(&r, 2);
	body_size = hopseal_get_le(&r, 4);
	known &= hopseal_get_le(&r, 4) == 0;
	image->version.major = hopseal_get_u8(&r);
	image->version.minor = hopseal_get_u8(&r);
	image->version.revision = (uint16_t)hopseal_get_le(&r, 2);
	image->version.build = hopseal_get_le(&r, 4);
	if (!known || (!r.failed && (header_size < HEADER_SIZE || label_size == 0))) {
		return HOPSEAL_IMAGE_UNSUPPORTED;
	}

	r = hopseal_reader_of(bytes);
	(void)hopseal_take(&r, header_size);
	(void)hopseal_take(&r, body_size);
	label = get_area(&r, &magics[0]);
	image->covered = hopseal_span_of(bytes.data, bytes.len - r.left);
	open = get_area(&r, &magics[1]);
	if (r.failed || bytes.len < HEADER_SIZE) {
		return HOPSEAL_IMAGE_TRUNCATED;
	}
	if (magics[0] != MAGIC_PROTECTED || magics[1] != MAGIC_OPEN ||
	    label.len + AREA_HEAD_SIZE != label_size) {
		return HOPSEAL_IMAGE_ALTERED;
	}
	return get_fields(label, open, image) ? HOPSEAL_IMAGE_GOOD : HOPSEAL_IMAGE_UNSUPPORTED;
}

static bool is_same(struct hopseal_span a, struct hopseal_span b)
{
	return a.len == b.len && memcmp(a.data, b.data, a.len) == 0;
}

static uint64_t rank_of(const struct hopseal_version *v)
{
	return (uint64_t)v->major << 56 | (uint64_t)v->minor << 48 | (uint64_t)v->revision << 32 |
	       v->build;
}

enum hopseal_verdict hopseal_image_judge(const struct hopseal_image *image,
					 const struct hopseal_image *running)
{
	uint8_t digest[HOPSEAL_HASH_SIZE];

	if (hopseal_sha256(&image->covered, 1, digest) != 0 ||
	    memcmp(digest, image->digest, sizeof(digest)) != 0) {
		return HOPSEAL_IMAGE_ALTERED;
	}
	if (memcmp(image->key, running->key, HOPSEAL_FULL_POINT_SIZE) != 0) {
		return HOPSEAL_IMAGE_FOREIGN;
	}
	if (!is_same(image->board, running->board)) {
		return HOPSEAL_IMAGE_OTHER_BOARD;
	}
	if (!is_same(image->application, running->application)) {
		return HOPSEAL_IMAGE_OTHER_APPLICATION;
	}
	return rank_of(&image->version) > rank_of(&running->version) ? HOPSEAL_IMAGE_GOOD
								     : HOPSEAL_IMAGE_OLDER;
}

static struct hopseal_span get_der(struct hopseal_reader *r, uint8_t tag)
{
	hopseal_require(r, hopseal_get_u8(r) == tag);
	return hopseal_take(r, hopseal_get_u8(r));
}

static void get_scalar(struct hopseal_reader *r, uint8_t out[HOPSEAL_SCALAR_SIZE])
{
	struct hopseal_reader number = hopseal_reader_of(get_der(r, DER_INTEGER));

	if (number.left > HOPSEAL_SCALAR_SIZE) {
		hopseal_require(r, hopseal_get_u8(&number) == 0);
	}
	hopseal_require(r, number.left > 0 && number.left <= HOPSEAL_SCALAR_SIZE);
	if (!r->failed) {
		hopseal_get(&number, &out[HOPSEAL_SCALAR_SIZE - number.left], number.left);
	}
}

void hopseal_image_make_job(const struct hopseal_image *image, struct hopseal_curve_job *job)
{
	struct hopseal_reader der = hopseal_reader_of(image->signature);
	struct hopseal_reader pair = hopseal_reader_of(get_der(&der, DER_SEQUENCE));

	/* A half that is malformed stays zero, which never verifies. */
	job->op = HOPSEAL_CURVE_VERIFY;
	memcpy(job->point, image->key, sizeof(job->point));
	memcpy(job->digest, image->digest, sizeof(job->digest));
	get_scalar(&pair, job->signature);
	get_scalar(&pair, &job->signature[HOPSEAL_SCALAR_SIZE]);
}

const char *hopseal_verdict_name(enum hopseal_verdict verdict)
{
	static const char *const names[] = {
		[HOPSEAL_IMAGE_GOOD] = "good",
		[HOPSEAL_IMAGE_TRUNCATED] = "truncated",
		[HOPSEAL_IMAGE_UNSUPPORTED] = "unsupported",
		[HOPSEAL_IMAGE_ALTERED] = "altered",
		[HOPSEAL_IMAGE_FOREIGN] = "foreign",
		[HOPSEAL_IMAGE_OTHER_BOARD] = "other_board",
		[HOPSEAL_IMAGE_OTHER_APPLICATION] = "other_application",
		[HOPSEAL_IMAGE_OLDER] = "older",
		[HOPSEAL_IMAGE_TOO_BIG] = "too_big",
	};

	return names[verdict];
}
