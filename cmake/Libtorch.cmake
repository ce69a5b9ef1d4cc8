# Defines syncless_libtorch: libtorch and, with a CUDA build of it, NVRTC and the CUDA runtime.
set(SYNCLESS_TORCH "" CACHE PATH
    "A libtorch or Python torch folder to link directly. Unlike find_package(Torch), this needs no CUDA toolkit.")
option(SYNCLESS_USE_CUDA "Run fused kernels on NVIDIA GPUs if libtorch is a CUDA build" ON)

add_library(syncless_libtorch INTERFACE)

if(SYNCLESS_TORCH)
  set(lib ${SYNCLESS_TORCH}/lib)
  target_include_directories(syncless_libtorch SYSTEM INTERFACE
      ${SYNCLESS_TORCH}/include ${SYNCLESS_TORCH}/include/torch/csrc/api/include)
  target_link_libraries(syncless_libtorch INTERFACE ${lib}/libtorch_cpu.so ${lib}/libc10.so)
  # Nothing names a symbol of this one. Loading it registers the GPU kernels, and AOTInductor packages need it.
  target_link_libraries(syncless_libtorch INTERFACE "-Wl,--push-state,--no-as-needed,${lib}/libtorch.so,--pop-state")
  if(SYNCLESS_USE_CUDA AND EXISTS ${lib}/libtorch_cuda.so)
    # PyPI's CUDA packages lie beside torch, and have only versioned file names.
    set(wheels ${SYNCLESS_TORCH}/../nvidia/cu13)
    find_path(SYNCLESS_CUDA_INCLUDE crt/host_config.h HINTS ${wheels}/include /usr/local/cuda/include REQUIRED)
    find_library(SYNCLESS_NVRTC NAMES libnvrtc.so.13 nvrtc NAMES_PER_DIR HINTS ${wheels}/lib /usr/local/cuda/lib64 REQUIRED)
    find_library(SYNCLESS_CUDART NAMES libcudart.so.13 cudart NAMES_PER_DIR HINTS ${wheels}/lib /usr/local/cuda/lib64 REQUIRED)
    target_include_directories(syncless_libtorch SYSTEM INTERFACE ${SYNCLESS_CUDA_INCLUDE})
    target_link_libraries(syncless_libtorch INTERFACE ${lib}/libtorch_cuda.so ${lib}/libc10_cuda.so ${SYNCLESS_NVRTC}
        ${SYNCLESS_CUDART})
    target_compile_definitions(syncless_libtorch INTERFACE SYNCLESS_WITH_CUDA)
  endif()
else()
  if(NOT TARGET torch)
    set(CMAKE_FIND_PACKAGE_TARGETS_GLOBAL ON)  # a parent project links them through us
    find_package(Torch REQUIRED)
  endif()
  target_link_libraries(syncless_libtorch INTERFACE ${TORCH_LIBRARIES})
  if(SYNCLESS_USE_CUDA AND TARGET torch_cuda)
    find_package(CUDAToolkit 12.8 REQUIRED)
    target_link_libraries(syncless_libtorch INTERFACE CUDA::nvrtc CUDA::cudart)
    target_compile_definitions(syncless_libtorch INTERFACE SYNCLESS_WITH_CUDA)
  endif()
endif()
