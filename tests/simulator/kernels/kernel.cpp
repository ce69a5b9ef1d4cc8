#include "kernels/kernel.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <optional>
#include <random>

#include "kernels/fibers.hpp"
#include "model/process.hpp"

namespace simulator {
namespace {

constexpr size_t kMaxArgumentBytes = 4096;

using Words = std::vector<const void*>;

/// What a launch accesses. Each access belongs to the nearest argument at or below its address, and each argument has
/// one span of reads and one of writes.
class Footprint {
 public:
  explicit Footprint(const Words& words) {
    for (const void* word : words) {
      if (const char* const address = original_of(word)) arguments_.push_back({address});
    }
    std::ranges::sort(arguments_, std::greater(), &Argument::address);
    arguments_.push_back({nullptr});
  }

  void add(const Access& access) {
    auto argument = arguments_.begin();
    while (argument->address > access.begin) ++argument;
    std::optional<Access>& span = access.writes ? argument->written : argument->read;
    if (!span) span = access;
    span->begin = std::min(span->begin, access.begin);
    span->end = std::max(span->end, access.end);
  }

  Accesses spans() const {
    Accesses all;
    for (const Argument& argument : arguments_) {
      if (argument.read) all.push_back(*argument.read);
      if (argument.written) all.push_back(*argument.written);
    }
    return all;
  }

 private:
  struct Argument {
    const char* address;
    std::optional<Access> read{};
    std::optional<Access> written{};
  };

  std::vector<Argument> arguments_;  // from the highest address down
};

Footprint* footprint_of_launch = nullptr;

/// The order differs from one launch to the next, and repeats from one run to the next.
std::vector<unsigned> shuffled_blocks(unsigned blocks) {
  std::vector<unsigned> order(blocks);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), the<std::minstd_rand>());
  return order;
}

Accesses run_grid(const KernelEntry& kernel, unsigned blocks, const Words& words) {
  Footprint footprint(words);
  footprint_of_launch = &footprint;
  *kernel.block_count = blocks;
  for (const unsigned index : shuffled_blocks(blocks)) {
    *kernel.block_index = index;
    run_block(kernel, words.data());
  }
  footprint_of_launch = nullptr;
  return footprint.spans();
}

}  // namespace

void note_access(const void* address, unsigned long bytes, bool writes) {
  const char* const original = original_of(address);
  if (original == nullptr) report_and_abort("a kernel accessed memory that is neither on its device nor pinned");
  footprint_of_launch->add({original, bytes, writes});
}

Kernel::Kernel(const std::string& library, int device) : device_(device) {
  void* const loaded = dlopen(library.c_str(), RTLD_NOW);
  if (loaded == nullptr) refuse(cudaErrorSharedObjectInitFailed, std::string("a kernel did not load: ") + dlerror());
  entry_ = static_cast<const KernelEntry*>(dlsym(loaded, "simulator_kernel"));
}

Work Kernel::launch(unsigned blocks, const void* arguments) const {
  const size_t bytes = entry_->argument_bytes;
  if (bytes > kMaxArgumentBytes)
    refuse(cudaErrorInvalidValue, "a kernel has more than 4 KiB of arguments: " + std::to_string(bytes) + " bytes");
  Words words(bytes / sizeof(void*));
  std::memcpy(words.data(), arguments, bytes);
  for (const void*& word : words) {
    if (is_on_device(word) && owner_of(word) != device_)
      refuse(cudaErrorIllegalAddress, "a kernel was given memory of the wrong device");
    word = twin_of(word);
  }
  return {"a kernel", [entry = entry_, blocks, words = std::move(words)] { return run_grid(*entry, blocks, words); }};
}

}  // namespace simulator
