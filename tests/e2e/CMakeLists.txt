plumb_sources(sources .)
add_executable(e2e_tests ${sources})
target_link_libraries(e2e_tests PRIVATE sandbox GTest::gtest)
plumb_unity(e2e_tests)
target_precompile_headers(e2e_tests REUSE_FROM test_headers)

set(suites Admission Updater Recommender Loop Operation Harm Notices Oom Restraint Failover Explain
           Inspection Tracing AddOns Install Estimators SimulatedNode Isolation Disruption)

set(PLUMB_UPSTREAM_MANIFESTS ${PROJECT_SOURCE_DIR}/../shared/upstream
    CACHE PATH "A folder with upstream's own CRDs and RBAC, to test on those as well")
if(IS_DIRECTORY ${PLUMB_UPSTREAM_MANIFESTS})
  target_compile_definitions(e2e_tests
                             PRIVATE PLUMB_UPSTREAM_MANIFESTS="${PLUMB_UPSTREAM_MANIFESTS}")
  list(APPEND suites Upstream)
endif()

# The cases of a suite share one control plane, so CTest runs them as one.
foreach(suite IN LISTS suites)
  add_test(NAME e2e.${suite} COMMAND e2e_tests --gtest_filter=${suite}.*)
  set_tests_properties(e2e.${suite} PROPERTIES LABELS e2e TIMEOUT 900 RUN_SERIAL ON)
endforeach()

add_test(NAME e2e.RealNodeCore COMMAND e2e_tests --gtest_filter=RealNodeCore.*)
set_tests_properties(e2e.RealNodeCore PROPERTIES LABELS "e2e;node" TIMEOUT 1200 RUN_SERIAL ON)
add_test(NAME e2e.RealNodeRest COMMAND e2e_tests --gtest_filter=RealNodeRest.*)
set_tests_properties(e2e.RealNodeRest
                     PROPERTIES LABELS "e2e;node;node-full" TIMEOUT 1800 RUN_SERIAL ON)
add_test(NAME e2e.NodeChart COMMAND e2e_tests --gtest_filter=NodeChart.*)
set_tests_properties(e2e.NodeChart
                     PROPERTIES LABELS "e2e;node;node-full" TIMEOUT 1200 RUN_SERIAL ON)
