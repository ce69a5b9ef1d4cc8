// This follows precision and recall down the ranked detections of one class.
#pragma once

#include "syncless/formula/number.hpp"
#include "syncless/metrics/detection/detail/ranked_detections.hpp"

namespace syncless::detail {

/// Holds the curve of each range and threshold. Interpolation reads a curve only at its hits, so only those are kept.
class ClassCurves {
 public:
  using Detection = RankedDetections::Detection;

  struct Point {
    double precision;
    double score;
  };

  ClassCurves(const RankedDetections& all, const RecordLayout& layout)
      : all_(all), layout_(layout), lanes_(64 * layout.words), misses_(DetectionRules::kMostRanges) {
    for (int range = 0; range < layout.ranges; ++range) {
      for (int threshold = 0; threshold < layout.thresholds; ++threshold)
        lanes_[lane_of(range, threshold)].range = range;
    }
  }

  /// Finds the curves of the detections that are among the first `limit` of their image.
  void follow(std::span<const Detection> ranked, int64_t limit) {
    std::ranges::fill(misses_, 0);
    for (Lane& lane : lanes_) {
      lane.hits.clear();
      lane.found = lane.misses = 0;
    }
    // The best detection of all is also the best of its image, so it is within every limit.
    top_score_ = ranked.empty() ? 0 : ranked[0].score();
    for (const Detection& detection : ranked) {
      if (detection.rank >= limit) continue;
      const auto [weight, lanes] = all_.outcome_of(detection);
      if (lanes != nullptr) {
        for (int word = 0; word < layout_.words; ++word) add(detection, weight, word, lanes + 2 * word);
      } else {
        for (unsigned left = detection.ranges; left != 0; left &= left - 1) misses_[std::countr_zero(left)] += weight;
      }
    }
  }

  /// Returns the weight of the hits that are among the first `limit` detections of their image.
  double found(int range, int threshold, int64_t limit) const {
    double sum = 0;
    for (const Hit& hit : lanes_[lane_of(range, threshold)].hits) sum += hit.detection->rank < limit ? hit.weight : 0;
    return sum;
  }

  /// Gives each recall the first hit that reaches it, and the highest precision from there on. Both are 0 without one.
  void interpolate(int range, int threshold, double objects, std::span<const double> recalls,
                   std::span<Point> points) const {
    const std::vector<Hit>& hits = lanes_[lane_of(range, threshold)].hits;
    Point point{0, 0};
    auto hit = hits.rbegin();
    for (size_t i = recalls.size(); i-- > 0;) {
      // Sums of real weights round, so the last hit of a perfect curve may fall just short of the recall 1.
      for (; hit != hits.rend() && hit->found / objects >= std::min(recalls[i], 1 - 1e-12); ++hit)
        point = {std::max(point.precision, hit->precision), hit->detection->score()};
      points[i] = {point.precision, recalls[i] > 0 ? point.score : top_score_};
    }
  }

  /// Returns the best F1 in the first lane, and the highest score that gives it. A threshold cannot part equal scores.
  std::pair<double, double> best_f1(std::span<const Detection> ranked, double objects) const {
    std::pair<double, double> best{0, kNan};
    double hits = 0;
    double kept = 0;
    for (size_t i = 0; i < ranked.size(); ++i) {
      const auto [weight, lanes] = all_.outcome_of(ranked[i]);
      const bool has_match = lanes != nullptr && (lanes[0] & 1) != 0;
      const bool counts = ((has_match ? lanes[1] : ranked[i].ranges) & 1) != 0;
      hits += has_match && counts ? weight : 0;
      kept += counts ? weight : 0;
      if (i + 1 < ranked.size() && ranked[i + 1].key == ranked[i].key) continue;
      if (const double f1 = 2 * hits / (kept + objects); f1 > best.first) best = {f1, ranked[i].score()};
    }
    return best;
  }

 private:
  struct Hit {
    const Detection* detection;
    double weight;
    double found;  ///< It is the weight of the hits up to this one.
    double precision;
  };

  struct Lane {
    int range = 0;
    double found = 0;
    double misses = 0;  ///< It counts only the detections that have a match in another lane.
    std::vector<Hit> hits;
  };

  int lane_of(int range, int threshold) const {
    return range / layout_.ranges_in_word * 64 + range % layout_.ranges_in_word * layout_.thresholds + threshold;
  }

  /// A detection is ignored in the lanes where its object is, and where it has none and lies outside the range.
  void add(const Detection& detection, double weight, int word, const unsigned long long* matched_and_hits) {
    Lane* const lanes = lanes_.data() + 64 * word;
    const auto misses = layout_.lanes(word, detection.ranges, layout_.thresholds) & ~matched_and_hits[0];
    for (auto left = misses; left != 0; left &= left - 1) lanes[std::countr_zero(left)].misses += weight;
    for (auto left = matched_and_hits[1]; left != 0; left &= left - 1) {
      Lane& lane = lanes[std::countr_zero(left)];
      lane.found += weight;
      const double kept = lane.found + (lane.misses + misses_[lane.range]);
      lane.hits.push_back({&detection, weight, lane.found, lane.found / kept});
    }
  }

  const RankedDetections& all_;
  RecordLayout layout_;
  std::vector<Lane> lanes_;
  std::vector<double> misses_;  ///< For each range, it counts the detections that have no match in any lane.
  double top_score_ = 0;
};

}  // namespace syncless::detail
