# SPDX-License-Identifier: Apache-2.0

cmake_minimum_required(VERSION 3.20)

# West finds the module only if its manifest names this checkout.
list(APPEND EXTRA_ZEPHYR_MODULES "${CMAKE_CURRENT_LIST_DIR}/../..")

find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(dtls LANGUAGES C)

if(CONFIG_SAMPLE_PSK STREQUAL "")
  message(WARNING "CONFIG_SAMPLE_PSK is empty, so this image will only route: see docs/crypto.md")
endif()

target_sources(app PRIVATE src/collector.c src/dtls.c src/main.c src/sensor.c)
