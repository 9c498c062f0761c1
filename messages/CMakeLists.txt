add_library(messages INTERFACE)
target_link_libraries(messages INTERFACE kube_client sizing ${CAF_CORE_LIBRARY})
