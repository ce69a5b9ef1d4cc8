#include "command/coco/json_file.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "syncless/registry/detail/parse.hpp"

namespace syncless::command {
namespace {

constexpr const char* kJsonSpaces = " \t\r\n";

bool is_at_end(simdjson::ondemand::document& document) {
  return document.current_location().error() == simdjson::OUT_OF_BOUNDS;
}

/// Returns the place of the first comma from `start` on that stands between "}" and "{", or else the end of the text.
size_t next_comma_between_objects(std::string_view text, size_t start) {
  for (size_t comma = start; (comma = text.find(',', comma)) != std::string_view::npos; ++comma) {
    if (detail::trimmed(text.substr(0, comma), kJsonSpaces).ends_with('}') &&
        detail::trimmed(text.substr(comma + 1), kJsonSpaces).starts_with('{'))
      return comma;
  }
  return text.size();
}

/// Describes a value for an error. Zeros follow the file's last byte, so each search ends there at the latest.
std::string value_at(const char* place) {
  switch (*place) {
    case '[': return "a list";
    case '{': return "an object";
    case '"': return "the text " + excerpt({place + 1, std::strcspn(place + 1, "\"")});
    case '\0': return "the end of the file";
    default: return excerpt({place, 1 + std::strcspn(place + 1, ",]} \t\r\n")});
  }
}

}  // namespace

void reject(const char* place, std::string_view subject, std::string_view expected) {
  throw JsonMistake{place, c10::str(subject, " must be ", expected, ", got ", value_at(place))};
}

std::optional<int64_t> whole_number(JsonValue& value) {
  if (int64_t integer = 0; value.get(integer) == simdjson::SUCCESS) return integer;
  double real = 0;
  const bool is_whole = value.get(real) == simdjson::SUCCESS && real == std::trunc(real) && std::abs(real) <= 0x1p53;
  return is_whole ? std::optional(static_cast<int64_t>(real)) : std::nullopt;
}

int32_t read_count(JsonValue& value, std::string_view subject, int32_t least, int32_t most) {
  const char* const place = place_of(value);
  const int64_t number = whole_number(value).value_or(-1);
  if (number < least || number > most) reject(place, subject, c10::str("a whole number from ", least, " to ", most));
  return static_cast<int32_t>(number);
}

void read_numbers(JsonValue& list, std::string_view subject, std::vector<double>& numbers) {
  for_each_item(list, subject,
                [&](JsonValue& item) { numbers.push_back(read_as<double>(item, subject, "made of finite numbers")); });
}

void read_exactly(JsonValue& list, std::string_view subject, std::span<double> numbers) {
  const char* const place = place_of(list);
  size_t count = 0;
  for_each_item(list, subject, [&](JsonValue& item) {
    if (count < numbers.size()) numbers[count] = read_as<double>(item, subject, "made of finite numbers");
    ++count;
  });
  if (count != numbers.size())
    throw JsonMistake{place, c10::str(subject, " must have ", numbers.size(), " numbers, got ", count)};
}

JsonFile::JsonFile(std::string path) : path_(std::move(path)) {
  command::explaining(path_ + ": ", [&] {
    text_ = file_.emplace(path_, simdjson::SIMDJSON_PADDING).bytes();
    if (text_.size() > simdjson::SIMDJSON_MAXSIZE_BYTES)
      fail("it must be smaller than 4 GiB, got ", text_.size(), " bytes");
  });
  if (constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf"; text_.starts_with(kByteOrderMark))
    text_.remove_prefix(kByteOrderMark.size());
}

void JsonFile::read(c10::function_ref<void(JsonValue&)> read) {
  explaining([&] {
    if (!document_) document_ = parser_.iterate(text_, text_.size() + simdjson::SIMDJSON_PADDING).value();
    document_->rewind();
    if (document_->is_scalar()) reject(document_->current_location(), "the file", "a list or an object");
    JsonValue root = document_->get_value();
    read(root);
    if (!is_at_end(*document_)) fail_at_syntax_error("there is more after the outermost value");
  });
}

std::vector<std::string_view> JsonFile::pieces() const {
  constexpr size_t kPieceBytes = 1 << 17;  // A piece and its tokens then stay in the L2 cache.
  std::string_view rest = detail::trimmed(text_, kJsonSpaces);
  if (!rest.starts_with('[') || !rest.ends_with(']')) return {};
  std::vector<std::string_view> pieces;
  // The bracket or comma before each piece is dropped.
  for (rest.remove_suffix(1); !rest.empty(); rest.remove_prefix(pieces.back().size())) {
    rest.remove_prefix(1);
    pieces.push_back(rest.substr(0, next_comma_between_objects(rest, kPieceBytes)));
  }
  return pieces;
}

void JsonFile::read_piece(std::string_view piece, c10::function_ref<void(JsonValue&, ptrdiff_t)> visit) {
  thread_local simdjson::ondemand::parser parser;
  thread_local std::string list;
  list.assign("[").append(piece).append("]").append(simdjson::SIMDJSON_PADDING, '\0');
  simdjson::ondemand::document document = parser.iterate(list.data(), piece.size() + 2, list.size());
  const auto shift = std::bit_cast<intptr_t>(piece.data()) - std::bit_cast<intptr_t>(list.data() + 1);
  for (JsonValue item : document.get_array()) visit(item, shift);
  if (!is_at_end(document)) throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
}

void JsonFile::explaining(c10::function_ref<void()> action) const {
  try {
    action();
  } catch (const JsonMistake& mistake) {
    fail_at(mistake.place - text_.data(), mistake.text);
  } catch (const simdjson::simdjson_error& error) {
    fail_at_syntax_error(error.what());
  }
}

void JsonFile::fail_at(size_t offset, std::string_view text) const {
  const std::string_view before = text_.substr(0, offset);
  const auto starts_character = [](char byte) { return (byte & 0xc0) != 0x80; };
  const int64_t column = 1 + std::ranges::count_if(before.substr(before.rfind('\n') + 1), starts_character);
  fail(path_, ": line ", 1 + std::ranges::count(before, '\n'), ", column ", column, ": ", text);
}

/// simdjson does not say where the syntax is wrong, so a slower parser looks for the place.
void JsonFile::fail_at_syntax_error(const char* otherwise) const {
  try {
    std::ignore = nlohmann::json::parse(text_, [](auto&&...) { return false; });
  } catch (const nlohmann::json::parse_error& error) {
    std::string_view cause = error.what();
    cause.remove_prefix(cause.find(": ") + 2);
    fail_at(error.byte - 1,
            "it must be JSON in UTF-8, got a " + std::string(cause.substr(0, cause.find("; last read"))));
  } catch (const nlohmann::json::out_of_range&) {
    otherwise = "a number is too large";
  }
  fail(path_, ": ", otherwise);
}

}  // namespace syncless::command
