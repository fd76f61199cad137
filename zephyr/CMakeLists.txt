# SPDX-License-Identifier: Apache-2.0

if(NOT CONFIG_HOPSEAL)
  return()
endif()

get_filename_component(HOPSEAL_ROOT "${CMAKE_CURRENT_LIST_DIR}/.." ABSOLUTE)

include("${CMAKE_CURRENT_LIST_DIR}/third_party.cmake")

zephyr_include_directories("${HOPSEAL_ROOT}/include")

zephyr_library_named(hopseal)
zephyr_library_include_directories("${HOPSEAL_ROOT}/subsys")
zephyr_library_link_libraries(mbedTLS hopseal_third_party)

function(hopseal_sources)
  list(TRANSFORM ARGN PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
  target_sources(hopseal PRIVATE ${ARGN})
endfunction()

function(hopseal_sources_ifdef option)
  if(${option})
    hopseal_sources(${ARGN})
  endif()
endfunction()

add_subdirectory("${HOPSEAL_ROOT}/subsys" subsys)
add_subdirectory("${HOPSEAL_ROOT}/port/zephyr" port)
