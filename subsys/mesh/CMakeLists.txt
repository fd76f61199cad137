# SPDX-License-Identifier: Apache-2.0

hopseal_sources(
  beacons.c forward.c fragments.c hints.c lowpan.c mesh.c neighbors.c parent.c queue.c routes.c
)
