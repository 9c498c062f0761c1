plumb_test(docs_tests . kube_client sizing)

add_test(NAME e2e.Tutorial COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tutorial.sh)
set_tests_properties(e2e.Tutorial PROPERTIES LABELS e2e TIMEOUT 900 RUN_SERIAL ON
                                             ENVIRONMENT PLUMB_BUILD=${PROJECT_BINARY_DIR})
