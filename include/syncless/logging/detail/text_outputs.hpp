// Writes a logger's rows to the terminal, as JSON Lines and as CSV.
#pragma once

#include <map>

#include "syncless/logging/detail/row.hpp"
#include "syncless/logging/detail/row_file.hpp"

namespace syncless::detail {

/// Prints numbers and texts on one line. It shows only the shape of a large result.
class TerminalOutput : public LogOutput {
 public:
  explicit TerminalOutput(std::ostream& out) : out_(out) {}

  void write(const LogRow& row, size_t written) override {
    std::string line = "step " + std::to_string(row.step);
    for (const LoggedValue& value : std::span(row.values).subspan(written))
      line += "  " + value.name + ' ' + shown(value);
    write_line("Logger", out_, printable(line) + '\n');
  }

 private:
  static std::string shown(const LoggedValue& value) {
    constexpr int64_t kLongestShown = 10;
    if (value.is_text()) return value.text;
    if (value.numbers.dim() == 0) return format_number(value.number(0));
    const bool is_short = value.numbers.dim() == 1 && value.numbers.numel() <= kLongestShown;
    std::vector<std::string> parts(is_short ? value.numbers.numel() : value.numbers.dim());
    for (int64_t i = 0; i < std::ssize(parts); ++i)
      parts[i] = is_short ? format_number(value.number(i), 4) : std::to_string(value.numbers.size(i));
    return is_short ? '[' + c10::Join(" ", parts) + ']' : '(' + c10::Join(" x ", parts) + " numbers)";
  }

  std::ostream& out_;
};

class JsonLinesOutput : public LogOutput {
 public:
  explicit JsonLinesOutput(const std::filesystem::path& path) : file_(path, RowFile::Format::json_lines) {}

  void write(const LogRow& row, size_t /*written*/) override {
    std::string line = std::string(RowFile::kJsonStart) + std::to_string(row.step);
    for (const LoggedValue& value : row.values) {
      line += ", " + json_string(value.name) + ": ";
      if (value.is_text()) {
        line += json_string(value.text);
      } else {
        append_json(line, value.numbers.const_data_ptr<double>(), value.numbers.sizes(), value.class_names);
      }
    }
    file_.write(row.step, line + '}');
  }

 private:
  RowFile file_;
};

/// Gives each number and text a column, and adds columns when new names appear.
class CsvOutput : public LogOutput {
 public:
  explicit CsvOutput(const std::filesystem::path& path) : file_(path, RowFile::Format::csv) {
    std::string field;
    bool is_quoted = false;
    for (const char c : header() + ',') {
      is_quoted ^= c == '"';
      if (c != ',' || is_quoted) {
        field += c;
      } else {
        columns_.try_emplace(std::exchange(field, {}), width_++);
      }
    }
  }

  void write(const LogRow& row, size_t /*written*/) override {
    std::vector<std::pair<std::string, std::string>> cells;
    for (const LoggedValue& value : row.values) {
      if (value.is_text()) cells.emplace_back(csv_text(value.name), csv_text(value.text));
      if (value.is_text() || !fits(value, "csv")) continue;
      for (int64_t i = 0; i < value.numbers.numel(); ++i)
        cells.emplace_back(csv_text(value.name_of(i)), exact_number(value.number(i)));
    }
    add_columns(row.step, cells);
    std::vector<std::string> line(width_);
    line[0] = std::to_string(row.step);
    for (auto& [column, text] : cells) {
      std::string& cell = line[columns_.at(column)];
      TORCH_CHECK_VALUE(cell.empty(), "Logger: each column of csv must be used once in a step, got ", printable(column),
                        " twice");
      cell = std::move(text);
    }
    file_.write(row.step, c10::Join(",", line));
  }

 private:
  std::string header() const { return file_.header().empty() ? std::string(RowFile::kCsvStart) : file_.header(); }

  void add_columns(int64_t step, const std::vector<std::pair<std::string, std::string>>& cells) {
    constexpr size_t kMostColumns = 16384;  // More suggests that the names include the number of the step.
    std::map<std::string, size_t> added;
    std::string names;
    for (const auto& [column, text] : cells) {
      if (!columns_.contains(column) && added.try_emplace(column, width_ + added.size()).second) names += ',' + column;
    }
    if (added.empty() && !file_.header().empty()) return;
    TORCH_CHECK_VALUE(width_ + added.size() <= kMostColumns, "Logger: csv may have ", kMostColumns, " columns, got ",
                      width_ + added.size());
    file_.widen(step, header() + names, added.size());
    width_ += added.size();
    columns_.merge(added);
  }

  RowFile file_;
  std::map<std::string, size_t> columns_;  // The keys have their quotes.
  size_t width_ = 0;
};

}  // namespace syncless::detail
