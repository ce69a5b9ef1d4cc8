#include <ATen/ops/cat.h>
#include <ATen/ops/full.h>

#include "syncless/detail/runtime/metric_impl.hpp"
#include "syncless/metrics/detection/detail/parts.hpp"
#include "syncless/metrics/detection/detections.hpp"

namespace syncless {
namespace detail {

/// Points to each member of a struct in the order of `DetectionParts::Part`, or is null where it has no such member.
using DetectionMembers = std::array<const at::Tensor*, DetectionParts::kParts>;

inline DetectionMembers members_of(const Detections& x) {
  return {&x.labels,     &x.boxes,     &x.scores, nullptr, &x.area,   &x.valid,
          &x.run_counts, &x.keypoints, &x.masks,  &x.runs, &x.counts, nullptr};
}

inline DetectionMembers members_of(const GroundTruth& x) {
  return {&x.labels,     &x.boxes,     nullptr,  &x.iscrowd, &x.area,   &x.valid,
          &x.run_counts, &x.keypoints, &x.masks, &x.runs,    &x.counts, &x.image_id};
}

/// Pads a list of images into one batch. The shapes are on the host, so nothing waits.
class ImageList {
 public:
  template <class Image>
  ImageList(std::string_view metric, int side, std::span<const Image> images) : metric_(metric), side_(side) {
    for (const Image& image : images) {
      TORCH_CHECK_VALUE(image.labels.defined() && image.labels.dim() == 1 && !image.counts.defined(), metric, ": ",
                        name(Parts::kLabels), " must have the shape [n] in each image, which takes no counts, got ",
                        image.labels.defined() ? c10::str(image.labels.sizes()) : "none", " in image ", images_.size());
      images_.push_back(members_of(image));
      places_ = std::max(places_, image.labels.numel());
    }
  }

  DetectionParts padded() const {
    Parts parts;
    for (const Parts::Part part : {Parts::kRuns, Parts::kImageId}) parts[part] = in_one_vector(part);
    if (places_ == 0) {
      parts[Parts::kLabels] = member(0, Parts::kLabels).expand({std::ssize(images_), 0});
      return parts;
    }
    for (size_t part = 0; part < Parts::kMasks; ++part) parts[part] = in_one_batch(part);
    if (first_with(Parts::kMasks) == nullptr) return parts;
    for (size_t i = 0; i < images_.size(); ++i)
      parts.emplace_back(size_of(i) > 0 ? with_entry_for_each_label(i, Parts::kMasks) : at::Tensor());
    return parts;
  }

 private:
  using Parts = DetectionParts;

  const std::string& name(size_t part) const { return Parts::name(side_, part); }
  const at::Tensor& member(size_t image, size_t part) const { return *images_[image][part]; }
  int64_t size_of(size_t image) const { return member(image, Parts::kLabels).numel(); }

  /// Of an image without labels, only the id is read.
  bool is_read(size_t image, size_t part) const { return size_of(image) > 0 || part == Parts::kImageId; }

  const at::Tensor* first_with(size_t part) const {
    for (size_t i = 0; i < images_.size() && images_[i][part] != nullptr; ++i) {
      if (is_read(i, part) && member(i, part).defined()) return &member(i, part);
    }
    return nullptr;
  }

  const at::Tensor& given(size_t image, size_t part, const at::Tensor* like = nullptr) const {
    const at::Tensor& tensor = member(image, part);
    TORCH_CHECK_VALUE(tensor.defined(), metric_, ": ", name(part),
                      " must be given for all images or for none, got none in image ", image);
    TORCH_CHECK_VALUE(like == nullptr || tensor.device() == like->device(), metric_, ": ", name(part),
                      " must be on one device, got ", like->device(), " and ", tensor.device(), " in image ", image);
    keep_until_stream_is_done(tensor);
    return tensor;
  }

  const at::Tensor& with_entry_for_each_label(size_t image, size_t part, const at::Tensor* like = nullptr) const {
    const at::Tensor& tensor = given(image, part, like);
    TORCH_CHECK_VALUE(tensor.dim() > 0 && tensor.size(0) == size_of(image), metric_, ": ", name(part),
                      " must have an entry for each of the ", size_of(image), " labels of image ", image,
                      ", got the shape ", tensor.sizes());
    return tensor;
  }

  at::Tensor in_one_vector(size_t part) const {
    const at::Tensor* const first = first_with(part);
    if (first == nullptr) return {};
    std::vector<at::Tensor> pieces;
    for (size_t i = 0; i < images_.size(); ++i) {
      if (!is_read(i, part)) continue;
      const at::Tensor& piece = given(i, part, first);
      TORCH_CHECK_VALUE(part == Parts::kRuns ? piece.dim() == 1 : piece.numel() == 1, metric_, ": ", name(part),
                        " must be ", part == Parts::kRuns ? "a vector" : "one number", " in each image, got the shape ",
                        piece.sizes(), " in image ", i);
      pieces.push_back(piece.dim() == 1 ? piece : piece.reshape(1));
    }
    return pieces.size() == 1 ? pieces[0] : at::cat(pieces);
  }

  /// Joins the images and their padding in one call.
  at::Tensor in_one_batch(size_t part) const {
    const at::Tensor* const first = first_with(part);
    if (first == nullptr) return {};
    // Padding has the label -1, which an unsigned dtype could not hold.
    const bool widens = part == Parts::kLabels && !first->is_signed();
    std::vector<at::Tensor> pieces;
    std::map<int64_t, at::Tensor> paddings;
    at::Tensor most_padding;
    for (size_t i = 0; i < images_.size(); ++i) {
      if (size_of(i) > 0) {
        const at::Tensor& piece = with_entry_for_each_label(i, part, first);
        TORCH_CHECK_VALUE(first->dim() > 0 && piece.sizes().slice(1) == first->sizes().slice(1), metric_, ": ",
                          name(part), " must have one shape in all images but for dimension 0, got ", first->sizes(),
                          " and ", piece.sizes(), " in image ", i);
        pieces.push_back(widens ? piece.to(at::kLong) : piece);
      }
      if (size_of(i) == places_) continue;
      if (!most_padding.defined()) {
        std::vector<int64_t> shape = first->sizes().vec();
        shape.insert(shape.erase(shape.begin(), shape.begin() + (shape.empty() ? 0 : 1)), places_);
        most_padding = at::full(shape, part == Parts::kLabels ? -1 : 0,
                                first->options().dtype(widens ? at::kLong : first->scalar_type()));
      }
      at::Tensor& padding = paddings[size_of(i)];
      if (!padding.defined()) padding = most_padding.slice(0, size_of(i));
      pieces.push_back(padding);
    }
    return (pieces.size() == 1 ? pieces[0] : at::cat(pieces)).unflatten(0, {std::ssize(images_), places_});
  }

  std::string_view metric_;
  int side_;
  std::vector<DetectionMembers> images_;
  int64_t places_ = 0;
};

template <class Image>
DetectionParts parts_of(std::string_view metric, int side, const std::vector<Image>& images) {
  return ImageList(metric, side, std::span(images)).padded();
}

template <class Batch>
DetectionParts parts_of(std::string_view metric, int side, const Batch& batch) {
  TORCH_CHECK_VALUE(batch.labels.defined() && (batch.labels.dim() == 1 || batch.labels.dim() == 2), metric, ": ",
                    DetectionParts::name(side, DetectionParts::kLabels),
                    " must have the shape [images, n] or [n], got ",
                    batch.labels.defined() ? c10::str(batch.labels.sizes()) : "none");
  if (batch.labels.dim() == 1) return ImageList(metric, side, std::span(&batch, 1)).padded();
  DetectionParts parts;
  const DetectionMembers members = members_of(batch);
  for (size_t part = 0; part < members.size(); ++part) {
    if (members[part] != nullptr) parts[part] = *members[part];
  }
  return parts;
}

template <class Preds, class Target>
void feed_parts(AnyMetric& metric, const Preds& preds, const Target& target, const Weight& weight, bool counts) {
  metric.impl().metric_layout().spec().expect_parts(typeid(DetectionParts), "Detections");
  const PlainMode plain;
  const DetectionParts found = parts_of(metric.class_name(), kPreds, preds);
  DetectionParts real = parts_of(metric.class_name(), kTarget, target);
  const at::Tensor& labels = real.tensor(DetectionParts::kLabels);
  if (Input& ids = real[DetectionParts::kImageId]; ids.is_tensor() && ids.is_readable() && ids.tensor().is_cpu())
    ids = moved(ids.tensor(), labels.device());
  const Input first(found.tensor(DetectionParts::kLabels), found);
  const Input second(labels, real);
  counts ? metric.update(first, second, weight) : metric.prepare(first, second, weight);
}

}  // namespace detail

SYNCLESS_API void feed_structs(AnyMetric& metric, const Detections& preds, const GroundTruth& target,
                               const Weight& weight, bool counts) {
  detail::feed_parts(metric, preds, target, weight, counts);
}

SYNCLESS_API void feed_structs(AnyMetric& metric, const std::vector<Detections>& preds,
                               const std::vector<GroundTruth>& target, const Weight& weight, bool counts) {
  TORCH_CHECK_VALUE(preds.size() == target.size(), metric.class_name(), ": target must have as many images as preds, ",
                    preds.size(), ", got ", target.size());
  if (!preds.empty()) detail::feed_parts(metric, preds, target, weight, counts);
}

}  // namespace syncless
