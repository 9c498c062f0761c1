plumb_sources(sources .)
add_executable(plumb-chaos ${sources} ../e2e/harness/objects.cpp ../e2e/harness/scenario.cpp)
target_link_libraries(plumb-chaos PRIVATE sandbox)
