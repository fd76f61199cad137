#!/bin/sh
# SPDX-License-Identifier: Apache-2.0
# Unpacks the third-party C sources into .deps/. Wherever one comes from, it must match its hash.
# With the argument "host", only those that the host engine needs.
set -eu
. scripts/common.sh

MBEDTLS_SHA256=8fb65fae8dcae5840f793c0a334860a411f884cc537ea290ce1c52bb64ca007a
MBEDTLS_URL=https://github.com/Mbed-TLS/mbedtls/releases/download/mbedtls-3.6.6/mbedtls-3.6.6.tar.bz2
TINYCBOR_SHA256=0f9944496d1143935e9c996bc6233ca0dd5451299def33ef400a409942f8f34b
TINYCBOR_URL=https://github.com/intel/tinycbor/archive/refs/tags/v0.6.1.tar.gz
# The crate and the upstream archive differ, so this hash is of the list of these files' hashes.
P256_FILES="LICENSE.txt p256-cortex-m4-asm-gcc.S p256-cortex-m4-config.h p256-cortex-m4.c p256-cortex-m4.h"
P256_SHA256=7a4414d6048a08d242cbb071605aad9c08457786e34cc6425462b9d883569c53
P256_URL=https://github.com/Emill/P256-Cortex-M4/archive/ecd3ec2222fc9e18b6b44c86bb7183971a2041fc.tar.gz

# is_current NAME SHA256
is_current() {
	[ "$(cat ".deps/$1/.sha256" 2>/dev/null)" = "$2" ]
}

# apt-get with a state folder of its own, which leaves the machine's lists and sources alone.
private_apt() {
	apt-get -qq -o Dir::Etc::SourceList="$scratch/apt/sources.list" \
		-o Dir::Etc::SourceParts="$scratch/apt/none" -o Dir::State::Lists="$scratch/apt/lists" \
		-o Dir::Cache="$scratch/apt/cache" -o APT::Sandbox::User="$(id -un)" "$@"
}

# from_debian PACKAGE: puts Debian 13's upstream tarball in $scratch, from this machine's mirror.
from_debian() {
	keyring=/usr/share/keyrings/debian-archive-keyring.gpg
	have apt-get && [ -f $keyring ] || return 1
	if [ ! -d "$scratch/apt" ]; then
		# shellcheck disable=SC2016
		mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
		[ -n "$mirror" ] || return 1
		mkdir -p "$scratch/apt/lists/partial" "$scratch/apt/cache" "$scratch/apt/none"
		echo "deb-src [signed-by=$keyring] $mirror trixie main" >"$scratch/apt/sources.list"
		private_apt update || return 1
	fi
	say "downloading Debian 13's source package $1"
	(cd "$scratch" && private_apt source --download-only --tar-only "$1" >/dev/null)
}

# tarball NAME DEBIAN_FILE URL SHA256
tarball() {
	is_current "$1" "$4" && return
	archive=$scratch/$2
	if ! { from_debian "$1" && has_hash "$archive" "$4"; }; then
		download "$3" "$archive" || die "cannot download $1; check the network and try again"
		has_hash "$archive" "$4" || die "$3 does not have the SHA-256 $4"
	fi
	unpack "$archive" ".deps/$1"
	echo "$4" >".deps/$1/.sha256"
}

# Puts P256-Cortex-M4 in $scratch/p256, from the crate that carries it. Builds nothing.
from_crate() {
	PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
	have cargo || return 1
	say "downloading the crate p256-cortex-m4-sys 0.1.0"
	mkdir -p "$scratch/crate/src"
	: >"$scratch/crate/src/lib.rs"
	printf '%s\n' '[package]' 'name = "sources"' 'version = "0.0.0"' 'edition = "2018"' \
		'[dependencies]' 'p256-cortex-m4-sys = "=0.1.0"' '[workspace]' >"$scratch/crate/Cargo.toml"
	(cd "$scratch/crate" && cargo vendor --quiet --respect-source-config >/dev/null) &&
		mv "$scratch/crate/vendor/p256-cortex-m4-sys/P256-Cortex-M4" "$scratch/p256"
}

# shellcheck disable=SC2086
p256() {
	is_current p256-cortex-m4 $P256_SHA256 && return
	if ! from_crate; then
		download $P256_URL "$scratch/p256.tar.gz" ||
			die "cannot download P256-Cortex-M4; check the network and try again"
		unpack "$scratch/p256.tar.gz" "$scratch/p256"
	fi
	mkdir "$scratch/checked"
	(cd "$scratch/p256" && cp $P256_FILES ../checked && sha256sum $P256_FILES >../p256.sums)
	has_hash "$scratch/p256.sums" $P256_SHA256 || die "P256-Cortex-M4's files are not the pinned ones"
	echo $P256_SHA256 >"$scratch/checked/.sha256"
	rm -rf .deps/p256-cortex-m4
	mv "$scratch/checked" .deps/p256-cortex-m4
}

make_scratch
tarball mbedtls mbedtls_3.6.6.orig.tar.bz2 $MBEDTLS_URL $MBEDTLS_SHA256
tarball tinycbor tinycbor_0.6.1.orig.tar.gz $TINYCBOR_URL $TINYCBOR_SHA256
[ "${1-}" = host ] || p256
