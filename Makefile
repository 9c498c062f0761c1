# make           an optimised build/plumb
# make test      every test, except the longer ones on the real node
# make test-node every test on the real node, which is a kubelet in QEMU
# make demo      watch Plumb resize a workload: [NODE=real]
# make sandbox   the demo's cluster, kept running for your own workloads: [NODE=real | PROMETHEUS=yes]
# make bench     measure Plumb on a fleet: VPAS=1000 MINUTES=3 [UPSTREAM=folder] [BENCH_ARGS=--help]
# make chaos     three replicas under random faults: MINUTES=20 [SEED=number] [PLUMB=program]
# make package   build/plumb_VERSION_ARCH.deb
# make manifest  bring deploy/plumb.yaml up to date with the chart
# make lint      format and static analysis
# make sanitize  the unit and actor tests under ASan and UBSan, and each fuzzer briefly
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

ctest = ctest --output-on-failure --no-tests=error --parallel $$(nproc)
cmake = cmake -S . -G Ninja --log-level=WARNING -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=mold
cmake_sanitized = $(cmake) -DCMAKE_CXX_COMPILER=clang++-19 -DPLUMB_SANITIZE=address,undefined

.PHONY: plumb test test-node demo sandbox bench chaos package manifest lint sanitize fuzz clean
.PHONY: configure cluster sandbox-programs sanitized-tests
.NOTPARALLEL:

plumb: configure
	cmake --build $(BUILD) --target plumb

# Given -LE twice, CTest would leave out only the tests that match both.
test: configure cluster
	@scripts/setup test
	@scripts/setup node || echo 'The tests on the real node will fail.' >&2
	cmake --build $(BUILD)
	$(ctest) --test-dir $(BUILD) $(if $(filter -LE,$(CTEST_ARGS)),,-LE node-full) $(CTEST_ARGS)

test-node: configure cluster
	@scripts/setup test node
	cmake --build $(BUILD) --target plumb plumb-sandbox e2e_tests
	$(ctest) --test-dir $(BUILD) -L node $(CTEST_ARGS)

demo: sandbox-programs
	@$(BUILD)/plumb-sandbox demo --node=$(NODE)

sandbox: sandbox-programs
	@$(BUILD)/plumb-sandbox up $(if $(filter yes,$(PROMETHEUS)),--prometheus $(filter --node=real,--node=$(NODE)),--node=$(NODE))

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

# The tests left out repeat what others do, for days of simulated time or on large traces.
sanitize: sanitized-tests
	rm -rf $(BUILD)-sanitize/tests/fuzz/corpus
	PLUMB_SEEDS=20 $(ctest) --test-dir $(BUILD)-sanitize -L 'unit|fuzz' \
	  -E 'LongRun|OfAThousandWorkloads|ADayOfCrashes|InheritsForADay|RealTraces|UsageShapes' $(CTEST_ARGS)

# The coverage counters guide the fuzzers, and hardly slow the tests.
sanitized-tests:
	@scripts/setup build cluster test fuzz
	$(cmake_sanitized) -B $(BUILD)-sanitize -DPLUMB_FUZZ='-seed=1 -runs=50000' \
	  -DCMAKE_CXX_FLAGS=-fsanitize-coverage=inline-8bit-counters,pc-table
	cmake --build $(BUILD)-sanitize --target unit_tests fuzzers

fuzz:
	@scripts/setup build fuzz
	$(cmake_sanitized) -B $(BUILD)-fuzz -DPLUMB_FUZZ='-max_total_time=$(FUZZ_SECONDS) -timeout=10' \
	  -DCMAKE_CXX_FLAGS=-fsanitize=fuzzer-no-link
	cmake --build $(BUILD)-fuzz --target fuzzers
	$(ctest) --test-dir $(BUILD)-fuzz -L fuzz

clean:
	rm -rf $(BUILD)

configure:
	@scripts/setup build
	$(cmake) -B $(BUILD) $(CMAKE_ARGS)

cluster:
	@scripts/setup cluster

sandbox-programs:
	$(if $(filter real simulated,$(NODE)),,$(error NODE must be real or simulated, not '$(NODE)'))
	@scripts/progress '1/3 Installing the compiler and the libraries' scripts/setup build
	@scripts/progress '2/3 Installing Kubernetes' scripts/setup cluster $(if $(filter real,$(NODE)),node)
	@scripts/progress '3/3 Building Plumb' sh -ec \
	  '$(cmake) -B $(BUILD) $(CMAKE_ARGS); cmake --build $(BUILD) --target plumb plumb-sandbox'
