// Writes and reads the checkpoint format, which docs/checkpoints.md describes. libtorch's archives are not
// used for it, because their reader checks no checksum and runs the code that it finds.
#pragma once

#include <functional>

#include "syncless/core/detail/settings.hpp"
#include "syncless/detail/engine/host_reads.hpp"
#include "syncless/detail/engine/plain_mode.hpp"

namespace syncless::detail {

static_assert(std::endian::native == std::endian::little, "checkpoints are little-endian");

inline constexpr std::string_view kCheckpointMagic = "SYNCLESS";
inline constexpr uint64_t kCheckpointVersion = 2;
/// A checkpoint stores only the element size of a tensor, which tells these dtypes apart.
inline constexpr std::array kStoredDtypes{at::kChar, at::kFloat, at::kDouble};

inline std::string_view bytes_of(const at::Tensor& tensor) {
  return {static_cast<const char*>(tensor.const_data_ptr()), tensor.nbytes()};
}

/// Says where a member of a collection has its state. stored_members.hpp gives the words their meaning.
struct StoredMember {
  std::string name;
  std::vector<uint64_t> words;
};

struct Checkpoint {
  std::string description;
  std::vector<at::Tensor> tensors;         // Each is flat and contiguous.
  std::vector<StoredMember> members = {};  // Only a collection has any, and none in version 1.
};

/// Gives the bytes of a checkpoint, in pieces that point into this object. Making one waits for the device.
class CheckpointWriter {
 public:
  explicit CheckpointWriter(Checkpoint checkpoint) : checkpoint_(std::move(checkpoint)) {
    words_.reserve(5 + 2 * (checkpoint_.tensors.size() + checkpoint_.members.size()));
    pieces_.push_back(kCheckpointMagic);
    add_word(kCheckpointVersion);
    add_word(checkpoint_.description.size());
    add(checkpoint_.description);
    add_word(checkpoint_.tensors.size());
    for (at::Tensor& tensor : checkpoint_.tensors) {
      tensor = read_on_host(tensor);
      add_word(tensor.element_size());
      add_word(tensor.numel());
      add(bytes_of(tensor));
    }
    add_word(checkpoint_.members.size());
    for (const auto& [name, words] : checkpoint_.members) {
      add_word(name.size());
      add(name);
      add_word(words.size());
      add({reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint64_t)});
    }
    add_word(sum_);
  }

  CheckpointWriter(const CheckpointWriter&) = delete;
  CheckpointWriter& operator=(const CheckpointWriter&) = delete;

  const std::vector<std::string_view>& pieces() const { return pieces_; }

 private:
  void add(std::string_view bytes) { sum_ = checksum(pieces_.emplace_back(bytes), sum_); }
  void add_word(uint64_t word) { add({reinterpret_cast<const char*>(&words_.emplace_back(word)), sizeof word}); }

  Checkpoint checkpoint_;
  std::vector<uint64_t> words_;  // It must never reallocate, because the pieces point into it.
  std::vector<std::string_view> pieces_;
  uint64_t sum_ = 0;
};

/// Reads and checks a checkpoint. It allocates only for bytes that exist, so a damaged length cannot exhaust memory.
class CheckpointReader {
 public:
  /// Each call of `read` gives the next bytes, of which there are `size` in all. Errors begin with `context`.
  CheckpointReader(std::string context, uint64_t size, std::function<void(void*, size_t)> read)
      : context_(std::move(context)), left_(size), read_(std::move(read)) {}

  /// If a description is given, it refuses the checkpoint of another metric before it allocates any tensor.
  Checkpoint read(std::optional<std::string_view> description) {
    const PlainMode plain;
    std::string magic(std::min<uint64_t>(left_, kCheckpointMagic.size()), '\0');
    take(magic.data(), magic.size());
    TORCH_CHECK_VALUE(kCheckpointMagic.starts_with(magic), context_, " is not a syncless checkpoint");
    sum_ = 0;
    const uint64_t version = word();
    TORCH_CHECK_VALUE(version >= 1 && version <= kCheckpointVersion, context_, " has format version ", version,
                      ", and this library reads versions 1 to ", kCheckpointVersion,
                      version > kCheckpointVersion ? ": it is newer, or damaged" : ": it is damaged");
    Checkpoint found{description ? expect_description(*description) : sequence<std::string>(), {}};
    for (uint64_t left = count_of(2 * sizeof(uint64_t)); left > 0; --left) found.tensors.push_back(tensor());
    for (uint64_t left = version == 1 ? 0 : count_of(2 * sizeof(uint64_t)); left > 0; --left)
      found.members.push_back({sequence<std::string>(), sequence<std::vector<uint64_t>>()});
    const uint64_t expected = sum_;
    TORCH_CHECK_VALUE(word() == expected, context_, " is damaged: its checksum is wrong");
    TORCH_CHECK_VALUE(left_ == 0, context_, " is damaged: ", left_, " bytes follow its end");
    return found;
  }

 private:
  std::string expect_description(std::string_view expected) {
    constexpr size_t kLongestLineShown = 256;
    std::string stored(std::min<uint64_t>(count_of(1), expected.size() + kLongestLineShown), '\0');
    take(stored.data(), stored.size());
    if (stored == expected) return stored;
    // A damaged description may have any bytes, and the error shows it.
    const auto is_control = [](unsigned char byte) { return byte < ' ' && byte != '\n'; };
    std::replace_if(stored.begin(), stored.end(), is_control, '?');
    const auto [ours, theirs] = first_difference(expected, stored);
    C10_THROW_ERROR(ValueError,
                    c10::str(context_, " must be undamaged and of the same metric, with ", ours, ", got ", theirs));
  }

  void expect_left(uint64_t count, uint64_t size) const {
    TORCH_CHECK_VALUE(count <= left_ / size, context_, " is cut short or damaged: it ends before its contents do");
  }

  void take(void* into, size_t bytes) {
    expect_left(bytes, 1);
    left_ -= bytes;
    char* const start = static_cast<char*>(into);
    sum_ = checksum({start, bytes}, sum_, [&](size_t first, size_t size) { read_(start + first, size); });
  }

  uint64_t word() {
    uint64_t value = 0;
    take(&value, sizeof value);
    return value;
  }

  /// Reads the number of the things that follow, each of at least `size` bytes.
  uint64_t count_of(uint64_t size) {
    const uint64_t count = word();
    expect_left(count, size);
    return count;
  }

  template <class Sequence>
  Sequence sequence() {
    constexpr size_t kSize = sizeof(typename Sequence::value_type);
    Sequence items(count_of(kSize), 0);
    take(items.data(), items.size() * kSize);
    return items;
  }

  at::Tensor tensor() {
    const uint64_t size = word();
    const auto* const dtype = std::find_if(kStoredDtypes.begin(), kStoredDtypes.end(),
                                           [=](at::ScalarType type) { return c10::elementSize(type) == size; });
    TORCH_CHECK_VALUE(dtype != kStoredDtypes.end(), context_, " is damaged: it has elements of ", size, " bytes");
    at::Tensor values = at::empty({static_cast<int64_t>(count_of(size))}, *dtype);
    take(values.mutable_data_ptr(), values.nbytes());
    return values;
  }

  std::string context_;
  uint64_t left_;
  std::function<void(void*, size_t)> read_;
  uint64_t sum_ = 0;
};

}  // namespace syncless::detail
