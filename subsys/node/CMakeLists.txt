# SPDX-License-Identifier: Apache-2.0

hopseal_sources(enrol.c manage.c node.c receive.c reporter.c settings.c sleep.c transmit.c)
