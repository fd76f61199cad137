#!/bin/sh
# SPDX-License-Identifier: Apache-2.0
# Runs a fuzz target on its seeds and on the inputs in findings/NAME/ that once found a fault.
#   run.sh PROGRAM --runs N      N inputs, from a fixed seed and an empty corpus
#   run.sh PROGRAM --seconds N   for that long, adding to the corpus of earlier such runs
# libFuzzer's own options may follow. A failing input is left in PROGRAM.work/.
set -eu

usage() {
	echo "usage: $0 PROGRAM --runs N | --seconds N [LIBFUZZER_OPTION]..." >&2
	exit 2
}

[ $# -ge 3 ] && [ -x "$1" ] || usage
program=$1 mode=$2 amount=$3
shift 3
# libFuzzer takes 0, and anything that is not a number, to mean no limit on time.
[ "$amount" -gt 0 ] 2>/dev/null || usage
work=$program.work
findings=$(dirname "$0")/findings/${program##*/fuzz_}

case $mode in
--runs)
	corpus=$work/brief
	rm -rf "$corpus"
	# Compared values include addresses, which differ from run to run.
	set -- -runs="$amount" -seed=1 -use_cmp=0 -reload=0 "$@"
	;;
--seconds)
	corpus=$work/corpus
	set -- -max_total_time="$amount" -entropic_scale_per_exec_time=1 "$@"
	;;
*)
	usage
	;;
esac

rm -rf "$work/seeds"
mkdir -p "$corpus" "$work/seeds"
set -- "$@" "$corpus" "$work/seeds"
[ ! -d "$findings" ] || set -- "$@" "$findings"
# With the default threshold, libFuzzer spends half of its time ranking rare features.
HOPSEAL_FUZZ_SEEDS=$work/seeds exec "$program" -max_len=2048 -timeout=60 -print_funcs=0 \
	-entropic_feature_frequency_threshold=8 -print_final_stats=1 -artifact_prefix="$work/" "$@"
