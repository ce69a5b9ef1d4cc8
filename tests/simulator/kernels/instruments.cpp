// Is linked into each kernel. With -fsanitize=thread, the compiler calls these functions before each load and store
// through a pointer, and in place of each atomic operation. So the simulator learns exactly what a launch accesses.
#include <cstddef>
#include <cstdint>

#include "kernels/interface.hpp"

// NOLINTBEGIN(clang-diagnostic-reserved-identifier): the names are the linker's and the compiler's
extern "C" {
[[gnu::visibility("hidden")]] extern const char __ehdr_start[];  // where the kernel's library begins
[[gnu::visibility("hidden")]] extern const char _end[];
}

namespace {

[[gnu::always_inline]] inline void observe(const void* address, size_t bytes, bool writes) {
  const auto lies_in = [&](const void* begin, size_t size) {
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(begin) < size;
  };
  if (lies_in(__builtin_frame_address(0), simulator::kStackBytes) || lies_in(__ehdr_start, _end - __ehdr_start)) return;
  simulator::note_access(address, bytes, writes);
}

// Only one fiber runs at a time, so plain accesses are atomic.
template <class Word>
Word load(const Word* address) {
  observe(address, sizeof(Word), false);
  return *address;
}

template <class Word>
bool compare_exchange(Word* address, Word* expected, Word value) {
  observe(address, sizeof(Word), true);
  const bool matches = *address == *expected;
  *expected = *address;
  if (matches) *address = value;
  return matches;
}

}  // namespace

extern "C" {

void __tsan_init() {}

void __tsan_read1(const void* address) { observe(address, 1, false); }
void __tsan_read2(const void* address) { observe(address, 2, false); }
void __tsan_read4(const void* address) { observe(address, 4, false); }
void __tsan_read8(const void* address) { observe(address, 8, false); }
void __tsan_read16(const void* address) { observe(address, 16, false); }
void __tsan_read_range(const void* address, size_t bytes) { observe(address, bytes, false); }

void __tsan_write1(const void* address) { observe(address, 1, true); }
void __tsan_write2(const void* address) { observe(address, 2, true); }
void __tsan_write4(const void* address) { observe(address, 4, true); }
void __tsan_write8(const void* address) { observe(address, 8, true); }
void __tsan_write16(const void* address) { observe(address, 16, true); }
void __tsan_write_range(const void* address, size_t bytes) { observe(address, bytes, true); }

uint32_t __tsan_atomic32_load(const uint32_t* address, int /*order*/) { return load(address); }
uint64_t __tsan_atomic64_load(const uint64_t* address, int /*order*/) { return load(address); }

bool __tsan_atomic32_compare_exchange_strong(uint32_t* address, uint32_t* expected, uint32_t value, int /*order*/,
                                             int /*order_on_failure*/) {
  return compare_exchange(address, expected, value);
}

bool __tsan_atomic64_compare_exchange_strong(uint64_t* address, uint64_t* expected, uint64_t value, int /*order*/,
                                             int /*order_on_failure*/) {
  return compare_exchange(address, expected, value);
}

}  // extern "C"
// NOLINTEND(clang-diagnostic-reserved-identifier)
