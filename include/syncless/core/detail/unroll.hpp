#pragma once

#include "syncless/config.hpp"

#define SYNCLESS_PRAGMA(text) _Pragma(#text)

// SYNCLESS_UNROLL asks g++ and clang to unroll the loop after it. It is empty for nvcc, which warns about the pragma.
#ifdef __CUDACC__
#define SYNCLESS_UNROLL(times)
#else
#define SYNCLESS_UNROLL(times) SYNCLESS_PRAGMA(GCC unroll times)
#endif
