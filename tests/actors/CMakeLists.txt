plumb_sources(sources model)
add_library(cluster_model ${sources})
target_link_libraries(cluster_model PUBLIC actors)
# Simulated weeks and hundreds of seeds run through it.
target_compile_options(cluster_model PRIVATE -O2)

plumb_test(actor_tests scenarios cluster_model)
