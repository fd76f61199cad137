/* SPDX-License-Identifier: Apache-2.0 */

/* The services that this image has. Each is a struct hopseal_component with a state of its own. */

#ifndef HOPSEAL_SERVICES_SERVICES_H_
#define HOPSEAL_SERVICES_SERVICES_H_

#include <hopseal/device.h>

/* A service that is in the image gives X(name): hopseal_NAME_component and struct hopseal_NAME. */

#ifdef CONFIG_HOPSEAL_SIGNED_READINGS
#include "services/signing/signing.h"
#define HOPSEAL_WITH_SIGNING(X) X(signing)
#else
#define HOPSEAL_WITH_SIGNING(X)
#endif

#ifdef CONFIG_HOPSEAL_READINGS
#include "services/readings/readings.h"
#define HOPSEAL_WITH_READINGS(X) X(readings)
#else
#define HOPSEAL_WITH_READINGS(X)
#endif

#ifdef CONFIG_HOPSEAL_TRAFFIC
#include "services/traffic/traffic.h"
#define HOPSEAL_WITH_TRAFFIC(X) X(traffic_test)
#else
#define HOPSEAL_WITH_TRAFFIC(X)
#endif

#ifdef CONFIG_HOPSEAL_GATEWAY
#include "services/gateway/gateway.h"
#define HOPSEAL_WITH_GATEWAY(X) X(gateway)
#else
#define HOPSEAL_WITH_GATEWAY(X)
#endif

#ifdef CONFIG_HOPSEAL_VALUES
#include "services/values/values.h"
#define HOPSEAL_WITH_VALUES(X) X(values)
#else
#define HOPSEAL_WITH_VALUES(X)
#endif

#ifdef CONFIG_HOPSEAL_UPDATE
#include "services/update/update.h"
#define HOPSEAL_WITH_UPDATE(X) X(update)
#else
#define HOPSEAL_WITH_UPDATE(X)
#endif

/* Of two on one port, the first is offered a datagram first. */
#define HOPSEAL_IMAGE_SERVICES(X)                                                                  \
	HOPSEAL_WITH_SIGNING(X)                                                                    \
	HOPSEAL_WITH_READINGS(X)                                                                   \
	HOPSEAL_WITH_TRAFFIC(X)                                                                    \
	HOPSEAL_WITH_GATEWAY(X) HOPSEAL_WITH_VALUES(X) HOPSEAL_WITH_UPDATE(X)

#define HOPSEAL_SERVICE_INDEX(name) HOPSEAL_SERVICE_INDEX_##name,
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member. */
#define HOPSEAL_SERVICE_STATE(name) struct hopseal_##name name;

enum {
	HOPSEAL_IMAGE_SERVICES(HOPSEAL_SERVICE_INDEX) HOPSEAL_SERVICE_COUNT
};

struct hopseal_services {
	HOPSEAL_IMAGE_SERVICES(HOPSEAL_SERVICE_STATE)
	/* C has no empty struct. */
	uint8_t end;
};

/* index is below HOPSEAL_SERVICE_COUNT. */
const struct hopseal_component *hopseal_services_component(size_t index);
void *hopseal_services_state(struct hopseal_services *services, size_t index);

#endif /* HOPSEAL_SERVICES_SERVICES_H_ */
