// Feeds updates to the state of one track.
#pragma once

#include <any>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "syncless/core/plan.hpp"
#include "syncless/core/track.hpp"
#include "syncless/engine/backends.hpp"
#include "syncless/engine/state.hpp"

namespace syncless::detail {

class Accumulator {
 public:
  /// An update for which all that may throw or compile is done, and which has changed nothing yet.
  struct Staged {
    struct Extended {
      std::vector<Input> extras;
      std::vector<const Input*> all;
    };

    Inputs inputs() const { return extended ? Inputs(extended->all) : given; }

    Plan* plan;
    Inputs given;
    std::unique_ptr<Extended> extended;  // apart, so that an update without extras has little to set up
    std::unique_ptr<State::Isolated> isolated = nullptr;
  };

  /// `track` outlives this.
  explicit Accumulator(const Track& track) : track_(&track), state_(track.layout) {}

  State& state() { return state_; }
  const State& state() const { return state_; }

  /// Checks all but the shapes. `device` is the one expected, if any, and becomes that of the tensors.
  void check(Inputs inputs, std::optional<at::Device>& device) const {
    const Call call = call_to(track_->entries.front(), inputs);
    call.expect_valid_number_as_weight();
    call.expect_one_device(device);
  }

  [[gnu::always_inline]] Staged stage(Inputs given, at::Device device) {
    for (const Track::Entry& entry : track_->entries) entry.statistic->check(call_to(entry, given));
    std::unique_ptr<Staged::Extended> extended = track_->has_extras ? extend(given, device) : nullptr;
    const Inputs inputs = extended ? Inputs(extended->all) : given;
    Plan& plan = plan_for(inputs, backend_for(device));
    plan.bind(inputs, device);
    return {&plan, given, std::move(extended)};
  }

  /// Runs the update into a row of its own, if that `is_wanted` or the state could not take it in place.
  /// The state is allocated.
  void isolate(Staged& staged, bool is_wanted) const {
    const StateLayout& layout = *track_->layout;
    const bool run_allocates = !staged.plan->backend().is_fused && layout.has(Merge::moments);
    if (!is_wanted && layout.recency.window == 0 && !run_allocates) return;
    staged.isolated = std::make_unique<State::Isolated>(
        state_.isolate([&](const Destination& destination) { run(staged, destination); }));
  }

  /// Allocates no tensor.
  void commit(const Staged& staged) {
    if (staged.isolated) return state_.add(*staged.isolated);
    state_.add_in_place([&](const Destination& destination) { run(staged, destination); });
  }

  /// Commits to a copy of the state, so that CUDA loads libtorch's kernels for a window or a decay, which may wait.
  void rehearse(const Staged& staged) const {
    const Recency recency = track_->layout->recency;
    if (recency == Recency() || !state_.device().is_cuda() || is_capturing(state_.device())) return;
    State copy = state_;
    const auto update = [&](const Destination& destination) { run(staged, destination); };
    recency.window > 0 ? copy.add(copy.isolate(update)) : copy.add_in_place(update);
  }

 private:
  Call call_to(const Track::Entry& entry, Inputs inputs) const {
    return {entry.metric, track_->arguments, inputs, track_->takes_complex};
  }

  std::unique_ptr<Staged::Extended> extend(Inputs inputs, at::Device device) {
    const PlainMode plain;
    auto extended = std::make_unique<Staged::Extended>();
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

  void run(const Staged& staged, const Destination& destination) const {
    staged.plan->run(staged.inputs(), destination);
    if (track_->has_extras) add_directly(staged, destination);
  }

  void add_directly(const Staged& staged, const Destination& destination) const {
    const PlainMode plain;
    const StateView view{destination.values};
    std::any summary;
    for (size_t i = 0; i < track_->entries.size(); ++i) {
      const Track::Entry& entry = track_->entries[i];
      entry.statistic->add_directly(
          call_to(entry, staged.given),
          std::span(staged.extended->extras).subspan(first_extras_[i] + 1 - staged.given.size()),
          {entry.statistic->fields(), track_->slots(entry), view, 0, summary});
    }
  }

  Plan& plan_for(Inputs inputs, const Backend& backend) {
    for (Plan& plan : cache_.plans) {
      if (plan.serves(inputs, backend)) return plan;
    }
    return add_plan(inputs, backend);
  }

  [[gnu::cold, gnu::noinline]] Plan& add_plan(Inputs inputs, const Backend& backend) {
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
    return cache_.plans.emplace_back(inputs, backend, std::move(batches));
  }

  const Track* track_;
  State state_;
  PlanCache cache_;
  std::vector<int> first_extras_;  // by entry, in the latest call
};

}  // namespace syncless::detail
