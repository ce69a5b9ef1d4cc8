#include "syncless/detail/engine/files.hpp"
#include "syncless/io/checkpoint.hpp"
#include "syncless/io/detail/stored_members.hpp"

namespace syncless::detail {

inline Checkpoint checkpoint_of(Saved saved) {
  return {std::move(saved.description), std::move(saved.tensors),
          saved.plain == nullptr ? std::vector<StoredMember>() : stored_members(saved.plain->impl().metric_layout())};
}

inline Checkpoint read_checkpoint(const std::string& metric, std::optional<std::string_view> description,
                                  const CheckpointSource& source) {
  if (const auto* const path = std::get_if<std::filesystem::path>(&source)) {
    FileReader file(metric, *path);
    const auto read = [&](void* into, size_t count) { file.read(into, count); };
    return CheckpointReader(c10::str(metric, ": ", *path), file.size(), read).read(description);
  }
  const auto& [key, entry] = std::get<ArchiveEntry>(source);
  const std::string context = metric + ": the archive's entry " + in_quotes(key);
  TORCH_CHECK_VALUE(entry.isTensor() && entry.toTensor().scalar_type() == at::kByte, context,
                    " is not a syncless checkpoint");
  const at::Tensor bytes = read_on_host(entry.toTensor()).contiguous();
  const char* next = bytes_of(bytes).data();
  const auto read = [&](void* into, size_t count) { std::memcpy(into, std::exchange(next, next + count), count); };
  return CheckpointReader(context, bytes.nbytes(), read).read(description);
}

SYNCLESS_API void write_checkpoint(const std::string& metric, Saved saved, const std::filesystem::path& path) {
  write_atomically(metric, path, CheckpointWriter(checkpoint_of(std::move(saved))).pieces());
}

SYNCLESS_API at::Tensor checkpoint_bytes(Saved saved) {
  const PlainMode plain;
  const CheckpointWriter writer(checkpoint_of(std::move(saved)));
  size_t size = 0;
  for (const std::string_view piece : writer.pieces()) size += piece.size();
  const at::Tensor bytes = at::empty({static_cast<int64_t>(size)}, at::kByte);
  auto* next = static_cast<char*>(bytes.mutable_data_ptr());
  for (const std::string_view piece : writer.pieces()) next = std::copy(piece.begin(), piece.end(), next);
  return bytes;
}

SYNCLESS_API std::vector<at::Tensor> read_tensors(const std::string& metric, std::string_view description,
                                                  const CheckpointSource& source) {
  return read_checkpoint(metric, description, source).tensors;
}

SYNCLESS_API LoadedMembers load_members(MetricCollection& collection, const CheckpointSource& source) {
  return load_stored_members(collection, read_checkpoint(collection.class_name(), std::nullopt, source));
}

}  // namespace syncless::detail
