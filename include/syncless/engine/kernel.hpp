// What a back end offers.
#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include "syncless/engine/input.hpp"
#include "syncless/engine/program.hpp"
#include "syncless/engine/state.hpp"

namespace syncless::detail {

/// A program made ready for one back end.
class Kernel {
 public:
  explicit Kernel(Program program) : program_(std::move(program)) {}
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  virtual ~Kernel() = default;

  /// Does whatever may fail or compile for these inputs, and changes no state.
  virtual void bind(Inputs inputs, at::Device device) = 0;

  /// Adds the inputs last bound to the state, without waiting.
  virtual void run(Inputs inputs, const State& state) = 0;

 protected:
  const Program& program() const { return program_; }

 private:
  Program program_;
};

struct Backend {
  std::string_view name;
  std::unique_ptr<Kernel> (*make_kernel)(Program);
};

template <class Concrete>
std::unique_ptr<Kernel> make_kernel(Program program) {
  return std::make_unique<Concrete>(std::move(program));
}

}  // namespace syncless::detail
