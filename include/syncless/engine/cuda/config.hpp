// Defines SYNCLESS_WITH_CUDA if libtorch is a CUDA build. The back end needs none of CUDA's headers.
#pragma once

#if !defined(SYNCLESS_NO_CUDA) && __has_include(<c10/cuda/impl/cuda_cmake_macros.h>)
#define SYNCLESS_WITH_CUDA
#endif
