// Declares what the readers of all file formats have in common.
#pragma once

#include <ATen/Parallel.h>
#include <ATen/core/ivalue.h>

#include <filesystem>
#include <limits>
#include <unordered_map>

namespace syncless::command {

/// A file is read in pieces of about this many bytes.
inline constexpr int64_t kPieceBytes = 4 << 20;

/// Numbers distinct names in the order in which they first come.
class Names {
 public:
  int64_t add(std::string_view name) {
    if (const std::optional<int64_t> known = find(name)) return *known;
    numbers_.emplace(name, std::ssize(all_));
    all_.emplace_back(name);
    return std::ssize(all_) - 1;
  }

  std::optional<int64_t> find(std::string_view name) const {
    const auto found = numbers_.find(name);
    return found == numbers_.end() ? std::nullopt : std::optional(found->second);
  }

  const std::vector<std::string>& all() const { return all_; }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::vector<std::string> all_;
  std::unordered_map<std::string, int64_t, Hash, std::equal_to<>> numbers_;
};

/// Something to read from a file, such as the predictions or the groups.
struct Field {
  enum class Kind : uint8_t {
    numbers,  ///< Several columns or arrays are stacked along dimension 1.
    classes,  ///< These are numbers too, or the names that `--classes` gives to them.
    labels,   ///< These are integers or text, and are numbered as they come.
    inputs,   ///< These go to a model. Several arrays become a tuple or a dict.
  };

  std::string option;  ///< The option that names it, such as "--preds".
  std::string name;    ///< The name of a column or array, or a list of names and patterns.
  Kind kind = Kind::numbers;
  bool is_optional = false;     ///< Whether to read it only if the file has an array of this name.
  bool takes_any_name = false;  ///< Whether the only array of a file serves, whatever it is called.
  bool may_be_scores = false;   ///< Whether it may hold other numbers than those of `--classes`.
  int64_t most_labels = std::numeric_limits<int64_t>::max();
  /// The dtype of the inputs of a model. By default arrays keep theirs, and CSV gives float32.
  std::optional<at::ScalarType> dtype = std::nullopt;
};

/// The options that say how files are read.
struct ReadOptions {
  std::vector<std::string> classes;
  bool no_header = false;
  bool decimal_comma = false;
  bool skip_missing = false;
  int threads = at::get_num_threads();
};

/// The values of one field in some rows of a file.
struct FieldValues {
  c10::IValue values;  ///< It is a tensor, a tuple or dict of them, or None if the file lacks the field.
  std::optional<Names> labels = std::nullopt;  ///< If it is set, the values are indices into these.
};

/// Some adjacent rows of a file.
struct TableRows {
  std::vector<FieldValues> fields;
  at::Tensor places;  ///< It holds the line or the index of each row.
};

/// Says where in a file the values of each field are.
struct Origin {
  std::string path;
  std::string unit;                       ///< It is "line" or "index".
  std::vector<std::string> columns = {};  ///< It describes the columns or arrays of each field.

  std::string where(size_t field, int64_t place) const {
    return unit + ' ' + std::to_string(place) + ", " + columns[field];
  }
};

/// An open file, from which some fields are read in pieces.
class Table {
 public:
  virtual ~Table() = default;
  /// Returns the next rows, or nothing at the end of the file.
  virtual std::optional<TableRows> next() = 0;

  Origin origin;
  bool has_threads = false;  ///< Whether it reads ahead on threads of its own.
};

/// Returns the indices of the names that a field chooses, or none if a name or pattern has no match.
std::vector<size_t> chosen_names(const std::vector<std::string>& names, const Field& field);

/// Returns the text of the error for a field that chooses none of the names. `noun` is "column" or "array".
std::string no_such_name(const std::vector<std::string>& names, const Field& field, std::string_view noun);

/// Returns whether a text stands for a missing number or class, as "NA" does.
bool is_missing(std::string_view text);

/// Returns whether the name of a file ends in the extension of a format that can be read.
bool has_known_format(const std::filesystem::path& path);

/// Opens a file in the format that its extension names.
std::unique_ptr<Table> open_table(const std::filesystem::path& path, const std::vector<Field>& fields,
                                  const ReadOptions& options);

}  // namespace syncless::command
