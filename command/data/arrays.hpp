// Reads the files that hold arrays. A format only lists its arrays, and `open_arrays` makes a table of them.
#pragma once

#include "command/data/mapped_file.hpp"
#include "command/data/table.hpp"

namespace syncless::command {

/// An array of a file, whose rows are read in order.
struct Array {
  std::vector<int64_t> shape;
  int64_t element_bytes;
  /// Returns `count` rows from the row `first` on, in memory of their own. Text comes as labels.
  std::function<FieldValues(int64_t first, int64_t count)> read;
};

/// The arrays of a file. Each is opened only if it is chosen, so the others may hold anything.
struct Arrays {
  std::vector<std::string> names;  ///< The only array of a file may have an empty name.
  std::function<Array(size_t)> open;
};

Arrays list_npy(const std::filesystem::path& path);
Arrays list_npz(const std::filesystem::path& path);
Arrays list_safetensors(const std::filesystem::path& path);
Arrays list_torch_file(const std::filesystem::path& path);

/// Returns the number of bytes of a contiguous array, and throws if the shape cannot be that of one.
int64_t bytes_of(at::IntArrayRef shape, int64_t element_bytes);

/// Returns the array that `view` shows of the bytes of a file.
Array mapped_array(std::shared_ptr<const MappedFile> file, const at::Tensor& view);

std::unique_ptr<Table> open_arrays(const Arrays& arrays, const std::vector<Field>& fields);

}  // namespace syncless::command
