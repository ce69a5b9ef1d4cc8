// A recipe with its members sorted into tracks, and how results follow from their states. It holds no data and
// never changes, so copies of a metric and its pending results share it.
#pragma once

#include <ATen/ops/full.h>
#include <ATen/ops/where.h>

#include <algorithm>
#include <any>
#include <map>
#include <memory>
#include <numeric>
#include <random>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "syncless/core/problems.hpp"
#include "syncless/core/recipe.hpp"
#include "syncless/core/track.hpp"
#include "syncless/engine/host_reads.hpp"

namespace syncless::detail {

/// The memory that a metric takes before it has kept any sample.
struct StateSize {
  static constexpr int64_t kMostValues = int64_t{1} << 31;  // 16 GiB
  static constexpr int64_t kMostBuffers = int64_t{1} << 22;

  bool fits() const { return values <= kMostValues && buffers <= kMostBuffers; }
  StateSize operator+(const StateSize& other) const { return {values + other.values, buffers + other.buffers}; }

  int64_t values = 0;
  int64_t buffers = 0;  // of samples
};

/// Takes a metric's label and the text of an error in its data.
using ErrorHandler = c10::function_ref<void(const std::string&, const std::string&)>;

class Blueprint {
 public:
  /// What takes the arguments of one feed.
  struct Consumers {
    std::vector<size_t> tracks;
    std::vector<size_t> junctions;
  };

  explicit Blueprint(Recipe given)
      : recipe_(std::move(given)), present_(recipe_.presenter()), consumers_(recipe_.feeds.size()) {
    lay_out_tracks(assign_tracks());
    TORCH_CHECK_VALUE(size_.values <= StateSize::kMostValues, recipe_.class_name,
                      ": the state, with all its windows and copies, must have at most ", StateSize::kMostValues,
                      " values, got ", size_.values);
    TORCH_CHECK_VALUE(size_.fits(), recipe_.class_name,
                      ": the state, with all its windows and copies, must have at most ", StateSize::kMostBuffers,
                      " buffers of samples, got ", size_.buffers);

    for (size_t i = 0; i < recipe_.junctions.size(); ++i) consumers_[recipe_.junctions[i].feed].junctions.push_back(i);
    std::map<std::pair<size_t, size_t>, size_t> first_with;
    for (size_t i = 0; i < places_.size(); ++i)
      places_[i].summary = first_with.try_emplace({places_[i].track, places_[i].entry}, i).first->second;
    for (const std::string& line : recipe_.description) (description_ += line) += '\n';
    if (recipe_.class_names.empty()) return;
    class_names_ = std::make_shared<Results::ClassNames>();
    for (const auto& [name, classes] : recipe_.class_names) class_names_->emplace(recipe_.with_affixes(name), classes);
  }

  const Recipe& recipe() const { return recipe_; }
  const std::vector<Track>& tracks() const { return tracks_; }
  const std::string& description() const { return description_; }
  size_t track_of(size_t member) const { return places_[member].track; }
  const Consumers& consumers(size_t feed) const { return consumers_[feed]; }
  StateSize size() const { return size_; }
  std::shared_ptr<const Results::ClassNames> class_names() const { return class_names_; }

  /// The tracks, with those of resamples in a random order that depends only on `key`. The key 0 changes nothing.
  /// Metrics that drew alike join as if they had not, once each one's resamples are shuffled with a key of its own.
  std::vector<size_t> shuffled_tracks(uint64_t key) const {
    std::vector<size_t> members(places_.size());
    std::iota(members.begin(), members.end(), 0);
    for (const auto& [first, each, count] : key == 0 ? std::span<const Resamples>() : recipe_.resamples) {
      // The ranks must agree on the order, and `std::shuffle` depends on the standard library.
      std::mt19937_64 random(key);
      for (size_t left = count; left > 1; --left) {
        const size_t picked = random() % left;
        for (size_t i = first; i < first + each; ++i)
          std::swap(members[i + (left - 1) * each], members[i + picked * each]);
      }
    }
    std::vector<size_t> order(tracks_.size());
    for (size_t i = 0; i < members.size(); ++i) order[track_of(i)] = track_of(members[i]);
    return order;
  }

  /// The label of the first member that keeps samples.
  const std::string* sample_keeper() const {
    return label_of_first([](const Definition& definition) { return definition.statistic->keeps_samples(); });
  }

  /// The same for a result that needs the host.
  const std::string* host_reader() const {
    return label_of_first([](const Definition& definition) { return definition.needs_host; });
  }

  /// The fields of a member for all updates, or for those in its window.
  Fields fields(size_t member, const StateView& view, bool in_window, std::any& summary) const {
    const Track& track = tracks_[places_[member].track];
    const Track::Entry& entry = track.entries[places_[member].entry];
    const int64_t first = in_window ? view.values.numel() - track.layout->size : 0;
    return {entry.statistic->fields(), track.slots(entry), view, first, summary};
  }

  /// From a view of each track whose fixed-size part is on the host. Bad values throw, unless there is a
  /// handler for them: then their member's results are NaN.
  Results on_host(std::span<const StateView> views, ErrorHandler handle = {}) const {
    std::vector<bool> is_nan(places_.size());
    std::vector<Parts> found = member_results(views, [&](size_t i, const Fields& all, const Fields& recent) {
      const Member& member = recipe_.members[i];
      const Problems problems{*member.definition.statistic, all, recent};
      is_nan[i] = !member.definition.shows_nan_in_place && problems.spoil_result();
      if (member.role != Member::Role::measure) return;
      const std::optional<std::string> error = problems.error();
      if (!error) return problems.warn(labels_[i]);
      TORCH_CHECK_VALUE(static_cast<bool>(handle), labels_[i], ": ", *error, ". reset() clears this error.");
      handle(labels_[i], *error);
      is_nan[i] = true;
    });
    std::vector<at::Tensor*> tensors;
    for (Parts& parts : found) {
      for (auto& part : parts) tensors.push_back(&part.second);
    }
    move_to_host(std::move(tensors));
    return presented(std::move(found), [&](size_t i, at::Tensor& result) {
      if (is_nan[i]) result = at::full(result.sizes(), kNan, at::kDouble);
    });
  }

  /// From views of fixed-size state on a device, without waiting. Bad values make their member's results NaN.
  Results on_device(std::span<const StateView> views, at::Device device) const {
    std::vector<at::Tensor> is_nan(places_.size());
    std::vector<Parts> found = member_results(views, [&](size_t i, const Fields& all, const Fields& recent) {
      const size_t twin = places_[i].summary;
      is_nan[i] = twin < i ? is_nan[twin]
                           : Problems{*recipe_.members[i].definition.statistic, all, recent}.spoil_result_on_device();
    });
    return presented(std::move(found), [&](size_t i, at::Tensor& result) {
      if (result.device() != device) result = moved(result, device);
      if (is_nan[i].defined()) result = result.to(at::kDouble).masked_fill(is_nan[i], kNan);
    });
  }

 private:
  struct Place {
    size_t track;
    size_t entry;
    size_t summary = 0;  // the first member with this entry
  };

  /// Gives each member its place, and returns the recency of each track.
  std::vector<Recency> assign_tracks() {
    std::vector<Recency> recencies;
    std::map<std::tuple<size_t, int64_t, double>, size_t> by_data;
    for (const Member& member : recipe_.members) {
      const auto [found, is_new] =
          by_data.try_emplace({member.feed, member.recency.window, member.recency.decay}, tracks_.size());
      std::vector<size_t>& of_feed = consumers_[member.feed].tracks;
      if (is_new) {
        of_feed.push_back(tracks_.size());
        tracks_.emplace_back(member.feed, recipe_.feeds[member.feed]);
        recencies.push_back(member.recency);
      }
      const std::string& label = labels_.emplace_back(member.label());
      places_.push_back({found->second, tracks_[found->second].add(member.definition.statistic, label)});
      if (const std::optional<int64_t> dim = member.definition.statistic->class_dim())
        tracks_[of_feed.front()].class_dims.try_emplace(*dim, label);
    }
    return recencies;
  }

  void lay_out_tracks(const std::vector<Recency>& recencies) {
    std::map<std::tuple<std::vector<const Statistic*>, int64_t, double>, size_t> originals;
    std::vector<int64_t> copies(tracks_.size());
    for (size_t i = 0; i < tracks_.size(); ++i) {
      Track& track = tracks_[i];
      std::vector<const Statistic*> statistics;
      statistics.reserve(track.entries.size());
      for (const Track::Entry& entry : track.entries) statistics.push_back(entry.statistic.get());
      track.original =
          originals.try_emplace({std::move(statistics), recencies[i].window, recencies[i].decay}, i).first->second;
      if (track.original == i) track.lay_out(recencies[i]);
      if (track.original != i) track.layout = tracks_[track.original].layout;
      ++copies[track.original];
      size_ = size_ +
              StateSize{track.layout->rows() * track.layout->size, static_cast<int64_t>(track.layout->kept_buffers())};
    }
    for (Track& track : tracks_) track.copies = copies[track.original];
  }

  const std::string* label_of_first(bool (*is_sought)(const Definition&)) const {
    for (size_t i = 0; i < places_.size(); ++i) {
      if (is_sought(recipe_.members[i].definition)) return &labels_[i];
    }
    return nullptr;
  }

  template <class Inspect>
  std::vector<Parts> member_results(std::span<const StateView> views, Inspect inspect) const {
    std::vector<std::any> summaries(places_.size());
    std::vector<Parts> found(places_.size());
    for (size_t i = 0; i < places_.size(); ++i) {
      const StateView& view = views[places_[i].track];
      std::any& summary = summaries[places_[i].summary];
      const Fields recent = fields(i, view, /*in_window=*/true, summary);
      inspect(i, fields(i, view, /*in_window=*/false, summary), recent);
      found[i] = recipe_.members[i].definition.result(recent);
    }
    return found;
  }

  template <class Mark>
  Results presented(std::vector<Parts> found, Mark mark) const {
    for (size_t i = 0; i < found.size(); ++i) {
      if (const auto& finish = recipe_.members[i].definition.finish) found[i] = finish(std::move(found[i]));
      for (auto& part : found[i]) mark(i, part.second);
    }
    Parts parts = present_(found);
    found.clear();
    for (auto& [name, tensor] : parts) {
      if (name.empty()) name = recipe_.class_name;
      tensor = owned(tensor);
    }
    return Results(std::move(parts), class_names_);
  }

  /// A contiguous float64 tensor that shares memory with no state and no other result.
  static at::Tensor owned(const at::Tensor& tensor) {
    const bool is_shared = tensor.use_count() > 1 || tensor.storage().use_count() > 1;
    if (tensor.scalar_type() != at::kDouble || !tensor.is_contiguous() || (is_shared && !tensor.is_cpu()))
      return tensor.to(at::kDouble, /*non_blocking=*/false, /*copy=*/true, at::MemoryFormat::Contiguous);
    if (!is_shared) return tensor;
    // Most results are small, and this takes a quarter of the time of `clone`.
    at::Tensor copy = at::empty(tensor.sizes(), at::kDouble);
    std::copy_n(tensor.const_data_ptr<double>(), tensor.numel(), copy.mutable_data_ptr<double>());
    return copy;
  }

  Recipe recipe_;
  Presenter present_;
  std::vector<Consumers> consumers_;  // by feed
  std::vector<Track> tracks_;
  StateSize size_;
  std::shared_ptr<Results::ClassNames> class_names_;
  std::vector<Place> places_;  // by member, like the labels
  std::vector<std::string> labels_;
  std::string description_;
};

}  // namespace syncless::detail
