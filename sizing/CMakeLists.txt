plumb_library(sizing .)
target_link_libraries(sizing PUBLIC kube_api)
