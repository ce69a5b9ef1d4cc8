#include "command/data/csv_rows.hpp"

#include <algorithm>

#include "command/errors.hpp"

namespace syncless::command {
namespace {

bool is_line_end(char byte) { return byte == '\n' || byte == '\r'; }

/// Counts line ends, each of which is LF, CR, or CR and then LF.
int64_t count_lines(std::string_view text) {
  if (text.empty()) return 0;
  uint32_t count = is_line_end(text.back()) ? 1 : 0;
  for (size_t i = 0; i < text.size() - 1; ++i) {
    const char next = text[i + 1];  // Reading it in any case lets the loop use vector instructions.
    count += text[i] == '\n' || (text[i] == '\r' && next != '\n') ? 1 : 0;
  }
  return count;
}

inline std::string_view without_spaces(std::string_view cell) {
  const auto is_space = [](char byte) { return byte == ' ' || byte == '\t'; };
  while (!cell.empty() && is_space(cell.front())) cell.remove_prefix(1);
  while (!cell.empty() && is_space(cell.back())) cell.remove_suffix(1);
  return cell;
}

}  // namespace

CsvBlock take_block(CsvBlock& rest, size_t size, char delimiter) {
  CsvBlock block{rest.text.substr(0, size), rest.first_line};
  if (block.text.size() < rest.text.size()) {
    // A line end closes a row if an even number of quotes come before it.
    bool is_quoted = block.text.contains('"') && std::ranges::count(block.text, '"') % 2 == 1;
    const auto ends_row = [&](size_t i) { return is_line_end(rest.text[i]) && rest.text.substr(i, 2) != "\r\n"; };
    size_t end = size;
    for (; end > 0 && (is_quoted || !ends_row(end - 1)); --end) is_quoted ^= rest.text[end - 1] == '"';
    if (end == 0) {
      CsvRows(block, delimiter).next();  // This throws if a stray quote is the cause.
      fail("line ", block.first_line, ": a row must have at most ", size, " bytes, got more");
    }
    block.text = block.text.substr(0, end);
  }
  rest = {rest.text.substr(block.text.size()), rest.first_line + count_lines(block.text)};
  return block;
}

CsvRows::CsvRows(const CsvBlock& block, char delimiter) : rest_(block) {
  for (const char byte : {delimiter, '"', '\n', '\r'}) is_special_[byte] = true;
  csv_init(&parser_, CSV_STRICT | CSV_STRICT_FINI);
  csv_set_delim(&parser_, delimiter);
}

bool CsvRows::next() {
  while (!rest_.text.empty()) {
    line_ = rest_.first_line++;
    size_t size = split_plain_row();
    const bool has_quotes = size == std::string_view::npos;
    if (has_quotes) size = split_quoted_row();
    rest_.text.remove_prefix(size);
    rest_.text.remove_prefix(rest_.text.starts_with("\r\n") ? 2 : rest_.text.empty() ? 0 : 1);
    // A lone pair of quotes is how a file of one column writes a missing value.
    if ((has_quotes && cells_.size() == 1) || std::ranges::any_of(cells_, std::ranges::size)) return true;
  }
  return false;
}

/// Returns the size of the row, or `npos` if it has a quote. Most rows have none, and libcsv would take several times
/// as long for them.
size_t CsvRows::split_plain_row() {
  const std::string_view text = rest_.text;
  cells_.clear();
  for (size_t start = 0, end = 0;; start = ++end) {
    while (end < text.size() && !is_special_[static_cast<uint8_t>(text[end])]) ++end;
    const std::string_view cell = without_spaces({text.data() + start, end - start});
    cells_.emplace_back(cell.data(), cell.size());
    if (end == text.size() || is_line_end(text[end])) return end;
    if (text[end] == '"') return std::string_view::npos;
  }
}

size_t CsvRows::split_quoted_row() {
  size_t size = 0;
  for (bool is_quoted = false; size < rest_.text.size() && (is_quoted || !is_line_end(rest_.text[size])); ++size)
    is_quoted ^= rest_.text[size] == '"';
  const auto add_cell = [](void* text, size_t length, void* cells) {
    static_cast<std::deque<std::string>*>(cells)->emplace_back(std::string_view(static_cast<char*>(text), length));
  };
  unquoted_.clear();
  if (csv_parse(&parser_, rest_.text.data(), size, add_cell, nullptr, &unquoted_) != size ||
      csv_fini(&parser_, add_cell, nullptr, &unquoted_) != 0) {
    fail("line ", line_, ", column ", unquoted_.size() + 1,
         ": a quote must enclose a whole cell, or be doubled inside such a cell, got a stray or unclosed one");
  }
  cells_.clear();
  for (const std::string& cell : unquoted_) cells_.push_back(without_spaces(cell));
  rest_.first_line += count_lines(rest_.text.substr(0, size));
  return size;
}

}  // namespace syncless::command
