/* SPDX-License-Identifier: Apache-2.0 */

/**
 * @file
 * @brief Give a node an identity whose private key never leaves it, and take one away.
 *
 * Each call needs hopseal_node_start() to have been called, whatever it returned. The two
 * enrolment calls run one curve job on the caller's stack, and return when it has ended.
 */

#ifndef HOPSEAL_ENROL_H_
#define HOPSEAL_ENROL_H_

#include <hopseal/node.h>
#include <hopseal/store.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The longest grant. */
#define HOPSEAL_GRANT_MAX_SIZE 384

/**
 * @brief Make a key pair on an unprovisioned node. It stays in RAM until it is replaced or stored.
 *
 * @retval -EEXIST The node has an identity, even a damaged one, or has run since it last started.
 * @retval -EIO The entropy source or the flash failed.
 */
int hopseal_node_enrol_begin(struct hopseal_node *node, uint8_t public_key[HOPSEAL_POINT_SIZE]);

/**
 * @brief Store the key with what the authority granted. The node joins when it next starts.
 *
 * A grant is the CBOR array [1, credential, authority's public key, channel, PAN ID, settings].
 * The key is uncompressed.
 * After a refused grant the key is kept for another.
 *
 * @retval -ENODATA No key has been made.
 * @retval -EMSGSIZE The grant is too long.
 * @retval -EBADMSG It is malformed.
 * @retval -ERANGE A setting is beyond what this build allows.
 * @retval -EACCES The credential is for another key, or the authority did not sign it.
 * @retval -EEXIST, -EIO As for hopseal_node_enrol_begin().
 */
int hopseal_node_enrol_finish(struct hopseal_node *node, const uint8_t *grant, size_t len);

/**
 * @brief As hopseal_node_enrol_finish(), and store a revocation list before the identity.
 *
 * The node then never runs without the list. A @p list_len of 0 means none.
 *
 * @retval -EBADMSG The grant or the list is malformed.
 * @retval -EACCES As for the credential, or the authority did not sign the list.
 */
int hopseal_node_enrol_finish_with_list(struct hopseal_node *node, const uint8_t *grant, size_t len,
					const uint8_t *list, size_t list_len);

/**
 * @brief For a port's load of HOPSEAL_RECORD_REVOCATIONS: take the factory's list if it is newer.
 *
 * A factory cannot reach the place where a port keeps the list, so it writes that record to the
 * second page of the identity. Whichever list is given, the node verifies it.
 *
 * @param identity The offset of the identity's two pages.
 * @param load The port's own load, which is given @p ctx.
 * @return What the port's load is to return.
 */
int hopseal_enrol_load_list(const struct hopseal_flash *flash, uint32_t identity,
			    int (*load)(void *ctx, enum hopseal_record record, uint8_t *out,
					size_t size),
			    void *ctx, uint8_t *out, size_t size);

/**
 * @brief Stop the node and erase its identity, settings and revocation list, in that order.
 *
 * Reboot afterwards. Its credential stays valid until it is revoked.
 *
 * @return 0, -EBUSY from inside one of the node's callbacks, or the flash's error.
 */
int hopseal_node_factory_reset(struct hopseal_node *node);

#ifdef __cplusplus
}
#endif

#endif /* HOPSEAL_ENROL_H_ */
