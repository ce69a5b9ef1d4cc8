#include "kernels/fibers.hpp"

#include <sys/mman.h>

#include <array>

#include "model/process.hpp"

/// Saves the registers that a call must preserve, and goes on where another stack did the same. `swapcontext` would
/// make a system call each time, and a block switches thousands of times.
extern "C" [[gnu::visibility("hidden")]] void switch_stacks(void*** save, void** resume);
asm(R"(
  .pushsection .text
switch_stacks:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
  .popsection
)");

namespace simulator {
namespace {

constexpr int kSavedRegisters = 6;
constexpr unsigned kLauncher = kBlockThreads;  // the fiber that called `run_block`

/// Where a thread stops: at the address of a barrier of the block, or at one of these.
using Stop = uintptr_t;
constexpr Stop kAtEnd = 0;
constexpr Stop kInWarp = 1;

struct Block {
  const KernelEntry* kernel;
  const void* arguments;
  unsigned running;
  std::array<void**, kBlockThreads + 1> stack_pointers;
  Stop stop_of_warp;
  Stop stop_of_block;
  // Meetings alternate, since the first lane writes its next word before the last lane has read these.
  std::array<std::array<unsigned long long, kWarpThreads>, 2> words;
  unsigned turn;
} block;

thread_local bool runs_block = false;

/// The high end of each thread's stack. An inaccessible gap lies between two stacks.
struct Stacks {
  Stacks() {
    constexpr size_t kGap = 64 << 10;
    constexpr size_t kStagger = 128;  // keeps the lanes' frames out of each other's cache sets
    for (unsigned thread = 0; thread < kBlockThreads; ++thread) {
      void* const gap = mmap(nullptr, kGap + kStackBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      char* const stack = static_cast<char*>(gap) + kGap;
      if (gap == MAP_FAILED || mprotect(stack, kStackBytes, PROT_READ | PROT_WRITE) != 0)
        report_and_abort("the system refused the stacks for a block");
      tops[thread] = reinterpret_cast<void**>(stack + kStackBytes - thread % kWarpThreads * kStagger);
    }
  }

  std::array<void**, kBlockThreads> tops{};
};

void switch_to(unsigned fiber) {
  const unsigned from = block.running;
  block.running = *block.kernel->thread_index = fiber;
  switch_stacks(&block.stack_pointers[from], block.stack_pointers[fiber]);
}

[[gnu::cold]] void report_divergence(Stop one, Stop other) {
  report_and_abort(one == kInWarp || other == kInWarp ? "not all lanes of a warp reach a shuffle or a vote"
                                                      : "not all threads of a block reach a barrier");
}

/// The first to arrive says where all stop, and the others must agree.
void agree_on(Stop& agreed, Stop stop, bool is_first) {
  if (is_first) agreed = stop;
  if (agreed != stop) report_divergence(agreed, stop);
}

/// Lets the other threads run until they have stopped at the same place.
[[gnu::always_inline]] inline void stop_at(Stop stop) {
  const unsigned thread = block.running;
  const unsigned lane = thread % kWarpThreads;
  agree_on(block.stop_of_warp, stop, lane == 0);
  if (lane + 1 < kWarpThreads) return switch_to(thread + 1);
  if (stop == kInWarp) return switch_to(thread - lane);
  agree_on(block.stop_of_block, stop, thread == lane);
  if (thread + 1 < kBlockThreads) return switch_to(thread + 1);
  switch_to(stop == kAtEnd ? kLauncher : 0);
}

/// Never returns: the next block starts the fiber afresh.
void run_fiber() {
  block.kernel->run_thread(block.arguments);
  stop_at(kAtEnd);
}

}  // namespace

const unsigned long long* meet_warp(unsigned mask, unsigned long long word) {
  if (mask != ~0U) report_and_abort("shuffles and votes of part of a warp are not simulated");
  const unsigned lane = block.running % kWarpThreads;
  unsigned long long* const words = block.words[block.turn].data();
  words[lane] = word;
  if (lane + 1 == kWarpThreads) block.turn ^= 1;
  stop_at(kInWarp);
  return words;
}

void meet_block() { stop_at(reinterpret_cast<Stop>(__builtin_return_address(0))); }

void run_block(const KernelEntry& kernel, const void* arguments) {
  block.kernel = &kernel;
  block.arguments = arguments;
  for (unsigned thread = 0; thread < kBlockThreads; ++thread) {
    // The first switch returns into `run_fiber`, with the stack aligned as after a call.
    void** const return_address = the<Stacks>().tops[thread] - 2;
    *return_address = reinterpret_cast<void*>(&run_fiber);
    block.stack_pointers[thread] = return_address - kSavedRegisters;
  }
  block.running = kLauncher;
  runs_block = true;
  switch_to(0);
  runs_block = false;
}

bool is_in_kernel() { return runs_block; }

}  // namespace simulator
