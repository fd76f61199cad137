# SPDX-License-Identifier: Apache-2.0
# Everything that needs no west workspace. Each target sets up what it needs, and writes to out/.

PYTHON ?= python3
FIRMWARE ?=
LEAN ?=
FUZZERS ?= radio storage gateway values update parsers curve
FUZZ_SECONDS ?= 600
SCENARIO ?= renode/scenarios/house7.yaml
export PYTHON FIRMWARE LEAN

VENV := .venv/bin
CMAKE := cmake -G Ninja --log-level=WARNING
C_FILES = $(shell find app include port samples subsys tests -name '*.[ch]' 2>/dev/null | sort)

.NOTPARALLEL:
.PHONY: help setup demo test bench fuzz lint format clean bare host unit-tests
.PHONY: build-tools test-tools lint-tools renode check-firmware

help:
	@echo 'make setup    install the tools and sources, and build the simulation images'
	@echo 'make demo     run a multi-hop network in Renode, and write its report'
	@echo 'make test     run every test'
	@echo 'make bench    measure the firmware against its targets and the baseline'
	@echo 'make fuzz     run each fuzz target for 10 minutes'
	@echo 'make lint     check the C and the Python'
	@echo 'make format   format the C and the Python'
	@echo 'make clean    remove out/'
	@echo 'FIRMWARE=path/to/zephyr.elf runs the Renode parts of demo, test and bench on that image.'
	@echo 'SOCKETS_FIRMWARE=, DTLS_FIRMWARE= and RIVAL_FIRMWARE= give test the images of samples/sockets,'
	@echo 'samples/dtls and tests/crypto/zephyr.'
	@echo 'GREENHOUSE_FIRMWARE= and HUMIDITY_FIRMWARE= give test the images of samples/greenhouse and of'
	@echo 'the stock application with samples/humidity.overlay.'
	@echo 'RELEASED_FIRMWARE= gives test the Zephyr image of the last release, to mix with FIRMWARE.'
	@echo 'SYSBUILD= and SYSBUILD_KEY= give test the folder of a build with MCUboot, and its key.'
	@echo 'LEAN=path/to/zephyr.elf gives bench the size of an image built with lean.conf.'

setup: test-tools lint-tools renode bare host

demo: check-firmware renode $(if $(FIRMWARE),build-tools,out/bare/build.ninja)
	@[ -n "$$FIRMWARE" ] || scripts/build-quietly.sh 'the firmware' out/bare
	$(VENV)/hopseal sim "$(SCENARIO)" --out out/demo $(if $(FIRMWARE),--firmware "$$FIRMWARE")

test: check-firmware renode bare host unit-tests
	ctest --test-dir out/tests --output-on-failure --no-tests=error --parallel "$$(nproc)"
	@# One more than there are cores, since the live tests mostly wait for the clock.
	$(VENV)/pytest --numprocesses "$$(($$(nproc) + 1))" --dist loadfile

bench: check-firmware renode out/bench/product out/bench/baseline out/bench/small
	$(VENV)/python -m hopseal.bench out/bench renode/scenarios/office17.yaml out/bench.json \
		$(if $(FIRMWARE),--firmware "$$FIRMWARE") $(if $(LEAN),--lean "$$LEAN")

out/bench/small: BUILD_TYPE = MinSizeRel
out/bench/%: build-tools
	@$(CMAKE) -S port/bare -B $@ --toolchain "$(CURDIR)/cmake/arm-none-eabi.cmake" \
		-DEXTRA_CONF_FILE=bench/$*.conf -DCMAKE_BUILD_TYPE=$(BUILD_TYPE)
	cmake --build $@

fuzz: out/tests/build.ninja
	cmake --build out/tests --target fuzzers
	for name in $(FUZZERS); do \
		tests/fuzz/run.sh "out/tests/fuzz/fuzz_$$name" --seconds "$(FUZZ_SECONDS)" || exit 1; \
	done

lint: lint-tools out/bare/build.ninja out/host/build.ninja out/tests/build.ninja
	@echo clang-format; clang-format --dry-run --Werror $(C_FILES)
	$(VENV)/ruff check .
	$(VENV)/ruff format --check .
	$(VENV)/mypy
	$(VENV)/python scripts/kconfig_reference.py --check
	$(VENV)/python scripts/settings_reference.py --check
	$(VENV)/python scripts/tidy.py out/tests out/host out/bare

format: lint-tools
	@clang-format -i $(C_FILES)
	$(VENV)/ruff check --quiet --fix-only .
	$(VENV)/ruff format .
	$(VENV)/python scripts/kconfig_reference.py
	$(VENV)/python scripts/settings_reference.py

clean:
	rm -rf out

check-firmware:
	@[ -z "$$FIRMWARE" ] || [ -f "$$FIRMWARE" ] || \
		{ echo "error: FIRMWARE=$$FIRMWARE is not a file; west build makes build/zephyr/zephyr.elf" >&2; exit 1; }

bare host: %: out/%/build.ninja
	cmake --build out/$@

unit-tests: out/tests/build.ninja
	cmake --build out/tests

# These always run, so that clang-tidy sees today's list of sources.
out/bare/build.ninja: build-tools
	@$(CMAKE) -S port/bare -B $(@D) --toolchain "$(CURDIR)/cmake/arm-none-eabi.cmake"

out/host/build.ninja: build-tools
	@$(CMAKE) -S port/host -B $(@D)

out/tests/build.ninja: test-tools
	@CC=clang $(CMAKE) -S tests -B $(@D)

build-tools:
	@scripts/setup-packages.sh build
	@scripts/setup-python.sh
	@scripts/setup-sources.sh

test-tools: build-tools
	@scripts/setup-packages.sh test
	@scripts/setup-mbedtls4.sh

lint-tools: test-tools
	@scripts/setup-packages.sh lint

renode: build-tools
	@scripts/setup-renode.sh
