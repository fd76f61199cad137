# SPDX-License-Identifier: Apache-2.0

hopseal_sources_ifdef(CONFIG_HOPSEAL_VALUES
  coap.c manage.c orders.c oscore.c reports.c samples.c senml.c session.c table.c values.c
)
if(CONFIG_HOPSEAL_VALUES)
  hopseal_sources_ifdef(CONFIG_HOPSEAL_ORDERS census.c)
endif()
