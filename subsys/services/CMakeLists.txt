# SPDX-License-Identifier: Apache-2.0

hopseal_sources_ifdef(CONFIG_HOPSEAL_MGMT services.c)

add_subdirectory(gateway)
add_subdirectory(readings)
add_subdirectory(signing)
add_subdirectory(traffic)
add_subdirectory(update)
add_subdirectory(values)
