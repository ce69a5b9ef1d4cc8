#include <ATen/ops/full.h>
#include <ATen/ops/zeros.h>

#include "syncless/detail/runtime/metric_spec.hpp"
#include "syncless/metrics/detection/detail/class_curves.hpp"
#include "syncless/metrics/detection/detail/detection_matches.hpp"
#include "syncless/metrics/detection/mean_average_precision.hpp"

namespace syncless {
namespace detail {

/// Fills COCO's tables from the records of all images, and averages them. A cell without objects stays -1.
class DetectionSummary {
 public:
  DetectionSummary(const DetectionRules& rules, const at::Tensor& records) : rules_(rules) {
    const int64_t classes = rules.num_classes;
    if (rules.confusion_threshold) confusion_ = at::zeros({classes + 1, classes + 1}, at::kDouble);
    if (rules.extended_summary) {
      precision_ = undefined({rules.thresholds(), std::ssize(points_), classes, rules.ranges(), rules.limits()});
      scores_ = precision_.clone();
    }
    const std::span bytes(static_cast<const char*>(records.const_data_ptr()), records.nbytes());
    RankedDetections all(rules, layout_for(rules), bytes, confusion_.defined() ? cells(confusion_) : nullptr);
    ClassCurves curves(all, layout_for(rules));
    for (int64_t label = 0; label < classes; ++label) {
      const std::span<const double> objects = all.objects(label);
      if (std::ranges::max(objects) == 0) continue;
      const std::span<const ClassCurves::Detection> ranked = all.ranked(label);
      for (int64_t limit = rules.extended_summary ? 0 : last_limit(); limit <= last_limit(); ++limit) {
        curves.follow(ranked, rules.max_detection_thresholds[limit]);
        for (int range = 0; range < rules.ranges(); ++range) {
          for (int threshold = 0; objects[range] > 0 && threshold < rules.thresholds(); ++threshold)
            add_curve(curves, {threshold, label, range, limit}, objects[range]);
        }
      }
      if (rules.class_metrics && objects[0] > 0)
        std::tie(cells(best_f1_)[label], cells(best_threshold_)[label]) = curves.best_f1(ranked, objects[0]);
    }
  }

  NamedTensors results() const {
    NamedTensors parts;
    const auto add = [&](std::string name, const at::Tensor& table, const Selection& selection) {
      parts.emplace_back(std::move(name), tensor_of(mean(table, selection)));
    };
    const auto add_thresholds = [&](const std::string& name, const at::Tensor& table) {
      add(name, table, {});
      add(name + "_50", table, {.overlap = 0.5});
      add(name + "_75", table, {.overlap = 0.75});
    };
    const auto add_ranges = [&](const std::string& name, const at::Tensor& table) {
      for (int64_t i = 1; i < rules_.ranges(); ++i) add(name + '_' + rules_.area_names[i], table, {.range = i});
    };
    add_thresholds("map", average_precision_);
    add_ranges("map", average_precision_);
    if (rules_.has_keypoints()) add_thresholds("mar", recall_);
    for (int64_t i = 0; !rules_.has_keypoints() && i < rules_.limits(); ++i) add(recall_name(i), recall_, {.limit = i});
    add_ranges("mar", recall_);
    if (rules_.class_metrics) {
      parts.insert(parts.end(), {{"map_per_class", by_class(average_precision_)},
                                 {"map_50_per_class", by_class(average_precision_, 0.5)},
                                 {recall_name(last_limit()) + "_per_class", by_class(recall_)},
                                 {"best_f1_per_class", best_f1_},
                                 {"best_f1_threshold_per_class", best_threshold_}});
    }
    if (precision_.defined())
      parts.insert(parts.end(), {{"precision", precision_}, {"recall", recall_}, {"scores", scores_}});
    if (confusion_.defined()) parts.emplace_back("confusion_matrix", confusion_);
    return parts;
  }

 private:
  struct Cell {
    int threshold;
    int64_t label;
    int range;
    int64_t limit;
  };

  /// What is not set stands for all thresholds, all classes, and the last limit.
  struct Selection {
    std::optional<double> overlap = std::nullopt;
    std::optional<int64_t> label = std::nullopt;
    int64_t range = 0;
    std::optional<int64_t> limit = std::nullopt;
  };

  static at::Tensor undefined(at::IntArrayRef shape) { return at::full(shape, -1, at::kDouble); }
  static double* cells(const at::Tensor& table) { return static_cast<double*>(table.data_ptr()); }
  int64_t last_limit() const { return rules_.limits() - 1; }

  std::string recall_name(int64_t limit) const {
    return rules_.has_keypoints() ? "mar" : "mar_" + std::to_string(rules_.max_detection_thresholds[limit]);
  }

  /// Returns an index into `[rows, classes, ranges, limits]`.
  int64_t index_of(int64_t row, int64_t label, int64_t range, int64_t limit) const {
    return ((row * rules_.num_classes + label) * rules_.ranges() + range) * rules_.limits() + limit;
  }

  void add_curve(const ClassCurves& curves, const Cell& cell, double objects) {
    const auto [threshold, label, range, limit] = cell;
    curves.interpolate(range, threshold, objects, rules_.rec_thresholds, points_);
    for (int64_t i = 0; precision_.defined() && i < std::ssize(points_); ++i) {
      const int64_t index = index_of(threshold * std::ssize(points_) + i, label, range, limit);
      cells(precision_)[index] = points_[i].precision;
      cells(scores_)[index] = points_[i].score;
    }
    if (limit < last_limit()) return;
    double sum = 0;
    for (const ClassCurves::Point& point : points_) sum += point.precision;
    cells(average_precision_)[index_of(threshold, label, range, limit)] = sum / static_cast<double>(points_.size());
    for (int64_t i = 0; i <= limit; ++i) {
      cells(recall_)[index_of(threshold, label, range, i)] =
          curves.found(range, threshold, rules_.max_detection_thresholds[i]) / objects;
    }
  }

  double mean(const at::Tensor& table, const Selection& chosen) const {
    const double* const values = cells(table);
    double sum = 0;
    double count = 0;
    for (int64_t i = 0; i < rules_.thresholds(); ++i) {
      if (chosen.overlap && std::abs(rules_.iou_thresholds[i] - *chosen.overlap) > 1e-9) continue;
      for (int64_t label = chosen.label.value_or(0); label <= chosen.label.value_or(rules_.num_classes - 1); ++label) {
        const double value = values[index_of(i, label, chosen.range, chosen.limit.value_or(last_limit()))];
        sum += std::max(value, 0.0);
        count += value >= 0 ? 1 : 0;
      }
    }
    return count > 0 ? sum / count : -1;
  }

  at::Tensor by_class(const at::Tensor& table, std::optional<double> overlap = std::nullopt) const {
    at::Tensor means = undefined({rules_.num_classes});
    for (int64_t i = 0; i < rules_.num_classes; ++i) cells(means)[i] = mean(table, {.overlap = overlap, .label = i});
    return means;
  }

  const DetectionRules& rules_;
  std::vector<ClassCurves::Point> points_{rules_.rec_thresholds.size()};
  at::Tensor recall_ = undefined({rules_.thresholds(), rules_.num_classes, rules_.ranges(), rules_.limits()});
  at::Tensor average_precision_ = recall_.clone();
  at::Tensor best_f1_ = undefined({rules_.num_classes});
  at::Tensor best_threshold_ = at::full({rules_.num_classes}, kNan, at::kDouble);
  at::Tensor precision_;
  at::Tensor scores_;
  at::Tensor confusion_;
};

template <class Options>
MetricSpec detection_spec(std::string_view name, const Options& options) {
  const DetectionRules rules(name, options);
  const auto result = [rules](const at::Tensor& records) { return DetectionSummary(rules, records).results(); };
  return {define(name, DetectionMatches(name, rules), result), {"preds", "target"}};
}

}  // namespace detail

SYNCLESS_DEFINE(MeanAveragePrecision, detection_spec(kName, options));

}  // namespace syncless
