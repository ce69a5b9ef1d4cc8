#include "model/memory.hpp"

#include <sys/mman.h>

#include <cstring>
#include <map>

#include "model/process.hpp"

namespace simulator {
namespace {

constexpr int kOwners = kDevices + 1;
constexpr size_t kOwnerBytes = size_t{1} << 38;
constexpr size_t kTwinOffset = kOwners * kOwnerBytes;

/// Allocations start at multiples of this, and at least this much is left unmapped between them.
constexpr size_t kSpacing = size_t{1} << 16;

/// Takes addresses without memory behind them: these, or any if `address` is null.
char* reserve(void* address, size_t bytes) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address == nullptr ? 0 : MAP_FIXED);
  void* const reserved = mmap(address, bytes, PROT_NONE, flags, -1, 0);
  if (reserved == MAP_FAILED) report_and_abort("the system refused to reserve addresses for the devices");
  return static_cast<char*>(reserved);
}

struct AddressSpace {
  char* const base = reserve(nullptr, 2 * kTwinOffset);
  std::array<size_t, kOwners> next{kSpacing, kSpacing, kSpacing};
  std::array<size_t, kOwners> in_use{};
  std::map<const void*, size_t> sizes;
};

size_t offset_of(const void* address) {
  return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(the<AddressSpace>().base);
}

/// Puts memory behind the twin of an address, and for pinned memory the same pages behind the address itself.
bool map_pages(char* address, size_t bytes) {
  const bool is_pinned = owner_of(address) == kPinned;
  const int flags = MAP_FIXED | MAP_ANONYMOUS | MAP_POPULATE | (is_pinned ? MAP_SHARED : MAP_PRIVATE);
  if (mmap(twin_of(address), bytes, PROT_READ | PROT_WRITE, flags, -1, 0) == MAP_FAILED) return false;
  return !is_pinned || mremap(twin_of(address), 0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, address) != MAP_FAILED;
}

}  // namespace

void* allocate(int owner, size_t bytes) {
  if (bytes == 0) return nullptr;
  auto& space = the<AddressSpace>();
  const size_t taken = (bytes / kSpacing + 2) * kSpacing;
  char* const address = space.base + owner * kOwnerBytes + space.next[owner];
  const bool fits = bytes <= kDeviceBytes - space.in_use[owner] && taken <= kOwnerBytes - space.next[owner];
  if (!fits || !map_pages(address, bytes)) throw Failure{cudaErrorMemoryAllocation};
  std::memset(twin_of(address), 0xff, bytes);
  space.next[owner] += taken;
  space.in_use[owner] += bytes;
  space.sizes[address] = bytes;
  return address;
}

void release(void* address) {
  auto& space = the<AddressSpace>();
  const auto allocation = space.sizes.extract(address);
  if (!allocation) refuse(cudaErrorInvalidValue, "memory was freed that is not allocated");
  reserve(address, allocation.mapped());
  reserve(twin_of(address), allocation.mapped());
  space.in_use[owner_of(address)] -= allocation.mapped();
}

size_t bytes_in_use(int owner) { return the<AddressSpace>().in_use[owner]; }

int owner_of(const void* address) {
  const size_t offset = offset_of(address);
  return offset < kTwinOffset ? static_cast<int>(offset / kOwnerBytes) : kPageable;
}

char* twin_of(const void* address) {
  return static_cast<char*>(const_cast<void*>(address)) + (owner_of(address) == kPageable ? 0 : kTwinOffset);
}

const char* original_of(const void* twin) {
  return offset_of(twin) - kTwinOffset < kTwinOffset ? static_cast<const char*>(twin) - kTwinOffset : nullptr;
}

}  // namespace simulator
