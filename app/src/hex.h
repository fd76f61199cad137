/* SPDX-License-Identifier: Apache-2.0 */

#ifndef APP_HEX_H_
#define APP_HEX_H_

#include <stddef.h>
#include <stdint.h>

#include <hopseal/address.h>

/* Returns the number of bytes, -EINVAL unless hex is one or more pairs of digits, or -EMSGSIZE. */
int app_hex_decode(const char *hex, uint8_t *out, size_t size);

/* Reads an EUI-64 with colons, dashes or neither. Returns 0 or -EINVAL. */
int app_hex_address(const char *text, struct hopseal_addr *addr);

#endif /* APP_HEX_H_ */
