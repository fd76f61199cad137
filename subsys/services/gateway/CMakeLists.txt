# SPDX-License-Identifier: Apache-2.0

hopseal_sources_ifdef(CONFIG_HOPSEAL_GATEWAY
  framing.c gateway.c inbound.c outbound.c spread.c stream.c
)
