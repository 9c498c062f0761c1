plumb_library(kube_api base api)
target_link_libraries(kube_api PUBLIC fmt::fmt tl::expected simdjson::simdjson
                                      nlohmann_json::nlohmann_json ${CCTZ_LIBRARY}
                               PRIVATE CURL::libcurl ${YAML_LIBRARY})

plumb_library(kube_client tls client prometheus)
target_link_libraries(kube_client PUBLIC kube_api Threads::Threads
                                  PRIVATE CURL::libcurl OpenSSL::Crypto)
