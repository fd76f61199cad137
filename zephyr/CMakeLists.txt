# SPDX-License-Identifier: Apache-2.0

if(NOT CONFIG_HOPSEAL)
  return()
endif()

get_filename_component(HOPSEAL_ROOT "${CMAKE_CURRENT_LIST_DIR}/.." ABSOLUTE)

include("${CMAKE_CURRENT_LIST_DIR}/third_party.cmake")

zephyr_include_directories("${HOPSEAL_ROOT}/include")

zephyr_library_named(hopseal)
zephyr_library_include_directories("${HOPSEAL_ROOT}/subsys" "${HOPSEAL_ROOT}/port/zephyr")
zephyr_library_link_libraries(hopseal_third_party)

include("${HOPSEAL_ROOT}/cmake/sources.cmake")
add_subdirectory("${HOPSEAL_ROOT}/subsys" subsys)
add_subdirectory("${HOPSEAL_ROOT}/port/zephyr" port)

include("${CMAKE_CURRENT_LIST_DIR}/mbedtls.cmake")

include("${HOPSEAL_ROOT}/cmake/speed.cmake")
hopseal_optimise_for_speed(
  "${ZEPHYR_MBEDTLS_MODULE_DIR}/library" mbedTLSBase "${HOPSEAL_TINYCBOR_DIR}/src"
)

if(CONFIG_HOPSEAL_UPDATE)
  include("${CMAKE_CURRENT_LIST_DIR}/label.cmake")
endif()
