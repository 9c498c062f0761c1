plumb_library(actors . PRECOMPILE ${PROJECT_SOURCE_DIR}/messages/caf.hpp)
target_link_libraries(actors PUBLIC messages prometheus-cpp::core spdlog::spdlog)
