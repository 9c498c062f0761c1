plumb_sources(sources .)
add_library(kube_api ${sources})
target_link_libraries(kube_api PUBLIC fmt::fmt tl::expected simdjson::simdjson
                                      nlohmann_json::nlohmann_json)
target_link_libraries(kube_api PRIVATE ${YAML_LIBRARY})
plumb_unity(kube_api)
