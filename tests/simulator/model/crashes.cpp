#include "model/crashes.hpp"

#include <ucontext.h>

#include <csignal>
#include <utility>

#include "kernels/fibers.hpp"
#include "model/process.hpp"
#include "model/transfers.hpp"

namespace simulator {
namespace {

std::array<struct sigaction, NSIG> displaced_handlers{};

/// Gives the signal to the handler that ours displaced. It does so only once, in case that one hands it back.
void pass_on(int signal) {
  const struct sigaction displaced = std::exchange(displaced_handlers[signal], {});
  sigaction(signal, &displaced, nullptr);
  raise(signal);
}

bool was_write(const void* context) {
  constexpr greg_t kWriteBit = 2;  // of the error code of an x86 page fault
  return (static_cast<const ucontext_t*>(context)->uc_mcontext.gregs[REG_ERR] & kWriteBit) != 0;
}

void on_bad_address(int signal, siginfo_t* about, void* context) {
  const Access access(about->si_addr, 1, was_write(context));
  if (is_in_kernel()) report_and_abort("a kernel accessed memory that is not allocated");
  if (is_on_device(access.begin))
    report_and_abort(access.writes ? "the host wrote to device memory" : "the host read device memory");
  if (owner_of(access.begin) == kPinned && !is_forked_child()) {
    const Lock lock;
    if (judge_host_access(access)) return;
  }
  pass_on(signal);
}

/// Kernels are compiled to run an illegal instruction in place of a misaligned access.
void on_illegal_instruction(int signal, siginfo_t* /*about*/, void* /*context*/) {
  if (is_in_kernel()) report_and_abort("a kernel made a misaligned load or store");
  pass_on(signal);
}

void install(int signal, void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction ours{};
  ours.sa_sigaction = handler;
  ours.sa_flags = SA_SIGINFO;
  struct sigaction displaced{};
  sigaction(signal, &ours, &displaced);
  if (displaced.sa_sigaction != handler) displaced_handlers[signal] = displaced;
}

}  // namespace

void explain_crashes() {
  install(SIGSEGV, on_bad_address);
  install(SIGILL, on_illegal_instruction);
}

}  // namespace simulator
