// Saves and loads the state of any metric, collection or wrapper. Both wait for the device.
#pragma once

#include <ATen/core/ivalue.h>

#include <algorithm>
#include <concepts>
#include <cstring>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "syncless/detail/engine/files.hpp"
#include "syncless/detail/engine/plain_mode.hpp"
#include "syncless/io/checkpoint_format.hpp"

// Only programs that have an archive pay for its header.
namespace torch::serialize {
class InputArchive;
class OutputArchive;
}  // namespace torch::serialize

namespace syncless {
namespace detail {

inline constexpr const char* kArchiveBytes = "syncless_checkpoint";

template <class T>
concept Storable = requires(const T& metric) {
  metric.description();
  metric.stored_tensors();
};

template <Storable T>
void load_checkpoint(T& metric, const std::string& source, uint64_t size, std::function<void(void*, size_t)> read) {
  const PlainMode plain;
  CheckpointReader reader(metric.class_name() + ": " + source, size, std::move(read));
  metric.load_stored_tensors(reader.read(metric.description()));
}

}  // namespace detail

/// At every moment `path` holds the earlier file or the new one, whole.
template <detail::Storable T>
void save(const T& metric, const std::filesystem::path& path) {
  const detail::CheckpointWriter writer({metric.description(), metric.stored_tensors()});
  detail::write_atomically(metric.class_name(), path, writer.pieces());
}

/// The metric has the class and options of the one saved, and keeps its device and the address of its state. If this
/// throws, it also keeps its data.
template <detail::Storable T>
void load(T& metric, const std::filesystem::path& path) {
  detail::FileReader file(metric.class_name(), path);
  detail::load_checkpoint(metric, c10::str(path), file.size(),
                          [&](void* into, size_t bytes) { file.read(into, bytes); });
}

/// Writes a copy of the state into the archive under `key`, which must not be in use.
template <detail::Storable T, std::same_as<torch::serialize::OutputArchive> Archive>
void save(const T& metric, Archive& archive, const std::string& key = "metric") {
  const detail::PlainMode plain;
  const detail::CheckpointWriter writer({metric.description(), metric.stored_tensors()});
  size_t size = 0;
  for (const std::string_view piece : writer.pieces()) size += piece.size();
  const at::Tensor bytes = at::empty({static_cast<int64_t>(size)}, at::kByte);
  auto* next = static_cast<char*>(bytes.mutable_data_ptr());
  for (const std::string_view piece : writer.pieces()) next = std::copy(piece.begin(), piece.end(), next);
  // An archive cannot list its keys, and replaces a tensor silently. It does refuse to replace anything by an archive.
  Archive entry(archive.compilation_unit());
  entry.write(detail::kArchiveBytes, bytes, /*is_buffer=*/true);
  try {
    archive.write(key, entry);
  } catch (const c10::Error&) {
    TORCH_CHECK_VALUE(false, metric.class_name(), ": key must be new to the archive, got \"", key,
                      "\" again. Give each metric a key of its own");
  }
}

template <detail::Storable T, std::same_as<torch::serialize::InputArchive> Archive>
void load(T& metric, Archive& archive, const std::string& key = "metric") {
  const std::string source = "the archive's entry " + detail::in_quotes(key);
  c10::IValue entry;
  TORCH_CHECK_VALUE(archive.try_read(key, entry), metric.class_name(), ": key must be one of ",
                    c10::Join(", ", archive.keys()), ", got \"", key, "\"");
  // Version 0.1.0 stored the bytes directly under the key.
  if (Archive inner; archive.try_read(key, inner)) inner.try_read(detail::kArchiveBytes, entry);
  TORCH_CHECK_VALUE(entry.isTensor() && entry.toTensor().scalar_type() == at::kByte, metric.class_name(), ": ", source,
                    " is not a syncless checkpoint");
  const at::Tensor bytes = detail::read_on_host(entry.toTensor()).contiguous();
  const char* next = detail::bytes_of(bytes).data();
  detail::load_checkpoint(metric, source, bytes.nbytes(), [&](void* into, size_t count) {
    std::memcpy(into, std::exchange(next, next + count), count);
  });
}

}  // namespace syncless
