# SPDX-License-Identifier: Apache-2.0

hopseal_sources(device.c printer.c thermometer.c)
hopseal_sources_ifdef(CONFIG_NET_SOCKETS sockets.c)
hopseal_sources_ifdef(CONFIG_HOPSEAL_GATEWAY link.c)
hopseal_sources_ifdef(CONFIG_HOPSEAL_BOARD_VALUES board.c)
hopseal_sources_ifdef(CONFIG_HOPSEAL_SENSOR_VALUES sensors.c)
hopseal_sources_ifdef(CONFIG_HOPSEAL_UPDATE slots.c)
hopseal_sources_ifdef(CONFIG_HOPSEAL_WORKER worker.c)
hopseal_sources_ifdef(CONFIG_HOPSEAL_SHELL shell.c)
hopseal_sources_ifdef(CONFIG_HOPSEAL_STACK_REPORT stacks.c)

zephyr_linker_sources(SECTIONS commands.ld)
zephyr_iterable_section(NAME hopseal_command KVMA RAM_REGION GROUP RODATA_REGION)

# The old USB stack's buffer is a Kconfig option, which the new one ignores.
dt_chosen(console PROPERTY "zephyr,console")
if(CONFIG_USBD_CDC_ACM_CLASS AND DEFINED console)
  dt_prop(fifo_size PATH "${console}" PROPERTY "tx-fifo-size")
  if(DEFINED fifo_size AND fifo_size LESS 4096)
    message(WARNING
      "CONFIG_USB_CDC_ACM_RINGBUF_SIZE does not apply to this USB stack, and the console has a "
      "buffer of ${fifo_size} bytes, in which a long line can be cut. Give ${console} "
      "tx-fifo-size = <4096> in the devicetree."
    )
  endif()
endif()

if(CONFIG_SHELL_BACKEND_SERIAL AND NOT CONFIG_SHELL_PROMPT_CHANGE)
  message(WARNING
    "Without CONFIG_SHELL_PROMPT_CHANGE, Hopseal cannot tell when the shell is busy, and the shell "
    "may drop a JSON line uncounted."
  )
endif()
