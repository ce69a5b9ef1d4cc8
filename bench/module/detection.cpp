// A whole evaluation of a detector, from tensors to figures.
#include <syncless/registry.hpp>

#include "module.hpp"

namespace {

using Named = std::map<std::string, at::Tensor>;

syncless::Detections detections_of(Named x) {
  return {.boxes = x["boxes"],
          .scores = x["scores"],
          .labels = x["labels"],
          .masks = x["masks"],
          .runs = x["runs"],
          .run_counts = x["run_counts"],
          .keypoints = x["keypoints"]};
}

syncless::GroundTruth objects_of(Named x) {
  return {x["boxes"], x["labels"], x["iscrowd"],    x["area"],     x["image_id"],
          x["masks"], x["runs"],   x["run_counts"], x["keypoints"]};
}

/// Each update is one padded batch, or a list of images.
using Update = std::vector<std::pair<Named, Named>>;

std::function<std::vector<double>()> evaluating(const syncless::OptionMap& options,
                                                const std::vector<Update>& updates) {
  std::vector<std::pair<std::vector<syncless::Detections>, std::vector<syncless::GroundTruth>>> all;
  for (const Update& update : updates) {
    auto& [preds, target] = all.emplace_back();
    for (const auto& [found, real] : update) {
      preds.push_back(detections_of(found));
      target.push_back(objects_of(real));
    }
  }
  return [options, all] {
    syncless::Metric metric = syncless::make_metric("MeanAveragePrecision", options);
    for (const auto& [preds, target] : all)
      preds[0].labels.dim() == 2 ? metric.update(preds[0], target[0]) : metric.update(preds, target);
    std::vector<double> figures;
    for (const auto& result : metric.results()) figures.push_back(result.second.item<double>());
    return figures;
  };
}

}  // namespace

void bind_detection(pybind11::module_& module) { module.def("evaluating_detections", evaluating); }
