// Holds the data of a metric, and routes each update to the statistic sets that read it.
#pragma once

#include <ATen/TracerMode.h>
#include <c10/util/FunctionRef.h>
#include <c10/util/ScopeExit.h>

#include "syncless/core/detail/copied_on_move.hpp"
#include "syncless/detail/engine/host_reads.hpp"
#include "syncless/detail/runtime/accumulator.hpp"
#include "syncless/detail/runtime/metric_layout.hpp"
#include "syncless/detail/runtime/stored_state.hpp"

namespace syncless::detail {

enum class Action : uint8_t { prepare, update };

/// Receives the results of the current update alone, before that is added to the state. It must not read their values,
/// which the update may still have to write.
using Preview = c10::function_ref<void(Results)>;

/// Owns one accumulator for each statistic set of a layout, all on the same device.
class MetricState {
 public:
  explicit MetricState(MetricSpec spec) {
    const std::optional<at::Device> device = std::exchange(spec.device, std::nullopt);
    metric_layout_ = std::make_shared<const MetricLayout>(std::move(spec));
    start(device);
  }

  /// Returns whether there is no accumulator, as after a move.
  bool is_empty() const { return accumulators_.empty(); }

  /// Creates an accumulator without data for each statistic set.
  void start(std::optional<at::Device> device) {
    std::vector<Accumulator> fresh;
    fresh.reserve(metric_layout_->sets().size());
    for (const StatisticSet& set : metric_layout_->sets()) fresh.emplace_back(set, set.original == fresh.size());
    accumulators_ = std::move(fresh);
    device_.reset();
    if (device) move_to(*device);
  }

  const std::shared_ptr<const MetricLayout>& metric_layout() const { return metric_layout_; }
  const std::string& class_name() const { return metric_layout_->spec().class_name; }
  /// Returns the device, or nothing until an input tensor or `move_to` has chosen one.
  std::optional<at::Device> named_device() const { return device_; }
  at::Device device() const { return device_.value_or(at::kCPU); }

  /// Runs an update, or only prepares for one. A call that throws changes no data, even if memory ran out.
  void apply(Inputs inputs, Action action, Preview preview) {
    TORCH_CHECK(!at::tracer::impl::is_dispatch_enabled(), class_name(),
                ": update must be called outside a TorchScript trace, which would not record it");
    if (accumulators_.size() != 1 || !metric_layout_->spec().transforms.empty())
      return apply_to_input_sets(inputs, action, preview);
    std::optional<at::Device> named = device_;
    accumulators_[0].check(inputs, named);
    const at::Device device = named ? *named : at::Device(at::kCPU);
    expect_replayable("update", action, device);
    Accumulator::ReadyUpdate ready = accumulators_[0].make_ready(inputs, device, accumulators_[0]);
    place(named);
    action == Action::update ? commit(inputs, {&ready, 1}, preview) : warm_up(inputs, {&ready, 1});
  }

  void reset() {
    expect_replayable("reset", Action::update, device());
    for (Accumulator& accumulator : accumulators_) accumulator.state().reset();
  }

  void reserve(int64_t samples) {
    for (Accumulator& accumulator : accumulators_) accumulator.state().kept().reserve(samples);
  }

  /// Moves the data to a device, and returns the previous states so that the move can be undone.
  std::vector<State> move_to(at::Device device) {
    device = device.is_cpu() ? at::Device(at::kCPU) : with_index(device);
    std::vector<State> moved;
    moved.reserve(accumulators_.size());
    for (const Accumulator& accumulator : accumulators_) moved.push_back(accumulator.state().moved_to(device));
    swap_states(moved);
    device_ = device;
    return moved;
  }

  /// Merges `other`, with its resamples shuffled by `key`. It must have the same description, and be on this device or
  /// have none.
  void merge(const MetricState& other, uint64_t key) {
    if (&other == this && key != 0) return merge(MetricState(other), key);
    expect_replayable("merge", Action::update, other.device_.value_or(device()));
    if (!device_ && other.device_) move_to(*other.device_);
    const std::vector<size_t> order = key == 0 ? std::vector<size_t>() : metric_layout_->shuffled_sets(key);
    for (size_t i = 0; i < accumulators_.size(); ++i)
      accumulators_[i].state().merge(other.accumulators_[key == 0 ? i : order[i]].state());
  }

  std::vector<StateView> views() const {
    std::vector<StateView> all;
    all.reserve(accumulators_.size());
    for (const Accumulator& accumulator : accumulators_) all.push_back(accumulator.state().view());
    return all;
  }

  /// Returns the whole state as flat tensors, with the resamples shuffled by `key`.
  std::vector<at::Tensor> tensors(uint64_t key) const {
    expect_no_capture("saving or reducing");
    const PlainMode plain;
    std::vector<at::Tensor> all;
    for (const size_t set : metric_layout_->shuffled_sets(key)) accumulators_[set].state().append_tensors(all);
    return all;
  }

  void load(std::span<const at::Tensor> tensors) {
    expect_no_capture("load");
    expect_stored_state(*metric_layout_, tensors);
    const PlainMode plain;
    std::vector<State::Loaded> loaded;
    for (size_t i = 0; i < accumulators_.size(); ++i) {
      loaded.push_back(accumulators_[i].state().prepare_to_load(tensors));
      tensors = tensors.subspan(1 + metric_layout_->sets()[i].layout->kept_buffers());
    }
    for (size_t i = 0; i < accumulators_.size(); ++i) accumulators_[i].state().load(std::move(loaded[i]));
  }

  void expect_no_capture(const char* call) const {
    TORCH_CHECK(!is_capturing(device()), class_name(), ": ", call,
                " must come outside the capture of a CUDA graph, because it needs the host");
  }

 private:
  /// Refuses a call that a CUDA graph is capturing but could not replay. A replay repeats only the work on the GPU.
  void expect_replayable(const char* call, Action action, at::Device device) const {
    if (action == Action::prepare || !is_capturing(device)) return;
    TORCH_CHECK(device.is_cuda() && device_, class_name(), ": ", call,
                " in a CUDA graph needs the state to be on the GPU; call prepare() or to(device) before the capture");
    TORCH_CHECK(!metric_layout_->sample_keeper(), *metric_layout_->sample_keeper(), ": ", call,
                " in a CUDA graph needs state of a fixed size, got a metric that keeps samples");
  }

  void swap_states(std::vector<State>& others) {
    for (size_t i = 0; i < others.size(); ++i) std::swap(accumulators_[i].state(), others[i]);
  }

  /// Allocates the state, on the device of the update's tensors if it had any, and otherwise on the host.
  void place(const std::optional<at::Device>& device) {
    if (device_) return;
    if (device) return void(move_to(*device));
    for (Accumulator& accumulator : accumulators_) accumulator.state().allocate_on_host();
  }

  /// Keeps the inputs' memory until the current stream has read it, so that the caller can free tensors of another
  /// stream at once.
  void keep_until_read(Inputs inputs) const {
    if (!device_ || !has_streams(*device_)) return;
    for (const Input* input : inputs) {
      if (input->is_tensor()) keep_until_stream_is_done(input->tensor());
    }
  }

  void warm_up(Inputs inputs, std::span<const Accumulator::ReadyUpdate> ready) {
    keep_until_read(inputs);
    if (!ready.empty()) accumulators_[0].prepare_results(ready[0]);
    for (size_t i = 0; i < ready.size(); ++i) accumulators_[i].warm_up(ready[i]);
    if (!has_streams(device()) || is_capturing(device())) return;
    int64_t values = 0;
    for (const StatisticSet& set : metric_layout_->sets())
      values += set.layout->size * (set.layout->recency.window > 0 ? 2 : 1);
    Download::reserve(values);
  }

  /// Adds the update to every statistic set. `ready` has one entry for each.
  [[gnu::always_inline]] void commit(Inputs inputs, std::span<Accumulator::ReadyUpdate> ready, Preview preview) {
    keep_until_read(inputs);
    if (preview && !ready.empty() && accumulators_[0].prepare_results(ready[0]))
      return commit_with_results(ready[0], preview);
    for (size_t i = 0; i < ready.size(); ++i) accumulators_[i].isolate(ready[i], static_cast<bool>(preview));
    if (preview) show(ready, preview);
    for (size_t i = 0; i < ready.size(); ++i) accumulators_[i].commit(ready[i]);
  }

  void commit_with_results(const Accumulator::ReadyUpdate& ready, Preview preview) {
    const PlainMode plain;
    const std::vector<std::vector<int64_t>>& shapes = accumulators_[0].result_shapes();
    int64_t size = 0;
    for (const std::vector<int64_t>& shape : shapes) size += c10::multiply_integers(shape);
    const at::Tensor results = at::empty({size}, at::TensorOptions(device()).dtype(at::kDouble));
    preview(metric_layout_->named(results, shapes));
    accumulators_[0].commit_with_results(ready, results.mutable_data_ptr<double>());
  }

  void show(std::span<const Accumulator::ReadyUpdate> ready, Preview preview) const {
    const PlainMode plain;
    std::vector<StateView> batches;
    batches.reserve(ready.size());
    for (const Accumulator::ReadyUpdate& update : ready) batches.push_back({update.isolated->row});
    preview(metric_layout_->on_device(batches, device()));
  }

  at::Tensor counter_of(const InputTransform& transform) const {
    if (!transform.counter) return {};
    std::any summary;
    const StateView view = accumulators_[metric_layout_->set_of(*transform.counter)].state().view();
    const MetricDefinition& definition = metric_layout_->spec().members[*transform.counter].definition;
    return definition.result(metric_layout_->fields(*transform.counter, view, false, summary))[0].second;
  }

  using InputSet = std::shared_ptr<const OwnedInputs>;

  /// Calls `visit` for each statistic set that reads this input set, or one that input transforms derive from it.
  void for_each_set(size_t index, const InputSet& input_set,
                    c10::function_ref<void(size_t, const InputSet&)> visit) const {
    for (const size_t set : metric_layout_->consumers(index).sets) visit(set, input_set);
    for (const size_t i : metric_layout_->consumers(index).transforms) {
      const PlainMode plain;
      const InputTransform& transform = metric_layout_->spec().transforms[i];
      const Call call{transform.class_name, metric_layout_->spec().input_sets[index], input_set->all};
      call.expect_readable();
      size_t next = transform.first_input_set;
      transform.split(call, counter_of(transform), [&](Arguments arguments) {
        const auto made = std::make_shared<OwnedInputs>(OwnedInputs{std::move(arguments), {}});
        made->all.reserve(made->made.size());
        for (const Input& input : made->made) made->all.push_back(&input);
        for_each_set(next++, made, visit);
      });
    }
  }

  /// Returns whether the copies of a statistic set would hold too much memory if all were made ready before any ran. If
  /// so, each runs into a row of its own at once, and frees its weights and temporaries.
  static bool runs_at_once(const StatisticSet& set, Inputs inputs, at::Device device) {
    if (set.copies == 1) return false;
    const auto size_of = [&](const Input* input) { return set.copies * c10::multiply_integers(input->sizes()); };
    return !backend_for(device).is_fused || size_of(inputs.back()) > 1 << 24 ||
           (set.has_temporaries && size_of(inputs.front()) > 1 << 22);
  }

  /// Does the work of `apply` for a metric with several statistic sets or with input transforms.
  void apply_to_input_sets(Inputs inputs, Action action, Preview preview) {
    std::optional<at::Device> device = device_;
    std::vector<InputSet> input_sets(accumulators_.size());
    std::vector<Accumulator::ReadyUpdate> ready(accumulators_.size());

    // If a later statistic set refuses the call, this undoes the move to a device that an earlier one needed.
    std::vector<State> unplaced;
    auto undo = c10::make_scope_exit([&] {
      if (!unplaced.empty()) device_.reset();
      swap_states(unplaced);
    });
    const auto make_ready = [&](size_t i) {
      const StatisticSet& set = metric_layout_->sets()[i];
      ready[i] =
          accumulators_[i].make_ready(input_sets[i]->all, device.value_or(at::kCPU), accumulators_[set.original]);
      if (!runs_at_once(set, input_sets[i]->all, device.value_or(at::kCPU))) return;
      if (device && !device_) unplaced = move_to(*device);
      place(device);
      if (action == Action::update) accumulators_[i].isolate(ready[i], /*is_wanted=*/true);
      if (action == Action::prepare && set.original == i) return;
      ready[i].release_inputs();
      input_sets[i].reset();
    };

    const auto given = std::make_shared<OwnedInputs>(OwnedInputs{{}, {inputs.begin(), inputs.end()}});
    for_each_set(0, given, [&](size_t i, const InputSet& input_set) {
      input_sets[i] = input_set;
      accumulators_[i].check(input_set->all, device);
      if (!device || !runs_at_once(metric_layout_->sets()[i], input_set->all, *device)) return;
      expect_replayable("update", action, *device);
      make_ready(i);
    });
    expect_replayable("update", action, device.value_or(at::kCPU));
    for (size_t i = 0; i < ready.size(); ++i) {
      if (ready[i].plan == nullptr) make_ready(i);
    }
    undo.release();
    place(device);
    action == Action::update ? commit(inputs, ready, preview) : warm_up(inputs, ready);
  }

  CopiedOnMove<std::shared_ptr<const MetricLayout>> metric_layout_;
  std::vector<Accumulator> accumulators_;
  std::optional<at::Device> device_;
};

/// Computes the results of an empty state. They show the names, and also the shapes if the state has a fixed size.
inline Results results_without_data(MetricSpec spec) {
  spec.device.reset();
  const PlainMode plain;
  const MetricState states(std::move(spec));
  return states.metric_layout()->on_host(states.views());
}

}  // namespace syncless::detail
