// Lists the options and defaults of TorchMetrics that differ from ours, so that its configurations can be read.
#pragma once

#include <span>

#include "syncless/registry/detail/nearest.hpp"
namespace syncless::detail {

inline bool is_among(std::string_view name, std::span<const std::string_view> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

/// These options are ignored, because they control how TorchMetrics works and not what it computes.
inline constexpr auto kOptionsWithoutEffect = std::to_array<std::string_view>(
    {"validate_args", "sync_on_compute", "compute_on_cpu", "compute_with_cache", "dist_sync_on_step", "dist_sync_fn",
     "distributed_available_fn", "process_group", "input_img_size"});

/// We lack these options, but accept each at its TorchMetrics default, where it changes nothing.
inline constexpr auto kDefaultsWithoutEffect =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"normalization", "sigmoid"},
                                                                  {"return_full_image", "false"},
                                                                  {"return_contrast_sensitivity", "false"},
                                                                  {"reset_real_features", "true"},
                                                                  {"normalize", "false"},
                                                                  {"antialias", "true"},
                                                                  {"mode", "speaker-wise"},
                                                                  {"feature_extractor_weights_path", "none"}});

inline bool has_no_effect(std::string_view option, std::string_view value) {
  const auto is_given = [&](const auto& usual) {
    return usual.first == option && is_same_in_any_case(usual.second, value);
  };
  return is_among(option, kOptionsWithoutEffect) || std::ranges::any_of(kDefaultsWithoutEffect, is_given);
}

/// A class with a `task`, such as `Accuracy`, accepts these options for every task. Tasks that do not use one ignore
/// it.
inline constexpr auto kOptionsOfSomeTasks = std::to_array<std::string_view>(
    {"threshold", "num_classes", "num_labels", "average", "top_k", "max_fpr", "multiclass_mode"});

/// These classes with a `task` default to the micro average, unlike their multiclass and multilabel forms.
inline constexpr auto kMicroByDefault =
    std::to_array<std::string_view>({"Accuracy", "F1Score", "FBetaScore", "HammingDistance", "NegativePredictiveValue",
                                     "Precision", "Recall", "Specificity", "StatScores"});

}  // namespace syncless::detail
