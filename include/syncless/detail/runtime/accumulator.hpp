// Feeds updates to the state of one statistic set.
#pragma once

#include "syncless/detail/engine/backends.hpp"
#include "syncless/detail/engine/state.hpp"
#include "syncless/detail/runtime/bad_value_report.hpp"
#include "syncless/detail/runtime/label_shapes.hpp"
#include "syncless/detail/runtime/statistic_set.hpp"
#include "syncless/detail/runtime/update_plan.hpp"

namespace syncless::detail {

/// Owns the state of one statistic set, and takes an update through its stages: `check`, `make_ready`, `isolate` and
/// `commit`.
class Accumulator {
 public:
  /// Holds an update that has been checked, compiled and bound to its inputs, but has not yet changed the state.
  struct ReadyUpdate {
    Inputs inputs() const { return extended ? Inputs(extended->all) : given; }

    /// Frees the inputs, which an update no longer needs once it has been isolated.
    void release_inputs() {
      given = {};
      squeezed.reset();
      extended.reset();
    }

    const Accumulator* original = nullptr;
    UpdatePlan* plan = nullptr;
    uint64_t binding = 0;
    Inputs given;
    /// These four are on the heap, so that an update that does not need them has little to set up.
    std::unique_ptr<OwnedInputs> squeezed;
    std::unique_ptr<OwnedInputs> extended;
    std::unique_ptr<State::Isolated> isolated;
    std::unique_ptr<State::NewSamples> samples;
  };

  /// The set must outlive the accumulator.
  Accumulator(const StatisticSet& set, bool is_original) : set_(&set), state_(set.layout, is_original) {}

  State& state() { return state_; }
  const State& state() const { return state_; }

  /// Checks everything but the shapes. The tensors must be on `device` if it has a value, and otherwise they set it.
  void check(Inputs inputs, std::optional<at::Device>& device) const {
    const Call call = call_to(set_->entries.front(), inputs);
    call.expect_valid_number_as_weight();
    call.expect_one_device(device);
  }

  /// Checks the shapes, and finds and binds a plan. `original` owns the plans: it is this accumulator, or that of the
  /// set which this one copies.
  [[gnu::always_inline]] ReadyUpdate make_ready(Inputs given, at::Device device, Accumulator& original) {
    ReadyUpdate ready;
    if (set_->takes_labels) ready.squeezed = without_spare_dimensions(*set_, given);
    ready.given = ready.squeezed ? Inputs(ready.squeezed->all) : given;
    for (const StatisticSet::Entry& entry : set_->entries) entry.statistic->check(call_to(entry, ready.given));
    if (set_->class_dims.size() > 1) expect_one_class_dim(*set_, ready.given);
    if (set_->has_temporaries || set_->layout->recency.counts_samples) extend(ready, device);
    ready.original = &original;
    ready.plan = &plan_for(ready.inputs(), backend_for(device), original.cache_);
    ready.binding = ready.plan->bind(ready.inputs(), device);
    return ready;
  }

  /// Runs the update into a row of its own, if the caller wants that or the state cannot take it in place. The state
  /// must already be allocated.
  [[gnu::always_inline]] void isolate(ReadyUpdate& ready, bool is_wanted) {
    if (ready.isolated) return;
    const StateLayout& layout = *set_->layout;
    if (layout.recency.decay != 1) state_.prevent_underflow();
    if (ready.samples) state_.find_places(*ready.samples);
    const bool run_allocates = !ready.plan->backend().is_fused && layout.has(Merge::moments);
    if (is_wanted || layout.recency.has_window_of_updates() || run_allocates) ready.isolated = run_isolated(ready);
  }

  /// Adds the update to the state. It allocates no tensor, so it cannot run out of device memory halfway.
  void commit(const ReadyUpdate& ready) {
    ready.isolated ? state_.add(*ready.isolated) : state_.add_in_place([&](const at::Tensor& row) { run(ready, row); });
    if (ready.samples) state_.add(*ready.samples);
  }

  /// Returns whether `commit_with_results` can be called, and compiles its kernel if so.
  bool prepare_results(const ReadyUpdate& ready) {
    const auto make = ready.plan->backend().make_results_kernel;
    if (make == nullptr || !set_->layout->has_batch_row) return false;
    if (!cache_.results_kernel) cache_.results_kernel = make(trace_results(cache_.result_shapes));
    cache_.results_kernel->bind(state_.device());
    return true;
  }

  /// Returns the shapes of the results, once `prepare_results` has succeeded. Their values lie one after another.
  const std::vector<std::vector<int64_t>>& result_shapes() const { return cache_.result_shapes; }

  /// Commits the update, and has the device write the results of this batch alone.
  void commit_with_results(const ReadyUpdate& ready, double* results) {
    state_.add_in_place([&](const at::Tensor& row) {
      run(ready, row, results);
      cache_.results_kernel->run({row, state_.scratch(), *set_->layout, results});
    });
  }

  /// Commits the update to a copy of the state. This makes CUDA load libtorch's kernels for a window or a decay now,
  /// because loading them may wait.
  void warm_up(const ReadyUpdate& ready) const {
    const Recency recency = set_->layout->recency;
    if (recency == Recency() || ready.original != this || !state_.device().is_cuda() || is_capturing(state_.device()))
      return;
    State copy = state_;
    const auto update = [&](const at::Tensor& row) { run(ready, row); };
    if (recency.has_window_of_updates()) return copy.add(copy.isolate(update));
    ready.samples ? copy.find_places(*ready.samples) : copy.lift();
    copy.add_in_place(update);
    if (ready.samples) copy.add(*ready.samples);
  }

 private:
  Call call_to(const StatisticSet::Entry& entry, Inputs inputs) const {
    return {entry.metric, set_->arguments, inputs, set_->takes_complex};
  }

  ResultsProgram trace_results(std::vector<std::vector<int64_t>>& shapes) const {
    ResultsProgram program;
    StepList steps;
    int64_t slot = 0;
    shapes.clear();
    for (const auto& [index, formula] : set_->results) {
      const StatisticSet::Entry& entry = set_->entries[index];
      const ScalarFields<Number> batch{set_->slots(entry)};
      const Mask is_spoilt = BadValueReport::spoil_result_of(*entry.statistic, batch);
      const auto [shape, terms] = formula(batch);
      const int64_t size = c10::multiply_integers(shapes.emplace_back(shape));
      const int64_t columns = std::ssize(terms);
      for (int64_t column = 0; column < columns; ++column) {
        const int term = steps.add(select(is_spoilt, kNan, terms[column]).node);
        program.outputs.push_back({term, size / columns, slot + column, columns});
      }
      slot += size;
    }
    program.steps = steps.steps();
    return program;
  }

  /// Returns the size of dimension 0 of a weight for this call, or 1 if a weight has no dimension.
  int64_t samples_of(Inputs inputs) const {
    std::optional<int64_t> samples;
    for (const StatisticSet::Entry& entry : set_->entries) {
      const std::vector<int64_t> shape = entry.statistic->weight_shape(call_to(entry, inputs));
      const int64_t own = shape.empty() ? 1 : shape[0];
      TORCH_CHECK_VALUE(own == samples.value_or(own), entry.metric,
                        ": in a window of samples, a batch must have as many samples as for ", set_->entries[0].metric,
                        ", ", samples.value_or(1), ", got ", own);
      samples = own;
    }
    return samples.value_or(1);
  }

  /// Inserts the statistics' temporaries before the weight. With a window of samples, the rows for the samples and the
  /// index of each one's row follow them.
  void extend(ReadyUpdate& ready, at::Device device) {
    const PlainMode plain;
    const Inputs inputs = ready.given;
    if (set_->layout->recency.counts_samples)
      ready.samples = std::make_unique<State::NewSamples>(state_.make_room(samples_of(inputs), device));
    ready.extended = std::make_unique<OwnedInputs>();
    auto& [temporaries, all] = *ready.extended;
    first_temporaries_.assign(1, static_cast<int>(inputs.size()) - 1);
    for (const StatisticSet::Entry& entry : set_->entries) {
      const bool is_by_sample = ready.samples || entry.statistic->grouping();
      entry.statistic->extend(call_to(entry, inputs), {state_, device, set_->slots(entry), temporaries, is_by_sample});
      first_temporaries_.push_back(static_cast<int>(inputs.size() - 1 + temporaries.size()));
    }
    if (ready.samples) {
      const auto& [count, skipped, rows, places] = *ready.samples;
      temporaries.emplace_back(rows);
      temporaries.push_back(count == 1 ? Input(at::scalar_tensor(0, at::kInt))
                                       : Input(at::arange(-skipped, count - skipped, rows.options().dtype(at::kInt))));
    }
    all.reserve(inputs.size() + temporaries.size());
    all.assign(inputs.begin(), inputs.end() - 1);
    for (const Input& temporary : temporaries) all.push_back(&temporary);
    all.push_back(inputs.back());
  }

  std::unique_ptr<State::Isolated> run_isolated(const ReadyUpdate& ready) const {
    return std::make_unique<State::Isolated>(state_.isolate([&](const at::Tensor& row) { run(ready, row); }));
  }

  [[gnu::always_inline]] void run(const ReadyUpdate& ready, const at::Tensor& row, double* results = nullptr) const {
    // Binding a fused kernel again takes no memory, and it has already been compiled.
    if (ready.binding != ready.plan->bindings()) ready.plan->bind(ready.inputs(), row.device());
    ready.plan->run(ready.inputs(), {row, ready.original->state_.scratch(), *set_->layout, results});
    if (set_->has_temporaries) add_directly(ready, row);
  }

  void add_directly(const ReadyUpdate& ready, const at::Tensor& row) const {
    const PlainMode plain;
    const StateView view{row};
    std::any summary;
    for (size_t i = 0; i < set_->entries.size(); ++i) {
      const StatisticSet::Entry& entry = set_->entries[i];
      const int first = first_temporaries_[i];
      entry.statistic->add_directly(
          call_to(entry, ready.given),
          std::span(ready.extended->made).subspan(first + 1 - ready.given.size(), first_temporaries_[i + 1] - first),
          {{entry.statistic->fields(), set_->slots(entry), view, 0, summary}}, /*is_excluded=*/{});
    }
  }

  UpdatePlan& plan_for(Inputs inputs, const Backend& backend, PlanCache& cache) const {
    for (UpdatePlan& plan : cache.plans) {
      if (plan.serves(inputs, backend)) return plan;
    }
    return add_plan(inputs, backend, cache);
  }

  [[gnu::cold, gnu::noinline]] UpdatePlan& add_plan(Inputs inputs, const Backend& backend, PlanCache& cache) const {
    // A plan for any scalars is traced with numbers that need float64, so that it is exact for all of them.
    const Input number = 0.1;
    std::vector<const Input*> numbers(inputs.size(), &number);
    if (inputs.back()->is_absent()) numbers.back() = inputs.back();
    if (set_->takes_any_scalars) inputs = numbers;

    std::optional<SampleRows> samples;
    if (const StateLayout& layout = *set_->layout; layout.recency.counts_samples) {
      const int weight = static_cast<int>(inputs.size()) - 1;
      samples = {weight - 2, weight - 1, layout.recency.window, layout.size};
    }
    std::vector<UpdatePlan::Traced> traced;
    for (size_t i = 0; i < set_->entries.size(); ++i) {
      const StatisticSet::Entry& entry = set_->entries[i];
      auto pass = std::make_unique<Pass>(
          *entry.statistic, inputs,
          entry.statistic->has_temporaries() ? first_temporaries_[i] : static_cast<int>(set_->arguments.size()) - 1);
      entry.statistic->accumulate(*pass);
      if (pass->is_empty() && entry.statistic->is_custom())
        entry.statistic->refuse("accumulate must add to a field, got nothing");
      while (pass) {
        std::unique_ptr<Pass> next = pass->take_next_pass();
        if (!pass->is_empty()) traced.push_back({std::move(pass), set_->slots(entry), samples});
        pass = std::move(next);
      }
    }
    return cache.plans.emplace_back(inputs, backend, std::move(traced), set_->takes_any_scalars);
  }

  const StatisticSet* set_;
  State state_;
  PlanCache cache_;
  /// Holds the input index of each entry's first temporary in the latest call, and then the index after the last.
  std::vector<int> first_temporaries_;
};

}  // namespace syncless::detail
