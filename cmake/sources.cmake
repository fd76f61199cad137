# SPDX-License-Identifier: Apache-2.0
#
# How each folder adds its files to the library hopseal, with Zephyr or without.

function(hopseal_sources)
  list(TRANSFORM ARGN PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
  target_sources(hopseal PRIVATE ${ARGN})
endfunction()

function(hopseal_sources_ifdef option)
  if(${option})
    hopseal_sources(${ARGN})
  endif()
endfunction()
