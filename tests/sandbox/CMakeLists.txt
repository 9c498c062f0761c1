plumb_sources(sources .)
add_library(sandbox ${sources})
target_link_libraries(sandbox PUBLIC listeners)
target_compile_definitions(sandbox PUBLIC PLUMB_PROGRAM="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/plumb"
                                   PRIVATE PLUMB_LOAD_PROGRAM="$<TARGET_FILE:plumb-load>")
add_dependencies(sandbox plumb-load)
target_precompile_headers(sandbox REUSE_FROM test_headers)
