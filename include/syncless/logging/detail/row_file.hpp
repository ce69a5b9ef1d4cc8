// What the JSON Lines and CSV logs share: a file with a row for each step, in rising order.
#pragma once

#include <c10/util/FunctionRef.h>

#include <charconv>
#include <fstream>

#include "syncless/logging/detail/log_file.hpp"

namespace syncless::detail {

class RowFile {
 public:
  enum class Format : uint8_t { json_lines, csv };

  /// Refuses a file that some other program wrote, and changes nothing in it.
  RowFile(const std::filesystem::path& path, Format format) : file_(path), is_csv_(format == Format::csv) {
    const uint64_t end = for_each_line([&](const std::string& line, uint64_t offset) {
      const bool is_header = is_csv_ && offset == 0;
      if (is_header) header_ = line;
      expect_log(is_header ? line.starts_with(kCsvStart) : step_of(line).has_value());
    });
    if (end > 0) return;
    const std::string_view start = is_csv_ ? kCsvStart : kJsonStart;
    std::string torn(std::min<uint64_t>(start.size(), file_.size()), '\0');
    reader().read(torn.data(), std::ssize(torn));
    expect_log(start.starts_with(torn));
  }

  static constexpr std::string_view kJsonStart = "{\"step\": ";
  static constexpr std::string_view kCsvStart = "\"step\"";

  /// Returns the first line of a CSV file, or nothing if it has none yet.
  const std::string& header() const { return header_; }

  /// Writes the line of a step, in place of any that this object has written for it. That must not be longer.
  void write(int64_t step, std::string line) {
    resume_at(step);
    line += '\n';
    file_.replace_end(step == last_step_ ? std::string_view(last_line_) : "", line);
    last_step_ = step;
    last_line_ = std::move(line);
  }

  /// Gives a CSV file a header with `added` more columns, which are empty in the rows so far. The file is replaced in
  /// one step.
  void widen(int64_t step, const std::string& header, size_t added) {
    resume_at(step);
    const std::string padding = std::string(added, ',') + '\n';
    std::string text = header + '\n';
    for_each_line([&](const std::string& line, uint64_t offset) {
      if (offset > 0) (text += line) += padding;
    });
    write_atomically("Logger", file_.path(), std::array{std::string_view(text)});
    file_ = LogFile(file_.path());
    header_ = header;
    if (!last_line_.empty()) last_line_.insert(last_line_.size() - 1, added, ',');
  }

 private:
  void expect_log(bool is_log) const {
    TORCH_CHECK_VALUE(is_log, "Logger: ", is_csv_ ? "csv" : "json_lines", " must be a new file or an earlier log, got ",
                      file_.path(), ", which has a line that does not begin with a step");
  }

  std::ifstream reader() const {
    std::ifstream in(file_.path(), std::ios::binary);
    TORCH_CHECK(in, "Logger: cannot read ", file_.path(), ": ", last_system_error());
    in.exceptions(std::ios::badbit);
    return in;
  }

  std::optional<int64_t> step_of(std::string_view line) const {
    const std::string_view start = is_csv_ ? "" : kJsonStart;
    int64_t step = 0;
    if (!line.starts_with(start) ||
        std::from_chars(line.data() + start.size(), line.data() + line.size(), step).ec != std::errc())
      return std::nullopt;
    return step;
  }

  /// Visits each whole line and its offset, and returns where the last one ends. In CSV, a line break between quotes
  /// is part of the line.
  uint64_t for_each_line(c10::function_ref<void(const std::string&, uint64_t)> visit) const {
    std::ifstream in = reader();
    uint64_t offset = 0;
    std::string line;
    bool is_quoted = false;
    for (std::string part; std::getline(in, part) && !in.eof();) {
      line += part;
      is_quoted ^= is_csv_ && std::ranges::count(part, '"') % 2 == 1;
      if (is_quoted) {
        line += '\n';
        continue;
      }
      visit(line, offset);
      offset += line.size() + 1;
      line.clear();
    }
    return offset;
  }

  /// Before the first row, moves the rows from its step on, and any torn line, to the end of the file NAME.replaced.
  void resume_at(int64_t step) {
    if (has_resumed_) return;
    uint64_t cut = UINT64_MAX;
    const uint64_t end = for_each_line([&](const std::string& line, uint64_t offset) {
      if (step_of(line) >= step) cut = std::min(cut, offset);
    });
    cut = std::min(cut, end);
    if (cut < file_.size()) {
      std::string rest(file_.size() - cut, '\0');
      reader().seekg(static_cast<std::streamoff>(cut)).read(rest.data(), std::ssize(rest));
      if (!rest.ends_with('\n')) rest += '\n';
      LogFile(std::filesystem::path(file_.path()) += ".replaced")
          .append(header_.empty() ? rest : header_ + '\n' + rest);
      file_.truncate(cut);
    }
    has_resumed_ = true;
  }

  LogFile file_;
  bool is_csv_;
  std::string header_;
  bool has_resumed_ = false;
  int64_t last_step_ = -1;
  std::string last_line_;
};

}  // namespace syncless::detail
