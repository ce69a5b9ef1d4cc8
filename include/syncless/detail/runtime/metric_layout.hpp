// Sorts the members of a spec into statistic sets, and computes their results from views of the states.
#pragma once

#include <ATen/ops/full.h>
#include <ATen/ops/where.h>
#include <c10/util/strides.h>

#include <random>

#include "syncless/detail/engine/host_reads.hpp"
#include "syncless/detail/runtime/bad_value_report.hpp"
#include "syncless/detail/runtime/metric_spec.hpp"
#include "syncless/detail/runtime/statistic_set.hpp"

namespace syncless::detail {

/// Measures the memory that a metric takes before it has kept any sample.
struct StateSize {
  static constexpr int64_t kMostValues = int64_t{1} << 31;  ///< This many take 16 GiB.
  static constexpr int64_t kMostBuffers = int64_t{1} << 22;

  bool fits() const { return values <= kMostValues && buffers <= kMostBuffers; }
  StateSize operator+(const StateSize& other) const { return {values + other.values, buffers + other.buffers}; }

  int64_t values = 0;
  int64_t buffers = 0;  ///< Counts the buffers for kept samples.
};

/// Receives a metric's label and the text of an error in its data.
using ErrorHandler = c10::function_ref<void(const std::string&, const std::string&)>;

/// Knows where each member of a spec has its fields. It holds no data and never changes, so copies of a metric and its
/// pending results share it.
class MetricLayout {
 public:
  /// Lists the statistic sets and the input transforms that read one input set.
  struct Consumers {
    std::vector<size_t> sets;
    std::vector<size_t> transforms;
  };

  explicit MetricLayout(MetricSpec given)
      : spec_(std::move(given)), present_(spec_.presenter()), consumers_(spec_.input_sets.size()) {
    const std::vector<Recency> recencies = assign_sets();
    if (sets_.size() == 1 && recencies[0] == Recency()) collect_result_formulas();
    lay_out_sets(recencies);
    TORCH_CHECK_VALUE(size_.values <= StateSize::kMostValues, spec_.class_name,
                      ": the state, with all its windows and copies, must have at most ", StateSize::kMostValues,
                      " values, got ", size_.values);
    TORCH_CHECK_VALUE(size_.fits(), spec_.class_name,
                      ": the state, with all its windows and copies, must have at most ", StateSize::kMostBuffers,
                      " buffers of samples, got ", size_.buffers);

    for (size_t i = 0; i < spec_.transforms.size(); ++i)
      consumers_[spec_.transforms[i].input_set].transforms.push_back(i);
    std::map<std::pair<size_t, size_t>, size_t> first_with;
    for (size_t i = 0; i < places_.size(); ++i)
      places_[i].summary = first_with.try_emplace({places_[i].set, places_[i].entry}, i).first->second;
    for (const std::string& line : spec_.description) (description_ += line) += '\n';
    if (spec_.class_names.empty()) return;
    const auto all = std::make_shared<ClassNamesByResult>();
    for (const auto& [name, classes] : spec_.class_names) all->emplace(spec_.with_affixes(name), classes);
    class_names_ = [all](std::string_view name) {
      const auto found = all->find(name);
      return found == all->end() ? std::span<const std::string>() : *found->second;
    };
  }

  const MetricSpec& spec() const { return spec_; }
  const std::vector<StatisticSet>& sets() const { return sets_; }
  const std::string& description() const { return description_; }
  size_t set_of(size_t member) const { return places_[member].set; }
  const StatisticSet::Entry& entry_of(size_t member) const {
    return sets_[set_of(member)].entries[places_[member].entry];
  }
  const Consumers& consumers(size_t input_set) const { return consumers_[input_set]; }
  StateSize size() const { return size_; }
  const Results::ClassNames& class_names() const { return class_names_; }

  /// Returns the indices of the statistic sets, with the resamples in a random order that depends only on `key`. The
  /// key 0 keeps the order. Metrics that made the same random draws merge as if their draws were independent, once each
  /// is shuffled with its own key.
  std::vector<size_t> shuffled_sets(uint64_t key) const {
    std::vector<size_t> members(places_.size());
    std::iota(members.begin(), members.end(), 0);
    for (const auto& [first, each, count] : key == 0 ? std::span<const Resamples>() : spec_.resamples) {
      // The ranks must agree on the order, and `std::shuffle` depends on the standard library.
      std::mt19937_64 random(key);
      for (size_t left = count; left > 1; --left) {
        const size_t picked = random() % left;
        for (size_t i = first; i < first + each; ++i)
          std::swap(members[i + (left - 1) * each], members[i + picked * each]);
      }
    }
    std::vector<size_t> order(sets_.size());
    for (size_t i = 0; i < members.size(); ++i) order[set_of(i)] = set_of(members[i]);
    return order;
  }

  /// Returns the label of the first member that keeps samples, or null.
  const std::string* sample_keeper() const {
    return label_of_first([](const MetricDefinition& definition) { return definition.statistic->keeps_samples(); });
  }

  /// Returns the label of the first member whose result needs the host, or null.
  const std::string* host_reader() const {
    return label_of_first([](const MetricDefinition& definition) { return definition.needs_host; });
  }

  /// Returns the fields of a member, either for all updates or only for those in its window.
  FieldValues fields(size_t member, const StateView& view, bool in_window, std::any& summary) const {
    const StatisticSet& set = sets_[places_[member].set];
    const StatisticSet::Entry& entry = entry_of(member);
    const int64_t first = in_window ? view.values.numel() - set.layout->size : 0;
    return {{entry.statistic->fields(), set.slots(entry), view, first, summary, entry.statistic->is_custom()}};
  }

  /// Computes the results from one view for each statistic set, whose fixed-size part must be on the host. Bad values
  /// throw, unless there is a handler, in which case their member's results are NaN.
  Results on_host(std::span<const StateView> views, ErrorHandler handle = {}) const {
    std::vector<bool> is_nan(places_.size());
    std::vector<NamedTensors> found =
        member_results(views, [&](size_t i, const FieldValues& all, const FieldValues& recent) {
          const Member& member = spec_.members[i];
          const BadValueReport bad_values{*member.definition.statistic, all, recent};
          is_nan[i] = !member.definition.shows_nan_in_place && bad_values.spoil_result();
          if (member.role != Member::Role::measure) return;
          const std::optional<std::string> error = bad_values.error();
          if (!error) return bad_values.warn(labels_[i]);
          TORCH_CHECK_VALUE(static_cast<bool>(handle), labels_[i], ": ", *error, ". reset() clears this error.");
          handle(labels_[i], *error);
          is_nan[i] = true;
        });
    std::vector<at::Tensor*> tensors;
    for (NamedTensors& parts : found) {
      for (auto& part : parts) tensors.push_back(&part.second);
    }
    move_to_host(std::move(tensors));
    return presented(std::move(found), [&](size_t i, at::Tensor& result) {
      if (is_nan[i]) result = at::full(result.sizes(), kNan, at::kDouble);
    });
  }

  /// Computes the results from fixed-size state on a device, without waiting. Bad values make their member's results
  /// NaN.
  Results on_device(std::span<const StateView> views, at::Device device) const {
    std::vector<at::Tensor> is_nan(places_.size());
    std::vector<NamedTensors> found =
        member_results(views, [&](size_t i, const FieldValues& all, const FieldValues& recent) {
          const size_t twin = places_[i].summary;
          const MetricDefinition& definition = spec_.members[i].definition;
          is_nan[i] = twin < i ? is_nan[twin]
                               : BadValueReport{*definition.statistic, all, recent}.spoil_result_on_device(
                                     definition.shows_nan_in_place);
        });
    return presented(std::move(found), [&](size_t i, at::Tensor& result) {
      if (result.device() != device) result = moved(result, device);
      if (is_nan[i].defined()) result = result.to(at::kDouble).masked_fill(is_nan[i], kNan);
    });
  }

  /// Returns the charts of all members, from views that are on the host.
  std::vector<Chart> charts(std::span<const StateView> views) const {
    std::vector<Chart> all;
    for (size_t i = 0; i < places_.size(); ++i) {
      const Member& member = spec_.members[i];
      if (!member.definition.charts) continue;
      std::any summary;
      const FieldValues recent = fields(i, views[set_of(i)], /*in_window=*/true, summary);
      const FieldValues whole = fields(i, views[set_of(i)], /*in_window=*/false, summary);
      const bool is_spoilt = BadValueReport{*member.definition.statistic, whole, recent}.spoil_result();
      for (Chart& chart : member.definition.charts(member.definition.result(recent))) {
        for (std::string& part : chart.results)
          part = spec_.with_affixes(part.insert(0, member.before_part) + member.after_part);
        std::string name = member.before_part + chart.name;
        if (name.ends_with('.')) name.pop_back();
        chart.name = spec_.with_affixes(name.empty() ? spec_.class_name : name + member.after_part);
        if (is_spoilt) chart.values.clear();
        all.push_back(std::move(chart));
      }
    }
    return all;
  }

  /// Names the parts of a flat tensor that holds one result of each member. It reads none of them.
  Results named(const at::Tensor& values, std::span<const std::vector<int64_t>> shapes) const {
    std::vector<NamedTensors> found(places_.size());
    for (int64_t i = 0, first = 0; i < std::ssize(found); first += c10::multiply_integers(shapes[i++]))
      found[i] = {{"", values.as_strided(shapes[i], c10::contiguous_strides(shapes[i]), first)}};
    return Results(with_names(found), class_names_);
  }

 private:
  /// Locates a member's statistic among the statistic sets.
  struct Place {
    size_t set;
    size_t entry;
    size_t summary = 0;  ///< Members with the same entry share the summary of the first, which has this index.
  };

  /// Gives each member its place, and returns the recency of each statistic set.
  std::vector<Recency> assign_sets() {
    std::vector<Recency> recencies;
    std::map<std::pair<size_t, Recency>, size_t> by_data;
    for (const Member& member : spec_.members) {
      const auto [found, is_new] = by_data.try_emplace({member.input_set, member.recency}, sets_.size());
      std::vector<size_t>& of_input_set = consumers_[member.input_set].sets;
      if (is_new) {
        of_input_set.push_back(sets_.size());
        sets_.emplace_back(member.input_set, spec_.input_sets[member.input_set]);
        recencies.push_back(member.recency);
      }
      const std::string& label = labels_.emplace_back(member.label());
      places_.push_back({found->second, sets_[found->second].add(member.definition.statistic, label)});
      if (const std::optional<int64_t> dim = member.definition.statistic->class_dim())
        sets_[of_input_set.front()].class_dims.try_emplace(*dim, label);
    }
    return recencies;
  }

  /// Lays out the state of each statistic set. A set that copies an earlier one shares its layout.
  void lay_out_sets(const std::vector<Recency>& recencies) {
    std::map<std::pair<std::vector<const Statistic*>, Recency>, size_t> originals;
    std::vector<int64_t> copies(sets_.size());
    for (size_t i = 0; i < sets_.size(); ++i) {
      StatisticSet& set = sets_[i];
      std::vector<const Statistic*> statistics;
      statistics.reserve(set.entries.size());
      for (const StatisticSet::Entry& entry : set.entries) statistics.push_back(entry.statistic.get());
      set.original = originals.try_emplace({std::move(statistics), recencies[i]}, i).first->second;
      if (set.original == i) set.lay_out(recencies[i]);
      if (set.original != i) set.layout = sets_[set.original].layout;
      ++copies[set.original];
      size_ =
          size_ + StateSize{set.layout->rows() * set.layout->size, static_cast<int64_t>(set.layout->kept_buffers())};
    }
    for (StatisticSet& set : sets_) set.copies = copies[set.original];
  }

  void collect_result_formulas() {
    const auto has_formula = [](const Member& member) {
      return member.definition.formula && !member.definition.finish;
    };
    if (spec_.combines || !std::ranges::all_of(spec_.members, has_formula)) return;
    for (size_t i = 0; i < places_.size(); ++i)
      sets_[0].results.emplace_back(places_[i].entry, spec_.members[i].definition.formula);
  }

  const std::string* label_of_first(bool (*is_sought)(const MetricDefinition&)) const {
    for (size_t i = 0; i < places_.size(); ++i) {
      if (is_sought(spec_.members[i].definition)) return &labels_[i];
    }
    return nullptr;
  }

  /// Calls each member's result function, after showing its fields to `inspect`.
  template <class Inspect>
  std::vector<NamedTensors> member_results(std::span<const StateView> views, Inspect inspect) const {
    std::vector<std::any> summaries(places_.size());
    std::vector<NamedTensors> found(places_.size());
    for (size_t i = 0; i < places_.size(); ++i) {
      const StateView& view = views[places_[i].set];
      std::any& summary = summaries[places_[i].summary];
      const FieldValues recent = fields(i, view, /*in_window=*/true, summary);
      inspect(i, fields(i, view, /*in_window=*/false, summary), recent);
      found[i] = spec_.members[i].definition.result(recent);
    }
    return found;
  }

  /// Turns the members' results into those that users see. `mark` may replace each tensor with NaN first.
  template <class Mark>
  Results presented(std::vector<NamedTensors> found, Mark mark) const {
    for (size_t i = 0; i < found.size(); ++i) {
      if (const auto& finish = spec_.members[i].definition.finish) found[i] = finish(std::move(found[i]));
      for (auto& part : found[i]) mark(i, part.second);
    }
    NamedTensors parts = with_names(found);
    found.clear();
    for (auto& part : parts) part.second = owned(part.second);
    return Results(std::move(parts), class_names_);
  }

  NamedTensors with_names(std::span<NamedTensors> found) const {
    NamedTensors parts = present_(found);
    for (auto& part : parts) {
      if (part.first.empty()) part.first = spec_.class_name;
    }
    return parts;
  }

  /// Returns a contiguous float64 tensor that shares memory with no state and no other result.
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

  MetricSpec spec_;
  Presenter present_;
  std::vector<Consumers> consumers_;  ///< There is one for each input set.
  std::vector<StatisticSet> sets_;
  StateSize size_;
  Results::ClassNames class_names_;
  std::vector<Place> places_;  ///< Each member has one place and one label.
  std::vector<std::string> labels_;
  std::string description_;
};

}  // namespace syncless::detail
