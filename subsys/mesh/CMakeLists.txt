# SPDX-License-Identifier: Apache-2.0

hopseal_sources(
  admission.c beacons.c candidates.c choice.c compress.c discovery.c dozing.c forward.c fragments.c
  header.c hints.c lowpan.c mesh.c multicast.c neighbors.c offer.c pace.c parent.c presence.c
  push_back.c queue.c reports.c routes.c scheduler.c search.c sequence.c
)
hopseal_sources_ifdef(CONFIG_HOPSEAL_ORDERS scan.c)
