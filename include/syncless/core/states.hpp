// The data of a blueprint: an accumulator for each of its tracks, all on one device.
#pragma once

#include <ATen/TracerMode.h>
#include <c10/util/FunctionRef.h>

#include <any>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "syncless/core/accumulator.hpp"
#include "syncless/core/blueprint.hpp"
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
    accumulators_.reserve(blueprint_->tracks().size());
    for (const Track& track : blueprint_->tracks()) accumulators_.emplace_back(track);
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
    Accumulator::Staged staged = accumulators_[0].stage(inputs, device);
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

  void move_to(at::Device device) {
    device = device.is_cpu() ? at::Device(at::kCPU) : with_index(device);
    std::vector<State> moved;
    moved.reserve(accumulators_.size());
    for (const Accumulator& accumulator : accumulators_) moved.push_back(accumulator.state().moved_to(device));
    for (size_t i = 0; i < moved.size(); ++i) accumulators_[i].state() = std::move(moved[i]);
    device_ = device;
  }

  /// `other` has the same description, and is on this device or has none.
  void merge(const States& other) {
    expect_replayable("merge", Action::update, other.device_.value_or(device()));
    if (!device_ && other.device_) move_to(*other.device_);
    for (size_t i = 0; i < accumulators_.size(); ++i) accumulators_[i].state().merge(other.accumulators_[i].state());
  }

  std::vector<StateView> views() const {
    std::vector<StateView> all;
    all.reserve(accumulators_.size());
    for (const Accumulator& accumulator : accumulators_) all.push_back(accumulator.state().view());
    return all;
  }

  std::vector<at::Tensor> tensors() const {
    expect_no_capture("saving or reducing");
    const PlainMode plain;
    std::vector<at::Tensor> all;
    for (const Accumulator& accumulator : accumulators_) accumulator.state().append_tensors(all);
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

  /// Allocates the state: on the device of the update's tensors, if it had any.
  void place(const std::optional<at::Device>& device) {
    if (device_) return;
    if (device) return move_to(*device);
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

  void apply_to_feeds(Inputs inputs, Action action, Preview preview) {
    const Recipe& recipe = blueprint_->recipe();
    std::vector<Arguments> made;
    std::vector<std::vector<const Input*>> feeds;
    feeds.reserve(recipe.feeds.size());
    feeds.emplace_back(inputs.begin(), inputs.end());
    for (const Junction& junction : recipe.junctions) {
      const PlainMode plain;
      const Call call{junction.class_name, recipe.feeds[junction.feed], feeds[junction.feed]};
      call.expect_readable();
      for (Arguments& arguments : junction.split(call, counter_of(junction))) {
        feeds.emplace_back().reserve(arguments.size());
        for (const Input& input : made.emplace_back(std::move(arguments))) feeds.back().push_back(&input);
      }
    }
    const auto feed_of = [&](size_t track) { return Inputs(feeds[blueprint_->tracks()[track].feed]); };
    std::optional<at::Device> device = device_;
    for (size_t i = 0; i < accumulators_.size(); ++i) accumulators_[i].check(feed_of(i), device);
    expect_replayable("update", action, device.value_or(at::kCPU));
    std::vector<Accumulator::Staged> staged;
    staged.reserve(accumulators_.size());
    for (size_t i = 0; i < accumulators_.size(); ++i)
      staged.push_back(accumulators_[i].stage(feed_of(i), device.value_or(at::kCPU)));
    place(device);
    action == Action::update ? commit(inputs, staged, preview) : rehearse(inputs, staged);
  }

  std::shared_ptr<const Blueprint> blueprint_;
  std::vector<Accumulator> accumulators_;
  std::optional<at::Device> device_;
};

}  // namespace syncless::detail
