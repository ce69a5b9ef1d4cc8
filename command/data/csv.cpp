#include "command/data/csv.hpp"

#include <ATen/ops/from_blob.h>

#include <charconv>
#include <future>

#include "command/data/csv_rows.hpp"
#include "command/data/mapped_file.hpp"
#include "syncless/detail/text/table.hpp"

namespace syncless::command {
namespace {

inline std::optional<double> parse_number(std::string_view text) {
  if (text.size() == 1 && text[0] >= '0' && text[0] <= '9') return text[0] - '0';
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc() && end == text.data() + text.size()) return number;
  if (text == "True" || text == "true" || text == "TRUE") return 1;
  return text == "False" || text == "false" || text == "FALSE" ? std::optional(0.0) : std::nullopt;
}

std::optional<double> parse_with_decimal_comma(std::string_view cell) {
  std::string text(cell);
  std::ranges::replace(text, ',', '.');
  return cell.contains('.') ? std::nullopt : parse_number(text);
}

/// Returns a tensor that owns the values.
template <class T>
at::Tensor tensor_from(std::vector<T> values) {
  const auto owner = std::make_shared<std::vector<T>>(std::move(values));
  return at::from_blob(owner->data(), {std::ssize(*owner)}, [owner](void*) {}, c10::CppTypeToScalarType<T>::value);
}

class CsvTable : public Table {
 public:
  CsvTable(const std::filesystem::path& path, std::vector<Field> fields, ReadOptions options)
      : file_(path), fields_(std::move(fields)), options_(std::move(options)), rest_{file_.bytes()} {
    origin.unit = "line";
    has_threads = true;
    if (rest_.text.starts_with("\xef\xbb\xbf")) rest_.text.remove_prefix(3);  // This is the byte-order mark.
    if (rest_.text.substr(0, 1024).contains('\0')) fail("it must be UTF-8 text, got zero bytes, as UTF-16 has");
    find_header();
    for (size_t i = 0; i < fields_.size(); ++i) {
      const std::vector<size_t>& columns = columns_[i];
      if (fields_[i].kind == Field::Kind::labels && columns.size() > 1)
        fail(fields_[i].option, " must name one column, got ", columns.size());
      origin.columns.push_back(columns.empty()       ? ""
                               : columns.size() == 1 ? column_text(columns[0])
                                                     : "columns " + excerpt(fields_[i].name));
      has_labels_.push_back(fields_[i].kind == Field::Kind::labels || starts_with_class(i));
    }
  }

  std::optional<TableRows> next() override {
    constexpr int kMostThreads = 8;
    while (std::ssize(parsing_) <= std::min(options_.threads, kMostThreads) && !rest_.text.empty() && !error_) {
      try {
        const CsvBlock block = take_block(rest_, kPieceBytes, delimiter_);
        parsing_.push_back(std::async(std::launch::async, [this, block] { return parse(block); }));
      } catch (const std::runtime_error&) {
        error_ = std::current_exception();  // An earlier block may have an error too, which must come first.
      }
    }
    if (parsing_.empty() && error_) std::rethrow_exception(error_);
    if (parsing_.empty()) return std::nullopt;
    std::future<TableRows> oldest = std::move(parsing_.front());
    parsing_.pop_front();
    return oldest.get();
  }

 private:
  CsvBlock first_rows() const { return {rest_.text.substr(0, kPieceBytes), rest_.first_line}; }

  /// Takes the cells of a row as the names of the columns, and returns whether each field finds its own.
  bool try_header(const CsvRows& row) {
    names_.assign(row.cells().begin(), row.cells().end());
    for (size_t i = 0; options_.no_header && i < names_.size(); ++i) names_[i] = std::to_string(i + 1);
    columns_.clear();
    for (const Field& field : fields_) {
      const bool takes_only = options_.no_header && field.takes_any_name && names_.size() == 1;
      columns_.push_back(field.is_optional ? std::vector<size_t>()
                         : takes_only      ? std::vector<size_t>{0}
                                           : chosen_names(names_, field));
      if (columns_.back().empty() && !field.is_optional) return false;
    }
    return true;
  }

  /// Returns the first sign that splits the first row. The likelier a sign is inside a cell, the later it is tried.
  char delimiter_of_first_row() const {
    for (const char delimiter : std::string_view(options_.decimal_comma ? "\t;| " : "\t;|, ")) {
      CsvRows row(first_rows(), delimiter);
      if (has_row(row) && row.cells().size() > 1) return delimiter;
    }
    return options_.decimal_comma ? ';' : ',';
  }

  /// Looks for the header below any title or comments, and returns whether it is there.
  bool find_header_with(char delimiter) {
    constexpr int kMostLinesAbove = 100;
    for (CsvBlock block = first_rows(); block.first_line <= kMostLinesAbove + 1;) {
      if (block.text.starts_with("# ")) block.text.remove_prefix(2);  // numpy.savetxt writes a header so.
      CsvRows row(block, delimiter);
      if (has_row(row) && try_header(row)) {
        delimiter_ = names_.size() == 1 && options_.decimal_comma ? ';' : delimiter;
        rest_ = {rest_.text.substr(row.rest().text.data() - rest_.text.data()), row.rest().first_line};
        return true;
      }
      const size_t end = block.text.find_first_of("\r\n");
      if (end == std::string_view::npos) break;
      block = {block.text.substr(end + (block.text.substr(end, 2) == "\r\n" ? 2 : 1)), block.first_line + 1};
    }
    return false;
  }

  void find_header() {
    for (const char delimiter : std::string_view(",;\t| ")) {
      if (!options_.no_header && find_header_with(delimiter)) return;
    }
    delimiter_ = delimiter_of_first_row();
    CsvRows row(first_rows(), delimiter_);
    if (!row.next()) fail("it has only blank lines");
    if (try_header(row) && options_.no_header) return;
    fail("line ", row.line(), ": ", no_such_name(names_, fields_[columns_.size() - 1], "column"),
         parse_number(names_[0]) && !options_.no_header ? ". Pass --no-header if the file has none" : "");
  }

  /// Reads a row, and returns false if there is none or its quotes do not fit the delimiter.
  static bool has_row(CsvRows& row) {
    try {
      return row.next();
    } catch (const std::runtime_error&) {
      return false;
    }
  }

  bool starts_with_class(size_t field) const {
    if (fields_[field].kind != Field::Kind::classes || columns_[field].size() != 1) return false;
    for (CsvRows row(first_rows(), delimiter_); !options_.classes.empty() && row.next();) {
      expect_all_cells(row);
      const std::string_view cell = row.cells()[columns_[field][0]];
      if (std::ranges::count(options_.classes, cell) > 0) return true;
      if (!is_missing(cell)) break;
    }
    return false;
  }

  std::string column_text(size_t column) const {
    return "column " + std::to_string(column + 1) + (options_.no_header ? "" : " (" + excerpt(names_[column]) + ')');
  }

  /// Checks the number of cells. A header or a row may end in blank cells that the other lacks.
  void expect_all_cells(const CsvRows& row) const {
    const std::vector<std::string_view>& cells = row.cells();

    const size_t shared = std::min(cells.size(), names_.size());
    if (std::all_of(cells.begin() + shared, cells.end(), std::mem_fn(&std::string_view::empty)) &&
        std::all_of(names_.begin() + shared, names_.end(), std::mem_fn(&std::string::empty)) &&
        std::ranges::all_of(columns_,
                            [&](const auto& some) { return some.empty() || std::ranges::max(some) < shared; }))
      return;
    fail("line ", row.line(), ", column ", shared + 1, ": a row must have the ", names_.size(), " cells of the ",
         options_.no_header ? "first row" : "header", ", got ", cells.size());
  }

  double number_in(const CsvRows& row, size_t column, const Field& field) const {
    const std::string_view cell = row.cells()[column];
    const std::optional<double> number = options_.decimal_comma ? parse_with_decimal_comma(cell) : parse_number(cell);
    return number && (field.dtype != at::kLong || detail::is_whole(*number)) ? *number
                                                                             : instead_of_number(row, column, field);
  }

  /// Returns NaN for a missing value that is to be left out, and throws for any other cell.
  [[gnu::cold]] double instead_of_number(const CsvRows& row, size_t column, const Field& field) const {
    const std::string_view cell = row.cells()[column];
    if (is_missing(cell) && options_.skip_missing && field.dtype != at::kLong)
      return std::numeric_limits<double>::quiet_NaN();
    if (field.dtype == at::kLong)
      fail("line ", row.line(), ", ", column_text(column), ": expected an integer, got ", excerpt(cell));
    const char* const remedy = is_missing(cell)                 ? ". Pass --skip-missing to leave such rows out"
                               : parse_with_decimal_comma(cell) ? ". Pass --decimal-comma if that is its decimal sign"
                               : options_.decimal_comma && parse_number(cell) ? ", which has no decimal comma"
                               : field.kind == Field::Kind::classes ? ". If it is a class, name all with --classes"
                                                                    : "";
    fail("line ", row.line(), ", ", column_text(column), ": expected a number, got ", excerpt(cell), remedy);
  }

  TableRows parse(const CsvBlock& block) const {
    std::vector<std::vector<double>> numbers(fields_.size());
    std::vector<std::vector<int64_t>> indices(fields_.size());
    std::vector<Names> labels(fields_.size());
    std::vector<int64_t> lines;
    for (CsvRows row(block, delimiter_); row.next();) {
      if (row.cells().size() != names_.size()) expect_all_cells(row);
      lines.push_back(row.line());
      for (size_t i = 0; i < fields_.size(); ++i) {
        for (const size_t column : columns_[i]) {
          has_labels_[i] ? indices[i].push_back(labels[i].add(row.cells()[column]))
                         : numbers[i].push_back(number_in(row, column, fields_[i]));
        }
      }
    }
    file_.release(block.text);

    TableRows rows{std::vector<FieldValues>(fields_.size()), tensor_from(std::move(lines))};
    for (size_t i = 0; i < fields_.size(); ++i) {
      const int64_t width = std::ssize(columns_[i]);
      if (has_labels_[i]) {
        rows.fields[i] = {tensor_from(std::move(indices[i])), std::move(labels[i])};
      } else if (width > 0) {
        const at::Tensor matrix = tensor_from(std::move(numbers[i])).view({rows.places.size(0), width});
        const bool is_input = fields_[i].kind == Field::Kind::inputs;
        rows.fields[i].values = is_input ? matrix.to(fields_[i].dtype.value_or(at::kFloat)) : matrix.squeeze(1);
      }
    }
    return rows;
  }

  MappedFile file_;
  std::vector<Field> fields_;
  ReadOptions options_;
  CsvBlock rest_;
  char delimiter_ = ',';
  std::vector<std::string> names_;
  std::vector<std::vector<size_t>> columns_;  // Each field has a list of its columns.
  std::vector<bool> has_labels_;
  std::exception_ptr error_;
  std::deque<std::future<TableRows>> parsing_;  // It is last, so that its threads end before the rest is destroyed.
};

}  // namespace

std::unique_ptr<Table> open_csv(const std::filesystem::path& path, const std::vector<Field>& fields,
                                const ReadOptions& options) {
  return std::make_unique<CsvTable>(path, fields, options);
}

}  // namespace syncless::command
