plumb_sources(sources .)
add_executable(plumb-load ${sources} ${PROJECT_SOURCE_DIR}/kube/base/quantity.cpp)
target_link_libraries(plumb-load PRIVATE fmt::fmt-header-only tl::expected)

# It is the only file of its image, and runs under emulation.
target_compile_options(plumb-load PRIVATE -O1 -fno-sanitize=all)
target_link_options(plumb-load PRIVATE -static -s -fno-sanitize=all)
