add_subdirectory(listeners)
