# Sets `out` to the source files in and below the given folders.
function(plumb_sources out)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${ARGN})
  set(${out} ${found} PARENT_SCOPE)
endfunction()

# A target's files share heavy templates, which one translation unit instantiates only once. So they
# are compiled in batches, and names in anonymous namespaces must be unique within a target.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 28 CACHE STRING "How many source files are compiled as one")

# The library headers that nearly every file reads are precompiled once, for all targets.
# Keep them out of a compiler cache: after an edit to a comment it returns the old result, and g++
# then reads the edited header twice in spite of `#pragma once`.
set(PLUMB_COMMON_HEADERS
    <algorithm> <chrono> <functional> <map> <memory> <optional> <set> <string> <unordered_map>
    <variant> <vector> <fmt/format.h> <nlohmann/json.hpp> <simdjson.h> <tl/expected.hpp>)

# plumb_library(NAME FOLDER... [COLD] [PRECOMPILE HEADER...]) makes a library of the folders' sources.
# COLD is for code that the controller never runs after it has started. It is optimised less.
function(plumb_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg COLD "" PRECOMPILE)
  plumb_sources(sources ${arg_UNPARSED_ARGUMENTS})
  add_library(${name} ${sources})
  if(arg_COLD)
    target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O1>)
  endif()
  if(arg_PRECOMPILE OR name STREQUAL kube_api)
    target_precompile_headers(${name} PRIVATE ${PLUMB_COMMON_HEADERS} ${arg_PRECOMPILE})
  else()
    target_precompile_headers(${name} REUSE_FROM kube_api)
  endif()
endfunction()
