cmake_minimum_required(VERSION 4.4)
project(syncless VERSION 0.1.0 LANGUAGES CXX)

option(SYNCLESS_BUILD_COMMAND "Build and install the syncless command" OFF)
option(SYNCLESS_BUILD_TESTS "Build the tests, and the command and the examples that they check" OFF)
option(SYNCLESS_BUILD_BENCH "Build the benchmarks" OFF)
option(SYNCLESS_BUILD_EXAMPLES "Build the examples" OFF)
option(SYNCLESS_BUILD_PYTHON "Build the Python package, as pip does" OFF)
option(SYNCLESS_INSTALL "Add the rules that install syncless" ${PROJECT_IS_TOP_LEVEL})

if(SYNCLESS_INSTALL)
  include(cmake/Install.cmake)
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT (SYNCLESS_BUILD_COMMAND OR SYNCLESS_BUILD_TESTS OR SYNCLESS_BUILD_BENCH OR SYNCLESS_BUILD_EXAMPLES
                                 OR SYNCLESS_BUILD_PYTHON))
  return()  # installing needs no libtorch
endif()

if(SKBUILD)  # pip is building the Python package
  set(SYNCLESS_PYTHON ${Python_EXECUTABLE} CACHE STRING "" FORCE)
  execute_process(COMMAND ${SYNCLESS_PYTHON} ${PROJECT_SOURCE_DIR}/python/tools/installed_torch.py
                  OUTPUT_VARIABLE installed_torch COMMAND_ERROR_IS_FATAL ANY)
  set(SYNCLESS_TORCH ${installed_torch} CACHE PATH "" FORCE)
endif()

set(syncless_INCLUDE_DIR ${PROJECT_SOURCE_DIR}/include)
include(cmake/synclessTargets.cmake)
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

# The headers are C++20, the newest that nvcc reads. Our own programs are not held to that.
set(SYNCLESS_OLDEST_GCC 16 CACHE STRING "The oldest GCC that may build the command, tests, examples and benchmarks")
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS SYNCLESS_OLDEST_GCC)
  message(FATAL_ERROR "syncless is developed with GCC ${SYNCLESS_OLDEST_GCC}, got ${CMAKE_CXX_COMPILER_VERSION}")
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

# Tests and examples are optimised lightly, which halves their build. The back ends in syncless::compiled and the
# benchmarks are built as users build them: -O2, no -march, and without NDEBUG.
set(SYNCLESS_OPTIMIZE -Og CACHE STRING "The optimisation flag of the tests and examples")
set(SYNCLESS_PYTHON python3 CACHE STRING "A Python with the packages of scripts/requirements.txt")
add_compile_options(${SYNCLESS_OPTIMIZE} -Wall -Wextra)
set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
target_compile_options(syncless_compiled PRIVATE -Wall -Wextra)
set_target_properties(syncless_compiled PROPERTIES COMPILE_WARNING_AS_ERROR ON CXX_STANDARD 20)
set_target_properties(syncless::syncless PROPERTIES IMPORTED_NO_SYSTEM ON)  # shows the warnings in our headers

function(syncless_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE syncless::compiled)
endfunction()

if(SYNCLESS_BUILD_COMMAND OR SYNCLESS_BUILD_TESTS)
  add_subdirectory(command)
endif()
if(SYNCLESS_BUILD_PYTHON)
  add_subdirectory(python)
endif()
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
