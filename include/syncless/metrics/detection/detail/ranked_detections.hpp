// This reads the records of all images on the host, and ranks the detections of each class.
#pragma once

#include <memory>
#include <numeric>

#include "syncless/detail/statistics/radix_sort.hpp"
#include "syncless/metrics/detection/detail/records.hpp"
#include "syncless/metrics/detection/detail/rules.hpp"

namespace syncless::detail {

class RankedDetections {
 public:
  struct Detection {
    double score() const { return real_of<double>(~key); }

    uint64_t key;      ///< It rises as the score falls.
    uint32_t outcome;  ///< It is the index of its image or, past those, of its match.
    uint16_t rank;     ///< It counts the detections of its image and class that beat it.
    uint16_t ranges;
  };

  /// Its `lanes` are null if it matched nothing, as most do.
  struct Outcome {
    double weight;
    const unsigned long long* lanes;
  };

  /// If `confusion` is not null, it is a matrix of zeros to fill.
  RankedDetections(const DetectionRules& rules, const RecordLayout& layout, std::span<const char> records,
                   double* confusion)
      : layout_(layout), classes_(rules.num_classes), objects_(classes_ * layout.ranges), starts_(classes_ + 1) {
    const std::vector<const ImageRecord*> images = images_that_count(records);
    for (const ImageRecord* image : images) count(*image, confusion);
    if (confusion != nullptr) add_missed_objects(confusion);
    spare_.resize(std::ranges::max(starts_));
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    TORCH_CHECK_VALUE(starts_.back() + images.size() <= UINT32_MAX, MeanAveragePrecision::kName,
                      ": the detections and images together must be at most ", UINT32_MAX, ", got more");
    detections_ = std::make_unique_for_overwrite<Detection[]>(starts_.back());
    std::vector<size_t> next = starts_;
    for (const ImageRecord* image : images) weights_.push_back(image->weight);
    for (size_t i = 0; i < images.size(); ++i) distribute(*images[i], static_cast<uint32_t>(i), next);
  }

  /// Sorts the detections of a class by falling score, then by image, and then by their order in the image.
  std::span<const Detection> ranked(int64_t label) {
    const std::span all(detections_.get() + starts_[label], starts_[label + 1] - starts_[label]);
    radix_sort<Detection>(all, std::span(spare_).first(all.size()));
    return all;
  }

  Outcome outcome_of(const Detection& detection) const {
    if (detection.outcome < weights_.size()) return {weights_[detection.outcome], nullptr};
    const unsigned long long* const match = &matches_[(detection.outcome - weights_.size()) * (1 + 2 * layout_.words)];
    return {std::bit_cast<double>(match[0]), match + 1};
  }

  /// Returns the weight of the objects that count in each range.
  std::span<const double> objects(int64_t label) const {
    return std::span(objects_).subspan(label * layout_.ranges, layout_.ranges);
  }

 private:
  /// A checkpoint may hold any bytes.
  static void expect_valid(bool is_valid) {
    TORCH_CHECK_VALUE(is_valid, MeanAveragePrecision::kName, ": the stored records must describe images, got others");
  }

  /// Returns the images without an id in the order in which they came, and then the first with each id, by rising id.
  std::vector<const ImageRecord*> images_that_count(std::span<const char> records) const {
    std::vector<const ImageRecord*> images;
    while (!records.empty()) {
      const auto* const image = reinterpret_cast<const ImageRecord*>(records.data());
      expect_valid(image->detections >= 0 && image->objects >= 0);
      const int64_t bytes = layout_.image_bytes(image->detections, image->objects);
      expect_valid(bytes <= std::ssize(records));
      records = records.subspan(bytes);
      if (is_finite(image->weight) && image->weight > 0) images.push_back(image);
    }
    std::ranges::stable_sort(images, {}, [](const ImageRecord* x) { return std::pair(x->has_id, x->id); });
    const auto is_repeat = [](const ImageRecord* a, const ImageRecord* b) { return a->has_id != 0 && a->id == b->id; };
    images.erase(std::unique(images.begin(), images.end(), is_repeat), images.end());
    return images;
  }

  template <class Record>
  const Record* place(const ImageRecord& image, int64_t detection) const {
    return reinterpret_cast<const Record*>(reinterpret_cast<const char*>(&image) + layout_.detection_offset(detection));
  }

  void count(const ImageRecord& image, double* confusion) {
    for (const ObjectRecord& object : std::span(place<ObjectRecord>(image, image.detections), image.objects)) {
      if (object.ranges == 0) continue;
      expect_valid(object.label < classes_);
      for (int range = 0; range < layout_.ranges; ++range)
        objects_[object.label * layout_.ranges + range] += (object.ranges >> range & 1) * image.weight;
    }
    for (int64_t i = 0; i < image.detections; ++i) {
      const DetectionRecord& detection = *place<DetectionRecord>(image, i);
      if (detection.label == DetectionRecord::kNoLabel) continue;
      expect_valid(detection.label < classes_);
      ++starts_[detection.label + 1];
      if (confusion != nullptr && detection.true_label <= classes_)
        confusion[detection.true_label * (classes_ + 1) + detection.label] += image.weight;
    }
  }

  void add_missed_objects(double* confusion) const {
    for (int64_t label = 0; label < classes_; ++label) {
      double* const row = confusion + label * (classes_ + 1);
      row[classes_] = std::max(0.0, objects(label)[0] - std::accumulate(row, row + classes_, 0.0));
    }
  }

  void distribute(const ImageRecord& image, uint32_t index, std::vector<size_t>& next) {
    for (int64_t i = 0; i < image.detections; ++i) {
      const DetectionRecord* const detection = place<DetectionRecord>(image, i);
      if (detection->label == DetectionRecord::kNoLabel) continue;
      const auto* const lanes = reinterpret_cast<const unsigned long long*>(detection + 1);
      unsigned long long matched = 0;
      for (int word = 0; word < layout_.words; ++word) matched |= lanes[2 * word];
      const auto outcome = matched != 0 ? static_cast<uint32_t>(weights_.size() + match_count_++) : index;
      if (matched != 0) {
        matches_.push_back(std::bit_cast<unsigned long long>(image.weight));
        for (int word = 0; word < 2 * layout_.words; ++word) matches_.push_back(lanes[word]);
      }
      detections_[next[detection->label]++] = {~key_of(detection->score), outcome, detection->rank, detection->ranges};
    }
  }

  RecordLayout layout_;
  int64_t classes_;
  std::vector<double> objects_;
  std::vector<size_t> starts_;  ///< The detections of each class start here.
  std::unique_ptr<Detection[]> detections_;
  std::vector<Detection> spare_;
  std::vector<double> weights_;  ///< Each image has one.
  /// Has the weight and the lanes of each detection that matched. The records lie too far apart for the cache.
  std::vector<unsigned long long> matches_;
  size_t match_count_ = 0;
};

}  // namespace syncless::detail
