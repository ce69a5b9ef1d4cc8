// Reads a large JSON file quickly, and gives each error its line and column.
#pragma once

#include <c10/util/FunctionRef.h>
#include <simdjson.h>

#include <optional>
#include <span>
#include <vector>

#include "command/data/mapped_file.hpp"

namespace syncless::command {

using JsonValue = simdjson::ondemand::value;

/// A mistake at a place in a JSON file. `JsonFile::explaining` turns it into an error for the user.
struct JsonMistake {
  const char* place;
  std::string text;
};

/// Returns where a value starts in its file. Call it before reading the value.
inline const char* place_of(JsonValue& value) { return value.raw_json_token().data(); }

/// Throws a mistake which says that `subject` must be as `expected`, and shows the value at `place`.
[[noreturn]] void reject(const char* place, std::string_view subject, std::string_view expected);

/// Reads a value of the type `T`, or else rejects it.
template <class T>
[[gnu::always_inline]] inline T read_as(JsonValue& value, std::string_view subject, std::string_view expected) {
  const char* const place = place_of(value);
  T result{};
  if (value.get(result) != simdjson::SUCCESS) reject(place, subject, expected);
  return result;
}

/// Calls `visit` with each item of a list.
template <class Visit>
void for_each_item(JsonValue& list, std::string_view subject, Visit visit) {
  for (JsonValue item : read_as<simdjson::ondemand::array>(list, subject, "a list")) visit(item);
}

/// Calls `visit` with the key and the value of each member of an object.
template <class Visit>
void for_each_member(JsonValue& object, std::string_view subject, Visit visit) {
  for (simdjson::ondemand::field member : read_as<simdjson::ondemand::object>(object, subject, "an object"))
    visit(member.key(), member.value());
}

/// Reads an integer, which may be written as 7 or as 7.0. Returns nothing for any other value.
std::optional<int64_t> whole_number(JsonValue& value);

/// Reads a whole number from `least` to `most`, which are not negative.
int32_t read_count(JsonValue& value, std::string_view subject, int32_t least, int32_t most);

/// Reads a list of numbers, and appends them to `numbers`.
void read_numbers(JsonValue& list, std::string_view subject, std::vector<double>& numbers);

/// Reads a list that must have as many numbers as `numbers` has room for.
void read_exactly(JsonValue& list, std::string_view subject, std::span<double> numbers);

class JsonFile {
 public:
  /// Maps the file into memory.
  explicit JsonFile(std::string path);

  const std::string& path() const { return path_; }

  /// Calls `read` with the outermost value. Texts from it last until the next call.
  void read(c10::function_ref<void(JsonValue&)> read);

  /// Cuts a file that is one list of objects into pieces, which threads can read side by side. The cuts are guesses,
  /// and they are right if `read_piece` accepts all pieces. Returns none if the file is not a list.
  std::vector<std::string_view> pieces() const;

  /// Calls `visit` with each item of a piece, or throws. The items lie in a copy, and `shift` leads from a place in
  /// that to the place in the file.
  static void read_piece(std::string_view piece, c10::function_ref<void(JsonValue& item, ptrdiff_t shift)> visit);

  /// Runs an action, and names the file, the line and the column of any mistake that it throws.
  void explaining(c10::function_ref<void()> action) const;

 private:
  [[noreturn]] void fail_at(size_t offset, std::string_view text) const;
  [[noreturn]] void fail_at_syntax_error(const char* otherwise) const;

  std::string path_;
  std::optional<MappedFile> file_;
  std::string_view text_;
  simdjson::ondemand::parser parser_;
  std::optional<simdjson::ondemand::document> document_;  // The first `read` finds its tokens.
};

}  // namespace syncless::command
