# SPDX-License-Identifier: Apache-2.0

hopseal_sources(
  builtin.c enrol.c ipv6.c manage.c node.c radio.c receive.c reporter.c service.c settings.c
  storage.c transmit.c
)
hopseal_sources_ifdef(CONFIG_HOPSEAL_PREFIX prefix.c)
