/* SPDX-License-Identifier: Apache-2.0 */

/* Zephyr only: whole lines to the console's UART, from a thread that does the waiting. */

#ifndef APP_PRINTER_H_
#define APP_PRINTER_H_

#include "console.h"

/* Use it with the node locked, which keeps calls from overlapping. */
extern struct app_console app_printer;

#endif /* APP_PRINTER_H_ */
