# A front for the presets in CMakePresets.json, which also installs what they need.

# File by file, so that an edit costs seconds. ON takes each module as one: faster from nothing.
export JOBWARDEN_UNITY ?= OFF

.PHONY: build demo test bench gpu-check-kit gpu-check archive rpm clean

build:
	@scripts/install-packages build
	@cmake --preset release --log-level=WARNING >/dev/null
	@cmake --build --preset release

demo: build
	@rm -rf build/demo
	@echo
	@echo "Training a small network. The GPU temperatures are SIMULATED: 60 °C, 92 °C from"
	@echo "second 3, 70 °C from second 6. The job, its checkpoint and the metrics are real."
	@echo
	@PYTHONPATH=python PYTHONDONTWRITEBYTECODE=1 build/jobwarden run \
	    --simulate-temperature 0:60,3:92,6:70 --checkpoint-dir build/demo \
	    -- python3 examples/train_numbers.py
	@echo
	@echo "See it again with: build/jobwarden report last"
	@echo "To see it in a browser, open the address that this prints: build/jobwarden serve"

test:
	@scripts/install-packages build test
	@cmake --preset test --log-level=WARNING >/dev/null
	@cmake --build --preset test
	ctest --preset test

# BENCH="aggregate guard" runs only those.
bench:
	@scripts/install-packages build test bench
	@bench/get-peers
	@cmake --preset test --log-level=WARNING >/dev/null
	@cmake --build --preset test --target jobwarden jobwarden-bench software_pmu fake_nvml
	@PYTHONDONTWRITEBYTECODE=1 /usr/bin/python3 bench/run.py $(BENCH)

# The folder build/gpu-check can be copied to the machine that has the GPU.
gpu-check-kit: build
	@scripts/pack-gpu-check build/jobwarden build/gpu-check

gpu-check: gpu-check-kit
	@build/gpu-check/gpu-check

# conda-forge's compiler and libraries, with the glibc of RHEL 8.
ARCHIVE_ENV ?= build-archive/environment
ARCHIVE_BUILD ?= build-archive/build
DIST ?= dist
in_archive_env = micromamba run --prefix "$(abspath $(ARCHIVE_ENV))"

build-archive/environment: environment.yml
	@rm -rf build-archive
	@micromamba create --quiet --yes --prefix "$(abspath $@)" --file $< sysroot_linux-64=2.28 \
	    || { rm -rf $@; exit 1; }

archive: $(ARCHIVE_ENV)
	@$(in_archive_env) cmake --preset release -B "$(ARCHIVE_BUILD)" --log-level=WARNING \
	    -DCMAKE_UNITY_BUILD=ON $(ARCHIVE_OPTIONS) >/dev/null
	@$(in_archive_env) cmake --build "$(ARCHIVE_BUILD)"
	@$(in_archive_env) python -B packaging/archive/pack.py "$(ARCHIVE_BUILD)" "$(DIST)"

rpm: archive
	@scripts/install-packages rpm
	@packaging/rpm/from-archive "$$(ls -t "$(DIST)"/jobwarden-*-linux-*.tar.gz | head -n 1)"

clean:
	rm -rf build build-archive build-sanitize
