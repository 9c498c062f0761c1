plumb_sources(sources .)
add_library(sandbox ${sources})
target_link_libraries(sandbox PUBLIC kube_client listeners)
target_compile_definitions(sandbox PUBLIC PLUMB_PROGRAM="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/plumb")
add_dependencies(sandbox plumb)
target_precompile_headers(sandbox PRIVATE ${PLUMB_COMMON_HEADERS} <filesystem> <future> <thread>
                          <nlohmann/json.hpp> <simdjson.h>)
# Many small files share heavy templates, which one translation unit instantiates only once.
set_target_properties(sandbox PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
