// Declares the interface that each back end implements.
#pragma once

#include "syncless/core/input.hpp"
#include "syncless/detail/engine/state_layout.hpp"

namespace syncless::detail {

/// The row of state that an update adds to. It is ready for work on the current stream.
struct Destination {
  const at::Tensor& values;
  double* scratch;  // It is null unless the state is on a GPU.
  const StateLayout& layout;
  /// If this is set, an update adds to the batch row, and the kernel of results then writes them here.
  double* results = nullptr;
};

/// A program that one back end has prepared to run.
class Kernel {
 public:
  explicit Kernel(Program program) : program_(std::move(program)) {}
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  virtual ~Kernel() = default;

  /// Prepares for these inputs. It does all that may fail or compile, and changes no state.
  virtual void bind(Inputs inputs, at::Device device) = 0;

  /// Adds the inputs last bound to the state, without waiting. It allocates nothing, except that a back end that is not
  /// fused allocates to merge moments.
  virtual void run(Inputs inputs, const Destination& state) = 0;

  /// Returns whether a run would add nothing, because each scalar that it reads besides the weight is absent.
  bool is_idle(Inputs inputs) const {
    const auto is_given = [&](const Source& source) {
      return source.input + 1 < std::ssize(inputs) && !inputs[source.input]->is_absent();
    };
    return !program_.counts_update && program_.reads_any_scalars() &&
           std::none_of(program_.sources.begin(), program_.sources.end(), is_given);
  }

 protected:
  const Program& program() const { return program_; }

 private:
  Program program_;
};

/// Finds the results of `forward` from the batch row. `ScalarFields` builds its steps.
struct ResultsProgram {
  /// Stores a step for every `class_index` below `count`, among the results from `first` on and `stride` apart.
  struct Output {
    int step;
    int64_t count;
    int64_t first;
    int64_t stride;
  };

  std::vector<Step> steps;
  std::vector<Output> outputs;
};

/// Computes results from the batch row, merges that row into the state, and empties it.
class ResultsKernel {
 public:
  virtual ~ResultsKernel() = default;

  /// Does all that may fail or compile.
  virtual void bind(at::Device device) = 0;
  virtual void run(const Destination& state) = 0;
};

struct Backend {
  std::string_view name;
  std::unique_ptr<Kernel> (*make_kernel)(Program);
  bool is_fused = true;  // It runs a whole program in one pass, not as separate ATen calls.
  std::unique_ptr<ResultsKernel> (*make_results_kernel)(const ResultsProgram&) = nullptr;  // Only a GPU has one.
};

struct Backends {
  std::vector<const Backend*> cpu;  // those that this processor can run, the fastest first
  const Backend* cuda;
  const Backend* other;
};

template <class Concrete>
std::unique_ptr<Kernel> make_kernel(Program program) {
  return std::make_unique<Concrete>(std::move(program));
}

template <class Concrete>
std::unique_ptr<ResultsKernel> make_results_kernel(const ResultsProgram& program) {
  return std::make_unique<Concrete>(program);
}

/// Runs this thread's updates of one kind of device on one back end, so that tests can compare back ends.
class BackendOverride {
 public:
  explicit BackendOverride(const Backend& backend, at::DeviceType devices = at::kCPU)
      : backend_(backend), devices_(devices), outer_(std::exchange(innermost(), this)) {}
  BackendOverride(const BackendOverride&) = delete;
  BackendOverride& operator=(const BackendOverride&) = delete;
  ~BackendOverride() { innermost() = outer_; }

  /// Returns null if the device keeps its usual back end.
  static const Backend* chosen_for(at::Device device) {
    for (const BackendOverride* scope = innermost(); scope != nullptr; scope = scope->outer_) {
      if (scope->devices_ == device.type()) return &scope->backend_;
    }
    return nullptr;
  }

 private:
  static const BackendOverride*& innermost() {
    static thread_local const BackendOverride* scope = nullptr;
    return scope;
  }

  const Backend& backend_;
  at::DeviceType devices_;
  const BackendOverride* outer_;
};

/// Returns whether plain loops change the state on this device. The ATen back end takes a GPU's path even on the CPU.
inline bool uses_host_loops(at::Device device) {
  const Backend* const chosen = BackendOverride::chosen_for(device);
  return device.is_cpu() && (chosen == nullptr || chosen->is_fused);
}

}  // namespace syncless::detail
