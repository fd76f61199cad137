# SPDX-License-Identifier: Apache-2.0

add_executable(link_rig rig.c)
target_link_libraries(link_rig PRIVATE hopseal_support)
