find_path(BENCHMARK_INCLUDE benchmark/benchmark.h REQUIRED)
find_library(BENCHMARK_LIBRARY benchmark REQUIRED)
find_path(JSON_INCLUDE nlohmann/json.hpp REQUIRED)

foreach(name headline families)
  syncless_program(bench_${name} ${name}.cpp)
  target_include_directories(bench_${name} SYSTEM PRIVATE ${BENCHMARK_INCLUDE} ${JSON_INCLUDE})
  target_link_libraries(bench_${name} PRIVATE ${BENCHMARK_LIBRARY})
endforeach()
