plumb_sources(sources .)
add_executable(plumb-chaos ${sources} ../e2e/harness/objects.cpp ../e2e/harness/scenario.cpp)
target_link_libraries(plumb-chaos PRIVATE sandbox)
set_target_properties(plumb-chaos PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
