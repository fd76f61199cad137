# SPDX-License-Identifier: Apache-2.0

hopseal_sources_ifdef(CONFIG_HOPSEAL_UPDATE
  fetch.c image.c install.c offer.c pages.c serve.c update.c
)
