// What a back end offers.
#pragma once

#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "syncless/engine/input.hpp"
#include "syncless/engine/program.hpp"
#include "syncless/engine/state_layout.hpp"

namespace syncless::detail {

/// The row of state that an update adds to, ready for work on the current stream.
struct Destination {
  const at::Tensor& values;
  double* scratch;  // on a GPU
  const StateLayout& layout;
};

/// A program made ready for one back end.
class Kernel {
 public:
  explicit Kernel(Program program) : program_(std::move(program)) {}
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  virtual ~Kernel() = default;

  /// Does whatever may fail or compile for these inputs, and changes no state.
  virtual void bind(Inputs inputs, at::Device device) = 0;

  /// Adds the inputs last bound to the state, without waiting. It needs no memory, but for moments if it is not fused.
  virtual void run(Inputs inputs, const Destination& state) = 0;

 protected:
  const Program& program() const { return program_; }

 private:
  Program program_;
};

struct Backend {
  std::string_view name;
  std::unique_ptr<Kernel> (*make_kernel)(Program);
  bool is_fused = true;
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

/// Runs this thread's updates on one back end, so that tests can compare them.
class BackendOverride {
 public:
  explicit BackendOverride(const Backend& backend) : outer_(std::exchange(current(), &backend)) {}
  BackendOverride(const BackendOverride&) = delete;
  BackendOverride& operator=(const BackendOverride&) = delete;
  ~BackendOverride() { current() = outer_; }

  static const Backend*& current() {
    static thread_local const Backend* backend = nullptr;
    return backend;
  }

 private:
  const Backend* outer_;
};

/// Whether state on the device is changed by plain loops. With the ATen back end, it takes a GPU's path.
inline bool uses_host_loops(at::Device device) {
  const Backend* const chosen = BackendOverride::current();
  return device.is_cpu() && (chosen == nullptr || chosen->is_fused);
}

}  // namespace syncless::detail
