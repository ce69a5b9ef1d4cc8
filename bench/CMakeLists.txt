find_path(BENCHMARK_INCLUDE benchmark/benchmark.h REQUIRED)
find_library(BENCHMARK_LIBRARY benchmark REQUIRED)

add_compile_options(-O2)
add_library(headline_cases STATIC headline/cases.cpp headline/by_hand.cpp headline/kernels.cpp)
set_target_properties(headline_cases PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON)
target_include_directories(headline_cases PUBLIC .)
target_link_libraries(headline_cases PUBLIC syncless::compiled)

add_executable(syncless_benchmark headline/main.cpp headline/costs.cpp)
set_target_properties(syncless_benchmark PROPERTIES UNITY_BUILD ON)
target_include_directories(syncless_benchmark PRIVATE ../tests)  # for the counts of the simulated device
target_include_directories(syncless_benchmark SYSTEM PRIVATE ${BENCHMARK_INCLUDE})
target_link_libraries(syncless_benchmark PRIVATE headline_cases ${BENCHMARK_LIBRARY} ${CMAKE_DL_LIBS})

if(TARGET simulator)
  add_dependencies(adoption_programs syncless_benchmark simulator)
  add_test(NAME benchmark COMMAND ${SYNCLESS_PYTHON} ${PROJECT_SOURCE_DIR}/tests/check_benchmark.py
                                  ${PROJECT_BINARY_DIR}/tests/simulator/on_device $<TARGET_FILE:syncless_benchmark>)
  add_executable(check_spills ../tests/check_spills.cpp)
  target_link_libraries(check_spills PRIVATE headline_cases)
  add_dependencies(adoption_programs check_spills)
  add_test(NAME spills COMMAND check_spills)
  set_tests_properties(benchmark spills PROPERTIES LABELS adoption)
endif()

if(NOT SYNCLESS_BUILD_PYTHON)
  return()
endif()

# It is a Python module, so that syncless and its Python peers are timed in one process on the same tensors.
add_library(syncless_bench MODULE module/metrics.cpp module/headline.cpp module/loops.cpp module/training.cpp
            module/detection.cpp module/text.cpp module/module.cpp)
set_target_properties(syncless_bench PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden UNITY_BUILD ON)
target_include_directories(syncless_bench PRIVATE ../python/src)
target_link_libraries(syncless_bench PRIVATE headline_cases syncless::strings torch_python_headers)
add_dependencies(syncless_bench python_package)

# startup.py times the command that would compile this.
add_library(five_metrics OBJECT EXCLUDE_FROM_ALL five_metrics.cpp)
target_link_libraries(five_metrics PRIVATE syncless::syncless)
