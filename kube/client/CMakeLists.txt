plumb_sources(sources .)
add_library(kube_client ${sources})
target_link_libraries(kube_client PUBLIC kube_api Threads::Threads
                                  PRIVATE CURL::libcurl OpenSSL::Crypto)
target_compile_definitions(kube_client PRIVATE PLUMB_VERSION="${PROJECT_VERSION}")
plumb_unity(kube_client)
