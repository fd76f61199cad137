/* SPDX-License-Identifier: Apache-2.0 */

#include "crypto/crypto.h"

#include <mbedtls/platform_util.h>

#ifdef MBEDTLS_PLATFORM_ZEROIZE_ALT
typedef uint32_t __attribute__((aligned(1), may_alias)) loose_word;

/*
 * mbedTLS wipes a block or a state some 25 times for each frame, and 300 bytes for each block that
 * it hashes. Its own function calls memset() through a pointer; this one can be inlined, and its
 * stores are volatile. An application's own version replaces it.
 */
__attribute__((weak)) void mbedtls_platform_zeroize(void *buf, size_t len)
{
	volatile loose_word *words = buf;

	for (; len >= 4 * sizeof(*words); len -= 4 * sizeof(*words), words += 4) {
		words[0] = 0;
		words[1] = 0;
		words[2] = 0;
		words[3] = 0;
	}
	for (; len >= sizeof(*words); len -= sizeof(*words), words++) {
		*words = 0;
	}
	while (len > 0) {
		((volatile uint8_t *)words)[--len] = 0;
	}
}
#endif

void hopseal_wipe(void *secret, size_t len)
{
	mbedtls_platform_zeroize(secret, len);
}
