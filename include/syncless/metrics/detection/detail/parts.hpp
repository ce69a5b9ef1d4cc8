// This numbers the tensors of `Detections` and `GroundTruth`, which travel through an update as the parts of one input.
#pragma once

#include <array>
#include <string>

#include "syncless/detail/runtime/call.hpp"

namespace syncless::detail {

/// The tensors of one side of a padded batch, each of which may be absent. If the batch was made of a list, the masks
/// of each image follow them, since images differ in size.
struct DetectionParts : std::vector<Input> {
  enum Part : uint8_t {
    kLabels,
    kBoxes,
    kScores,
    kIsCrowd,
    kArea,
    kValid,
    kRunCounts,
    kKeypoints,
    kMasks,  ///< The parts up to this one have an entry for each place.
    kRuns,
    kCounts,
    kImageId,
    kParts,
  };

  /// Returns the name of a part in errors.
  static const std::string& name(int side, size_t part) {
    static const auto names = [] {
      constexpr std::array<const char*, kParts> kNames{"labels", "boxes", "scores",     "iscrowd",
                                                       "area",   "valid", "run_counts", "keypoints",
                                                       "masks",  "runs",  "counts",     "image_id"};
      std::array<std::array<std::string, kParts>, 2> all;
      for (size_t i = 0; i < kParts; ++i) {
        all[kPreds][i] = std::string("preds.") + kNames[i];
        all[kTarget][i] = std::string("target.") + kNames[i];
      }
      return all;
    }();
    return names[side][part < kParts ? part : size_t{kMasks}];
  }

  DetectionParts() : vector(kParts) {}
  explicit DetectionParts(const std::vector<Input>& parts) : vector(parts) {}

  bool has(Part part) const { return !(*this)[part].is_absent(); }
  const at::Tensor& tensor(size_t part) const { return (*this)[part].tensor(); }
  int64_t images() const { return tensor(kLabels).size(0); }
  int64_t places() const { return tensor(kLabels).size(1); }
  bool has_dense_masks() const { return has(kMasks) || size() > kParts; }
};

}  // namespace syncless::detail
