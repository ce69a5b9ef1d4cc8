// Builds the kernels for one kind of call, and caches them so that later calls find them without allocating.
#pragma once

#include <list>

#include "syncless/detail/engine/kernel.hpp"
#include "syncless/detail/runtime/pass_emitter.hpp"

namespace syncless::detail {

/// Packs an input's rank, dtype and kind. Formulas may depend on nothing else in an input, except for the precision of
/// a weight that is a number.
inline uint32_t signature_of(const Input& input) {
  return static_cast<uint32_t>(input.dim()) << 16U | static_cast<uint32_t>(input.dtype()) << 8U |
         static_cast<uint32_t>(input.kind());
}

/// Owns the kernels that update one statistic set for inputs of one signature.
class UpdatePlan {
 public:
  struct Traced {
    std::unique_ptr<Pass> pass;
    std::span<const int64_t> slots;  ///< They say where the fields of the pass's statistic lie in the state.
    std::optional<SampleRows> samples;
  };

  /// A plan that `reads_any_scalars` ignores signatures. It serves every call that agrees with `inputs` on whether a
  /// weight is given.
  UpdatePlan(Inputs inputs, const Backend& backend, std::vector<Traced> all_traced, bool reads_any_scalars)
      : backend_(&backend), reads_any_scalars_(reads_any_scalars), weight_form_(form_of_weight(*inputs.back())) {
    for (const Input* input : inputs) signature_.push_back(signature_of(*input));

    std::vector<std::pair<ReadMode, ProgramBuilder>> passes;
    for (Traced& traced : all_traced) {
      const ReadMode& read_mode = traced.pass->read_mode();
      // Among programs with the same read mode, only the last can still have room.
      const auto last =
          std::find_if(passes.rbegin(), passes.rend(), [&](const auto& other) { return other.first == read_mode; });
      ProgramBuilder* pass = last == passes.rend() || last->second.is_full() ? nullptr : &last->second;
      if (pass == nullptr) {
        const auto is_later = [&](const auto& other) { return other.first.pass_index > read_mode.pass_index; };
        const auto place = std::find_if(passes.begin(), passes.end(), is_later);
        pass = &passes.emplace(place, read_mode, ProgramBuilder(inputs, reads_any_scalars))->second;
      }
      PassEmitter(*traced.pass, *pass, traced.slots, traced.samples).emit();
    }
    for (auto& pass : passes) {
      const bool is_last = &pass == &passes.back();
      kernels_.push_back(backend.make_kernel(std::move(pass.second).finish(/*counts_update=*/is_last)));
    }
  }

  bool serves(Inputs inputs, const Backend& backend) const {
    const auto is_same = [](uint32_t ours, const Input* input) { return ours == signature_of(*input); };
    return &backend == backend_ && weight_form_ == form_of_weight(*inputs.back()) &&
           (reads_any_scalars_ ||
            std::equal(signature_.begin(), signature_.end(), inputs.begin(), inputs.end(), is_same));
  }

  const Backend& backend() const { return *backend_; }

  /// Binds every kernel to the inputs, and returns the new value of `bindings()`.
  uint64_t bind(Inputs inputs, at::Device device) {
    ++bindings_;
    for (const auto& kernel : kernels_) kernel->bind(inputs, device);
    return bindings_;
  }

  /// Counts the calls of `bind`, so that one user of a shared plan can tell whether another has bound it since.
  uint64_t bindings() const { return bindings_; }

  void run(Inputs inputs, const Destination& state) {
    for (const auto& kernel : kernels_) {
      if (!reads_any_scalars_ || !kernel->is_idle(inputs)) kernel->run(inputs, state);
    }
  }

 private:
  /// Returns whether the weight is a number that float32 would round or, in a plan for any scalars, whether it is
  /// absent.
  bool form_of_weight(const Input& weight) const {
    return reads_any_scalars_ ? weight.is_absent() : weight.is_number() && !fits_float32(weight.number());
  }

  const Backend* backend_;
  bool reads_any_scalars_;
  bool weight_form_;
  uint64_t bindings_ = 0;
  std::vector<uint32_t> signature_;
  std::vector<std::unique_ptr<Kernel>> kernels_;
};

/// Holds the plans of one accumulator. A copy starts empty, because kernels own working memory that it must not share.
struct PlanCache {
  PlanCache() = default;
  PlanCache(const PlanCache& /*other*/) {}
  PlanCache& operator=(const PlanCache& other) { return *this = PlanCache(other); }
  PlanCache(PlanCache&&) = default;
  PlanCache& operator=(PlanCache&&) = default;
  ~PlanCache() = default;

  std::list<UpdatePlan> plans;  ///< A list keeps addresses stable for the ready updates that point to plans.
  std::unique_ptr<ResultsKernel> results_kernel;
  std::vector<std::vector<int64_t>> result_shapes;
};

}  // namespace syncless::detail
