// Follows a kernel's source, and runs it on the launch described in a file. That holds int64 numbers: the
// blocks, the count of argument words, the words, and the count of buffers; then for each buffer the word
// that points at it, its offset from a 16-byte boundary, its size and its bytes. They are updated in place.
#pragma once

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

namespace kernel {

static_assert(kThreads == kBlockThreads);
inline Arguments arguments;

inline void* run_thread(void* index) {
  threadIdx.x = static_cast<unsigned>(reinterpret_cast<size_t>(index));
  for (blockIdx.x = 0; blockIdx.x < gridDim.x; ++blockIdx.x) {
    update(arguments);
    __syncthreads();
  }
  return nullptr;
}

inline void run_grid() {
  pthread_barrier_init(&block_barrier, nullptr, kBlockThreads);
  for (HostWarp& warp : host_warps) pthread_barrier_init(&warp.barrier, nullptr, 32);
  pthread_attr_t small_stack;
  pthread_attr_init(&small_stack);
  pthread_attr_setstacksize(&small_stack, 1 << 18);
  pthread_t threads[kBlockThreads];
  for (size_t i = 0; i < kBlockThreads; ++i) {
    if (pthread_create(threads + i, &small_stack, run_thread, reinterpret_cast<void*>(i)) != 0) abort();
  }
  for (const pthread_t thread : threads) pthread_join(thread, nullptr);
}

/// Each buffer gets a heap block that ends where it ends, so that AddressSanitizer sees overruns.
inline void run_with_buffers(char* next, i64 remaining) {
  if (remaining == 0) return run_grid();
  i64 about[3];
  memcpy(about, next, sizeof about);
  const auto [word, offset, size] = about;
  char* const block = static_cast<char*>(malloc(offset + size));
  char* const buffer = block + offset;
  memcpy(buffer, next + sizeof about, size);
  memcpy(reinterpret_cast<i64*>(&arguments) + word, &buffer, sizeof buffer);
  run_with_buffers(next + sizeof about + size, remaining - 1);
  memcpy(next + sizeof about, buffer, size);
  free(block);
}

}  // namespace kernel

int main(int /*argc*/, char** argv) {
  const int file = open(argv[1], O_RDWR);
  auto* const header =
      static_cast<kernel::i64*>(mmap(nullptr, lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
  const kernel::i64 words = header[1];
  if (words * sizeof(kernel::i64) != sizeof kernel::arguments) abort();
  kernel::gridDim.x = header[0];
  memcpy(&kernel::arguments, header + 2, sizeof kernel::arguments);
  kernel::run_with_buffers(reinterpret_cast<char*>(header + words + 3), header[words + 2]);
}
