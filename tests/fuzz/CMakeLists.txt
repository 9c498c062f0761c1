set(PLUMB_FUZZ "" CACHE STRING "libFuzzer's flags. If set, the fuzzers are tests, and need clang.")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_custom_target(fuzzers)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(fuzz_${name} PRIVATE sizing kube_client -fsanitize=fuzzer)
  target_precompile_headers(fuzz_${name} REUSE_FROM test_headers)
  add_dependencies(fuzzers fuzz_${name})
  if(NOT PLUMB_FUZZ)
    continue()
  endif()

  # Each line of seeds/NAME.txt starts the corpus, which grows from run to run.
  add_test(NAME fuzz.${name} COMMAND sh -ec
           "mkdir -p corpus/${name}
            split -l1 --filter='tr -d \\\\n > $FILE' \"$1\" corpus/${name}/seed-
            \"$2\" ${PLUMB_FUZZ} -artifact_prefix=${name}- corpus/${name}"
           sh ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name}.txt $<TARGET_FILE:fuzz_${name}>)
  set_tests_properties(fuzz.${name} PROPERTIES LABELS fuzz TIMEOUT 0)
endforeach()
