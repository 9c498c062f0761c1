# make           an optimised build/plumb
# make test      every test, on a real control plane where it needs one
# make demo      watch Plumb resize a workload and survive the loss of its leader
# make sandbox   the demo's cluster, kept running for your own workloads
# make bench     measure Plumb on a fleet: VPAS=1000 MINUTES=3 [UPSTREAM=folder] [BENCH_ARGS=--help]
# make chaos     three replicas under random faults: MINUTES=20 [SEED=number] [PLUMB=program]
# make package   build/plumb_VERSION_ARCH.deb
# make manifest  bring deploy/plumb.yaml up to date with the chart
# make lint      format and static analysis
# make fuzz      the parsers under libFuzzer, ASan and UBSan, for FUZZ_SECONDS each
#
# Each installs what it lacks. Example: make test BUILD=build-asan CMAKE_ARGS=-DPLUMB_SANITIZE=address

BUILD ?= build
CMAKE_ARGS ?=
CTEST_ARGS ?=
VPAS ?= 1000
FUZZ_SECONDS ?= 30

.PHONY: plumb test demo sandbox bench chaos package manifest lint fuzz clean configure cluster
.NOTPARALLEL:

plumb: configure
	cmake --build $(BUILD) --target plumb

test: configure cluster
	@scripts/setup test
	cmake --build $(BUILD)
	ctest --test-dir $(BUILD) --output-on-failure --no-tests=error --parallel $$(nproc) $(CTEST_ARGS)

demo: configure cluster
	cmake --build $(BUILD) --target plumb plumb-sandbox
	@$(BUILD)/plumb-sandbox demo

sandbox: configure cluster
	cmake --build $(BUILD) --target plumb plumb-sandbox
	@$(BUILD)/plumb-sandbox up

bench: configure cluster
	cmake --build $(BUILD) --target plumb plumb-bench
	@$(BUILD)/plumb-bench --vpas=$(VPAS) --minutes=$(or $(MINUTES),3) --upstream='$(UPSTREAM)' $(BENCH_ARGS)

chaos: configure cluster
	cmake --build $(BUILD) --target plumb plumb-chaos
	@$(BUILD)/plumb-chaos --minutes=$(or $(MINUTES),20) $(SEED:%=--seed=%) $(PLUMB:%=--plumb=%)

package: plumb
	@scripts/setup package
	cpack --config $(BUILD)/CPackConfig.cmake -B $(BUILD)

manifest:
	@scripts/setup test
	scripts/render-manifest deploy/plumb.yaml

lint: configure
	@scripts/setup lint
	BUILD=$(BUILD) scripts/lint

fuzz:
	@scripts/setup build fuzz
	cmake -S tests/fuzz -B build-fuzz -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER=clang++-19 \
	  -DFUZZ_SECONDS=$(FUZZ_SECONDS)
	cmake --build build-fuzz --parallel $$(nproc)
	ctest --test-dir build-fuzz --output-on-failure --no-tests=error --parallel $$(nproc)

clean:
	rm -rf $(BUILD)

configure:
	@scripts/setup build
	cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=mold \
	  $(CMAKE_ARGS)

cluster:
	@scripts/setup cluster
