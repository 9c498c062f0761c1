add_subdirectory(listeners)
add_subdirectory(flags)

plumb_sources(sources options)
add_library(options ${sources})
target_link_libraries(options PUBLIC flags listeners kube_client sizing)
plumb_unity(options)

plumb_sources(sources serve)
add_executable(plumb main.cpp ${sources})
target_link_libraries(plumb PRIVATE actors options)
target_compile_definitions(plumb PRIVATE PLUMB_VERSION="${PROJECT_VERSION}")
plumb_unity(plumb)
