# CTest reads this when it starts. The cases of a suite share one control plane, so each suite of the
# program becomes one test.
set(program "@CMAKE_RUNTIME_OUTPUT_DIRECTORY@/e2e_tests")
execute_process(COMMAND ${program} --list-suites OUTPUT_VARIABLE lines RESULT_VARIABLE failure
                OUTPUT_STRIP_TRAILING_WHITESPACE)
if(failure)
  # This test fails in the same way, so the suites cannot be skipped unnoticed.
  add_test(e2e.ListSuites ${program} --list-suites)
  set_tests_properties(e2e.ListSuites PROPERTIES LABELS e2e)
endif()

string(REPLACE "\n" ";" lines "${lines}")
foreach(line IN LISTS lines)
  string(REPLACE " " ";" labels ${line})
  list(POP_FRONT labels suite)
  add_test(e2e.${suite} ${program} --gtest_filter=${suite}.*)
  set_tests_properties(e2e.${suite} PROPERTIES LABELS "${labels}" TIMEOUT 1800 RUN_SERIAL ON)
endforeach()
