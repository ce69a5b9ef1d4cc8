// How the library is built: from its headers alone, or against `syncless::compiled`, and with or without CUDA.
// Every header includes this one before it declares anything.
#pragma once

#if __cplusplus < 202002L
#error "syncless needs C++20: compile with -std=c++20"
#endif

#include <torch/version.h>

// The CUDA back end needs a CUDA build of libtorch, but none of CUDA's own headers.
#if !defined(SYNCLESS_NO_CUDA) && __has_include(<c10/cuda/impl/cuda_cmake_macros.h>)
#define SYNCLESS_WITH_CUDA
#endif

// The definitions of a public header are in the .ipp file beside it. SYNCLESS_DEFINITIONS names that file only if the
// library is used from its headers alone. SYNCLESS_API marks the functions that it defines. SYNCLESS_LAZY does so too,
// but makes them templates, so that a program compiles only those that it uses.
#ifdef SYNCLESS_COMPILED
#define SYNCLESS_DEFINITIONS(file) "syncless/config.hpp"
#define SYNCLESS_API
#define SYNCLESS_LAZY
#else
#define SYNCLESS_DEFINITIONS(file) file
#define SYNCLESS_API inline
#define SYNCLESS_LAZY template <class...>
#endif

// Each configuration gets symbols of its own. Files that differ in it then share no inline function, and a function
// that passes a metric from one to the other fails to link. Before version 2.9, libtorch declares its GPU allocator
// only where CUDA's headers can be found, so they count too.
#if !defined(SYNCLESS_WITH_CUDA)
#define SYNCLESS_CONFIGURATION(mode) mode##_cpu
#elif TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR < 209 && __has_include(<cuda.h>) && __has_include(<crt/host_config.h>)
#define SYNCLESS_WITH_CUDA_HEADERS
#define SYNCLESS_CONFIGURATION(mode) mode##_toolkit
#else
#define SYNCLESS_CONFIGURATION(mode) mode##_cuda
#endif

// Every later `namespace syncless` reopens the one that is declared here.
#ifdef SYNCLESS_COMPILED
inline namespace SYNCLESS_CONFIGURATION(compiled) {
#else
inline namespace SYNCLESS_CONFIGURATION(headers) {
#endif
namespace syncless {}
}
