find_path(BENCHMARK_INCLUDE benchmark/benchmark.h REQUIRED)
find_library(BENCHMARK_LIBRARY benchmark REQUIRED)

syncless_program(bench_headline headline.cpp)
target_include_directories(bench_headline SYSTEM PRIVATE ${BENCHMARK_INCLUDE})
target_link_libraries(bench_headline PRIVATE ${BENCHMARK_LIBRARY})
