cmake_minimum_required(VERSION 3.22)
project(syncless VERSION 0.1.0 LANGUAGES CXX)

option(SYNCLESS_BUILD_TESTS "Build the tests, and the examples that they check" OFF)
option(SYNCLESS_BUILD_BENCH "Build the benchmarks" OFF)
option(SYNCLESS_BUILD_EXAMPLES "Build the examples" OFF)

include(cmake/Libtorch.cmake)

add_library(syncless INTERFACE)
add_library(syncless::syncless ALIAS syncless)
target_include_directories(syncless INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_compile_features(syncless INTERFACE cxx_std_20)
target_link_libraries(syncless INTERFACE syncless_libtorch)

# Our own programs are built as users build theirs: -O2, no -march, and without NDEBUG.
function(syncless_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE syncless::syncless)
  target_compile_options(${name} PRIVATE -O2 -Wall -Wextra -Werror)
endfunction()

if(SYNCLESS_BUILD_EXAMPLES OR SYNCLESS_BUILD_TESTS)
  add_subdirectory(examples)
endif()
if(SYNCLESS_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(SYNCLESS_BUILD_BENCH)
  add_subdirectory(bench)
endif()
