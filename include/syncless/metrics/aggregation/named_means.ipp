#include "syncless/detail/runtime/metric_impl.hpp"
#include "syncless/detail/statistics/weighted_sum.hpp"
#include "syncless/metrics/aggregation/named_means.hpp"

namespace syncless {
namespace detail {

/// Sums one of the named scalars of a call, and skips the calls in which it is absent.
class NamedSum : public SumStatistic {
 public:
  NamedSum(const NamedMeansOptions& options, int index)
      : SumStatistic("NamedMeans", options.nan_strategy, "weighted sum"), index_(index) {
    identify("name", in_quotes(options.names[index]));
  }

  void check(const Call& call) const override {
    for (const int input : {index_, static_cast<int>(call.inputs.size()) - 1}) {
      TORCH_CHECK_VALUE(!call[input].is_tensor() || call[input].tensor().numel() == 1,
                        "NamedMeans: ", call.arguments[input], " must have one element, got the shape ",
                        call[input].sizes());
    }
  }

  bool takes_any_scalars() const override { return true; }

  void accumulate(Pass& pass) const override {
    constexpr int kNamesPerKernel = 28;  // This many partial results fit in a GPU thread's registers.
    pass.use_part(index_ / kNamesPerKernel);
    pass.leave_out(!Pass::is_given(index_));
    add_term(pass, pass.value(index_));
  }

 private:
  int index_;
};

inline MetricSpec named_means_spec(const NamedMeansOptions& options) {
  TORCH_CHECK_VALUE(!options.names.empty() && options.names.size() <= NamedMeans::kMaxNames,
                    "NamedMeans: names must have from 1 to ", NamedMeans::kMaxNames, " entries, got ",
                    options.names.size());
  MetricSpec spec("NamedMeans", options.names);
  spec.input_sets[0].emplace_back("weight");
  ResultNames names;
  for (int i = 0; i < static_cast<int>(options.names.size()); ++i) {
    const MetricSpec mean(define("NamedMeans", NamedSum(options, i), mean_result), {});
    names.expect_new(spec, options.names[i], mean);
    spec.include(options.names[i], mean);
    spec.describe("", mean);
  }
  return spec;
}

}  // namespace detail

SYNCLESS_API NamedMeans::NamedMeans(const Options& options) : TypedMetric(detail::named_means_spec(options)) {
  for (const std::string& name : options.names) indices_.emplace(name, indices_.size());
}

SYNCLESS_API void NamedMeans::update(c10::ArrayRef<NamedValue> values, const Weight& weight) {
  update_all(arrange(values, weight), /*counts=*/true);
}

SYNCLESS_API void NamedMeans::prepare(c10::ArrayRef<NamedValue> values, const Weight& weight) {
  update_all(arrange(values, weight), /*counts=*/false);
}

SYNCLESS_API Results NamedMeans::forward(c10::ArrayRef<NamedValue> values, const Weight& weight) {
  return forward_all(arrange(values, weight));
}

SYNCLESS_API detail::Inputs NamedMeans::arrange(c10::ArrayRef<NamedValue> values, const Weight& weight) {
  static const Input absent;
  const std::vector<std::string>& arguments = impl().arguments();
  const auto names = c10::ArrayRef<std::string>(arguments).slice(0, arguments.size() - 1);
  inputs_.assign(names.size(), &absent);
  size_t index = 0;
  for (const NamedValue& given : values) {
    if (index == names.size() || names[index] != given.name) {
      const auto found = indices_.find(given.name);
      index = found == indices_.end() ? names.size() : found->second;
    }
    TORCH_CHECK_VALUE(index < names.size(), "NamedMeans: name must be one of ", names, ", got \"", given.name, "\"");
    TORCH_CHECK_VALUE(inputs_[index] == &absent, "NamedMeans: each name must be given once, got \"", given.name,
                      "\" twice");
    inputs_[index++] = &given.value;
  }
  inputs_.push_back(&weight);
  return inputs_;
}

}  // namespace syncless
