cmake_minimum_required(VERSION 3.25)
project(plumb VERSION 0.2.0 LANGUAGES CXX)

include(cmake/toolchain.cmake)
include(cmake/libraries.cmake)
include(cmake/targets.cmake)
include(cmake/embed.cmake)

# Each folder uses only those above it.
add_subdirectory(kube)
add_subdirectory(sizing)
add_subdirectory(config)
add_subdirectory(messages)
add_subdirectory(actors)
add_subdirectory(cli)
add_subdirectory(bootstrap)

include(cmake/package.cmake)

option(BUILD_TESTING "Build the tests, the sandbox and the benchmarks" ON)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
