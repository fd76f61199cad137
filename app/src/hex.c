/* SPDX-License-Identifier: Apache-2.0 */

#include "hex.h"

#include <errno.h>
#include <string.h>

static int hex_value(char digit)
{
	if (digit >= '0' && digit <= '9') {
		return digit - '0';
	}
	if (digit >= 'a' && digit <= 'f') {
		return digit - 'a' + 10;
	}
	return digit >= 'A' && digit <= 'F' ? digit - 'A' + 10 : -EINVAL;
}

int app_hex_decode(const char *hex, uint8_t *out, size_t size)
{
	size_t digits = strlen(hex);
	size_t len = digits / 2;

	if (len == 0 || digits % 2 != 0) {
		return -EINVAL;
	}
	if (len > size) {
		return -EMSGSIZE;
	}
	for (size_t i = 0; i < len; i++) {
		int high = hex_value(hex[2 * i]);
		int low = hex_value(hex[2 * i + 1]);

		if (high < 0 || low < 0) {
			return -EINVAL;
		}
		out[i] = (uint8_t)(high << 4 | low);
	}
	return (int)len;
}

int app_hex_address(const char *text, struct hopseal_addr *addr)
{
	for (size_t i = 0; i < sizeof(addr->bytes); i++) {
		int high;
		int low;

		text += i > 0 && (*text == ':' || *text == '-') ? 1 : 0;
		high = hex_value(text[0]);
		low = high < 0 ? high : hex_value(text[1]);
		if (low < 0) {
			return -EINVAL;
		}
		addr->bytes[i] = (uint8_t)(high << 4 | low);
		text += 2;
	}
	return *text == '\0' ? 0 : -EINVAL;
}
