# Sets `out` to the source files in and below the given folders.
function(plumb_sources out)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${ARGN})
  set(${out} ${found} PARENT_SCOPE)
endfunction()

# Compiles the target's files a folder at a time. They share heavy templates, which one translation
# unit instantiates only once.
function(plumb_unity target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  # The linter's build asks for a whole target at a time.
  if(NOT CMAKE_UNITY_BUILD)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  endif()
endfunction()

# The library headers that nearly every file reads are precompiled once, for all targets.
# Keep them out of a compiler cache: after an edit to a comment it returns the old result, and g++
# then reads the edited header twice in spite of `#pragma once`.
set(PLUMB_COMMON_HEADERS
    <algorithm> <chrono> <functional> <map> <memory> <optional> <set> <string> <unordered_map>
    <variant> <vector> <fmt/format.h> <nlohmann/json.hpp> <simdjson.h> <tl/expected.hpp>)

# plumb_library(NAME FOLDER... [PRECOMPILE HEADER...]) makes a library of the folders' sources.
function(plumb_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" PRECOMPILE)
  plumb_sources(sources ${arg_UNPARSED_ARGUMENTS})
  add_library(${name} ${sources})
  plumb_unity(${name})
  if(arg_PRECOMPILE OR name STREQUAL kube_api)
    target_precompile_headers(${name} PRIVATE ${PLUMB_COMMON_HEADERS} ${arg_PRECOMPILE})
  else()
    target_precompile_headers(${name} REUSE_FROM kube_api)
  endif()
endfunction()
