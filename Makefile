# A front for the presets in CMakePresets.json. Each target first installs what it lacks.

PYTHON := /usr/bin/python3
PYTEST := $(PYTHON) -m pytest
MUSTER := build/release/bin/muster
PREFIX ?= /usr/local

# $(call build,PRESET,TARGET,CMAKE OPTIONS)
define build
@cmake --preset $(1) --log-level=WARNING $(3) >/dev/null
cmake --build build/$(1) --target $(2)
endef

.PHONY: all demo test sanitize tsan jitter lint bench soak fuzz install package clean
.NOTPARALLEL:

all:
	@scripts/setup build
	$(call build,release,all)

demo: all build/demo/hello-openmpi build/demo/hello-mpich
	$(MUSTER) -n 4 build/demo/hello-openmpi
	$(MUSTER) -n 4 build/demo/hello-mpich

build/demo/hello-%: examples/hello/hello.c
	@scripts/setup mpi
	@mkdir -p $(@D)
	mpicc.$* -O2 -o $@ $<

# ARGS goes to pytest, as in: make test ARGS='-k signal'
test:
	@scripts/setup build mpi test package newer-mpi
	$(call build,release,all,-DMUSTER_TESTS=ON)
	ctest --test-dir build/release --output-on-failure
	MUSTER_BINARY=$(MUSTER) $(PYTEST) $(ARGS)

# The same tests under ASan and UBSan, under TSan, or with random pauses in Muster's processes.
sanitize tsan jitter:
	@scripts/setup build mpi test dev newer-mpi
	$(call build,$@,all)
	ctest --test-dir build/$@ --output-on-failure
	MUSTER_BINARY=build/$@/bin/muster $(PYTEST) -m 'not release_only' $(LEFT_OUT) $(ARGS)

# TSan turns vfork into fork, so a child can't pass back why its exec failed.
tsan: LEFT_OUT := --deselect tests/e2e/test_bad_input.py::test_script_whose_interpreter_is_missing

lint:
	@scripts/setup build mpi test dev lint ruff
	scripts/lint
	scripts/tidy

# Rewrites the table and the chart in docs/performance.md. ARGS names suites to run alone.
bench: all
	@scripts/setup mpi bench newer-mpi
	$(PYTHON) -m bench $(ARGS)

# As in: make soak ARGS='--jobs 500 --seed 7'
soak: all
	@scripts/setup mpi bench newer-mpi
	$(PYTHON) -m tests.soak $(ARGS)

# As in: make fuzz ARGS='--seconds 30 hostfile'
fuzz:
	@scripts/setup build test dev fuzz
	$(call build,fuzz,fuzz)
	scripts/fuzz $(ARGS)

install: all
	cmake --install build/release --prefix $(PREFIX) --strip

# Leaves a .deb and a tarball in build/packages.
package: all
	@scripts/setup package
	cpack --config build/release/CPackConfig.cmake -B build/packages

clean:
	rm -rf build
