# SPDX-License-Identifier: Apache-2.0

add_library(mesh_graph STATIC forger.c graph.c tree.c)
target_link_libraries(mesh_graph PUBLIC hopseal_support)

file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.c)
foreach(source ${sources})
  string(REGEX REPLACE "^test_(.*)\\.c$" "mesh_\\1" program ${source})
  target_link_libraries(${program} PRIVATE mesh_graph)
endforeach()
