find_package(CLI11 REQUIRED)

plumb_library(config . COLD)
target_link_libraries(config PUBLIC kube_client sizing PRIVATE CLI11::CLI11)
