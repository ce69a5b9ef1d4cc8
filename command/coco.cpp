// The subcommand `coco`, which scores a COCO results file against an annotation file.
#include <ATen/Parallel.h>

#include <format>

#include "command/coco/batches.hpp"
#include "command/coco/shares.hpp"
#include "command/report.hpp"
#include "command/subcommands.hpp"
#include "syncless/metrics/detection/mean_average_precision.hpp"
#include "syncless/registry/detail/parse.hpp"

namespace syncless::command {
namespace {

struct CocoOptions {
  std::string annotations;
  std::string results;
  std::string iou_type = "bbox";
  MeanAveragePrecisionOptions metric{.box_format = BoxFormat::xywh};
  ReportOptions report;
};

constexpr size_t kPointsOfBody = 17;

CocoGeometry geometry_of(const MeanAveragePrecisionOptions& options) {
  const size_t sigmas = options.keypoint_sigmas.size();
  if (options.iou_type == IouType::keypoints) return {.keypoints = sigmas > 0 ? sigmas : kPointsOfBody};
  if (sigmas > 0) fail("--sigmas needs --iou-type keypoints, got ", detail::name_of(options.iou_type));
  return {.has_masks = options.iou_type == IouType::segm};
}

void warn_of_unknown_categories(const std::string& path, std::span<const CocoObjects> parts) {
  int64_t count = 0;
  for (const CocoObjects& part : parts) count += part.of_unknown_category;
  if (count > 0) {
    print_message("warning", c10::str(path, ": left out ", count, count == 1 ? " object" : " objects",
                                      " whose category_id is not among the categories of the annotation file"));
  }
}

Results score_files(const CocoOptions& options) {
  MeanAveragePrecisionOptions chosen = options.metric;
  chosen.iou_type = detail::Spelling<IouType>::parse(options.iou_type).value();
  const CocoGeometry geometry = geometry_of(chosen);
  const int threads = at::get_num_threads();

  JsonFile annotation_file(options.annotations);
  JsonFile results_file(options.results);
  const CocoIndex index = read_index(annotation_file, geometry);
  chosen.num_classes = std::ssize(index.category_names);
  const MeanAveragePrecision empty(chosen);
  auto reading = std::async(std::launch::async, [&] { return read_results(results_file, index, geometry, threads); });
  const auto by_image = [&](std::vector<CocoObjects> parts, const JsonFile& file) {
    warn_of_unknown_categories(file.path(), parts);
    return ObjectsByImage(std::move(parts), file, index);
  };
  const ObjectsByImage annotated = by_image(read_annotations(annotation_file, index, geometry), annotation_file);
  const ObjectsByImage found = by_image(reading.get(), results_file);

  at::set_num_threads(1);  // Each share of the images already has a thread.
  std::vector<MeanAveragePrecision> shares = in_shares(index.images.size(), threads, [&](size_t begin, size_t end) {
    MeanAveragePrecision metric = empty;
    add_images(metric, found, annotated, begin, end, geometry);
    return metric;
  });
  at::set_num_threads(threads);
  for (const MeanAveragePrecision& share : shares | std::views::drop(1)) shares.front().merge(share);
  const Results results = shares.front().compute();
  const auto class_names = [names = index.category_names](std::string_view result) {
    return std::span(names).first(result.ends_with("_per_class") ? names.size() : 0);
  };
  return Results({results.begin(), results.end()}, class_names);
}

/// Returns the line of pycocotools' summary for a result such as `map_50`, `mar_10` or `mar_small`.
std::string summary_line(std::string_view name, double value, std::string_view limit) {
  std::string_view overlap = "0.50:0.95";
  std::string_view area = "all";
  if (const std::string_view ending = name.substr(std::min(name.find('_'), name.size() - 1) + 1); !ending.empty()) {
    if (ending == "50" || ending == "75") {
      overlap = ending == "50" ? "0.50" : "0.75";
    } else {
      (std::isdigit(ending[0]) != 0 ? limit : area) = ending;
    }
  }
  return std::format(" Average {} @[ IoU={:<9} | area={:>6} | maxDets={:>3} ] = {:.3f}\n",
                     name.starts_with("map") ? "Precision  (AP)" : "Recall     (AR)", overlap, area, limit, value);
}

void score_and_report(const CocoOptions& options) {
  const Results results = score_files(options);
  if (options.report.format != "table") return report(results, options.report);
  std::vector<Results::Entry> by_class;
  for (const auto& [name, value] : results) {
    if (value.dim() > 0) {
      by_class.emplace_back(name, value);
    } else {
      std::cout << summary_line(name, value.item<double>(), options.iou_type == "keypoints" ? "20" : "100");
    }
  }
  if (!by_class.empty()) std::cout << '\n' << Results(by_class, std::bind_front(&Results::class_names, &results));
  check_thresholds(results, options.report);
}

}  // namespace

void add_coco(CLI::App& app) {
  const auto options = std::make_shared<CocoOptions>();
  CLI::App& subcommand = *app.add_subcommand("coco", "Score detections in COCO's format, as pycocotools does");
  subcommand.add_option("annotations", options->annotations, "The JSON file of images, annotations and categories")
      ->required()
      ->check(CLI::ExistingFile);
  subcommand.add_option("results", options->results, "The JSON file of detections")
      ->required()
      ->check(CLI::ExistingFile);
  subcommand.add_option("--iou-type", options->iou_type, "Whether boxes, masks or keypoints are compared")
      ->capture_default_str()
      ->check(CLI::IsMember({"bbox", "segm", "keypoints"}));
  subcommand.add_option("--sigmas", options->metric.keypoint_sigmas, "The spread of each keypoint, if not COCO's 17")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("LIST");
  subcommand.add_flag("--class-metrics", options->metric.class_metrics, "Also give results for each category");
  options->report.add_to(subcommand);
  subcommand.callback([options] { score_and_report(*options); });
}

}  // namespace syncless::command
