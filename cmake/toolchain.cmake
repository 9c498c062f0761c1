set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1 -DNDEBUG")

add_compile_options(
  -Wall -Wextra -Wconversion -Werror
  # Designated initialisers leave out the members whose default is wanted.
  -Wno-missing-field-initializers
  # Recommendations equal upstream's to the last bit only without fused multiply-add.
  -ffp-contract=off)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # g++ 12 misreports both inside std::string and std::optional when it optimises.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()
include_directories(${PROJECT_SOURCE_DIR})

set(PLUMB_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(PLUMB_SANITIZE)
  add_compile_options(-O1 -fsanitize=${PLUMB_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${PLUMB_SANITIZE})
endif()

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

# To be precompiled. Keep them out of a compiler cache: after an edit to a comment it returns the old
# result, and g++ then reads the edited header twice in spite of `#pragma once`.
set(PLUMB_COMMON_HEADERS
    <algorithm> <chrono> <functional> <map> <memory> <optional> <string> <unordered_map>
    <variant> <vector> <fmt/format.h> <tl/expected.hpp>)
