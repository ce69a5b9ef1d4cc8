// The kernels that serve one kind of call, and the cache that finds them again without allocating.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "syncless/core/batch.hpp"
#include "syncless/engine/kernel.hpp"

namespace syncless::detail {

/// All that a statistic's formulas may depend on in one input.
inline uint32_t signature_of(const Input& input) {
  const bool is_inexact = input.is_number() && !fits_float32(input.number());
  return static_cast<uint32_t>(input.dim()) << 16U | static_cast<uint32_t>(input.dtype()) << 8U |
         static_cast<uint32_t>(input.kind()) << 1U | static_cast<uint32_t>(is_inexact);
}

class Plan {
 public:
  /// A statistic's batch, and where its fields lie in the state.
  using Traced = std::pair<std::unique_ptr<Batch>, std::span<const int64_t>>;

  Plan(Inputs inputs, const Backend& backend, std::vector<Traced> batches) : backend_(&backend) {
    for (const Input* input : inputs) signature_.push_back(signature_of(*input));
    std::vector<std::pair<Reading, ProgramBuilder>> passes;
    for (Traced& traced : batches) {
      const Reading& reading = traced.first->reading();
      const auto has_room = [&](const auto& other) { return other.first == reading && !other.second.is_full(); };
      auto pass = std::find_if(passes.begin(), passes.end(), has_room);
      if (pass == passes.end()) {
        const auto is_later = [&](const auto& other) { return other.first.stage > reading.stage; };
        pass = passes.emplace(std::find_if(passes.begin(), passes.end(), is_later), reading, ProgramBuilder(inputs));
      }
      traced.first->emit(pass->second, traced.second);
    }
    for (auto& pass : passes) {
      const bool is_last = &pass == &passes.back();
      kernels_.push_back(backend.make_kernel(std::move(pass.second).finish(/*counts_update=*/is_last)));
    }
  }

  bool serves(Inputs inputs, const Backend& backend) const {
    return &backend == backend_ &&
           std::equal(signature_.begin(), signature_.end(), inputs.begin(), inputs.end(),
                      [](uint32_t ours, const Input* input) { return ours == signature_of(*input); });
  }

  const Backend& backend() const { return *backend_; }

  void bind(Inputs inputs, at::Device device) {
    for (const auto& kernel : kernels_) kernel->bind(inputs, device);
  }

  void run(Inputs inputs, const Destination& state) {
    for (const auto& kernel : kernels_) kernel->run(inputs, state);
  }

 private:
  const Backend* backend_;
  std::vector<uint32_t> signature_;
  std::vector<std::unique_ptr<Kernel>> kernels_;
};

/// Kernels hold working memory, so a copy starts empty.
struct PlanCache {
  PlanCache() = default;
  PlanCache(const PlanCache& /*other*/) {}
  PlanCache& operator=(const PlanCache& other) { return *this = PlanCache(other); }
  PlanCache(PlanCache&&) = default;
  PlanCache& operator=(PlanCache&&) = default;
  ~PlanCache() = default;

  std::vector<Plan> plans;
};

}  // namespace syncless::detail
