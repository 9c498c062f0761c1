foreach(script alerts chart completion)
  add_test(NAME deploy.${script} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh)
  set_tests_properties(deploy.${script} PROPERTIES TIMEOUT 300
                       ENVIRONMENT "PLUMB_BUILD=${PROJECT_BINARY_DIR};PLUMB_VERSION=${PROJECT_VERSION}")
endforeach()
