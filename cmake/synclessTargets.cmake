# Defines the targets syncless::syncless, strings and compiled for the headers in syncless_INCLUDE_DIR.
set(SYNCLESS_TORCH "" CACHE PATH
    "A libtorch or Python torch folder to link directly. Unlike find_package(Torch), this needs no CUDA toolkit.")
set(SYNCLESS_COMPILED_OPTIMIZE -O2 CACHE STRING "The optimisation flag of syncless::compiled, whatever the build type")
option(SYNCLESS_USE_CUDA "Run fused kernels on NVIDIA GPUs if libtorch is a CUDA build" ON)

function(syncless_link_folder folder)
  target_include_directories(syncless::syncless SYSTEM INTERFACE
      ${folder}/include ${folder}/include/torch/csrc/api/include)
  # Nothing names a symbol of libtorch.so. Loading it registers the GPU kernels, and AOTInductor packages need it.
  # A program with the property SYNCLESS_OPENS_LIBTORCH loads it by itself.
  set(is_linked "$<NOT:$<BOOL:$<TARGET_PROPERTY:SYNCLESS_OPENS_LIBTORCH>>>")
  target_link_libraries(syncless::syncless INTERFACE ${folder}/lib/libtorch_cpu.so ${folder}/lib/libc10.so
      "$<${is_linked}:-Wl,--push-state,--no-as-needed,${folder}/lib/libtorch.so,--pop-state>")
  file(STRINGS ${folder}/share/cmake/Torch/TorchConfig.cmake old_abi REGEX "_GLIBCXX_USE_CXX11_ABI=0")
  if(old_abi)
    target_compile_definitions(syncless::syncless INTERFACE _GLIBCXX_USE_CXX11_ABI=0)
  endif()
  if(SYNCLESS_USE_CUDA AND EXISTS ${folder}/lib/libc10_cuda.so)
    # Fused kernels need none of CUDA's headers, but libtorch's graphs and streams do. PyPI's lie beside torch.
    find_path(SYNCLESS_CUDA_INCLUDE crt/host_config.h HINTS ${folder}/../nvidia/cu13/include /usr/local/cuda/include)
    if(SYNCLESS_CUDA_INCLUDE)
      target_include_directories(syncless::syncless SYSTEM INTERFACE ${SYNCLESS_CUDA_INCLUDE})
    endif()
    target_link_libraries(syncless::syncless INTERFACE ${folder}/lib/libc10_cuda.so)
  endif()
endfunction()

if(NOT SYNCLESS_TORCH AND NOT TARGET torch)
  set(CMAKE_FIND_PACKAGE_TARGETS_GLOBAL ON)  # a parent project links them through us
  find_package(Torch REQUIRED)
  unset(CMAKE_FIND_PACKAGE_TARGETS_GLOBAL)
endif()

add_library(syncless::syncless INTERFACE IMPORTED GLOBAL)
target_include_directories(syncless::syncless INTERFACE ${syncless_INCLUDE_DIR})
target_compile_features(syncless::syncless INTERFACE cxx_std_20)
if(SYNCLESS_TORCH)
  syncless_link_folder(${SYNCLESS_TORCH})
else()
  target_link_libraries(syncless::syncless INTERFACE torch ${TORCH_LIBRARIES})
endif()
if(NOT SYNCLESS_USE_CUDA)
  target_compile_definitions(syncless::syncless INTERFACE SYNCLESS_NO_CUDA)
endif()

# It is for metrics/text/strings.hpp. A missing utf8proc is an error only for a program that links this target.
find_path(SYNCLESS_UTF8PROC_INCLUDE utf8proc.h)
find_library(SYNCLESS_UTF8PROC_LIBRARY utf8proc)
add_library(syncless::strings INTERFACE IMPORTED GLOBAL)
target_include_directories(syncless::strings SYSTEM INTERFACE "$<1:${SYNCLESS_UTF8PROC_INCLUDE}>")  # as an expression, it is checked late
target_link_libraries(syncless::strings INTERFACE syncless::syncless "${SYNCLESS_UTF8PROC_LIBRARY}")

# Built only if something links it, and optimised even in a debug build.
file(GLOB_RECURSE syncless_definitions CONFIGURE_DEPENDS ${syncless_INCLUDE_DIR}/syncless/*.ipp)
add_library(syncless_compiled STATIC EXCLUDE_FROM_ALL ${syncless_definitions})
set_source_files_properties(${syncless_definitions} PROPERTIES LANGUAGE CXX)
add_library(syncless::compiled ALIAS syncless_compiled)
set_target_properties(syncless_compiled PROPERTIES POSITION_INDEPENDENT_CODE ON VISIBILITY_INLINES_HIDDEN ON
                                                   CXX_SCAN_FOR_MODULES OFF UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
target_link_libraries(syncless_compiled PUBLIC syncless::syncless)
target_compile_definitions(syncless_compiled PUBLIC SYNCLESS_COMPILED)
target_compile_options(syncless_compiled PRIVATE ${SYNCLESS_COMPILED_OPTIMIZE})
