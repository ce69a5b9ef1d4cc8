// Describes where the inputs of one update lie in memory, so that back ends can read any strides in place.
#pragma once

#include "syncless/core/input.hpp"
#include "syncless/detail/engine/program.hpp"

namespace syncless::detail {

/// The address, dtype and strides that one source has in one update.
struct Operand {
  const char* data = nullptr;
  const char* storage_end = nullptr;
  double number = 0;
  Input::Kind kind = Input::Kind::absent;
  c10::ScalarType dtype = c10::kDouble;
  int64_t element_size = 0;
  int64_t numel = 0;
  int64_t class_stride = 0;
  c10::SmallVector<int64_t, 6> strides;  // in elements, one per entry of `BatchLayout::sizes`
};

/// The layout of all sources. Positions are numbered in the memory order of the largest source, and dimensions that are
/// adjacent in memory are joined.
struct BatchLayout {
  int64_t positions = 0;
  c10::SmallVector<int64_t, 6> sizes;  // innermost first, never empty
  std::vector<Operand> operands;       // one per source
  int64_t classes = 1;
  int64_t height = 0;  // This and `width` are those of the images that a window reads.
  int64_t width = 0;
  int64_t given_rank = 0;  // the number of dimensions of the positions, before any are joined
  int leader = kNone;      // the first source with rows, or else with positions

  /// Takes the layout from the inputs, whose shapes the caller has already checked.
  void bind(const Program& program, Inputs inputs) {
    operands.resize(program.sources.size());
    leader = kNone;
    const Source::Form leading = program.class_dim ? Source::Form::rows : Source::Form::positions;
    for (size_t s = 0; s < operands.size(); ++s) {
      const Source& source = program.sources[s];
      const Input& input = *inputs[source.input];
      Operand& operand = operands[s];
      operand.number = input.number();
      operand.kind = input.kind();
      operand.dtype = input.dtype();
      operand.strides.clear();
      if (!input.is_tensor()) continue;
      const at::Tensor& tensor = input.tensor();
      operand.data = static_cast<const char*>(tensor.const_data_ptr());
      operand.element_size = tensor.element_size();
      operand.numel = tensor.numel();
      operand.storage_end = static_cast<const char*>(tensor.storage().data()) + tensor.storage().nbytes();
      if (source.form == Source::Form::rows) {
        operand.class_stride = tensor.stride(*program.class_dim);
        classes = tensor.size(*program.class_dim);
      }
      if (leader != kNone || source.form != leading) continue;
      leader = static_cast<int>(s);
      given_rank = input.dim() - (program.class_dim ? 1 : 0);
    }
    if (program.window) return lay_out_windows(program, inputs);
    positions = leader == kNone ? 1 : operands[leader].numel;
    if (classes > 1) positions /= classes;
    sizes.clear();
    if (positions > 1) {
      join_dimensions(program, inputs);
    } else {
      sizes.push_back(1);
      for (Operand& operand : operands) operand.strides.push_back(1);
    }
  }

  const char* address(const Operand& operand, int64_t position, int64_t column = 0) const {
    return operand.data + (offset(operand, position) + column * operand.class_stride) * operand.element_size;
  }

  /// Returns the distance in elements from the operand's first position to this one.
  int64_t offset(const Operand& operand, int64_t position) const {
    int64_t total = 0;
    for (size_t d = 0; d + 1 < sizes.size(); ++d) {
      total += position % sizes[d] * operand.strides[d];
      position /= sizes[d];
    }
    return total + position * operand.strides.back();
  }

 private:
  void lay_out_windows(const Program& program, Inputs inputs) {
    const Source& source = *std::ranges::find(program.sources, Source::Form::images, &Source::form);
    const at::Tensor& images = inputs[source.input]->tensor();
    height = images.size(-2);
    width = images.size(-1);
    positions = images.numel() / (height * width) * program.window->lines(height) * program.window->line_length(width);
    sizes.assign(1, std::max<int64_t>(1, positions));
    for (size_t s = 0; s < operands.size(); ++s) operands[s].strides.push_back(program.sources[s].is_uniform() ? 0 : 1);
  }

  void join_dimensions(const Program& program, Inputs inputs) {
    const auto stride = [&](size_t s, int64_t dim) -> int64_t {
      const Source& source = program.sources[s];
      if (source.is_uniform()) return 0;
      const bool after_classes = source.form == Source::Form::rows && dim >= *program.class_dim;
      const at::IntArrayRef strides = inputs[source.input]->tensor().strides();
      dim += after_classes ? 1 : 0;
      return dim < std::ssize(strides) ? strides[dim] : 0;
    };
    c10::SmallVector<int64_t, 6> shape(inputs[program.sources[leader].input]->sizes());
    if (program.class_dim) shape.erase(shape.begin() + *program.class_dim);
    c10::SmallVector<int64_t, 6> order;
    for (auto dim = static_cast<int64_t>(shape.size()) - 1; dim >= 0; --dim) {
      if (shape[dim] > 1) order.push_back(dim);
    }
    // Subtracting 1 as an unsigned number sorts the stride 0 of an expanded dimension last.
    const auto rank = [&](int64_t dim) { return static_cast<uint64_t>(stride(leader, dim) - 1); };
    for (auto* next = order.begin(); next != order.end(); ++next) {
      const auto is_inner = [&](int64_t a, int64_t b) { return rank(a) < rank(b); };
      std::rotate(std::upper_bound(order.begin(), next, *next, is_inner), next, next + 1);
    }
    for (const int64_t dim : order) {
      bool continues = !sizes.empty();
      for (size_t s = 0; continues && s < operands.size(); ++s) {
        continues = stride(s, dim) == operands[s].strides.back() * sizes.back();
      }
      if (continues) {
        sizes.back() *= shape[dim];
        continue;
      }
      sizes.push_back(shape[dim]);
      for (size_t s = 0; s < operands.size(); ++s) operands[s].strides.push_back(stride(s, dim));
    }
  }
};

}  // namespace syncless::detail
