// Reads the images and the categories of an annotation file.
#include <map>

#include "command/coco/files.hpp"

namespace syncless::command {
namespace {

/// Numbers the ids in rising order, and returns what belongs to each.
template <class T>
std::vector<T> number_ids(const std::map<CocoId, T>& sorted, std::unordered_map<CocoId, int32_t>& numbers) {
  std::vector<T> values;
  for (const auto& [id, value] : sorted) {
    numbers.emplace(id, values.size());
    values.push_back(value);
  }
  return values;
}

void read_image(JsonValue& image, bool needs_size, std::map<CocoId, ImageSize>& images) {
  constexpr int32_t kLongestSide = 1 << 17;  // It limits the work that one edge of a polygon can cause.
  const char* const place = place_of(image);
  std::optional<CocoId> id;
  ImageSize size;
  for_each_member(image, "an image", [&](auto key, JsonValue& value) {
    if (key == "id")
      id = read_id(value, "the id of an image");
    else if (needs_size && key == "height")
      size.height = read_count(value, "height", 1, kLongestSide);
    else if (needs_size && key == "width")
      size.width = read_count(value, "width", 1, kLongestSide);
  });
  if (!id) throw JsonMistake{place, "an image must have an \"id\", got none"};
  if (const int64_t pixels = int64_t{size.height} * size.width; needs_size && (pixels == 0 || pixels > INT32_MAX)) {
    throw JsonMistake{place, c10::str("for masks, an image must have a \"height\" and a \"width\" whose product is ",
                                      "from 1 to ", INT32_MAX, ", got ", size.height, " and ", size.width)};
  }
  images[*id] = size;
}

void read_category(JsonValue& category, std::map<CocoId, std::string>& categories) {
  const char* const place = place_of(category);
  std::optional<CocoId> id;
  std::string_view name;
  for_each_member(category, "a category", [&](auto key, JsonValue& value) {
    if (key == "id")
      id = read_id(value, "the id of a category");
    else if (key == "name" && value.type() == simdjson::ondemand::json_type::string)
      name = value.get_string();
  });
  if (!id) throw JsonMistake{place, "a category must have an \"id\", got none"};
  categories[*id] = name;
}

/// Gives a category without a name its id, and adds the id to a name that several have.
void make_names_distinct(std::map<CocoId, std::string>& categories) {
  std::unordered_map<std::string, int> uses;
  for (const std::string& name : categories | std::views::values) ++uses[name];
  for (auto& [id, name] : categories) {
    if (!name.empty() && uses[name] == 1) continue;
    std::visit([&](const auto& given) { name += c10::str(name.empty() ? "" : " #", given); }, id);
  }
}

}  // namespace

CocoId read_id(JsonValue& value, std::string_view subject) {
  const char* const place = place_of(value);
  if (*place == '"') return std::string(value.get_string().value());
  const std::optional<int64_t> number = whole_number(value);
  if (!number) reject(place, subject, "an integer or a text");
  return *number;
}

void for_each_under(JsonValue& object, std::string_view key, c10::function_ref<void(JsonValue&)> visit) {
  const char* const place = place_of(object);
  int found = 0;
  for_each_member(object, "an annotation file", [&](auto given, JsonValue& value) {
    if (given == key && ++found == 1) for_each_item(value, key, visit);
  });
  if (found != 1) throw JsonMistake{place, c10::str("the file must have one list called \"", key, "\", got ", found)};
}

CocoIndex read_index(JsonFile& annotations, CocoGeometry geometry) {
  std::map<CocoId, ImageSize> images;
  std::map<CocoId, std::string> categories;
  annotations.read([&](JsonValue& root) {
    for_each_under(root, "images", [&](JsonValue& image) { read_image(image, geometry.has_masks, images); });
  });
  annotations.read([&](JsonValue& root) {
    const char* const place = place_of(root);
    for_each_under(root, "categories", [&](JsonValue& category) { read_category(category, categories); });
    if (categories.empty()) throw JsonMistake{place, "the file must have a category, got none"};
  });
  make_names_distinct(categories);
  CocoIndex index;
  index.sizes = number_ids(images, index.images);
  index.category_names = number_ids(categories, index.categories);
  return index;
}

}  // namespace syncless::command
