#include "command/coco/segmentation.hpp"

#include <numeric>

namespace syncless::command {
namespace {

const char* shifted(const char* place, ptrdiff_t shift) {
  return std::bit_cast<const char*>(std::bit_cast<intptr_t>(place) + shift);
}

}  // namespace

Segmentation::Segmentation(JsonValue& value, ptrdiff_t shift) : place_(place_of(value)) {
  if (*place_ != '[' && *place_ != '{')
    reject(place_, "segmentation", "a list of polygons or an object of run lengths");
  *place_ == '[' ? read_polygons(value) : read_run_lengths(value, shift);
  place_ = shifted(place_, shift);
}

void Segmentation::read_polygons(JsonValue& list) {
  Polygons& polygons = form_.emplace<Polygons>();
  for_each_item(list, "segmentation", [&](JsonValue& item) {
    const char* const place = place_of(item);
    std::vector<double>& polygon = polygons.emplace_back();
    read_numbers(item, "a polygon", polygon);
    if (polygon.size() % 2 != 0)
      throw JsonMistake{place,
                        c10::str("a polygon must have an x and a y for each corner, got ", polygon.size(), " numbers")};
    for (const double number : polygon) {
      if (std::abs(number) > kFarthestCorner)
        throw JsonMistake{place, c10::str("a polygon must lie within ", kFarthestCorner, " of 0, got ", number)};
    }
  });
  if (polygons.empty()) throw JsonMistake{place_, "segmentation must have a polygon, got an empty list"};
}

void Segmentation::read_run_lengths(JsonValue& object, ptrdiff_t shift) {
  for_each_member(object, "segmentation", [&](auto key, JsonValue& value) {
    if (key == "size") return read_exactly(value, "size", size_);
    if (key != "counts") return;
    if (const std::string_view token = value.raw_json_token(); token.starts_with('"')) {
      if (token.contains('\\')) {
        form_.emplace<std::string>(value.get_string().value());
      } else {
        form_.emplace<std::string_view>(shifted(token.data() + 1, shift), token.rfind('"') - 1);
      }
      return;
    }
    Runs& runs = form_.emplace<Runs>();
    for_each_item(value, "counts",
                  [&](JsonValue& item) { runs.push_back(read_count(item, "a run length", 0, INT32_MAX)); });
  });
  if (std::holds_alternative<std::monostate>(form_))
    throw JsonMistake{place_, "segmentation must have \"counts\", got none"};
}

std::string_view Segmentation::compressed_text() const {
  const auto* const unescaped = std::get_if<std::string>(&form_);
  return unescaped != nullptr ? *unescaped : std::get<std::string_view>(form_);
}

void Segmentation::check_size(ImageSize image) const {
  if (std::holds_alternative<Polygons>(form_)) return;
  if (size_[0] != image.height || size_[1] != image.width) {
    throw JsonMistake{place_, c10::str("segmentation must have the \"size\" of its image, [", image.height, ", ",
                                       image.width, "], got [", size_[0], ", ", size_[1], "]")};
  }
}

void Segmentation::append_runs(ImageSize image, Runs& runs) const {
  if (const auto* const polygons = std::get_if<Polygons>(&form_)) {
    const Runs filled = fill_polygons(*polygons, image);
    runs.insert(runs.end(), filled.begin(), filled.end());
    return;
  }
  const size_t first = runs.size();
  if (const auto* const given = std::get_if<Runs>(&form_)) {
    runs.insert(runs.end(), given->begin(), given->end());
  } else if (!decompress_runs(compressed_text(), runs)) {
    throw JsonMistake{place_,
                      "counts must be run lengths as pycocotools compresses them, got " + excerpt(compressed_text())};
  }
  if (const int64_t total = std::reduce(runs.begin() + first, runs.end(), int64_t{0}, std::plus<int64_t>());
      total != image.pixels())
    throw JsonMistake{place_,
                      c10::str("counts must add up to the ", image.pixels(), " pixels of the image, got ", total)};
}

}  // namespace syncless::command
