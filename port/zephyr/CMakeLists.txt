# SPDX-License-Identifier: Apache-2.0

hopseal_sources(address.c curve_thread.c l2.c lowpan.c radio.c runner.c storage.c supply.c)

# Zephyr keeps 6lo.h among its sources, where its own L2s find it.
target_include_directories(hopseal PRIVATE ${ZEPHYR_BASE}/subsys/net/ip)

if(CONFIG_HOPSEAL_FAST_MEMORY)
  include(../cortex_m/memory.cmake)
  hopseal_fast_memory(hopseal memory_options)
  zephyr_link_libraries(${memory_options})
endif()
