# make           an optimised build/plumb
# make test      every test, on a real control plane where it needs one
# make demo      watch Plumb resize a workload and survive the loss of its leader
# make sandbox   the demo's cluster, kept running for your own workloads
# make lint      format and static analysis
#
# Each installs what it lacks. Example: make test BUILD=build-asan CMAKE_ARGS=-DPLUMB_SANITIZE=address

BUILD ?= build
CMAKE_ARGS ?=
CTEST_ARGS ?=

# Without this, ccache passes over every file that uses a precompiled header.
export CCACHE_SLOPPINESS := pch_defines,time_macros,include_file_mtime,include_file_ctime

.PHONY: plumb test demo sandbox lint clean configure cluster
.NOTPARALLEL:

plumb: configure
	cmake --build $(BUILD) --target plumb

test: configure cluster
	cmake --build $(BUILD)
	ctest --test-dir $(BUILD) --output-on-failure --no-tests=error $(CTEST_ARGS)

demo: configure cluster
	cmake --build $(BUILD) --target plumb plumb-sandbox
	@$(BUILD)/plumb-sandbox demo

sandbox: configure cluster
	cmake --build $(BUILD) --target plumb plumb-sandbox
	@$(BUILD)/plumb-sandbox up

lint: configure
	@scripts/setup lint
	BUILD=$(BUILD) scripts/lint

clean:
	rm -rf $(BUILD)

configure:
	@scripts/setup build
	cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
	  -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=mold $(CMAKE_ARGS)

cluster:
	@scripts/setup cluster
