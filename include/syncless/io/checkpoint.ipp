#include "syncless/detail/engine/files.hpp"
#include "syncless/io/checkpoint.hpp"
#include "syncless/io/detail/checkpoint_format.hpp"

namespace syncless::detail {

SYNCLESS_API void write_checkpoint(const std::string& metric, std::string description, std::vector<at::Tensor> tensors,
                                   const std::filesystem::path& path) {
  write_atomically(metric, path, CheckpointWriter({std::move(description), std::move(tensors)}).pieces());
}

SYNCLESS_API at::Tensor checkpoint_bytes(std::string description, std::vector<at::Tensor> tensors) {
  const PlainMode plain;
  const CheckpointWriter writer({std::move(description), std::move(tensors)});
  size_t size = 0;
  for (const std::string_view piece : writer.pieces()) size += piece.size();
  const at::Tensor bytes = at::empty({static_cast<int64_t>(size)}, at::kByte);
  auto* next = static_cast<char*>(bytes.mutable_data_ptr());
  for (const std::string_view piece : writer.pieces()) next = std::copy(piece.begin(), piece.end(), next);
  return bytes;
}

SYNCLESS_API std::vector<at::Tensor> read_checkpoint(const std::string& metric, std::string_view description,
                                                     const std::filesystem::path& path) {
  FileReader file(metric, path);
  const auto read = [&](void* into, size_t count) { file.read(into, count); };
  return CheckpointReader(c10::str(metric, ": ", path), file.size(), read).read(description);
}

SYNCLESS_API std::vector<at::Tensor> read_checkpoint(const std::string& metric, std::string_view description,
                                                     const std::string& key, const c10::IValue& entry) {
  const std::string context = metric + ": the archive's entry " + in_quotes(key);
  TORCH_CHECK_VALUE(entry.isTensor() && entry.toTensor().scalar_type() == at::kByte, context,
                    " is not a syncless checkpoint");
  const at::Tensor bytes = read_on_host(entry.toTensor()).contiguous();
  const char* next = bytes_of(bytes).data();
  const auto read = [&](void* into, size_t count) { std::memcpy(into, std::exchange(next, next + count), count); };
  return CheckpointReader(context, bytes.nbytes(), read).read(description);
}

}  // namespace syncless::detail
