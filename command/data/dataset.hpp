// Reads fields from several files in step, whatever their formats.
#pragma once

#include <map>

#include "command/data/table.hpp"

namespace syncless::command {

/// Some samples of a data set.
struct Piece {
  std::vector<c10::IValue> fields;  ///< Each is a tensor, a tuple or dict of them, or None.
  std::vector<at::Tensor> places;   ///< They tell `Dataset::where` the file and line of each sample.

  int64_t size() const { return places.empty() ? 0 : places[0].size(0); }
};

/// The samples of some files. Labels and the names of classes come as int64 numbers.
class Dataset {
 public:
  /// The name of a field is that of a column or array in `files`, which are read one after another. It may also be
  /// another file, as FILE or FILE:NAME.
  Dataset(const std::vector<std::string>& files, std::vector<Field> fields, ReadOptions options);

  /// Returns the next samples, or nothing at the end. With a `size`, all pieces but the last have that many.
  std::optional<Piece> next(std::optional<int64_t> size = std::nullopt);

  /// Returns whether a file is being read on other threads.
  bool has_threads() const {
    return std::ranges::any_of(sources_,
                               [](const Source& source) { return source.table && source.table->has_threads; });
  }

  /// Returns the labels that a field has had so far, in the order of their numbers.
  const std::vector<std::string>& labels(size_t field) const { return labels_[field].all(); }

  /// Names the file, line and column of a field in one sample of a piece.
  std::string where(const Piece& piece, size_t field, int64_t sample) const;

  /// Returns the names of all files, to put in front of an error.
  std::string paths() const;

 private:
  /// Some fields that lie in the same files.
  struct Source {
    std::vector<std::string> paths;
    std::vector<size_t> fields = {};
    std::vector<Origin> origins = {};  ///< It has an entry for each file that has been opened.
    std::unique_ptr<Table> table = nullptr;
    Piece unread = {};
  };

  bool refill(Source& source);
  at::Tensor numbered(const TableRows& rows, const Source& source, size_t index);
  at::Tensor class_indices(const Piece& piece, size_t field);
  int64_t number_of(const std::string& label, size_t field);
  std::optional<Piece> read();

  std::vector<Field> fields_;
  ReadOptions options_;
  Names classes_;
  at::Tensor class_values_;              // It is defined if all classes are named by integers.
  std::map<size_t, bool> holds_scores_;  // by field, as its first piece has shown
  std::map<size_t, bool> holds_text_;    // by field, in the file that is being read
  std::vector<Names> labels_;
  std::vector<Source> sources_;
  Piece unread_;
  int64_t rows_read_ = 0;
  bool has_samples_ = false;
};

}  // namespace syncless::command
