// The data of a blueprint: an accumulator for each of its tracks, all on one device.
#pragma once

#include <ATen/TracerMode.h>
#include <c10/util/FunctionRef.h>
#include <c10/util/ScopeExit.h>

#include <any>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "syncless/core/accumulator.hpp"
#include "syncless/core/blueprint.hpp"
#include "syncless/core/copied_on_move.hpp"
#include "syncless/core/stored_state.hpp"
#include "syncless/engine/host_reads.hpp"

namespace syncless::detail {

enum class Action : uint8_t { prepare, update };

/// Gets a view of an update alone for each track, before the update counts.
using Preview = c10::function_ref<void(std::span<const StateView>)>;

class States {
 public:
  explicit States(Recipe recipe) {
    const std::optional<at::Device> device = std::exchange(recipe.device, std::nullopt);
    blueprint_ = std::make_shared<const Blueprint>(std::move(recipe));
    start(device);
  }

  /// Whether there is no accumulator, as after a move.
  bool is_empty() const { return accumulators_.empty(); }

  /// Gives an empty set an accumulator without data for each track.
  void start(std::optional<at::Device> device) {
    std::vector<Accumulator> fresh;
    fresh.reserve(blueprint_->tracks().size());
    for (const Track& track : blueprint_->tracks()) fresh.emplace_back(track, track.original == fresh.size());
    accumulators_ = std::move(fresh);
    device_.reset();
    if (device) move_to(*device);
  }

  const std::shared_ptr<const Blueprint>& blueprint() const { return blueprint_; }
  const std::string& class_name() const { return blueprint_->recipe().class_name; }
  /// None until a tensor or `move_to` names one.
  std::optional<at::Device> named_device() const { return device_; }
  at::Device device() const { return device_.value_or(at::kCPU); }

  /// A call that throws changes no data, even if memory ran out.
  void apply(Inputs inputs, Action action, Preview preview) {
    TORCH_CHECK(!at::tracer::impl::is_dispatch_enabled(), class_name(),
                ": update must be called outside a TorchScript trace, which would not record it");
    if (accumulators_.size() != 1 || !blueprint_->recipe().junctions.empty())
      return apply_to_feeds(inputs, action, preview);
    std::optional<at::Device> named = device_;
    accumulators_[0].check(inputs, named);
    const at::Device device = named ? *named : at::Device(at::kCPU);
    expect_replayable("update", action, device);
    Accumulator::Staged staged = accumulators_[0].stage(inputs, device, accumulators_[0]);
    place(named);
    action == Action::update ? commit(inputs, {&staged, 1}, preview) : rehearse(inputs, {&staged, 1});
  }

  void reset() {
    expect_replayable("reset", Action::update, device());
    for (Accumulator& accumulator : accumulators_) accumulator.state().reset();
  }

  void reserve(int64_t samples) {
    for (Accumulator& accumulator : accumulators_) accumulator.state().kept().reserve(samples);
  }

  /// Returns the states as they were.
  std::vector<State> move_to(at::Device device) {
    device = device.is_cpu() ? at::Device(at::kCPU) : with_index(device);
    std::vector<State> moved;
    moved.reserve(accumulators_.size());
    for (const Accumulator& accumulator : accumulators_) moved.push_back(accumulator.state().moved_to(device));
    swap_states(moved);
    device_ = device;
    return moved;
  }

  /// `other` has the same description, and is on this device or has none. Its resamples are shuffled by `key`.
  void merge(const States& other, uint64_t key) {
    if (&other == this && key != 0) return merge(States(other), key);
    expect_replayable("merge", Action::update, other.device_.value_or(device()));
    if (!device_ && other.device_) move_to(*other.device_);
    const std::vector<size_t> order = key == 0 ? std::vector<size_t>() : blueprint_->shuffled_tracks(key);
    for (size_t i = 0; i < accumulators_.size(); ++i)
      accumulators_[i].state().merge(other.accumulators_[key == 0 ? i : order[i]].state());
  }

  std::vector<StateView> views() const {
    std::vector<StateView> all;
    all.reserve(accumulators_.size());
    for (const Accumulator& accumulator : accumulators_) all.push_back(accumulator.state().view());
    return all;
  }

  /// The resamples are shuffled by `key`.
  std::vector<at::Tensor> tensors(uint64_t key) const {
    expect_no_capture("saving or reducing");
    const PlainMode plain;
    std::vector<at::Tensor> all;
    for (const size_t track : blueprint_->shuffled_tracks(key)) accumulators_[track].state().append_tensors(all);
    return all;
  }

  void load(std::span<const at::Tensor> tensors) {
    expect_no_capture("load");
    expect_stored_state(*blueprint_, tensors);
    const PlainMode plain;
    std::vector<State::Loaded> loaded;
    for (size_t i = 0; i < accumulators_.size(); ++i) {
      loaded.push_back(accumulators_[i].state().prepare_to_load(tensors));
      tensors = tensors.subspan(1 + blueprint_->tracks()[i].layout->kept_buffers());
    }
    for (size_t i = 0; i < accumulators_.size(); ++i) accumulators_[i].state().load(std::move(loaded[i]));
  }

  void expect_no_capture(const char* call) const {
    TORCH_CHECK(!is_capturing(device()), class_name(), ": ", call,
                " must come outside the capture of a CUDA graph, because it needs the host");
  }

 private:
  /// A replay repeats only the work on the GPU.
  void expect_replayable(const char* call, Action action, at::Device device) const {
    if (action == Action::prepare || !is_capturing(device)) return;
    TORCH_CHECK(device.is_cuda() && device_, class_name(), ": ", call,
                " in a CUDA graph needs the state to be on the GPU; call prepare() or to(device) before the capture");
    TORCH_CHECK(!blueprint_->sample_keeper(), *blueprint_->sample_keeper(), ": ", call,
                " in a CUDA graph needs state of a fixed size, got a metric that keeps samples");
  }

  void swap_states(std::vector<State>& others) {
    for (size_t i = 0; i < others.size(); ++i) std::swap(accumulators_[i].state(), others[i]);
  }

  /// Allocates the state: on the device of the update's tensors, if it had any.
  void place(const std::optional<at::Device>& device) {
    if (device_) return;
    if (device) return void(move_to(*device));
    for (Accumulator& accumulator : accumulators_) accumulator.state().allocate_on_host();
  }

  /// Lets the caller free inputs of another stream at once.
  void keep_until_read(Inputs inputs) const {
    if (!device_ || !has_streams(*device_)) return;
    for (const Input* input : inputs) {
      if (input->is_tensor()) keep_until_stream_is_done(input->tensor());
    }
  }

  void rehearse(Inputs inputs, std::span<const Accumulator::Staged> staged) const {
    keep_until_read(inputs);
    for (size_t i = 0; i < staged.size(); ++i) accumulators_[i].rehearse(staged[i]);
    if (!has_streams(device()) || is_capturing(device())) return;
    int64_t values = 0;
    for (const Track& track : blueprint_->tracks())
      values += track.layout->size * (track.layout->recency.window > 0 ? 2 : 1);
    Download::reserve(values);
  }

  /// `staged` has an entry for each track.
  [[gnu::always_inline]] void commit(Inputs inputs, std::span<Accumulator::Staged> staged, Preview preview) {
    keep_until_read(inputs);
    for (size_t i = 0; i < staged.size(); ++i) accumulators_[i].isolate(staged[i], static_cast<bool>(preview));
    if (preview) show(staged, preview);
    for (size_t i = 0; i < staged.size(); ++i) accumulators_[i].commit(staged[i]);
  }

  static void show(std::span<const Accumulator::Staged> staged, Preview preview) {
    std::vector<StateView> batches;
    batches.reserve(staged.size());
    for (const Accumulator::Staged& update : staged) batches.push_back({update.isolated->row});
    preview(batches);
  }

  at::Tensor counter_of(const Junction& junction) const {
    if (!junction.counter) return {};
    std::any summary;
    const StateView view = accumulators_[blueprint_->track_of(*junction.counter)].state().view();
    const Definition& definition = blueprint_->recipe().members[*junction.counter].definition;
    return definition.result(blueprint_->fields(*junction.counter, view, false, summary))[0].second;
  }

  using Feed = std::shared_ptr<const OwnedInputs>;

  /// Calls `visit` with each track that takes this feed, or a feed that junctions make of it.
  void for_each_track(size_t index, const Feed& feed, c10::function_ref<void(size_t, const Feed&)> visit) const {
    for (const size_t track : blueprint_->consumers(index).tracks) visit(track, feed);
    for (const size_t i : blueprint_->consumers(index).junctions) {
      const PlainMode plain;
      const Junction& junction = blueprint_->recipe().junctions[i];
      const Call call{junction.class_name, blueprint_->recipe().feeds[index], feed->all};
      call.expect_readable();
      size_t next = junction.first_feed;
      junction.split(call, counter_of(junction), [&](Arguments arguments) {
        const auto made = std::make_shared<OwnedInputs>(OwnedInputs{std::move(arguments), {}});
        made->all.reserve(made->made.size());
        for (const Input& input : made->made) made->all.push_back(&input);
        for_each_track(next++, made, visit);
      });
    }
  }

  /// Whether the copies of a track would hold too much memory if all were staged before any had run. Each then runs
  /// into a row of its own at once, and frees its weights and temporary tensors.
  static bool runs_at_once(const Track& track, Inputs inputs, at::Device device) {
    if (track.copies == 1) return false;
    const auto size_of = [&](const Input* input) { return track.copies * c10::multiply_integers(input->sizes()); };
    return !backend_for(device).is_fused || size_of(inputs.back()) > 1 << 24 ||
           (track.has_extras && size_of(inputs.front()) > 1 << 22);
  }

  void apply_to_feeds(Inputs inputs, Action action, Preview preview) {
    std::optional<at::Device> device = device_;
    std::vector<Feed> feeds(accumulators_.size());
    std::vector<Accumulator::Staged> staged(accumulators_.size());

    // If a later track refuses the call, the device that an earlier one needed is not adopted.
    std::vector<State> unplaced;
    auto undo = c10::make_scope_exit([&] {
      if (!unplaced.empty()) device_.reset();
      swap_states(unplaced);
    });
    const auto stage = [&](size_t i) {
      const Track& track = blueprint_->tracks()[i];
      staged[i] = accumulators_[i].stage(feeds[i]->all, device.value_or(at::kCPU), accumulators_[track.original]);
      if (!runs_at_once(track, feeds[i]->all, device.value_or(at::kCPU))) return;
      if (device && !device_) unplaced = move_to(*device);
      place(device);
      if (action == Action::update) accumulators_[i].isolate(staged[i], /*is_wanted=*/true);
      if (action == Action::prepare && track.original == i) return;
      staged[i].release_inputs();
      feeds[i].reset();
    };

    const auto given = std::make_shared<OwnedInputs>(OwnedInputs{{}, {inputs.begin(), inputs.end()}});
    for_each_track(0, given, [&](size_t i, const Feed& feed) {
      feeds[i] = feed;
      accumulators_[i].check(feed->all, device);
      if (!device || !runs_at_once(blueprint_->tracks()[i], feed->all, *device)) return;
      expect_replayable("update", action, *device);
      stage(i);
    });
    expect_replayable("update", action, device.value_or(at::kCPU));
    for (size_t i = 0; i < staged.size(); ++i) {
      if (staged[i].plan == nullptr) stage(i);
    }
    undo.release();
    place(device);
    action == Action::update ? commit(inputs, staged, preview) : rehearse(inputs, staged);
  }

  CopiedOnMove<std::shared_ptr<const Blueprint>> blueprint_;
  std::vector<Accumulator> accumulators_;
  std::optional<at::Device> device_;
};

/// Shows which results there are, and for state of a fixed size their shapes.
inline Results results_without_data(Recipe recipe) {
  recipe.device.reset();
  const PlainMode plain;
  const States states(std::move(recipe));
  return states.blueprint()->on_host(states.views());
}

}  // namespace syncless::detail
