// Reads the "segmentation" of an object, in any of COCO's three forms.
#pragma once

#include <variant>

#include "command/coco/json_file.hpp"
#include "command/coco/masks.hpp"

namespace syncless::command {

/// A mask as the file has it. Compressed text stays in the file until it is needed, since runs take far more room.
class Segmentation {
 public:
  /// `shift` leads from the value's place to that in the file, as `JsonFile::read_piece` says.
  Segmentation(JsonValue& value, ptrdiff_t shift);

  /// Throws a `JsonMistake` if the mask states another size than that of its image.
  void check_size(ImageSize image) const;

  /// Appends the runs of the mask. It throws a `JsonMistake` unless they fill an image of this size.
  void append_runs(ImageSize image, Runs& runs) const;

 private:
  using Polygons = std::vector<std::vector<double>>;

  void read_polygons(JsonValue& list);
  void read_run_lengths(JsonValue& object, ptrdiff_t shift);

  std::string_view compressed_text() const;

  const char* place_;
  std::array<double, 2> size_{};
  std::variant<std::monostate, std::string_view, std::string, Runs, Polygons> form_;
};

}  // namespace syncless::command
