// Lists the tensors of a file from torch.save. They stay in the file, because `pickle_load` would read all at once.
#include <ATen/EmptyTensor.h>
#include <ATen/ops/tensor.h>
#include <torch/csrc/jit/serialization/unpickler.h>

#include <map>

#include "command/data/arrays.hpp"
#include "command/data/zip.hpp"

namespace syncless::command {
namespace {

class TorchFile {
 public:
  explicit TorchFile(const std::filesystem::path& path) : file_(std::make_shared<const MappedFile>(path)) {
    const ZipArchive zip(path);
    for (const zip_stat_t& member : zip.members) {
      if (member.comp_method != ZIP_CM_STORE) fail("its members must not be compressed");
    }
    caffe2::serialize::PyTorchStreamReader archive(path.string());
    const auto record = [&](const std::string& name) {
      return file_->bytes().substr(archive.getRecordOffset(name), archive.getRecordSize(name));
    };
    if (archive.hasRecord("byteorder") && record("byteorder") != "little") fail("it must be little-endian");
    std::string_view pickle = record("data.pkl");
    const auto read_pickle = [&](char* out, size_t size) {
      size = pickle.copy(out, size);
      pickle.remove_prefix(size);
      return size;
    };
    const auto refuse_class = [](const c10::QualifiedName& name) -> c10::StrongTypePtr {
      fail("got a ", name.qualifiedName());
    };
    const auto map_storage = [&](const std::string& key) {
      const std::string_view bytes = record("data/" + key);
      storage_bytes_[bytes.data()] = bytes.size();
      return at::DataPtr(const_cast<char*>(bytes.data()), at::kCPU);
    };
    try {
      add("", torch::jit::Unpickler(read_pickle, refuse_class, nullptr, map_storage, at::kCPU).parse_ivalue(), 0);
    } catch (const c10::Error& error) {
      // libtorch reads an OrderedDict as None, and then fails to fill it.
      if (error.msg().contains("Expected GenericDict but got None")) fail("got an OrderedDict. Convert it with dict()");
      throw;
    }
  }

  const std::vector<std::string>& names() const { return names_; }

  Array open(size_t index) const {
    const c10::IValue& value = values_[index];
    if (value.isList()) return list_array(value.toListRef().vec());
    if (!value.isTensor()) fail("it must be a tensor or a list, got ", value.tagKind());
    const at::Tensor& tensor = value.toTensor();
    if (tensor.layout() != at::kStrided || tensor.is_quantized()) fail("it must be a dense tensor");
    const size_t needed = at::detail::computeStorageNbytes(tensor.sizes(), tensor.strides(), tensor.element_size(),
                                                           tensor.storage_offset());
    const size_t present = needed == 0 ? 0 : storage_bytes_.at(tensor.storage().data());
    if (needed > present) fail("the shape ", tensor.sizes(), " needs ", needed, " bytes, got ", present);
    return mapped_array(file_, tensor.detach());
  }

 private:
  /// Lists the leaves of nested dicts, tuples and lists under names such as "inputs.0".
  void add(const std::string& name, const c10::IValue& value, int depth) {
    constexpr int kMostDepth = 16;
    constexpr size_t kMostArrays = 1 << 20;
    if (depth > kMostDepth || names_.size() == kMostArrays)
      fail("it must have at most ", kMostArrays, " values, nested at most ", kMostDepth, " deep");
    const std::string prefix = name.empty() ? "" : name + '.';
    if (value.isGenericDict()) {
      for (const auto& entry : value.toGenericDict()) add(prefix + c10::str(entry.key()), entry.value(), depth + 1);
    } else if (value.isTuple() || (value.isList() && !value.toListRef().empty() && value.toListRef()[0].isTensor())) {
      const c10::ArrayRef<c10::IValue> items = value.isList() ? value.toListRef() : value.toTupleRef().elements();
      for (size_t i = 0; i < items.size(); ++i) add(prefix + std::to_string(i), items[i], depth + 1);
    } else if (!value.isNone()) {
      names_.push_back(name);
      values_.push_back(value);
    }
  }

  /// Returns the array of a Python list of text or of numbers.
  static Array list_array(std::vector<c10::IValue> items) {
    const bool is_text = std::ranges::all_of(items, &c10::IValue::isString);
    const bool is_whole = std::ranges::none_of(items, &c10::IValue::isDouble);
    const int64_t size = std::ssize(items);
    const auto read = [=, items = std::move(items)](int64_t first, int64_t count) -> FieldValues {
      Names labels;
      std::vector<int64_t> integers;
      std::vector<double> reals;
      for (const c10::IValue& item : std::span(items).subspan(first, count)) {
        if (!is_text && !item.isScalar()) fail("a list must hold only text or only numbers, got ", item.tagKind());
        is_whole ? integers.push_back(is_text ? labels.add(item.toStringRef()) : item.toScalar().toLong())
                 : reals.push_back(item.toScalar().toDouble());
      }
      if (is_text) return {at::tensor(integers), std::move(labels)};
      return {is_whole ? at::tensor(integers) : at::tensor(reals)};
    };
    return {{size}, sizeof(int64_t), read};
  }

  std::shared_ptr<const MappedFile> file_;
  std::map<const void*, size_t> storage_bytes_;
  std::vector<std::string> names_;
  std::vector<c10::IValue> values_;
};

}  // namespace

Arrays list_torch_file(const std::filesystem::path& path) {
  const auto file = explaining("it must be a tensor or a dict of tensors from torch.save: ",
                               [&] { return std::make_shared<const TorchFile>(path); });
  return {file->names(), [file](size_t index) { return file->open(index); }};
}

}  // namespace syncless::command
