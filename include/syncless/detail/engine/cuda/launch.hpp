// Chooses a kernel's shape, grid and arguments for a batch. This needs neither a GPU nor CUDA's headers.
#pragma once

#include "syncless/detail/engine/batch_layout.hpp"
#include "syncless/detail/engine/loop_plan.hpp"
#include "syncless/detail/engine/state_layout.hpp"

namespace syncless::detail::cuda {

inline constexpr int kThreads = 256;
inline constexpr int kWarp = 32;

/// Holds all that a kernel's source depends on besides its program. Sizes, strides and alignment are passed as
/// arguments, and ranks are rounded up, so that a changing batch seldom needs a new kernel.
struct Shape {
  int rank;
  int group = 1;            // the number of threads that share a position
  bool has_strides = true;  // If not, each source is one contiguous run, and its address is its only argument.

  bool operator==(const Shape&) const = default;
};

/// Returns how many columns a block keeps totals for.
inline int tile_of(const Program& program, Shape shape) { return program.columns > 1 ? shape.group : 1; }

/// Returns whether the kernel can split the rows that its formulas read among several blocks.
inline bool slices_formulas(const Program& program, Shape shape) { return !program.rows && shape.group == kThreads; }

inline int64_t shared_bytes_of_totals(const Program& program, int tile) {
  return int64_t{program.partials} * tile * (kThreads / kWarp) * sizeof(double);
}

/// Returns how many threads share a contiguous row.
inline int group_for(const Program& program, int64_t classes) {
  if (program.columns > 1) {
    // Eight columns of float32 fill a sector, which is the least that a GPU reads.
    auto tile = static_cast<int>(std::bit_ceil<uint64_t>(std::min<int64_t>(program.columns, kMostBlockColumns)));
    while (tile > 1 && shared_bytes_of_totals(program, tile) > 24 * 1024) tile /= 2;
    return tile;
  }
  return classes < 8 ? 1 : classes < 128 ? 4 : classes < 4096 ? kWarp : kThreads;
}

inline bool is_one_run(const Program& program, const BatchLayout& layout) {
  for (size_t s = 0; s < program.sources.size(); ++s) {
    if (!program.sources[s].is_uniform() && layout.operands[s].strides[0] != 1) return false;
  }
  return layout.sizes.size() == 1 && !program.class_dim;
}

inline Shape shape_for(const Program& program, const BatchLayout& layout) {
  // The many shifted views of a wide window go without strides, which would not fit the 4 KiB of arguments that all
  // drivers allow.
  if ((program.sources.size() > ProgramLimits::kSources || program.halo > 0) && is_one_run(program, layout))
    return {.rank = 1, .has_strides = false};
  const int rank = layout.given_rank <= 1 ? 1 : std::max(2, static_cast<int>(std::bit_ceil(layout.sizes.size())));
  const bool has_contiguous_rows = program.class_dim && layout.operands[layout.leader].class_stride == 1;
  return {rank, has_contiguous_rows ? group_for(program, layout.classes) : 1};
}

/// Returns how many adjacent positions a thread loads at once, as a pack. That is 16 bytes of the narrowest values,
/// unless the registers cannot hold so many.
inline int pack_size(const Program& program) {
  if (program.sink_registers() > 64 || program.halo > 0 || program.window) return 1;
  if (program.rows) return 4;
  int size = 1;
  int loaded = 0;
  for (const Source& source : program.sources) {
    if (source.is_uniform() || source.is_output) continue;
    size = std::max(size, c10::elementSize(source.dtype) <= 2 ? 8 : 4);
    ++loaded;
  }
  return loaded > 8 ? 1 : size;
}

/// Returns how many leading positions can be read in aligned packs.
inline int64_t packed_positions(const Program& program, const BatchLayout& layout) {
  const int64_t pack = pack_size(program);
  if (pack == 1 || program.reads_elements_of_rows()) return 0;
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

class Launch {
 public:
  /// These are the indices of the leading words of the kernel's `Arguments`.
  enum Word : uint8_t { kState, kUpdates, kScratch, kOfSlices, kOfBlocks, kStage, kStages };

  explicit Launch(const Program& program) {
    if (!program.reads_elements_of_rows()) return;
    const LoopPlan plan(program);
    slots_per_slice_ = std::max(1, plan.reductions_before(plan.loops.size()));
    for (const RowLoop& loop : plan.loops) stages_with_slices_ += loop.reductions.empty() ? 0 : 1;
  }

  /// Chooses the grid and fills in `words`. `resident_blocks` is how many blocks the device runs at once.
  void plan(const Program& program, const BatchLayout& layout, Shape shape, int64_t resident_blocks) {
    const int64_t packed = shape.group == 1 ? packed_positions(program, layout) : 0;
    const int tile = tile_of(program, shape);
    tiles_ = (program.columns + tile - 1) / tile;
    // A single block needs no merge across blocks, so small element-wise batches stay in one.
    const int64_t turns = program.class_dim && program.columns == 1 ? 1 : 4;
    const int64_t per_block = program.halo > 0
                                  ? kThreads - program.halo
                                  : int64_t{kThreads} / shape.group * (packed > 0 ? pack_size(program) : 1) * turns;
    const int64_t wanted = std::min((layout.positions + per_block - 1) / per_block, resident_blocks / tiles_);
    // A block counts in 32 bits, so it may take at most 2^31 elements.
    blocks_per_tile_ = std::max(wanted, (layout.positions * layout.classes / tiles_ >> 31) + 1);
    scratch_per_block_ = std::max<int64_t>(1, tiles_ * tile * program.partials);
    const int64_t slices = shape.group == kThreads ? slices_for(layout, resident_blocks) : 1;
    if (slices > 1) blocks_per_tile_ = slices * layout.positions;
    if (slices > 1 && program.rows) scratch_per_block_ = 1;  // Only the last block has totals.

    words.assign({0, 0, 0, 0, 0, 0, slices > 1 ? stages_with_slices_ : 1, layout.positions, packed, layout.classes,
                  slices, layout.height, layout.width});
    append_padded(layout.sizes, shape.rank, 1);
    first_source_ = words.size();
    source_words_ = shape.has_strides ? 2 + shape.rank : 1;
    for (size_t s = 0; s < program.sources.size(); ++s) {
      const Operand& operand = layout.operands[s];
      const bool is_number = operand.kind != Input::Kind::tensor;
      words.push_back(is_number ? std::bit_cast<int64_t>(operand.number) : reinterpret_cast<int64_t>(operand.data));
      if (!shape.has_strides) continue;
      words.push_back(program.sources[s].form == Source::Form::any_scalar ? form_of(operand) : operand.class_stride);
      append_padded(operand.strides, shape.rank, 0);
    }
  }

  /// Returns the index of the word that holds a source's address or number.
  size_t word_of_source(size_t source) const { return first_source_ + source * source_words_; }

  /// Returns the size of the grid. Unless a tile has only one block, each block needs room for its totals in the
  /// state's scratch memory.
  int64_t blocks(const StateLayout& state) const {
    const int64_t room = state.slots_of_blocks() / scratch_per_block_;
    return tiles_ * std::max<int64_t>(1, std::min(blocks_per_tile_, room));
  }

  std::vector<int64_t> words;

 private:
  /// Returns how many blocks share each row, so that a few long rows keep the whole GPU busy.
  int64_t slices_for(const BatchLayout& layout, int64_t resident_blocks) const {
    constexpr int64_t kShortestSlice = 4096;
    constexpr int64_t kShortestForStages = 4 * kShortestSlice;  // Shorter rows do not repay further launches.
    if (layout.positions == 0 || (stages_with_slices_ > 1 && layout.classes < kShortestForStages)) return 1;
    const int64_t blocks = std::min({int64_t{kThreads}, resident_blocks, kSliceSlots / slots_per_slice_});
    return std::max<int64_t>(1, std::min(layout.classes / kShortestSlice, blocks / layout.positions));
  }

  /// Returns the value of the kernel's `Operand::form`.
  static int64_t form_of(const Operand& operand) {
    if (operand.kind == Input::Kind::tensor) return static_cast<int64_t>(operand.dtype);
    return operand.kind == Input::Kind::number ? -1 : -2;
  }

  void append_padded(c10::ArrayRef<int64_t> values, size_t size, int64_t padding) {
    words.insert(words.end(), values.begin(), values.end());
    words.insert(words.end(), size - values.size(), padding);
  }

  int64_t slots_per_slice_ = 4;  // That is what the scan of a row of scores takes.
  int64_t stages_with_slices_ = 1;
  int64_t tiles_ = 1;
  int64_t blocks_per_tile_ = 1;
  int64_t scratch_per_block_ = 1;
  size_t first_source_ = 0;
  size_t source_words_ = 0;
};

}  // namespace syncless::detail::cuda
