// Keeps the results of named metrics from having the same name.
#pragma once

#include "syncless/detail/runtime/metric_state.hpp"

namespace syncless::detail {

/// Tracks the names under which metrics have been included in one spec.
class ResultNames {
 public:
  /// Throws if including `inner` under this name would repeat a name. Call it before each `spec.include`.
  void expect_new(const MetricSpec& spec, const std::string& name, const MetricSpec& inner) {
    for (size_t i = outputs_.size(); i < spec.outputs.size(); ++i) outputs_.emplace(spec.outputs[i].name, i);
    const auto expect = [&](bool is_new, const std::string& repeated) {
      TORCH_CHECK_VALUE(is_new, spec.class_name, ": each name must be used once, got \"", printable(repeated),
                        "\" twice");
    };
    expect(!outputs_.contains(name), name);

    const std::vector<size_t> rivals = rivals_of(name);
    if (rivals.empty()) return;
    MetricSpec alone(spec.class_name, inner.arguments());
    alone.include(name, inner);
    const std::vector<std::string> names = names_of(alone, 0);
    const std::set<std::string> ours(names.begin(), names.end());
    for (const size_t rival : rivals) {
      for (const std::string& theirs : names_of(spec, rival)) expect(!ours.contains(theirs), theirs);
    }
  }

 private:
  /// Returns the outputs whose results could clash with those under `name`. A result's name starts with its metric's,
  /// so only metrics named like "a" and "a.b" can clash.
  std::vector<size_t> rivals_of(const std::string& name) const {
    std::vector<size_t> rivals;
    for (size_t dot = name.find('.'); dot != std::string::npos; dot = name.find('.', dot + 1)) {
      if (const auto found = outputs_.find(name.substr(0, dot)); found != outputs_.end())
        rivals.push_back(found->second);
    }
    const std::string start = name + '.';
    for (auto next = outputs_.lower_bound(start); next != outputs_.end() && next->first.starts_with(start); ++next)
      rivals.push_back(next->second);
    return rivals;
  }

  /// Returns the names of the results of one output, which it finds by computing them without data.
  static std::vector<std::string> names_of(const MetricSpec& spec, size_t index) {
    MetricSpec part(spec.class_name, {});
    MetricSpec::Output& output = part.outputs.emplace_back(spec.outputs[index]);
    for (size_t i = 0; i < output.members; ++i)
      part.members.emplace_back(spec.members[output.first_member + i]).input_set = 0;
    output.first_member = 0;
    return results_without_data(std::move(part)).names();
  }

  std::map<std::string, size_t> outputs_;
};

}  // namespace syncless::detail
