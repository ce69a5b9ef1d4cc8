// Fills any metric's options from text.
#pragma once

#include <algorithm>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "syncless/registry/nearest.hpp"
#include "syncless/registry/parse.hpp"
#include "syncless/registry/torchmetrics.hpp"

namespace syncless {

/// Options by name, spelled as in Python: `{{"average", "macro"}, {"from_logits", "true"}}`.
using OptionMap = std::map<std::string, std::string>;

namespace detail {

class OptionReader {
 public:
  OptionReader(std::string_view metric, const OptionMap& given) : metric_(metric), given_(given) {}

  template <class T>
  void read(const char* name, T& option) {
    known_.emplace_back(name);
    const auto found = given_.find(name);
    if (found == given_.end()) return;
    std::optional<T> value = Spelling<T>::parse(trimmed(found->second));
    TORCH_CHECK_VALUE(value, metric_, ": ", name, " must be ", Spelling<T>::expected(), ", got \"", found->second,
                      "\"");
    option = *std::move(value);
  }

  /// An option that is `passed_over` need not be one of the metric's.
  void refuse_unknown(std::span<const std::string_view> passed_over) const {
    for (const auto& [name, value] : given_) {
      if (has_no_effect(name, trimmed(value)) || is_among(name, passed_over)) continue;
      TORCH_CHECK_VALUE(std::find(known_.begin(), known_.end(), name) != known_.end(), metric_,
                        ": an option must be one of ", c10::Join(", ", known_), ", ", got_and_nearest(name, known_));
    }
  }

 private:
  std::string_view metric_;
  const OptionMap& given_;
  std::vector<std::string> known_;
};

template <class Options>
Options read_options(std::string_view metric, const OptionMap& given, std::span<const std::string_view> passed_over) {
  Options options;
  OptionReader reader(metric, given);
#define SYNCLESS_OPTION(name) \
  if constexpr (requires { options.name; }) reader.read(#name, options.name)
  SYNCLESS_OPTION(adaptive_k);
  SYNCLESS_OPTION(adjusted);
  SYNCLESS_OPTION(aggregation);
  SYNCLESS_OPTION(aggregation_level);
  SYNCLESS_OPTION(alternative);
  SYNCLESS_OPTION(average);
  SYNCLESS_OPTION(average_method);
  SYNCLESS_OPTION(base);
  SYNCLESS_OPTION(beta);
  SYNCLESS_OPTION(betas);
  SYNCLESS_OPTION(bias_correction);
  SYNCLESS_OPTION(bins);
  SYNCLESS_OPTION(box_format);
  SYNCLESS_OPTION(class_dim);
  SYNCLESS_OPTION(class_metrics);
  SYNCLESS_OPTION(class_names);
  SYNCLESS_OPTION(correction);
  SYNCLESS_OPTION(data_range);
  SYNCLESS_OPTION(dense);
  SYNCLESS_OPTION(digits);
  SYNCLESS_OPTION(dim);
  SYNCLESS_OPTION(edges);
  SYNCLESS_OPTION(empty_target_action);
  SYNCLESS_OPTION(feature);
  SYNCLESS_OPTION(fpr_range);
  SYNCLESS_OPTION(from_logits);
  SYNCLESS_OPTION(gaussian_kernel);
  SYNCLESS_OPTION(ignore_index);
  SYNCLESS_OPTION(include_background);
  SYNCLESS_OPTION(input_format);
  SYNCLESS_OPTION(iou_threshold);
  SYNCLESS_OPTION(k);
  SYNCLESS_OPTION(k1);
  SYNCLESS_OPTION(k2);
  SYNCLESS_OPTION(keep_sequence_dim);
  SYNCLESS_OPTION(kernel_size);
  SYNCLESS_OPTION(log_prob);
  SYNCLESS_OPTION(max);
  SYNCLESS_OPTION(max_fpr);
  SYNCLESS_OPTION(max_k);
  SYNCLESS_OPTION(min);
  SYNCLESS_OPTION(min_precision);
  SYNCLESS_OPTION(min_recall);
  SYNCLESS_OPTION(min_sensitivity);
  SYNCLESS_OPTION(min_specificity);
  SYNCLESS_OPTION(mode);
  SYNCLESS_OPTION(multiclass_mode);
  SYNCLESS_OPTION(multidim_average);
  SYNCLESS_OPTION(multioutput);
  SYNCLESS_OPTION(n_bins);
  SYNCLESS_OPTION(nan_strategy);
  SYNCLESS_OPTION(norm);
  SYNCLESS_OPTION(normalization);
  SYNCLESS_OPTION(normalize);
  SYNCLESS_OPTION(num_classes);
  SYNCLESS_OPTION(num_groups);
  SYNCLESS_OPTION(num_labels);
  SYNCLESS_OPTION(num_outputs);
  SYNCLESS_OPTION(num_tasks);
  SYNCLESS_OPTION(p);
  SYNCLESS_OPTION(padding);
  SYNCLESS_OPTION(per_class);
  SYNCLESS_OPTION(power);
  SYNCLESS_OPTION(q);
  SYNCLESS_OPTION(ratio);
  SYNCLESS_OPTION(reduction);
  SYNCLESS_OPTION(respect_labels);
  SYNCLESS_OPTION(scale_invariant);
  SYNCLESS_OPTION(sequence_length);
  SYNCLESS_OPTION(sigma);
  SYNCLESS_OPTION(splits);
  SYNCLESS_OPTION(squared);
  SYNCLESS_OPTION(t_test);
  SYNCLESS_OPTION(task);
  SYNCLESS_OPTION(threshold);
  SYNCLESS_OPTION(thresholds);
  SYNCLESS_OPTION(top_k);
  SYNCLESS_OPTION(variant);
  SYNCLESS_OPTION(weight_type);
  SYNCLESS_OPTION(weights);
  SYNCLESS_OPTION(window);
  SYNCLESS_OPTION(zero_division);
  SYNCLESS_OPTION(zero_mean);
#undef SYNCLESS_OPTION
  reader.refuse_unknown(passed_over);
  return options;
}

}  // namespace detail
}  // namespace syncless
