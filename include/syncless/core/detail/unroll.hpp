#pragma once

#include "syncless/config.hpp"

#define SYNCLESS_PRAGMA(text) _Pragma(#text)

/// Before a loop. nvcc warns about the pragma of g++ and clang.
#ifdef __CUDACC__
#define SYNCLESS_UNROLL(times)
#else
#define SYNCLESS_UNROLL(times) SYNCLESS_PRAGMA(GCC unroll times)
#endif
