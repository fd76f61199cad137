#!/bin/sh
# SPDX-License-Identifier: Apache-2.0
# build-quietly.sh WHAT FOLDER: builds a CMake folder, with one line of progress unless it fails.
set -eu

printf 'Building %s:' "$1"
rm -f "$2/build.failed"
{ NINJA_STATUS='%f %t ' cmake --build "$2" 2>&1 || : >"$2/build.failed"; } | tee "$2/build.log" | {
	next=20
	while read -r finished total _; do
		case $finished$total in '' | *[!0-9]*) continue ;; esac
		while [ "${total:-0}" -gt 0 ] && [ $((100 * finished / total)) -ge $next ]; do
			printf ' %d%%' $next
			next=$((next + 20))
		done
	done
}
if [ -e "$2/build.failed" ]; then
	echo ' failed'
	cat "$2/build.log" >&2
	exit 1
fi
echo ' done'
