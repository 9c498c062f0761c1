find_package(CLI11 REQUIRED)

plumb_sources(sources .)
add_library(flags ${sources})
target_link_libraries(flags PUBLIC kube_api PRIVATE CLI11::CLI11)
plumb_unity(flags)
