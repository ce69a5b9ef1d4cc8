// This gets the tensors of a batch ready for the loops, which read most of them in place.
#pragma once

#include "syncless/detail/engine/host_reads.hpp"
#include "syncless/metrics/detection/detail/parts.hpp"
#include "syncless/metrics/detection/detail/places.hpp"
#include "syncless/metrics/detection/detail/rules.hpp"

namespace syncless::detail {

/// Owns the tensors that the loops of one update point into.
class LoopMemory {
 public:
  explicit LoopMemory(at::Device device) : device_(device) {}

  template <class T>
  T* allocate(int64_t count) {
    const int64_t bytes = count * static_cast<int64_t>(sizeof(T));
    return static_cast<T*>(held_.emplace_back(at::empty({bytes}, at::device(device_).dtype(at::kByte))).data_ptr());
  }

  /// Returns the tensor in a dtype and on the device of the loops.
  at::Tensor hold(const at::Tensor& given, at::ScalarType dtype) {
    keep_until_stream_is_done(given);
    const at::Tensor tensor = given.device() == device_ ? given : read_on_host(given);
    return held_.emplace_back(tensor.scalar_type() == dtype ? tensor : tensor.to(dtype));
  }

  template <class T>
  const T* contiguous(const at::Tensor& given, at::ScalarType dtype) {
    return static_cast<const T*>(held_.emplace_back(hold(given, dtype).contiguous()).const_data_ptr());
  }

 private:
  at::Device device_;
  std::vector<at::Tensor> held_;
};

/// Points to the detections or to the objects of a batch that has passed its checks.
struct BatchSide {
  struct Masks {
    const unsigned char* bytes = nullptr;
    int64_t pixels = 0;
  };

  BatchSide(const DetectionParts& parts, const DetectionRules& rules, LoopMemory& memory) : images(parts.images()) {
    if (parts.has(Parts::kImageId)) ids = memory.contiguous<long long>(parts.tensor(Parts::kImageId), at::kLong);
    tensors.places = parts.places();
    if (tensors.places == 0 || images == 0) return;
    const std::optional<double> for_nan = rules.nan_strategy.replacement();
    const auto reader = [&](Parts::Part part) { return reader_of(parts[part], for_nan, memory); };
    // No number replaces a label, since that would invent a class.
    tensors.labels = reader_of(parts[Parts::kLabels], for_nan ? std::optional(0.5) : std::nullopt, memory);
    tensors.valid = reader(Parts::kValid);
    tensors.counts = reader(Parts::kCounts);
    tensors.boxes = reader(Parts::kBoxes);
    tensors.scores = reader(Parts::kScores);
    tensors.iscrowd = reader(Parts::kIsCrowd);
    tensors.area = reader(Parts::kArea);
    if (rules.has_keypoints()) tensors.keypoints = reader(Parts::kKeypoints);
    if (rules.iou_type == IouType::segm) parts.has_dense_masks() ? find_masks(parts, memory) : find_runs(parts, memory);
  }

  /// Returns how many words the bits of an image's dense masks take.
  int64_t words() const { return tensors.places * tensors.words; }

  int64_t images;
  PlaceTensors tensors{};
  const long long* ids = nullptr;
  std::vector<Masks> masks;  ///< It has one entry for the batch, or one for each image.

 private:
  using Parts = DetectionParts;

  static TensorReader reader_of(const Input& input, std::optional<double> for_nan, LoopMemory& memory) {
    if (input.is_absent()) return {};
    constexpr std::array kTypes{at::kFloat, at::kDouble, at::kLong, at::kInt, at::kByte, at::kBool};
    const bool is_read_in_place = std::ranges::count(kTypes, input.dtype()) > 0;
    const at::ScalarType dtype = is_read_in_place ? input.dtype() : exact_real_dtype(input.dtype());
    const at::Tensor tensor = memory.hold(input.tensor(), dtype);
    const auto type = std::min<int64_t>(std::ranges::find(kTypes, dtype) - kTypes.begin(), TensorReader::kByte);
    TensorReader reader{static_cast<const char*>(tensor.const_data_ptr()),
                        static_cast<TensorReader::Type>(type),
                        {},
                        for_nan.has_value(),
                        for_nan.value_or(0)};
    std::ranges::copy(tensor.strides(), reader.strides);
    return reader;
  }

  void find_runs(const Parts& parts, LoopMemory& memory) {
    const at::Tensor& runs = parts.tensor(Parts::kRuns);
    tensors.has_long_runs = runs.scalar_type() != at::kInt;
    tensors.runs = memory.contiguous<void>(runs, tensors.has_long_runs != 0 ? at::kLong : at::kInt);
    tensors.run_count = runs.numel();
    const at::Tensor counts = memory.hold(parts.tensor(Parts::kRunCounts), at::kLong);
    tensors.run_ends = memory.contiguous<long long>(counts.reshape(-1).cumsum(0), at::kLong);
  }

  void find_masks(const Parts& parts, LoopMemory& memory) {
    const bool is_list = parts.size() > Parts::kParts;
    tensors.words = 8;
    for (const Input& input : is_list ? std::span(parts).subspan(Parts::kParts) : std::span(&parts[Parts::kMasks], 1)) {
      Masks& found = masks.emplace_back();
      if (input.is_absent()) continue;
      const at::Tensor& given = input.tensor();
      found.bytes =
          memory.contiguous<unsigned char>(given, given.element_size() == 1 ? given.scalar_type() : at::kBool);
      found.pixels = given.size(-2) * given.size(-1);
      tensors.words = std::max<int64_t>(tensors.words, (found.pixels + 511) / 512 * 8);
    }
  }
};

}  // namespace syncless::detail
