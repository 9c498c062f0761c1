plumb_test(api_tests api kube_api)
plumb_test(sizing_tests sizing sizing)
plumb_test(client_tests client kube_client listeners)
plumb_test(bootstrap_tests bootstrap listeners)
plumb_test(config_tests config config)
plumb_test(cli_tests cli cli)

set(PLUMB_TRACES ${PROJECT_SOURCE_DIR}/../shared/traces
    CACHE PATH "A folder with the traces of docs/internals/adaptive-estimator.md, to check its scores as well")
if(IS_DIRECTORY ${PLUMB_TRACES})
  target_compile_definitions(cli_tests PRIVATE PLUMB_TRACES="${PLUMB_TRACES}")
endif()
