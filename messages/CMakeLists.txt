# The commands read spans too, and must not need CAF for that.
plumb_library(spans spans)
target_link_libraries(spans PUBLIC config)

add_library(messages INTERFACE)
target_link_libraries(messages INTERFACE spans ${CAF_CORE_LIBRARY})
