# make           an optimised build/plumb
# make test      every test, except the longer ones on the real node
# make test-node every test on the real node, which is a kubelet in QEMU
# make demo      watch Plumb resize a workload: [NODE=real]
# make sandbox   the demo's cluster, kept running for your own workloads: [NODE=real]
# make bench     measure Plumb on a fleet: VPAS=1000 MINUTES=3 [UPSTREAM=folder] [BENCH_ARGS=--help]
# make chaos     three replicas under random faults: MINUTES=20 [SEED=number] [PLUMB=program]
# make package   build/plumb_VERSION_ARCH.deb
# make manifest  bring deploy/plumb.yaml up to date with the chart
# make lint      format and static analysis
# make fuzz      the parsers under libFuzzer, ASan and UBSan, for FUZZ_SECONDS each
#
# Each installs what it lacks. KUBERNETES=1.29.4 chooses another version for the cluster.
# Example: make test BUILD=build-asan CMAKE_ARGS=-DPLUMB_SANITIZE=address

BUILD ?= build
CMAKE_ARGS ?=
CTEST_ARGS ?=
VPAS ?= 1000
FUZZ_SECONDS ?= 30
NODE ?= simulated

ifdef KUBERNETES
export KUBERNETES
override KUBEBUILDER_ASSETS := $(CURDIR)/.tools/kubernetes-$(KUBERNETES)/bin:$(KUBEBUILDER_ASSETS)
export KUBEBUILDER_ASSETS
endif

ctest = ctest --test-dir $(BUILD) --output-on-failure --no-tests=error --parallel $$(nproc)

.PHONY: plumb test test-node demo sandbox bench chaos package manifest lint fuzz clean
.PHONY: configure cluster chosen-node
.NOTPARALLEL:

plumb: configure
	cmake --build $(BUILD) --target plumb

# Given -LE twice, CTest would leave out only the tests that match both.
test: configure cluster
	@scripts/setup test
	@scripts/setup node || echo 'The tests on the real node will fail.' >&2
	cmake --build $(BUILD)
	$(ctest) $(if $(filter -LE,$(CTEST_ARGS)),,-LE node-full) $(CTEST_ARGS)

test-node: configure cluster
	@scripts/setup test node
	cmake --build $(BUILD) --target plumb plumb-sandbox e2e_tests
	$(ctest) -L node $(CTEST_ARGS)

demo: chosen-node configure cluster
	cmake --build $(BUILD) --target plumb plumb-sandbox
	@$(BUILD)/plumb-sandbox demo --node=$(NODE)

sandbox: chosen-node configure cluster
	cmake --build $(BUILD) --target plumb plumb-sandbox
	@$(BUILD)/plumb-sandbox up --node=$(NODE)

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

chosen-node:
ifeq ($(NODE),real)
	@scripts/setup cluster node
else ifneq ($(NODE),simulated)
	$(error NODE must be real or simulated, not '$(NODE)')
endif
