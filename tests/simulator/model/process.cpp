#include "model/process.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace simulator {
namespace {

constexpr int kStatusAfterFault = 3;

/// Null until CUDA starts. Forked children share the number, so that their faults fail the parent too.
std::atomic<std::atomic<int64_t>*> fault_count = nullptr;
bool was_forked = false;

int64_t faults() { return has_started() ? fault_count.load()->load() : 0; }

[[gnu::destructor]] void fail_after_faults() {
  if (faults() == 0) return;
  std::fprintf(stderr, "simulated device: failing because of %ld fault(s)\n", faults());
  std::fflush(nullptr);
  _exit(kStatusAfterFault);
}

}  // namespace

void count(int64_t Counts::* counter) {
  const Lock lock;
  ++(the<Counts>().*counter);
}

void report(const std::string& fault) {
  start();
  ++*fault_count;
  std::fprintf(stderr, "simulated device: fault: %s\n", fault.c_str());
}

void report_and_abort(const std::string& fault) {
  report(fault);
  std::fflush(nullptr);
  std::abort();
}

void refuse(cudaError_t code, const std::string& fault) {
  report(fault);
  throw Failure{code};
}

void start() {
  if (has_started()) return;
  const Lock lock;
  if (has_started()) return;
  void* const shared = mmap(nullptr, sizeof(int64_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  pthread_atfork(nullptr, nullptr, [] { was_forked = true; });
  fault_count = new (shared) std::atomic<int64_t>(0);
}

bool has_started() { return fault_count != nullptr; }
bool is_forked_child() { return was_forked; }

extern "C" void simulator_read_counts(Counts* counts) {
  // A thread that the fork left behind may hold the lock.
  std::unique_lock lock(the<std::recursive_mutex>(), std::defer_lock);
  if (!is_forked_child()) lock.lock();
  *counts = the<Counts>();
  counts->faults = faults();
}

}  // namespace simulator
