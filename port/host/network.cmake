# SPDX-License-Identifier: Apache-2.0
#
# The library hopseal_network: the host port and the application, over the target hopseal.

include(${HOPSEAL_ROOT}/app/CMakeLists.txt)

set(host_sources
  air.c alloc.c channel.c curve_cache.c flash.c frame.c links.c medium.c network.c node.c paths.c
  queue.c radio.c serial.c slots.c supply.c
)
list(TRANSFORM host_sources PREPEND ${CMAKE_CURRENT_LIST_DIR}/)

add_library(hopseal_network STATIC ${host_sources})
app_add_to(hopseal_network)
target_include_directories(hopseal_network PUBLIC ${CMAKE_CURRENT_LIST_DIR})
target_link_libraries(hopseal_network PUBLIC hopseal m)
# Fused multiply-adds round differently, and a seed must give one result on every CPU.
target_compile_options(hopseal_network PRIVATE -ffp-contract=off)
