plumb_sources(sources .)
add_library(listeners ${sources})
target_link_libraries(listeners PUBLIC kube_api OpenSSL::SSL Threads::Threads
                                PRIVATE Boost::headers kube_client)
