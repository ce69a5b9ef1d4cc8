// A recipe with its members sorted into tracks, and how results follow from their states. It holds no data and
// never changes, so copies of a metric and its pending results share it.
#pragma once

#include <ATen/ops/full.h>
#include <ATen/ops/where.h>

#include <algorithm>
#include <any>
#include <map>
#include <set>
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

class Blueprint {
 public:
  explicit Blueprint(Recipe given) : recipe_(std::move(given)), present_(recipe_.presenter()) {
    std::set<std::string_view> names;
    for (const Recipe::Output& output : recipe_.outputs) {
      TORCH_CHECK_VALUE(names.insert(output.name).second, recipe_.class_name, ": each name must be used once, got \"",
                        output.name, "\" twice");
    }
    std::map<std::tuple<size_t, int64_t, double>, size_t> by_data;
    for (const Member& member : recipe_.members) {
      const auto [found, is_new] =
          by_data.try_emplace({member.feed, member.recency.window, member.recency.decay}, tracks_.size());
      if (is_new) tracks_.emplace_back(member.feed, recipe_.feeds[member.feed]);
      const std::string& label = labels_.emplace_back(member.label());
      places_.push_back({found->second, tracks_[found->second].add(member.definition.statistic, label)});
    }
    int64_t values = 0;
    for (const auto& [data, track] : by_data) {
      tracks_[track].lay_out({std::get<1>(data), std::get<2>(data)});
      values += tracks_[track].layout->rows() * tracks_[track].layout->size;
    }
    constexpr int64_t kMostValues = int64_t{1} << 31;  // 16 GiB
    TORCH_CHECK_VALUE(values <= kMostValues, recipe_.class_name,
                      ": the state, with all its windows and copies, must have at most ", kMostValues, " values, got ",
                      values);
    std::map<std::pair<size_t, size_t>, size_t> first_with;
    for (size_t i = 0; i < places_.size(); ++i)
      places_[i].summary = first_with.try_emplace({places_[i].track, places_[i].entry}, i).first->second;
    for (const std::string& line : recipe_.description) (description_ += line) += '\n';
  }

  const Recipe& recipe() const { return recipe_; }
  const std::vector<Track>& tracks() const { return tracks_; }
  const std::string& description() const { return description_; }
  size_t track_of(size_t member) const { return places_[member].track; }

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

  /// From a view of each track whose fixed-size part is on the host. Reports bad values.
  Results on_host(std::span<const StateView> views) const {
    std::vector<bool> is_nan(places_.size());
    std::vector<Parts> found = member_results(views, [&](size_t i, const Fields& all, const Fields& recent) {
      const Member& member = recipe_.members[i];
      const Problems problems{*member.definition.statistic, all, recent};
      if (member.role == Member::Role::measure) problems.report(labels_[i]);
      is_nan[i] = !member.definition.shows_nan_in_place && problems.spoil_result();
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
    return Results(std::move(parts));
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
  std::vector<Track> tracks_;
  std::vector<Place> places_;  // by member, like the labels
  std::vector<std::string> labels_;
  std::string description_;
};

}  // namespace syncless::detail
