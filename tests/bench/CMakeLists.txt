file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(plumb-bench ${sources})
target_link_libraries(plumb-bench PRIVATE sandbox)

# The benchmark fails if a step of it cannot finish. None of its figures is judged here.
add_test(NAME e2e.BenchmarkFinishes COMMAND plumb-bench --vpas=20 --minutes=1 --drift=false)
set_tests_properties(e2e.BenchmarkFinishes PROPERTIES LABELS e2e TIMEOUT 900 RUN_SERIAL ON)

find_package(benchmark REQUIRED)
plumb_sources(sources micro)
add_executable(plumb-microbench ${sources})
target_link_libraries(plumb-microbench PRIVATE actors benchmark::benchmark_main)
target_compile_options(plumb-microbench PRIVATE -O2)
