// Defines SYNCLESS_WITH_CUDA if libtorch is a CUDA build and CUDA's headers are on the include path.
#pragma once

#if !defined(SYNCLESS_NO_CUDA) && __has_include(<c10/cuda/impl/cuda_cmake_macros.h>) && __has_include(<cuda.h>) && \
    __has_include(<crt/host_config.h>) && __has_include(<nvrtc.h>)
#define SYNCLESS_WITH_CUDA
#endif
