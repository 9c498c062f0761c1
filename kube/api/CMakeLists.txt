plumb_sources(sources .)
add_library(kube_api ${sources})
target_link_libraries(kube_api PUBLIC fmt::fmt tl::expected simdjson::simdjson
                                      nlohmann_json::nlohmann_json)
target_precompile_headers(kube_api PRIVATE ${PLUMB_COMMON_HEADERS} <simdjson.h>)
