/* SPDX-License-Identifier: Apache-2.0 */

/*
 * While a gateway is attached, the UART's shell is bypassed: its thread hands over what it reads,
 * and it prints no prompt. A log message may still cut into a frame, which is then sent again.
 */

#include <zephyr/shell/shell.h>
#include <zephyr/shell/shell_uart.h>
#include <zephyr/version.h>

#include "mgmt.h"

/* Zephyr 4.4 gave the bypass a context. */
#if KERNEL_VERSION_NUMBER >= ZEPHYR_VERSION(4, 4, 0)
#define CONTEXT_PARAMETER , void *context
#define CONTEXT_ARGUMENT  , NULL
#else
#define CONTEXT_PARAMETER
#define CONTEXT_ARGUMENT
#endif

static struct hopseal_gateway *gateway(void)
{
	return &hopseal_device_get()->services.gateway;
}

static void bypass(const struct shell *shell, uint8_t *bytes, size_t len CONTEXT_PARAMETER)
{
	hopseal_lock();
	for (size_t i = 0; i < len; i++) {
		hopseal_gateway_input(gateway(), bytes[i]);
	}
	hopseal_unlock();
}

bool hopseal_link_turn(bool printed, const char **frame)
{
	static bool bypassed;
	bool attached = hopseal_gateway_attached(gateway());

	if (printed) {
		hopseal_gateway_frame_sent(gateway());
	}
	if (attached != bypassed) {
		bypassed = attached;
		shell_set_bypass(shell_backend_uart_get_ptr(),
				 attached ? bypass : NULL CONTEXT_ARGUMENT);
	}
	*frame = attached ? hopseal_gateway_frame(gateway()) : NULL;
	return attached;
}
