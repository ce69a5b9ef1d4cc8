// Saves and loads the state of any metric, collection or wrapper. Both wait for the device.
#pragma once

#include <ATen/core/ivalue.h>

#include <filesystem>
#include <variant>

#include "syncless/core/metric_collection.hpp"

// These are only declared, so that a program without an archive need not compile their headers.
namespace torch::serialize {
class InputArchive;
class OutputArchive;
}  // namespace torch::serialize

namespace syncless {

/// The names of the members of a collection, sorted by what `load_matching` did with them.
struct LoadedMembers {
  std::vector<std::string> loaded;      ///< These have got their state from the checkpoint.
  std::vector<std::string> missing;     ///< These are only in the collection, or had other options when it was saved.
  std::vector<std::string> unexpected;  ///< These are in the checkpoint, and were not used.
};

namespace detail {

inline constexpr const char* kArchiveBytes = "syncless_checkpoint";

template <class T>
concept Storable = requires(const T& metric) {
  metric.description();
  metric.stored_tensors();
};

/// Holds what is saved of a metric.
struct Saved {
  template <Storable T>
  explicit Saved(const T& metric) : description(metric.description()), tensors(metric.stored_tensors()) {
    if constexpr (std::is_convertible_v<const T*, const AnyMetric*>) plain = &metric;
  }

  std::string description;
  std::vector<at::Tensor> tensors;
  const AnyMetric* plain = nullptr;  ///< It is null for a wrapper with a history.
};

/// An entry of a libtorch archive.
struct ArchiveEntry {
  template <class Archive>
  ArchiveEntry(const std::string& metric, Archive& archive, const std::string& name) : key(name) {
    TORCH_CHECK_VALUE(archive.try_read(key, value), metric, ": key must be one of ", c10::Join(", ", archive.keys()),
                      ", got \"", key, "\"");
    // Version 0.1.0 stored the bytes directly under the key.
    if (Archive inner; archive.try_read(key, inner)) inner.try_read(kArchiveBytes, value);
  }

  ArchiveEntry(std::string name, const at::Tensor& bytes) : key(std::move(name)), value(bytes) {}

  std::string key;
  c10::IValue value;
};

using CheckpointSource = std::variant<std::filesystem::path, ArchiveEntry>;

SYNCLESS_API void write_checkpoint(const std::string& metric, Saved saved, const std::filesystem::path& path);
SYNCLESS_API at::Tensor checkpoint_bytes(Saved saved);
SYNCLESS_API std::vector<at::Tensor> read_tensors(const std::string& metric, std::string_view description,
                                                  const CheckpointSource& source);
SYNCLESS_API LoadedMembers load_members(MetricCollection& collection, const CheckpointSource& source);

}  // namespace detail

/// Writes the state of a metric, collection or wrapper to a file. It waits for the device.
///
/// At every moment, `path` holds either the whole earlier file or the whole new one, so a crash cannot damage it.
///
///     sl::save(scores, "scores.ckpt");
///     sl::load(scores, "scores.ckpt");
template <detail::Storable T>
void save(const T& metric, const std::filesystem::path& path) {
  detail::write_checkpoint(metric.class_name(), detail::Saved(metric), path);
}

/// Replaces the state of a metric with that in a file, which must come from the same class with the same options.
///
/// The metric keeps its device and the address of its state. If this throws, as it does for a damaged file, the metric
/// also keeps its data.
template <detail::Storable T>
void load(T& metric, const std::filesystem::path& path) {
  metric.load_stored_tensors(detail::read_tensors(metric.class_name(), metric.description(), path));
}

/// Writes a copy of the state into a libtorch archive under `key`, which must not be in use. It waits for the device.
///
/// ```cpp
/// sl::MeanMetric loss, restored;
/// loss.update(2.0);
/// torch::serialize::OutputArchive output;
/// sl::save(loss, output, "loss");
/// std::stringstream bytes;
/// output.save_to(bytes);
///
/// torch::serialize::InputArchive input;
/// input.load_from(bytes);
/// sl::load(restored, input, "loss");
/// restored.compute();  // => 2
/// ```
template <detail::Storable T, std::same_as<torch::serialize::OutputArchive> Archive>
void save(const T& metric, Archive& archive, const std::string& key = "metric") {
  const at::Tensor bytes = detail::checkpoint_bytes(detail::Saved(metric));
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

/// Replaces the state of a metric with that under `key` in a libtorch archive, as `load` from a file does.
template <detail::Storable T, std::same_as<torch::serialize::InputArchive> Archive>
void load(T& metric, Archive& archive, const std::string& key = "metric") {
  const detail::ArchiveEntry entry(metric.class_name(), archive, key);
  metric.load_stored_tensors(detail::read_tensors(metric.class_name(), metric.description(), entry));
}

/// Loads a collection that may have gained or lost members since it was saved, and says which.
///
/// A member is loaded if the checkpoint has one with its name, class and options. The others start without data, unless
/// they share their state with one that is loaded, as a recall does with a precision. It throws if no member matches,
/// and the collection then keeps its data.
inline LoadedMembers load_matching(MetricCollection& collection, const std::filesystem::path& path) {
  return detail::load_members(collection, path);
}

/// Does the same with the entry `key` of a libtorch archive.
template <std::same_as<torch::serialize::InputArchive> Archive>
LoadedMembers load_matching(MetricCollection& collection, Archive& archive, const std::string& key = "metric") {
  return detail::load_members(collection, detail::ArchiveEntry(collection.class_name(), archive, key));
}

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/io/checkpoint.ipp")
