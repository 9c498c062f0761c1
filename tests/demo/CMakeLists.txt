plumb_sources(sources .)
add_executable(plumb-sandbox ${sources})
target_link_libraries(plumb-sandbox PRIVATE sandbox)

add_test(NAME e2e.Demo COMMAND plumb-sandbox demo)
set_tests_properties(e2e.Demo PROPERTIES LABELS e2e TIMEOUT 900 RUN_SERIAL ON)

add_test(NAME e2e.RealNodeDemo COMMAND plumb-sandbox demo --node=real)
set_tests_properties(e2e.RealNodeDemo
                     PROPERTIES LABELS "e2e;node;node-full" TIMEOUT 900 RUN_SERIAL ON)
