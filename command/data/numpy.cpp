// Lists the arrays of .npy and .npz files.
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>

#include <map>
#include <numeric>

#include "command/data/arrays.hpp"
#include "command/data/zip.hpp"
#include "syncless/registry/detail/parse.hpp"

namespace syncless::command {
namespace {

/// What the start of a .npy file says of its array.
struct NpyHeader {
  std::vector<int64_t> shape;
  bool is_fortran = false;  ///< Whether the first index changes fastest.
  bool is_big_endian = false;
  char text_kind = 0;                ///< It is 'U' for Unicode, 'S' for bytes, and 0 for numbers.
  at::ScalarType dtype = at::kByte;  ///< For text, it is that of one character.
  int64_t characters = 1;            ///< Each text has room for this many.
  int64_t size = 0;                  ///< The header has this many bytes.

  int64_t element_bytes() const { return characters * static_cast<int64_t>(c10::elementSize(dtype)); }

  /// Returns the shape of a tensor that holds some rows, with a last dimension for the characters of text.
  std::vector<int64_t> stored_shape(int64_t rows) const {
    std::vector<int64_t> stored = shape;
    stored[0] = rows;
    if (text_kind != 0) stored.push_back(characters);
    return stored;
  }
};

/// Returns the text of a value in the header, which is a Python dict.
std::string_view header_value(std::string_view dict, std::string_view key) {
  const size_t start = dict.find(c10::str('\'', key, "':"));
  if (start == std::string_view::npos) fail("its header must have the key ", key);
  const std::string_view rest = detail::trimmed(dict.substr(start + key.size() + 3));
  return detail::trimmed(rest.substr(0, rest.starts_with('(') ? rest.find(')') + 1 : rest.find_first_of(",}")), " '");
}

void read_dtype(std::string_view descr, NpyHeader& header) {
  static const std::map<std::string_view, at::ScalarType> dtypes{
      {"b1", at::kBool},   {"i1", at::kChar}, {"i2", at::kShort},  {"i4", at::kInt},
      {"i8", at::kLong},   {"u1", at::kByte}, {"u2", at::kUInt16}, {"u4", at::kUInt32},
      {"u8", at::kUInt64}, {"f2", at::kHalf}, {"f4", at::kFloat},  {"f8", at::kDouble}};
  if (descr == "|O") fail("it must hold numbers or text, got Python objects. Convert it with .astype(str) or float");
  if (descr.starts_with('[')) fail("it must hold numbers or text, got records. Save each field as an array");
  header.is_big_endian = descr.starts_with('>');
  const std::string_view code = detail::trimmed(descr, "<>|=");
  if (const auto found = dtypes.find(code); found != dtypes.end()) {
    header.dtype = found->second;
    return;
  }
  const bool is_text = code.starts_with('U') || code.starts_with('S');
  header.characters = is_text ? detail::Spelling<int32_t>::parse(code.substr(1)).value_or(0) : 0;
  if (header.characters <= 0) fail("it must hold real numbers or text, got the dtype ", excerpt(descr));
  header.text_kind = code[0];
  header.dtype = code[0] == 'U' ? at::kInt : at::kByte;
}

/// Reads the header from the start of a .npy file of `total` bytes.
NpyHeader read_npy_header(std::string_view start, int64_t total) {
  if (!start.starts_with("\x93NUMPY") || start.size() < 12) fail("it must be an array from numpy.save");
  const size_t length_bytes = start[6] == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, &start[8], length_bytes);
  const std::string_view dict = start.substr(8 + length_bytes, length);
  if (dict.size() != length) fail("its header must have ", length, " bytes, got ", dict.size());

  NpyHeader header;
  header.size = static_cast<int64_t>(8 + length_bytes + length);
  header.is_fortran = header_value(dict, "fortran_order") == "True";
  read_dtype(header_value(dict, "descr"), header);
  const auto shape = detail::Spelling<std::vector<int64_t>>::parse(header_value(dict, "shape"));
  if (!shape) fail("its shape must be a tuple of integers, got ", excerpt(header_value(dict, "shape")));
  header.shape = *shape;
  if (header.shape.empty()) fail("it must have a dimension of samples, got a single value");
  const int64_t needed = bytes_of(header.shape, header.element_bytes());
  if (header.text_kind != 0 && needed != header.shape[0] * header.element_bytes())
    fail("it must have one text for each sample, got the shape ", at::IntArrayRef(header.shape));
  if (needed != total - header.size)
    fail("the shape ", at::IntArrayRef(header.shape), " needs ", needed, " bytes, got ", total - header.size);
  return header;
}

/// Returns UTF-8 for a text of a 'U' array.
std::string utf8_of(std::u32string_view codes) {
  std::string text;
  for (const char32_t code : codes) {
    const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    text += static_cast<char>(more == 0 ? code : 0xff80U >> more | code >> 6 * more);
    for (int i = more - 1; i >= 0; --i) text += static_cast<char>(0x80U | (code >> 6 * i & 0x3fU));
  }
  return text;
}

/// Turns rows as the file stores them into numbers or labels.
FieldValues decoded(at::Tensor stored, const NpyHeader& header) {
  if (header.is_big_endian)
    stored =
        stored.flatten().view(at::kByte).view({-1, stored.element_size()}).flip(1).view(header.dtype).view_as(stored);
  if (header.text_kind == 0) return {stored};
  const at::Tensor indices = at::empty({stored.size(0)}, at::kLong);
  Names labels;
  const auto* text = static_cast<const char*>(stored.const_data_ptr());
  const auto width = static_cast<size_t>(header.characters);
  for (int64_t& index : std::span(indices.mutable_data_ptr<int64_t>(), indices.numel())) {
    const std::u32string_view codes(reinterpret_cast<const char32_t*>(text), width);
    const std::string_view bytes(text, width);
    index = header.text_kind == 'U' ? labels.add(utf8_of(codes.substr(0, codes.find_last_not_of(U'\0') + 1)))
                                    : labels.add(bytes.substr(0, bytes.find_last_not_of('\0') + 1));
    text += header.element_bytes();
  }
  return {indices, std::move(labels)};
}

Array mapped_npy(const std::shared_ptr<const MappedFile>& file) {
  const NpyHeader header = read_npy_header(file->bytes(), std::ssize(file->bytes()));
  std::vector<int64_t> shape = header.stored_shape(header.shape[0]);
  std::vector<int64_t> order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  if (header.is_fortran && header.text_kind == 0) {
    std::ranges::reverse(shape);
    std::ranges::reverse(order);
  }
  char* const data = const_cast<char*>(file->bytes().data()) + header.size;
  const Array stored = mapped_array(file, at::from_blob(data, shape, header.dtype).permute(order));
  return {header.shape, header.element_bytes(), [stored, header](int64_t first, int64_t count) {
            return decoded(stored.read(first, count).values.toTensor(), header);
          }};
}

/// Reads a member of an archive from its start to its end.
class ZipReader {
 public:
  ZipReader(std::shared_ptr<const ZipArchive> archive, size_t index)
      : archive_(std::move(archive)),
        file_(zip_fopen_index(archive_->handle.get(), index, 0), zip_fclose),
        left_(static_cast<int64_t>(archive_->members[index].size)) {
    if (!file_) fail(zip_strerror(archive_->handle.get()));
  }

  int64_t left() const { return left_; }

  void read(void* out, int64_t size) {
    left_ -= size;
    char after = 0;  // libzip compares the checksum only when it is asked for more than there is.
    if (zip_fread(file_.get(), out, size) != size || (left_ == 0 && zip_fread(file_.get(), &after, 1) != 0))
      fail("it is damaged: ", zip_file_strerror(file_.get()));
  }

  std::string read_up_to(int64_t size) {
    std::string bytes(std::min(size, left_), '\0');
    read(bytes.data(), std::ssize(bytes));
    return bytes;
  }

 private:
  std::shared_ptr<const ZipArchive> archive_;
  std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file_;
  int64_t left_;
};

Array zipped_npy(const std::shared_ptr<const ZipArchive>& archive, size_t index) {
  constexpr int64_t kMostHeaderBytes = 1 << 14;
  const auto reader = std::make_shared<ZipReader>(archive, index);
  const NpyHeader header = read_npy_header(ZipReader(archive, index).read_up_to(kMostHeaderBytes), reader->left());
  if (header.is_fortran) {
    // Each row is spread over the whole member, which can only be read in order. It is unpacked to disk first.
    const File copy = checked_file(std::tmpfile());
    while (reader->left() > 0) {
      const std::string bytes = reader->read_up_to(kPieceBytes);
      if (std::fwrite(bytes.data(), bytes.size(), 1, copy.get()) != 1 || std::fflush(copy.get()) != 0)
        fail("it cannot be unpacked to a temporary file: ", std::strerror(errno));
    }
    return mapped_npy(std::make_shared<const MappedFile>(copy));
  }
  reader->read_up_to(header.size);
  return {header.shape, header.element_bytes(), [reader, header](int64_t /*first*/, int64_t count) {
            const at::Tensor stored = at::empty(header.stored_shape(count), header.dtype);
            reader->read(stored.mutable_data_ptr(), static_cast<int64_t>(stored.nbytes()));
            return decoded(stored, header);
          }};
}

}  // namespace

Arrays list_npy(const std::filesystem::path& path) {
  return {{""}, [file = std::make_shared<const MappedFile>(path)](size_t /*index*/) { return mapped_npy(file); }};
}

Arrays list_npz(const std::filesystem::path& path) {
  const auto archive = std::make_shared<const ZipArchive>(path);
  Arrays arrays{{}, [archive](size_t index) { return zipped_npy(archive, index); }};
  for (const zip_stat_t& member : archive->members) {
    const std::string_view name = member.name;
    arrays.names.emplace_back(name.substr(0, name.rfind(".npy")));
  }
  return arrays;
}

}  // namespace syncless::command
