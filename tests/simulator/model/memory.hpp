// Device memory and pinned memory. Each byte has two addresses: the one that the program is given, and a twin through
// which the simulator works. So the first can be closed to the host, and for device memory it always is.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "model/devices.hpp"

namespace simulator {

/// Memory belongs to a device, by its index, or to one of these.
inline constexpr int kPinned = kDevices;
inline constexpr int kPageable = kDevices + 1;

/// Bytes that some work reads or writes, by the program's addresses.
struct Access {
  const char* begin;
  const char* end;
  bool writes;

  Access(const void* address, size_t bytes, bool is_write)
      : begin(static_cast<const char*>(address)), end(begin + bytes), writes(is_write) {}

  bool overlaps(const Access& other) const { return begin < other.end && other.begin < end; }
  auto operator<=>(const Access&) const = default;
};

using Accesses = std::vector<Access>;

/// Allocates memory of a device, or pinned memory. Its bits are all set, so it reads as NaN or -1. No address is given
/// out twice.
void* allocate(int owner, size_t bytes);

/// Frees what `allocate` gave.
void release(void* address);

/// How much of an owner's memory is allocated.
size_t bytes_in_use(int owner);

/// The device that an address belongs to, `kPinned` or `kPageable`.
int owner_of(const void* address);

/// Whether an address is in the memory of either device.
inline bool is_on_device(const void* address) { return owner_of(address) < kDevices; }

/// Where the simulator finds the bytes of an address. Pageable memory is its own twin.
char* twin_of(const void* address);

/// The address whose twin this is, or null if it is no twin of device memory or pinned memory.
const char* original_of(const void* twin);

}  // namespace simulator
