// Feeds updates to a set of distinct statistics, which share one state.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "syncless/core/plan.hpp"
#include "syncless/core/statistic.hpp"
#include "syncless/engine/backends.hpp"
#include "syncless/engine/state.hpp"

namespace syncless::detail {

class Accumulator {
 public:
  /// A statistic, and the metric that errors name.
  using Named = std::pair<std::shared_ptr<const Statistic>, std::string>;

  /// `arguments` names the inputs of an update; the last is the weight. Equal statistics are kept once.
  Accumulator(std::vector<std::string> arguments, const std::vector<Named>& statistics)
      : arguments_(std::move(arguments)) {
    std::map<std::string_view, size_t> by_key;
    std::vector<Field> fields;
    for (const auto& [statistic, metric] : statistics) {
      const auto [found, is_new] = by_key.try_emplace(statistic->key(), entries_.size());
      entry_of_.push_back(found->second);
      if (!is_new) continue;
      entries_.push_back({statistic, metric, fields.size()});
      has_extras_ |= statistic->has_extras();
      fields.insert(fields.end(), statistic->fields().begin(), statistic->fields().end());
    }
    state_ = State(StateLayout(fields));
  }

  const std::vector<std::string>& arguments() const { return arguments_; }
  const State& state() const { return state_; }
  /// Whether anything was added since the last reset.
  bool holds_data() const { return holds_data_; }

  void update(Inputs inputs) {
    apply(inputs, /*counts=*/true);
    holds_data_ = true;
  }

  void prepare(Inputs inputs) { apply(inputs, /*counts=*/false); }
  void reserve(int64_t samples) { state_.reserve(samples); }

  void reset() {
    state_.reset();
    holds_data_ = false;
  }

  void move_to(at::Device device) {
    state_.move_to(device);
    cache_.plans.clear();
  }

  bool accumulates_like(const Accumulator& other) const {
    return std::equal(entries_.begin(), entries_.end(), other.entries_.begin(), other.entries_.end(),
                      [](const Entry& a, const Entry& b) { return a.statistic->key() == b.statistic->key(); });
  }

  void merge(const Accumulator& other) {
    state_.merge(other.state_);
    holds_data_ |= other.holds_data_;
  }

  /// The part of `values`, the state or a copy of it, of a statistic given to the constructor. `summaries`
  /// has room for one of each such statistic.
  Fields fields(size_t statistic, const at::Tensor& values, std::span<std::any> summaries) const {
    const Entry& entry = entries_[entry_of_[statistic]];
    return {entry.statistic->fields(), slots(entry), state_, values, summaries[entry_of_[statistic]]};
  }

 private:
  struct Entry {
    std::shared_ptr<const Statistic> statistic;
    std::string metric;
    size_t first_field;
    int first_extra = 0;  // in the latest call
  };

  std::span<const int64_t> slots(const Entry& entry) const {
    return std::span(state_.layout().slots).subspan(entry.first_field, entry.statistic->fields().size());
  }

  /// Returns the device of the tensors, if there are any.
  std::optional<at::Device> check(Inputs inputs) const {
    const std::string& metric = entries_.front().metric;
    std::optional<size_t> first;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!inputs[i]->is_tensor()) continue;
      const at::Tensor& tensor = inputs[i]->tensor();
      TORCH_CHECK_TYPE(inputs[i]->is_readable(), metric, ": ", arguments_[i],
                       " must be a dense tensor of float16, bfloat16, float32, float64, integers or bools, got ",
                       tensor.is_nested() ? "a nested " : "a ", tensor.layout(), " tensor of ", tensor.scalar_type());
      if (!first) first = i;
      const at::Device device = inputs[*first]->tensor().device();
      TORCH_CHECK_VALUE(tensor.device() == device, metric, ": ", arguments_[i], " must be on the device of ",
                        arguments_[*first], ", ", device, ", got ", tensor.device());
      TORCH_CHECK_VALUE(!state_.has_device() || device == state_.device(), metric, ": ", arguments_[i],
                        " must be on the metric's device, ", state_.device(), ", got ", device,
                        "; to() moves a metric");
    }
    const double weight = inputs.back()->number();
    TORCH_CHECK_VALUE(is_nan(weight) || (is_finite(weight) && weight >= 0), metric,
                      ": weight must be finite and at least 0, got ", weight);
    for (const Entry& entry : entries_) entry.statistic->check({entry.metric, arguments_, inputs});
    return first ? std::optional(inputs[*first]->tensor().device()) : std::nullopt;
  }

  void apply(Inputs inputs, bool counts) {
    const std::optional<at::Device> given = check(inputs);
    if (!has_extras_) return run(inputs, given, counts);
    const PlainMode plain;
    std::vector<Input> extras;
    for (Entry& entry : entries_) {
      entry.first_extra = static_cast<int>(inputs.size() - 1 + extras.size());
      entry.statistic->extend({entry.metric, arguments_, inputs},
                              {state_, given.value_or(state_.device()), slots(entry), extras});
    }
    std::vector<const Input*> all(inputs.begin(), inputs.end() - 1);
    for (const Input& extra : extras) all.push_back(&extra);
    all.push_back(inputs.back());
    run(all, given, counts);
    if (counts) state_.commit_kept();
  }

  /// All that may throw or compile comes before the state takes its device and changes.
  void run(Inputs inputs, std::optional<at::Device> given, bool counts) {
    const at::Device device = given.value_or(state_.device());
    Plan& plan = plan_for(inputs, backend_for(device));
    plan.bind(inputs, device);
    if (!given) {
      state_.allocate_on_host();
    } else if (!state_.has_device()) {
      state_.move_to(device);
    }
    if (counts) plan.run(inputs, state_);
  }

  Plan& plan_for(Inputs inputs, const Backend& backend) {
    for (Plan& plan : cache_.plans) {
      if (plan.serves(inputs, backend)) return plan;
    }
    std::vector<Plan::Traced> batches;
    for (const Entry& entry : entries_) {
      Batch batch(*entry.statistic, inputs, entry.first_extra);
      entry.statistic->accumulate(batch);
      if (!batch.is_empty()) batches.emplace_back(std::move(batch), slots(entry));
    }
    return cache_.plans.emplace_back(inputs, backend, std::move(batches));
  }

  std::vector<std::string> arguments_;
  std::vector<Entry> entries_;
  std::vector<size_t> entry_of_;
  State state_;
  PlanCache cache_;
  bool has_extras_ = false;
  bool holds_data_ = false;
};

}  // namespace syncless::detail
