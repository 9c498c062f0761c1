# A project of its own, because libFuzzer needs clang and all that it calls must be instrumented.
cmake_minimum_required(VERSION 3.25)
project(plumb_fuzz LANGUAGES CXX)

set(FUZZ_SECONDS 30 CACHE STRING "How long each target runs")
cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)

find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(simdjson REQUIRED)
find_package(tl-expected REQUIRED)
find_library(YAML_LIBRARY yaml REQUIRED)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
add_compile_options(-O1 -gline-tables-only -ffp-contract=off -D_GLIBCXX_ASSERTIONS
                    -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
add_link_options(-fsanitize=fuzzer,address,undefined)
include_directories(${root})
link_libraries(fmt::fmt tl::expected simdjson::simdjson nlohmann_json::nlohmann_json ${YAML_LIBRARY})

# fuzzed_library(NAME GLOB...), with each GLOB relative to the repository.
function(fuzzed_library name)
  list(TRANSFORM ARGN PREPEND ${root}/)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${name} STATIC ${sources})
endfunction()

fuzzed_library(kube_api kube/api/*.cpp)
fuzzed_library(kube_client kube/client/failure.cpp kube/client/json_splitter.cpp
               kube/client/list_watch.cpp kube/client/protobuf_splitter.cpp)
fuzzed_library(sizing sizing/*.cpp sizing/*/*.cpp)

# Each line of seeds/NAME.txt starts the corpus, which grows from run to run in the build folder.
enable_testing()
foreach(name quantity duration selector watch review checkpoint rule)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} sizing kube_client kube_api)
  add_test(NAME ${name} COMMAND sh -ec
           "mkdir -p corpus/${name}
            split -l1 --filter='tr -d \\\\n > $FILE' \"$1\" corpus/${name}/seed-
            ./fuzz_${name} -max_total_time=${FUZZ_SECONDS} -timeout=10 -artifact_prefix=${name}- corpus/${name}"
           sh ${PROJECT_SOURCE_DIR}/seeds/${name}.txt)
  set_tests_properties(${name} PROPERTIES TIMEOUT 0)
endforeach()
