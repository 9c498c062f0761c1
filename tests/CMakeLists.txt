find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# Test code is not worth the optimiser's time; what it tests is still optimised.
add_compile_options(-O0)
add_compile_definitions(PLUMB_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Linking GoogleTest defines this, and all who share the precompiled headers must agree on it.
add_compile_definitions(GTEST_HAS_PTHREAD=1)

# Holds the precompiled headers of all test code.
file(CONFIGURE OUTPUT test_headers.cpp CONTENT "")
add_library(test_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/test_headers.cpp)
target_link_libraries(test_headers PRIVATE kube_api)
target_precompile_headers(test_headers PRIVATE ${PLUMB_COMMON_HEADERS} <gmock/gmock.h>)

add_custom_target(unit_tests)

# plumb_test(NAME FOLDER LIBRARY...) makes one GoogleTest program of the sources in FOLDER.
function(plumb_test name folder)
  plumb_sources(sources ${folder})
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${ARGN} GTest::gmock_main rapidcheck)
  target_precompile_headers(${name} REUSE_FROM test_headers)
  add_dependencies(unit_tests ${name})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST
                       PROPERTIES LABELS unit TIMEOUT 900 ENVIRONMENT RC_PARAMS=seed=1)
endfunction()

add_subdirectory(unit)
add_subdirectory(load)
add_subdirectory(sandbox)
add_subdirectory(deploy)
add_subdirectory(docs)
add_subdirectory(demo)
add_subdirectory(e2e)
add_subdirectory(bench)
add_subdirectory(chaos)
add_subdirectory(actors)
add_subdirectory(fuzz)
