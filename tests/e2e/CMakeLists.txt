plumb_sources(sources .)
add_executable(e2e_tests ${sources})
target_link_libraries(e2e_tests PRIVATE sandbox GTest::gtest)
target_precompile_headers(e2e_tests REUSE_FROM test_headers)

set(PLUMB_UPSTREAM_MANIFESTS ${PROJECT_SOURCE_DIR}/../shared/upstream
    CACHE PATH "A folder with upstream's own CRDs and RBAC, to test on those as well")
if(IS_DIRECTORY ${PLUMB_UPSTREAM_MANIFESTS})
  target_compile_definitions(e2e_tests
                             PRIVATE PLUMB_UPSTREAM_MANIFESTS="${PLUMB_UPSTREAM_MANIFESTS}")
endif()

configure_file(add_suites.cmake add_suites.cmake @ONLY)
set_property(DIRECTORY PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/add_suites.cmake)
