/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Credentials, revocation lists and identities, written byte by byte from the documented formats
 * and not with the core's encoders, so that a mistake in either shows.
 */

#ifndef SUPPORT_AUTHORITY_H_
#define SUPPORT_AUTHORITY_H_

#include <hopseal/node.h>

#include "flash.h"

/* Large enough for a revocation list that is well past the limit. */
struct blob {
	uint8_t data[1024];
	size_t len;
};

struct key_pair {
	uint8_t scalar[HOPSEAL_SCALAR_SIZE];
	uint8_t point[HOPSEAL_POINT_SIZE];
	uint8_t full_point[HOPSEAL_FULL_POINT_SIZE];
};

struct claims {
	struct hopseal_addr addr;
	uint32_t serial;
	enum hopseal_role role;
	struct key_pair key;
};

struct provisioned_settings {
	bool given[HOPSEAL_SETTING_COUNT];
	int32_t values[HOPSEAL_SETTING_COUNT];
};

struct identity {
	struct key_pair key;
	struct blob credential;
	/* Only its public key is stored. */
	struct key_pair authority;
	uint8_t channel;
	uint16_t pan_id;
	struct provisioned_settings settings;
};

/* The same number always gives the same pair. */
struct key_pair key_pair_of(uint64_t number);

struct blob authority_credential(const struct key_pair *authority, const struct claims *claims);

/* The serials go in as they are given; a valid list has them ascending. */
struct blob authority_revocations(const struct key_pair *authority, uint32_t version,
				  const uint32_t *serials, size_t count);

struct blob identity_record(const struct identity *identity);

/* Erases a record's two pages and puts the record in the first, as provisioning does. */
void flash_provision(struct host_flash_image *image, enum hopseal_record record,
		     const struct blob *content);

#endif /* SUPPORT_AUTHORITY_H_ */
