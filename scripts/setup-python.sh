#!/bin/sh
# SPDX-License-Identifier: Apache-2.0
# Makes .venv with the hopseal command, again whenever pyproject.toml changes or the checkout moves.
set -eu
. scripts/common.sh

python=${PYTHON:-python3}
wanted="$PWD $(sha256sum <pyproject.toml)"
if [ -x .venv/bin/python ] && [ "$(cat .venv/.installed 2>/dev/null)" = "$wanted" ]; then
	exit 0
fi

"$python" -c 'import sys; sys.exit(sys.version_info < (3, 10))' ||
	die "$python is older than 3.10; name a newer one with make PYTHON=..."
say "installing the hopseal command and the Python packages in pyproject.toml into .venv"
"$python" -m venv --clear .venv
.venv/bin/pip install --quiet --disable-pip-version-check --editable '.[dev]' ||
	die "pip could not install the Python packages; see its message above"
echo "$wanted" >.venv/.installed
