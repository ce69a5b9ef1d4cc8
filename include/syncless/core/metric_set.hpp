// What a metric and a collection have in common. A lone metric is a set of one.
#pragma once

#include <ATen/ops/full.h>

#include <any>
#include <array>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "syncless/core/accumulator.hpp"
#include "syncless/core/definition.hpp"
#include "syncless/core/problems.hpp"
#include "syncless/core/results.hpp"
#include "syncless/core/to_host.hpp"

namespace syncless::detail {

class MetricSet {
 public:
  /// Adds a batch without waiting: the metric's inputs, then an optional weight.
  void update(const Input& first, const Input& second = {}, const Input& third = {}, const Input& fourth = {}) {
    accumulator_.update(used({&first, &second, &third, &fourth}));
    is_sealed_ = true;
  }

  /// Compiles and allocates what `update` needs for such inputs, and counts nothing.
  void prepare(const Input& first, const Input& second = {}, const Input& third = {}, const Input& fourth = {}) {
    accumulator_.prepare(used({&first, &second, &third, &fourth}));
  }

  /// Forgets all data without waiting. The state keeps its device and address.
  void reset() { accumulator_.reset(); }

  /// Moves the state. A move from a GPU to the host waits.
  void to(at::Device device) { accumulator_.move_to(device); }

  /// The CPU until a tensor or `to` names a device.
  at::Device device() const { return accumulator_.state().device(); }

  /// Adds the data of `other`, which has the same options, without waiting.
  void merge(const MetricSet& other) {
    TORCH_CHECK_VALUE(accumulator_.accumulates_like(other.accumulator_), class_name_,
                      ": other must accumulate the same as this, with the same options and order of members, got a ",
                      other.class_name_, " that does not");
    const bool both_placed = accumulator_.state().has_device() && other.accumulator_.state().has_device();
    TORCH_CHECK_VALUE(!both_placed || device() == other.device(), class_name_,
                      ": other must be on this metric's device, ", device(), ", got ", other.device(),
                      "; to() moves a metric");
    accumulator_.merge(other.accumulator_);
    is_sealed_ = true;
  }

  /// Makes room for this many samples at the next update, so that a metric that keeps them need not regrow.
  void reserve(int64_t samples) {
    expect_count(class_name_, "samples", samples, 0, int64_t{1} << 36);
    accumulator_.reserve(samples);
  }

  /// Reports bad values, and gives every result. Waits once, or twice with kept samples.
  Results results() const {
    const PlainMode plain;
    const at::Tensor values = accumulator_.state().read();
    std::vector<std::any> summaries(members_.size());
    std::vector<std::pair<Parts, bool>> found(members_.size());
    std::vector<at::Tensor*> tensors;
    for (size_t i = 0; i < members_.size(); ++i) {
      const Definition& definition = members_[i].definition;
      const Fields fields = accumulator_.fields(i, values, summaries);
      found[i].second =
          report_problems(members_[i].label(), *definition.statistic, fields) && !definition.shows_nan_in_place;
      found[i].first = definition.result(fields);
      for (auto& part : found[i].first) tensors.push_back(&part.second);
    }
    summaries.clear();
    move_to_host(tensors);

    std::vector<Results::Entry> entries;
    for (size_t i = 0; i < members_.size(); ++i) {
      auto& [parts, is_nan] = found[i];
      if (const auto& finish = members_[i].definition.finish) parts = finish(std::move(parts));
      for (const auto& [part, tensor] : parts) {
        const std::string name = joined(members_[i].name, part);
        entries.emplace_back(name.empty() ? class_name_ : name,
                             is_nan ? at::full(tensor.sizes(), kNan, at::kDouble) : owned(tensor));
      }
    }
    return Results(std::move(entries));
  }

 protected:
  struct Member {
    std::string name;
    Definition definition;

    std::string label() const {
      return name.empty() ? definition.class_name : definition.class_name + " \"" + name + '"';
    }
  };

  /// `inputs` names the arguments of `update` before the weight.
  MetricSet(std::string_view class_name, std::vector<std::string> inputs, std::vector<Member> members)
      : class_name_(class_name), members_(std::move(members)), accumulator_(accumulator_for(std::move(inputs))) {}

  const std::string& class_name() const { return class_name_; }
  Accumulator& accumulator() { return accumulator_; }

  /// Takes the definitions of another set's members.
  void add_members(const std::string& name, const MetricSet& other) {
    TORCH_CHECK(!is_sealed_, class_name_, ": add must come before the first update or merge, got \"", name,
                "\" after it");
    TORCH_CHECK_VALUE(!other.accumulator_.holds_data(), class_name_, ": metric must be new or reset, got a ",
                      other.class_name_, " with data as \"", name, "\"");
    const std::vector<std::string>& theirs = other.accumulator_.arguments();
    TORCH_CHECK_VALUE(members_.empty() || theirs == accumulator_.arguments(), class_name_, ": metric must take (",
                      c10::Join(", ", accumulator_.arguments()), ") like the other members, got a ", other.class_name_,
                      " that takes (", c10::Join(", ", theirs), ") as \"", name, "\"");
    std::vector<Member> members = members_;
    for (const Member& member : other.members_) members.push_back({joined(name, member.name), member.definition});
    MetricSet grown(class_name_, {theirs.begin(), theirs.end() - 1}, std::move(members));
    if (accumulator_.state().has_device()) grown.to(device());
    *this = std::move(grown);
  }

 private:
  Accumulator accumulator_for(std::vector<std::string> arguments) const {
    std::set<std::string_view> names;
    std::vector<Accumulator::Named> statistics;
    for (const Member& member : members_) {
      TORCH_CHECK_VALUE(names.insert(member.name).second, class_name_, ": each name must be used once, got \"",
                        member.name, "\" twice");
      statistics.emplace_back(member.definition.statistic, member.label());
    }
    arguments.emplace_back("weight");
    return {std::move(arguments), statistics};
  }

  /// A contiguous float64 tensor that shares memory with no state and no other result.
  static at::Tensor owned(const at::Tensor& tensor) {
    const bool is_shared = tensor.use_count() > 1 || tensor.storage().use_count() > 1;
    return tensor.to(at::kDouble, /*non_blocking=*/false, /*copy=*/is_shared, at::MemoryFormat::Contiguous)
        .contiguous();
  }

  static std::string joined(const std::string& outer, const std::string& inner) {
    return outer.empty() || inner.empty() ? outer + inner : outer + '.' + inner;
  }

  /// The leading arguments that the members take.
  Inputs used(const std::array<const Input*, 4>& given) const {
    TORCH_CHECK(!members_.empty(), class_name_, ": update needs a member, got none: call add first");
    const std::vector<std::string>& arguments = accumulator_.arguments();
    for (size_t i = arguments.size(); i < given.size(); ++i) {
      TORCH_CHECK_VALUE(given[i]->is_absent(), class_name_, ": update takes (", c10::Join(", ", arguments), "), got ",
                        i + 1, " arguments");
    }
    return Inputs(given).first(arguments.size());
  }

  std::string class_name_;
  std::vector<Member> members_;
  Accumulator accumulator_;
  bool is_sealed_ = false;
};

}  // namespace syncless::detail
