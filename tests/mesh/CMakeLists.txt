# SPDX-License-Identifier: Apache-2.0

add_library(mesh_graph STATIC dozers.c forger.c graph.c tree.c)
target_link_libraries(mesh_graph PUBLIC hopseal_support)

file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.c)
foreach(source ${sources})
  string(REGEX REPLACE "^test_(.*)\\.c$" "mesh_\\1" program ${source})
  target_link_libraries(${program} PRIVATE mesh_graph)
endforeach()

add_executable(mesh_outages_sleeping test_outages.c)
target_compile_definitions(mesh_outages_sleeping PRIVATE SLEEPING_ROUTERS=1)
target_link_libraries(mesh_outages_sleeping PRIVATE mesh_graph)
add_test(NAME mesh/outages_sleeping COMMAND mesh_outages_sleeping)
