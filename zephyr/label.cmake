# SPDX-License-Identifier: Apache-2.0
#
# Has imgtool sign Hopseal's label into the image: the application, the board and the public key.

function(hopseal_public_key file out)
  execute_process(
    COMMAND "${PYTHON_EXECUTABLE}" "${IMGTOOL}" getpub --key "${file}" --encoding raw
            --output "${CMAKE_CURRENT_BINARY_DIR}/public.der"
    RESULT_VARIABLE failed
  )
  if(failed)
    message(FATAL_ERROR "imgtool cannot read ${file}. `hopseal firmware-key` makes a key.")
  endif()
  file(READ "${CMAKE_CURRENT_BINARY_DIR}/public.der" hex HEX)
  set(${out} "${hex}" PARENT_SCOPE)
endfunction()

string(CONFIGURE "${CONFIG_MCUBOOT_SIGNATURE_KEY_FILE}" key_file)
if(NOT IS_ABSOLUTE "${key_file}" OR NOT EXISTS "${key_file}")
  message(FATAL_ERROR
    "Updates over the air need a signing key, by its absolute path, and \"${key_file}\" is none. "
    "`hopseal firmware-key` makes one, and prints the option that names it."
  )
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${key_file}")
hopseal_public_key("${key_file}" key)
string(LENGTH "${key}" digits)
if(NOT digits EQUAL 182)
  message(FATAL_ERROR "Updates over the air need SB_CONFIG_BOOT_SIGNATURE_TYPE_ECDSA_P256=y.")
endif()

hopseal_public_key("${ZEPHYR_MCUBOOT_MODULE_DIR}/root-ec-p256.pem" example_key)
if(key STREQUAL example_key)
  set(alarm
    "*** THIS IMAGE IS SIGNED WITH THE PUBLIC EXAMPLE KEY OF MCUBOOT. Anyone can sign firmware"
    "for a node that runs it. Run hopseal firmware-key before you deploy one. ***"
  )
  list(JOIN alarm " " alarm)
  message(WARNING "${alarm}")
  set_property(GLOBAL APPEND PROPERTY extra_post_build_commands
    COMMAND "${CMAKE_COMMAND}" -E echo "WARNING: signed with the PUBLIC EXAMPLE KEY of MCUboot"
  )
endif()

string(LENGTH "${CONFIG_HOPSEAL_UPDATE_APPLICATION}" length)
if(length EQUAL 0 OR length GREATER 64)
  message(FATAL_ERROR "Set CONFIG_HOPSEAL_UPDATE_APPLICATION to a name of 1 to 64 bytes.")
endif()
string(HEX "${CONFIG_HOPSEAL_UPDATE_APPLICATION}" application)
string(HEX "${CONFIG_BOARD_TARGET}" board)

# Zephyr reads this when it sets up the signing, which is after the modules and in their parent.
set(CONFIG_MCUBOOT_EXTRA_IMGTOOL_ARGS
  "${CONFIG_MCUBOOT_EXTRA_IMGTOOL_ARGS} --custom-tlv 0xb0 0x01 --custom-tlv 0xb1 0x${application} \
--custom-tlv 0xb2 0x${board} --custom-tlv 0xb3 0x${key}"
  PARENT_SCOPE
)
