#!/bin/sh
# SPDX-License-Identifier: Apache-2.0
# Installs the Debian or Ubuntu packages that are missing for each GROUP: build, test or lint.
set -eu
. scripts/common.sh

missing=

# need PACKAGES COMMAND...: the packages are missing if the command fails.
need() {
	packages=$1
	shift
	"$@" >/dev/null 2>&1 || missing="$missing $packages"
}

# compiles HEADER COMPILER...
compiles() {
	header=$1
	shift
	printf '#include <%s>\n' "$header" | "$@" -E -x c -
}

# Debian puts it in a folder that only root has on its path.
has_mosquitto() {
	have mosquitto || test -x /usr/sbin/mosquitto
}

has_sanitizers() {
	find "$(clang -print-resource-dir)/lib/" -name 'libclang_rt.asan*' | grep -q .
}

for group in "$@"; do
	case $group in
	build)
		need "python3 python3-venv" "${PYTHON:-python3}" -c 'import ensurepip, venv'
		need "gcc libc6-dev" compiles stdio.h cc
		need cmake have cmake
		need ninja-build have ninja
		need "curl ca-certificates" have curl
		need bzip2 have bzip2
		need gcc-arm-none-eabi have arm-none-eabi-gcc
		need picolibc-arm-none-eabi compiles string.h arm-none-eabi-gcc --specs=picolibc.specs
		;;
	test)
		need clang have clang
		need libclang-rt-dev has_sanitizers
		need libcmocka-dev compiles cmocka.h cc
		need tshark have tshark
		need mosquitto has_mosquitto
		need mosquitto-clients have mosquitto_pub
		need spin have spin
		need gdb-multiarch have gdb-multiarch
		need iproute2 have ip
		need iputils-ping have ping
		need libcoap3-bin have coap-client-notls
		;;
	lint)
		need clang-format have clang-format
		need clang-tidy have clang-tidy
		;;
	*)
		die "there is no package group '$group'"
		;;
	esac
done
[ -n "$missing" ] || exit 0

have apt-get || die "install your system's equivalents of these Debian packages:$missing"
if [ "$(id -u)" -eq 0 ]; then
	as_root='env'
elif have sudo; then
	as_root='sudo env'
else
	die "as root, run: apt-get install$missing"
fi

say "installing with apt-get:$missing"
# One unreachable third-party repository fails the update, but need not stop the install.
$as_root apt-get -qq update || say "some package lists could not be updated"
# Where clang's runtime has no package of its own (Ubuntu 22.04), clang brings it.
apt-cache show libclang-rt-dev >/dev/null 2>&1 || missing=$(echo "$missing" | sed 's/ libclang-rt-dev//')
# shellcheck disable=SC2086
$as_root DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 install \
	--no-install-recommends $missing >/dev/null || die "apt-get could not install:$missing"
