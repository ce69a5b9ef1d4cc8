// This checks the options of MeanAveragePrecision, and fills in COCO's values.
#pragma once

#include "syncless/detail/engine/shared_source.hpp"
#include "syncless/detail/runtime/call.hpp"
#include "syncless/metrics/detection/mean_average_precision.hpp"

namespace syncless::detail {

/// The options, with no list left empty. The ranges of area start with that of all areas, whose name is empty.
struct DetectionRules : MeanAveragePrecisionOptions {
  /// The records of detections hold a class and a rank in 16 bits each, and a bit for each range in 16 more.
  static constexpr int64_t kMostClasses = 65'000;
  static constexpr int64_t kMostDetections = 65'000;
  static constexpr int64_t kMostRanges = 16;
  static constexpr int64_t kMostThresholds = 64;
  static constexpr int64_t kMostKeypoints = 256;

  DetectionRules(std::string_view metric, const MeanAveragePrecisionOptions& given)
      : MeanAveragePrecisionOptions(given) {
    expect_count(metric, "num_classes", num_classes, 1, kMostClasses);
    fill_in_defaults();
    expect_rising(metric, "iou_thresholds", iou_thresholds, kMostThresholds, 0.0, 1.0);
    expect_rising(metric, "rec_thresholds", rec_thresholds, 10'001, 0.0, 1.0);
    expect_rising<int64_t>(metric, "max_detection_thresholds", max_detection_thresholds, has_keypoints() ? 1 : 16, 1,
                           kMostDetections);
    expect_count(metric, "the number of keypoint_sigmas", std::ssize(keypoint_sigmas), 0, kMostKeypoints);
    for (const double sigma : keypoint_sigmas) expect_positive(metric, "each of keypoint_sigmas", sigma);
    check_ranges(metric);
    area_ranges.insert(area_ranges.begin(), {0, kLargestArea});
    area_names.insert(area_names.begin(), "");
    check_sizes_of_results(metric);
  }

  bool has_keypoints() const { return iou_type == IouType::keypoints; }
  int64_t thresholds() const { return std::ssize(iou_thresholds); }
  int64_t ranges() const { return std::ssize(area_names); }
  int64_t limits() const { return std::ssize(max_detection_thresholds); }

 private:
  static constexpr double kLargestArea = 1e10;

  /// Rounds as NumPy's `linspace` does, since a recall or an overlap often lies exactly on one of these.
  static std::vector<double> evenly_spaced(double first, double last, int count) {
    std::vector<double> values(count, last);
    for (int i = 0; i + 1 < count; ++i) values[i] = rounded_product(i, (last - first) / (count - 1)) + first;
    return values;
  }

  void fill_in_defaults() {
    if (iou_thresholds.empty()) iou_thresholds = evenly_spaced(0.5, 0.95, 10);
    if (rec_thresholds.empty()) rec_thresholds = evenly_spaced(0, 1, 101);
    if (max_detection_thresholds.empty())
      max_detection_thresholds = has_keypoints() ? std::vector<int64_t>{20} : std::vector<int64_t>{1, 10, 100};
    if (area_ranges.empty()) {
      const std::array<double, 6> ends{0, 32 * 32, 32 * 32, 96 * 96, 96 * 96, kLargestArea};
      const std::array names{"small", "medium", "large"};
      const int skipped = has_keypoints() ? 1 : 0;
      area_ranges.assign(ends.begin() + 2 * skipped, ends.end());
      if (area_names.empty()) area_names.assign(names.begin() + skipped, names.end());
    }
    if (!has_keypoints() || !keypoint_sigmas.empty()) return;
    for (const double tenths : {.26, .25, .25, .35, .35, .79, .79, .72, .72, .62, .62, 1.07, 1.07, .87, .87, .89, .89})
      keypoint_sigmas.push_back(tenths / 10);
  }

  template <class T>
  static void expect_rising(std::string_view metric, const char* option, const std::vector<T>& values,
                            int64_t most_values, T least, T most) {
    TORCH_CHECK_VALUE(std::ssize(values) <= most_values, metric, ": the number of ", option, " must be at most ",
                      most_values, ", got ", values.size());
    for (size_t i = 0; i < values.size(); ++i) {
      TORCH_CHECK_VALUE(!is_nan(values[i]) && values[i] >= least && values[i] <= most, metric, ": each of ", option,
                        " must be from ", least, " to ", most, ", got ", values[i]);
      TORCH_CHECK_VALUE(i == 0 || values[i] > values[i - 1], metric, ": ", option, " must rise, got ", values[i],
                        " after ", values[i - 1]);
    }
  }

  void check_ranges(std::string_view metric) const {
    expect_count(metric, "the number of area_names", ranges(), 0, kMostRanges - 1);
    TORCH_CHECK_VALUE(area_ranges.size() == 2 * area_names.size(), metric,
                      ": area_ranges must have two ends for each of the ", ranges(), " area_names, got ",
                      area_ranges.size(), " numbers");
    expect_distinct(metric, "name in area_names", area_names);
    for (int64_t i = 0; i < ranges(); ++i) {
      const double least = area_ranges[2 * i];
      const double most = area_ranges[2 * i + 1];
      TORCH_CHECK_VALUE(!is_nan(least) && !is_nan(most) && least <= most, metric,
                        ": each of area_ranges must have its least area first, got ", least, " to ", most);
      // Other results have names such as map_50 and mar_100_per_class.
      const std::string& name = area_names[i];
      TORCH_CHECK_VALUE(!name.empty() && (name[0] < '0' || name[0] > '9') && name != "per_class", metric,
                        ": each of area_names must be a word other than per_class, got \"", printable(name), "\"");
    }
  }

  void check_sizes_of_results(std::string_view metric) const {
    constexpr int64_t kMostCells = int64_t{1} << 28;
    const int64_t curves = thresholds() * num_classes * ranges() * limits();
    expect_count(metric, "the cells of COCO's tables", curves * (extended_summary ? std::ssize(rec_thresholds) : 1), 1,
                 kMostCells);
    if (!confusion_threshold) return;
    TORCH_CHECK_VALUE(!is_nan(*confusion_threshold), metric, ": confusion_threshold must be a score, got NaN");
    expect_count(metric, "with confusion_threshold, num_classes", num_classes, 1, (1 << 14) - 1);
  }
};

}  // namespace syncless::detail
