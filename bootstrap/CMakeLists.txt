plumb_library(listeners listeners)
target_link_libraries(listeners PUBLIC config OpenSSL::SSL PRIVATE Boost::headers)

plumb_sources(sources serve)
add_executable(plumb main.cpp ${sources})
target_link_libraries(plumb PRIVATE actors cli listeners)
target_precompile_headers(plumb REUSE_FROM actors)
