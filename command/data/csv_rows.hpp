// Splits the text of a CSV file into rows and cells.
#pragma once

#include <csv.h>

#include <array>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace syncless::command {

/// Whole rows of a CSV file.
struct CsvBlock {
  std::string_view text;
  int64_t first_line = 1;
};

/// Removes up to `size` bytes of whole rows from the start of `rest`, and returns them.
CsvBlock take_block(CsvBlock& rest, size_t size, char delimiter);

/// Reads rows one by one. It drops the spaces around cells, and skips rows in which all cells are blank.
class CsvRows {
 public:
  CsvRows(const CsvBlock& block, char delimiter);
  CsvRows(const CsvRows&) = delete;
  CsvRows& operator=(const CsvRows&) = delete;
  ~CsvRows() { csv_free(&parser_); }

  /// Moves to the next row, and returns false if there is none.
  bool next();

  const std::vector<std::string_view>& cells() const { return cells_; }
  /// Returns the line on which the row starts.
  int64_t line() const { return line_; }
  /// Returns the rows after this one.
  const CsvBlock& rest() const { return rest_; }

 private:
  size_t split_plain_row();
  size_t split_quoted_row();

  CsvBlock rest_;
  std::array<bool, 256> is_special_{};  // It marks the bytes at which an unquoted cell ends.
  int64_t line_ = 0;
  std::vector<std::string_view> cells_;
  std::deque<std::string> unquoted_;  // It holds the text of the cells of a row that has quotes.
  csv_parser parser_{};
};

}  // namespace syncless::command
