plumb_sources(sources .)
add_library(actors ${sources})
target_link_libraries(actors PUBLIC messages prometheus-cpp::core PRIVATE spdlog::spdlog)
target_precompile_headers(actors PRIVATE ${PLUMB_COMMON_HEADERS} ${PROJECT_SOURCE_DIR}/messages/caf.hpp)
