# The simulated CUDA device: see docs/simulator.md.
find_path(SIMULATOR_CUDA_INCLUDE crt/host_config.h REQUIRED
          HINTS ${SYNCLESS_TORCH}/../nvidia/cu13/include /usr/local/cuda/include)
find_program(SIMULATOR_KERNEL_COMPILER g++ REQUIRED)  # kernels need its instrumentation, whatever builds the rest
file(STRINGS ${SIMULATOR_CUDA_INCLUDE}/cuda.h cuda_version REGEX "^#define CUDA_VERSION ")
string(REGEX REPLACE ".* ([0-9]+)[0-9][0-9][0-9]$" "\\1" cuda_major "${cuda_version}")

include_directories(.)
add_compile_options(-O2)
include_directories(SYSTEM ${SIMULATOR_CUDA_INCLUDE})
add_compile_definitions(SIMULATOR_DIR="${CMAKE_CURRENT_BINARY_DIR}" CUDA_MAJOR=${cuda_major})
# Most of the time to compile or lint a file goes to the headers, so each target's files are joined.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# `dlopen` returns a library that is already loaded under the name that it is given, so a stand-in takes the real name.
function(add_stand_in target real_name)
  add_library(${target} SHARED ${ARGN})
  set_target_properties(${target} PROPERTIES NO_SONAME ON)
  target_link_options(${target} PRIVATE LINKER:-soname,${real_name})
endfunction()

file(GLOB sources CONFIGURE_DEPENDS model/*.cpp api/runtime_*.cpp)
add_stand_in(simulated_cuda libcuda.so.1 ${sources} api/driver.cpp api/libtorch.cpp kernels/fibers.cpp kernels/kernel.cpp)
target_compile_options(simulated_cuda PRIVATE -fno-semantic-interposition -fcf-protection=none)  # the latter for fibers
target_link_libraries(simulated_cuda PRIVATE ${CMAKE_DL_LIBS})
add_stand_in(simulated_nvrtc libnvrtc.so.${cuda_major} api/nvrtc.cpp kernels/compile.cpp)
target_link_options(simulated_nvrtc PRIVATE LINKER:--default-symver)  # newer libtorch links these versions

set(libtorch ${TORCH_CUDA} ${CUDART} syncless::syncless)  # the last for libtorch's headers and other libraries
add_library(simulated_operators MODULE operators/host_call.cpp operators/operation.cpp operators/replace.cpp)
target_link_libraries(simulated_operators PRIVATE simulated_cuda ${libtorch})
target_compile_options(simulated_operators PRIVATE -O1)

add_library(simulated_instruments STATIC kernels/instruments.cpp)
set_target_properties(simulated_instruments PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
configure_file(kernels/compile.in compile @ONLY)
add_custom_command(OUTPUT kernels/prelude.hpp.gch COMMAND ${CMAKE_CURRENT_BINARY_DIR}/compile prelude
                   DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/compile simulated_instruments kernels/prelude.hpp kernels/entry.hpp
                           kernels/interface.hpp ../cuda_host/cuda.hpp ${SIMULATOR_KERNEL_COMPILER})

add_executable(find_gpu find_gpu.cpp)
target_link_libraries(find_gpu PRIVATE ${CMAKE_DL_LIBS})
configure_file(simulate.in simulate @ONLY)
configure_file(on_device.in on_device @ONLY)

set(parts simulated_cuda simulated_nvrtc simulated_operators simulated_instruments find_gpu)
add_custom_target(simulator DEPENDS kernels/prelude.hpp.gch)
add_dependencies(simulator ${parts})
add_dependencies(test_programs simulator)

file(GLOB checks CONFIGURE_DEPENDS checks/*.cpp)
add_executable(simulator_checks ${checks})
set_source_files_properties(checks/child.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # it holds doctest's own code
target_include_directories(simulator_checks SYSTEM PRIVATE ${DOCTEST_INCLUDE})
target_compile_options(simulator_checks PRIVATE -O0)
target_link_libraries(simulator_checks PRIVATE simulated_cuda simulated_nvrtc ${libtorch})
add_dependencies(test_programs simulator_checks)
add_test(NAME simulator COMMAND ${CMAKE_CURRENT_BINARY_DIR}/simulate $<TARGET_FILE:simulator_checks>)
