# SPDX-License-Identifier: Apache-2.0
#
# The sensor application for Zephyr. The module that it uses is in zephyr/.

cmake_minimum_required(VERSION 3.20)

# West finds the module only if its manifest names this checkout.
list(APPEND EXTRA_ZEPHYR_MODULES "${CMAKE_CURRENT_LIST_DIR}")

find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(hopseal_sensor LANGUAGES C)

include(app/CMakeLists.txt)

target_sources(app PRIVATE ${APP_SOURCES} app/src/main.c app/src/printer.c)
target_sources(app PRIVATE app/src/signing_thread.c app/src/thermometer.c)
target_sources_ifdef(CONFIG_SHELL app PRIVATE app/src/shell.c)
target_sources_ifdef(CONFIG_APP_STACK_REPORT app PRIVATE app/src/stacks.c)
target_include_directories(app PRIVATE subsys)
target_link_libraries(app PRIVATE hopseal_third_party)
