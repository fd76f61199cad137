# SPDX-License-Identifier: Apache-2.0
#
# Each AREA/test_NAME.c is a cmocka program and the ctest test AREA/NAME, under ASan and UBSan.
# Exit status 77 reports it as skipped. An area's other programs go in its own CMakeLists.txt.

cmake_minimum_required(VERSION 3.20)
project(hopseal_tests C ASM)
enable_testing()

set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
add_compile_options(${sanitizers} -fno-omit-frame-pointer)
add_link_options(${sanitizers})

list(PREPEND EXTRA_CONF_FILE ../port/host/prj.conf)
include(../cmake/standalone.cmake)
include(../port/host/network.cmake)

find_library(CMOCKA_LIBRARY cmocka REQUIRED)
find_path(CMOCKA_INCLUDE_DIR cmocka.h REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(hopseal_support STATIC ${support_sources})
target_include_directories(hopseal_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(hopseal_support SYSTEM PUBLIC ${CMOCKA_INCLUDE_DIR})
target_link_libraries(hopseal_support PUBLIC hopseal_network ${CMOCKA_LIBRARY})

file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c)
foreach(source ${test_sources})
  string(REGEX REPLACE "/test_(.*)\\.c$" "/\\1" name ${source})
  string(REPLACE "/" "_" program ${name})
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE hopseal_support)
  add_test(NAME ${name} COMMAND ${program} WORKING_DIRECTORY ${HOPSEAL_ROOT})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

file(GLOB area_lists CONFIGURE_DEPENDS */CMakeLists.txt)
# That one is a Zephyr application, which twister builds.
list(FILTER area_lists EXCLUDE REGEX "/tests/zephyr/CMakeLists.txt$")
foreach(list ${area_lists})
  get_filename_component(area ${list} DIRECTORY)
  add_subdirectory(${area})
endforeach()
