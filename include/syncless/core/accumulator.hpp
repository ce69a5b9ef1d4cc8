// Feeds updates to the state of one track.
#pragma once

#include <any>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "syncless/core/label_shapes.hpp"
#include "syncless/core/plan.hpp"
#include "syncless/core/track.hpp"
#include "syncless/engine/backends.hpp"
#include "syncless/engine/state.hpp"

namespace syncless::detail {

class Accumulator {
 public:
  /// An update for which all that may throw or compile is done, and which has changed nothing yet.
  struct Staged {
    Inputs inputs() const { return extended ? Inputs(extended->all) : given; }

    /// Frees what an update that has been isolated no longer needs.
    void release_inputs() {
      given = {};
      squeezed.reset();
      extended.reset();
    }

    const Accumulator* original = nullptr;
    Plan* plan = nullptr;
    uint64_t binding = 0;
    Inputs given;
    // These are apart, so that an update without them has little to set up.
    std::unique_ptr<OwnedInputs> squeezed;
    std::unique_ptr<OwnedInputs> extended;
    std::unique_ptr<State::Isolated> isolated;
  };

  /// `track` outlives this.
  Accumulator(const Track& track, bool is_original) : track_(&track), state_(track.layout, is_original) {}

  State& state() { return state_; }
  const State& state() const { return state_; }

  /// Checks all but the shapes. `device` is the one expected, if any, and becomes that of the tensors.
  void check(Inputs inputs, std::optional<at::Device>& device) const {
    const Call call = call_to(track_->entries.front(), inputs);
    call.expect_valid_number_as_weight();
    call.expect_one_device(device);
  }

  /// `original` is this, or the accumulator of the track that this one's is a copy of.
  [[gnu::always_inline]] Staged stage(Inputs given, at::Device device, Accumulator& original) {
    Staged staged;
    if (track_->takes_labels) staged.squeezed = without_spare_dimensions(*track_, given);
    staged.given = staged.squeezed ? Inputs(staged.squeezed->all) : given;
    for (const Track::Entry& entry : track_->entries) entry.statistic->check(call_to(entry, staged.given));
    if (track_->class_dims.size() > 1) expect_one_class_dim(*track_, staged.given);
    if (track_->has_extras) staged.extended = extend(staged.given, device);
    staged.original = &original;
    staged.plan = &plan_for(staged.inputs(), backend_for(device), original.cache_);
    staged.binding = staged.plan->bind(staged.inputs(), device);
    return staged;
  }

  /// Runs the update into a row of its own, if that `is_wanted` or the state could not take it in place.
  /// The state is allocated.
  [[gnu::always_inline]] void isolate(Staged& staged, bool is_wanted) {
    if (staged.isolated) return;
    const StateLayout& layout = *track_->layout;
    if (layout.recency.decay != 1) state_.prevent_underflow();
    const bool run_allocates = !staged.plan->backend().is_fused && layout.has(Merge::moments);
    if (is_wanted || layout.recency.window > 0 || run_allocates) staged.isolated = run_isolated(staged);
  }

  /// Allocates no tensor.
  void commit(const Staged& staged) {
    if (staged.isolated) return state_.add(*staged.isolated);
    state_.add_in_place([&](const at::Tensor& row) { run(staged, row); });
  }

  /// Commits to a copy of the state, so that CUDA loads libtorch's kernels for a window or a decay, which may wait.
  void rehearse(const Staged& staged) const {
    const Recency recency = track_->layout->recency;
    if (recency == Recency() || staged.original != this || !state_.device().is_cuda() || is_capturing(state_.device()))
      return;
    State copy = state_;
    const auto update = [&](const at::Tensor& row) { run(staged, row); };
    if (recency.window > 0) return copy.add(copy.isolate(update));
    copy.lift();
    copy.add_in_place(update);
  }

 private:
  Call call_to(const Track::Entry& entry, Inputs inputs) const {
    return {entry.metric, track_->arguments, inputs, track_->takes_complex};
  }

  std::unique_ptr<OwnedInputs> extend(Inputs inputs, at::Device device) {
    const PlainMode plain;
    auto extended = std::make_unique<OwnedInputs>();
    auto& [extras, all] = *extended;
    first_extras_.clear();
    for (const Track::Entry& entry : track_->entries) {
      first_extras_.push_back(static_cast<int>(inputs.size() - 1 + extras.size()));
      entry.statistic->extend(call_to(entry, inputs), {state_, device, track_->slots(entry), extras});
    }
    all.reserve(inputs.size() + extras.size());
    all.assign(inputs.begin(), inputs.end() - 1);
    for (const Input& extra : extras) all.push_back(&extra);
    all.push_back(inputs.back());
    return extended;
  }

  std::unique_ptr<State::Isolated> run_isolated(const Staged& staged) const {
    return std::make_unique<State::Isolated>(state_.isolate([&](const at::Tensor& row) { run(staged, row); }));
  }

  [[gnu::always_inline]] void run(const Staged& staged, const at::Tensor& row) const {
    // Binding a fused kernel again takes no memory, and it has already been compiled.
    if (staged.binding != staged.plan->bindings()) staged.plan->bind(staged.inputs(), row.device());
    staged.plan->run(staged.inputs(), {row, staged.original->state_.scratch(), *track_->layout});
    if (track_->has_extras) add_directly(staged, row);
  }

  void add_directly(const Staged& staged, const at::Tensor& row) const {
    const PlainMode plain;
    const StateView view{row};
    std::any summary;
    for (size_t i = 0; i < track_->entries.size(); ++i) {
      const Track::Entry& entry = track_->entries[i];
      entry.statistic->add_directly(
          call_to(entry, staged.given),
          std::span(staged.extended->made).subspan(first_extras_[i] + 1 - staged.given.size()),
          {entry.statistic->fields(), track_->slots(entry), view, 0, summary});
    }
  }

  Plan& plan_for(Inputs inputs, const Backend& backend, PlanCache& cache) const {
    for (Plan& plan : cache.plans) {
      if (plan.serves(inputs, backend)) return plan;
    }
    return add_plan(inputs, backend, cache);
  }

  [[gnu::cold, gnu::noinline]] Plan& add_plan(Inputs inputs, const Backend& backend, PlanCache& cache) const {
    // Any scalar is traced as a number that needs float64.
    const Input number = 0.1;
    std::vector<const Input*> numbers(inputs.size(), &number);
    if (inputs.back()->is_absent()) numbers.back() = inputs.back();
    if (track_->takes_any_scalars) inputs = numbers;

    std::vector<Plan::Traced> batches;
    for (size_t i = 0; i < track_->entries.size(); ++i) {
      const Track::Entry& entry = track_->entries[i];
      auto batch = std::make_unique<Batch>(*entry.statistic, inputs, track_->has_extras ? first_extras_[i] : 0);
      entry.statistic->accumulate(*batch);
      while (batch) {
        std::unique_ptr<Batch> next = batch->take_next_pass();
        if (!batch->is_empty()) batches.emplace_back(std::move(batch), track_->slots(entry));
        batch = std::move(next);
      }
    }
    return cache.plans.emplace_back(inputs, backend, std::move(batches), track_->takes_any_scalars);
  }

  const Track* track_;
  State state_;
  PlanCache cache_;
  std::vector<int> first_extras_;  // by entry, in the latest call
};

}  // namespace syncless::detail
