plumb_sources(sources .)
add_library(sizing ${sources})
target_link_libraries(sizing PUBLIC kube_api)
target_precompile_headers(sizing PRIVATE ${PLUMB_COMMON_HEADERS})
