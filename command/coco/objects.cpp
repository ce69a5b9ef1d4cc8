// Reads the annotated objects of an annotation file, and the detections of a results file.
#include <utility>

#include "command/coco/files.hpp"
#include "command/coco/shares.hpp"

namespace syncless::command {
namespace {

/// Holds the members of one annotation or result. Those that it lacks, or that are not needed, are empty.
struct Members {
  std::optional<CocoId> image;
  const char* image_place = nullptr;
  std::optional<CocoId> category;
  std::optional<std::array<double, 4>> box;
  std::optional<double> score;
  std::optional<double> area;
  bool is_crowd = false;
  std::optional<Segmentation> mask;
  std::vector<double> keypoints;
  std::optional<int32_t> labelled_points;
};

double read_area(JsonValue& value) {
  const char* const place = place_of(value);
  const auto area = read_as<double>(value, "area", "a finite number");
  if (area < 0) reject(place, "area", "at least 0");
  return area;
}

bool read_is_crowd(JsonValue& value) {
  const char* const place = place_of(value);
  if (bool flag = false; value.get(flag) == simdjson::SUCCESS) return flag;
  const int64_t number = whole_number(value).value_or(-1);
  if (number != 0 && number != 1) reject(place, "iscrowd", "0 or 1");
  return number == 1;
}

/// Returns nothing for an empty list, which some programs write when they have no box.
std::optional<std::array<double, 4>> read_box(JsonValue& value) {
  const char* const place = place_of(value);
  if (place[0] == '[' && place[1] == ']') return std::nullopt;
  std::array<double, 4> box{};
  read_exactly(value, "bbox", box);
  if (box[2] < 0 || box[3] < 0)
    throw JsonMistake{place, c10::str("bbox must have no negative width or height, got ", box[2], " and ", box[3])};
  return box;
}

class ObjectReader {
 public:
  ObjectReader(const CocoIndex& index, CocoGeometry geometry, bool reads_results)
      : index_(index), geometry_(geometry), reads_results_(reads_results) {
    objects.has_boxes = reads_results || !geometry.has_masks;
  }

  void add(JsonValue& object, ptrdiff_t shift = 0) {
    const char* const place = place_of(object);
    Members members = read_members(object, shift);
    // As in pycocotools, the first result decides whether boxes give the areas of masks and poses.
    if (std::exchange(is_first_, false) && reads_results_ && !compares_boxes())
      objects.has_boxes = members.box.has_value();
    check(members, place);
    const auto image = index_.images.find(*members.image);
    if (image == index_.images.end() && reads_results_)
      reject(members.image_place, "image_id", "the id of an image in the annotation file");
    if (image == index_.images.end()) return;
    const auto category = index_.categories.find(*members.category);
    if (category == index_.categories.end()) {
      ++objects.of_unknown_category;
      return;
    }
    objects.images.push_back(image->second);
    objects.labels.push_back(category->second);
    if (objects.has_boxes) objects.boxes.push_back(*members.box);
    if (members.mask) objects.masks.push_back(std::move(*members.mask));
    objects.keypoints.insert(objects.keypoints.end(), members.keypoints.begin(), members.keypoints.end());
    if (reads_results_) return objects.scores.push_back(*members.score);
    objects.areas.push_back(*members.area);
    objects.are_crowds.push_back(members.is_crowd ? 1 : 0);
  }

  CocoObjects objects;

 private:
  bool compares_boxes() const { return !geometry_.has_masks && geometry_.keypoints == 0; }
  const char* subject() const { return reads_results_ ? "a result" : "an annotation"; }

  Members read_members(JsonValue& object, ptrdiff_t shift) const {
    Members members;
    for_each_member(object, subject(), [&](auto key, JsonValue& value) {
      if (key == "image_id") {
        members.image_place = place_of(value);
        members.image = read_id(value, "image_id");
      } else if (key == "category_id") {
        members.category = read_id(value, "category_id");
      } else if (objects.has_boxes && key == "bbox") {
        members.box = read_box(value);
      } else if (reads_results_ && key == "score") {
        members.score = read_as<double>(value, "score", "a finite number");
      } else if (geometry_.has_masks && key == "segmentation") {
        members.mask.emplace(value, shift);
      } else if (geometry_.keypoints > 0 && key == "keypoints") {
        members.keypoints.resize(3 * geometry_.keypoints);
        read_exactly(value, "keypoints, with three for each of --sigmas,", members.keypoints);
      } else if (!reads_results_) {
        if (key == "area") members.area = read_area(value);
        if (key == "iscrowd") members.is_crowd = read_is_crowd(value);
        if (key == "num_keypoints" && geometry_.keypoints > 0)
          members.labelled_points = read_count(value, "num_keypoints", 0, INT32_MAX);
      }
    });
    return members;
  }

  void check(const Members& members, const char* place) const {
    const auto expect = [&](bool is_given, const char* key, const char* advice = "") {
      if (!is_given) throw JsonMistake{place, c10::str(subject(), " must have \"", key, "\", got none", advice)};
    };
    constexpr const char* kChoose = ". --iou-type says whether boxes, masks or keypoints are scored";
    expect(members.image.has_value(), "image_id");
    expect(members.category.has_value(), "category_id");
    reads_results_ ? expect(members.score.has_value(), "score") : expect(members.area.has_value(), "area");
    if (geometry_.has_masks) expect(members.mask.has_value(), "segmentation", kChoose);
    if (geometry_.keypoints > 0) expect(!members.keypoints.empty(), "keypoints", kChoose);
    const char* const for_box = compares_boxes() ? kChoose : reads_results_ ? ". The first result has one" : "";
    if (objects.has_boxes) expect(members.box.has_value(), "bbox", for_box);
    if (!members.labelled_points) return;
    // pycocotools ignores a pose by this count, and the metric by its points.
    int visible = 0;
    for (size_t i = 2; i < members.keypoints.size(); i += 3) visible += members.keypoints[i] > 0 ? 1 : 0;
    if ((visible == 0) != (members.labelled_points == 0)) {
      throw JsonMistake{place, c10::str("num_keypoints must count the points with a visibility above 0, ", visible,
                                        ", got ", *members.labelled_points)};
    }
  }

  const CocoIndex& index_;
  CocoGeometry geometry_;
  bool reads_results_;
  bool is_first_ = true;
};

/// Returns no parts if the file cannot be read in pieces, which is also so if it has a mistake.
std::vector<CocoObjects> read_in_pieces(const JsonFile& results, const ObjectReader& fresh, int threads) {
  const std::vector<std::string_view> pieces = results.pieces();
  const auto read_share = [&](size_t begin, size_t end) {
    std::vector<CocoObjects> parts;
    for (size_t i = begin; i < end; ++i) {
      ObjectReader reader = fresh;
      JsonFile::read_piece(pieces[i], [&](JsonValue& item, ptrdiff_t shift) { reader.add(item, shift); });
      parts.push_back(std::move(reader.objects));
    }
    return parts;
  };
  std::vector<CocoObjects> all;
  try {
    for (auto& parts : in_shares(pieces.size(), threads, read_share)) std::ranges::move(parts, std::back_inserter(all));
  } catch (const JsonMistake&) {
    return {};
  } catch (const simdjson::simdjson_error&) {
    return {};
  }
  // The first result of the whole file must decide whether there are boxes.
  if (std::ranges::adjacent_find(all, std::not_equal_to(), &CocoObjects::has_boxes) != all.end()) all.clear();
  return all;
}

}  // namespace

std::vector<CocoObjects> read_annotations(JsonFile& annotations, const CocoIndex& index, CocoGeometry geometry) {
  ObjectReader reader(index, geometry, /*reads_results=*/false);
  annotations.read(
      [&](JsonValue& root) { for_each_under(root, "annotations", [&](JsonValue& item) { reader.add(item); }); });
  std::vector<CocoObjects> parts;
  parts.push_back(std::move(reader.objects));
  return parts;
}

std::vector<CocoObjects> read_results(JsonFile& results, const CocoIndex& index, CocoGeometry geometry, int threads) {
  ObjectReader reader(index, geometry, /*reads_results=*/true);
  std::vector<CocoObjects> parts = read_in_pieces(results, reader, threads);
  if (!parts.empty()) return parts;
  const auto add = [&](JsonValue& item) { reader.add(item); };
  results.read([&](JsonValue& root) {
    *place_of(root) == '{' ? for_each_under(root, "annotations", add) : for_each_item(root, "the file", add);
  });
  parts.push_back(std::move(reader.objects));
  return parts;
}

}  // namespace syncless::command
