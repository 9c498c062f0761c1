add_subdirectory(listeners)
add_subdirectory(flags)
