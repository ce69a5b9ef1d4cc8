// Chooses a kernel's shape, grid and arguments for a batch. Needs neither a GPU nor CUDA's headers.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "syncless/engine/layout.hpp"
#include "syncless/engine/program.hpp"
#include "syncless/engine/state_layout.hpp"

namespace syncless::detail::cuda {

inline constexpr int kThreads = 256;
inline constexpr int kWarp = 32;

/// What a kernel's source depends on besides its program. Sizes, strides and alignment are arguments,
/// and ranks are rounded up, so that a changing batch seldom compiles anything.
struct Shape {
  int rank;
  int group;  // threads that share a position

  bool operator==(const Shape&) const = default;
};

inline Shape shape_for(const Program& program, const Layout& layout) {
  constexpr int64_t kClassesForBlock = 4096;  // from here on, every thread of a block has four packs to load
  const int rank = std::max(2, static_cast<int>(std::bit_ceil(layout.sizes.size())));
  const bool shares_rows = program.class_dim && program.groups == 1 && layout.classes >= kWarp;
  if (!shares_rows || layout.operands[layout.leader].class_stride != 1) return {rank, 1};
  return {rank, layout.classes < kClassesForBlock ? kWarp : kThreads};
}

/// Positions per pack: 16 bytes of the narrowest values, within what registers hold.
inline int pack_size(const Program& program) {
  if (program.rows) return 4;
  int size = 1;
  for (const Source& source : program.sources) {
    if (!source.is_uniform() && !source.is_output) size = std::max(size, c10::elementSize(source.dtype) <= 2 ? 8 : 4);
  }
  return size;
}

inline int64_t packed_positions(const Program& program, const Layout& layout) {
  const int64_t pack = pack_size(program);
  if (layout.sizes.size() > 1 && layout.sizes[0] % pack != 0) return 0;
  for (size_t s = 0; s < program.sources.size(); ++s) {
    if (program.sources[s].is_uniform() || program.sources[s].is_output) continue;
    const Operand& operand = layout.operands[s];
    const int64_t alignment = std::min<int64_t>(16, pack * operand.element_size);
    const auto is_aligned = [&](int64_t stride) { return stride * operand.element_size % alignment == 0; };
    if (operand.strides[0] != 1 || reinterpret_cast<uintptr_t>(operand.data) % alignment != 0) return 0;
    if (!std::all_of(operand.strides.begin() + 1, operand.strides.end(), is_aligned)) return 0;
    if (program.sources[s].form == Source::Form::rows && !is_aligned(operand.class_stride)) return 0;
  }
  return layout.positions / pack * pack;
}

struct Launch {
  /// Indices of the leading words of the kernel's `Arguments`.
  enum Word : uint8_t { kState, kScratch, kCounters };

  /// `resident_blocks` is how many blocks the device runs at once.
  void plan(const Program& program, const Layout& layout, Shape shape, int64_t resident_blocks) {
    const int64_t packed =
        shape.group == 1 && !program.reads_elements_of_rows() ? packed_positions(program, layout) : 0;
    // A single block needs no merge across blocks, so small element-wise batches stay in one.
    const int64_t turns = program.class_dim && program.groups == 1 ? 1 : 4;
    const int64_t per_block = int64_t{kThreads} / shape.group * (packed > 0 ? pack_size(program) : 1) * turns;
    const int64_t wanted = std::min((layout.positions + per_block - 1) / per_block, resident_blocks);
    // A block counts in 32 bits.
    const int64_t needed = (layout.positions * layout.classes >> 31) + 1;
    blocks = std::min(std::max(wanted, needed), std::max<int64_t>(1, kMaxBlocks / program.groups)) * program.groups;

    words.assign({0, 0, 0, layout.positions, packed, layout.classes});
    append_padded(layout.sizes, shape.rank, 1);
    first_source_ = words.size();
    source_words_ = 2 + shape.rank;
    for (size_t s = 0; s < program.sources.size(); ++s) {
      const Operand& operand = layout.operands[s];
      const bool is_number = program.sources[s].form == Source::Form::number;
      words.push_back(is_number ? std::bit_cast<int64_t>(operand.number) : reinterpret_cast<int64_t>(operand.data));
      words.push_back(operand.class_stride);
      append_padded(operand.strides, shape.rank, 0);
    }
  }

  /// The index of the word that holds a source's address or number.
  size_t word_of_source(size_t source) const { return first_source_ + source * source_words_; }

  int64_t blocks = 0;
  std::vector<int64_t> words;

 private:
  void append_padded(c10::ArrayRef<int64_t> values, size_t size, int64_t padding) {
    words.insert(words.end(), values.begin(), values.end());
    words.insert(words.end(), size - values.size(), padding);
  }

  size_t first_source_ = 0;
  size_t source_words_ = 0;
};

}  // namespace syncless::detail::cuda
