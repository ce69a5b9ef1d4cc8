// Where the elements of one call lie in memory, so that back ends read any strides in place.
#pragma once

#include <c10/util/SmallVector.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "syncless/engine/input.hpp"
#include "syncless/engine/program.hpp"

namespace syncless::detail {

struct Operand {
  const char* data = nullptr;
  double number = 0;
  int64_t element_size = 0;
  c10::SmallVector<int64_t, 6> strides;  // in elements, one per entry of `Layout::sizes`
};

/// Positions are numbered in the memory order of the largest source, with adjacent dimensions joined.
struct Layout {
  int64_t positions = 0;
  c10::SmallVector<int64_t, 6> sizes;  // innermost first, never empty
  std::vector<Operand> operands;       // one per source
  int64_t classes = 1;
  int64_t class_stride = 0;

  /// The shapes have been checked to agree.
  void bind(const Program& program, Inputs inputs) {
    operands.resize(program.sources.size());
    sizes.clear();
    int shaped = kNone;
    for (size_t s = 0; s < operands.size(); ++s) {
      const Source& source = program.sources[s];
      const Input& input = *inputs[source.input];
      operands[s].number = input.number();
      operands[s].strides.clear();
      if (!input.is_tensor()) continue;
      operands[s].data = static_cast<const char*>(input.tensor().const_data_ptr());
      operands[s].element_size = input.tensor().element_size();
      if (shaped == kNone && source.form == Source::Form::positions) shaped = static_cast<int>(s);
    }
    if (program.rows) {
      const at::Tensor& scores = inputs[program.sources[program.rows->scores].input]->tensor();
      classes = scores.size(program.rows->class_dim);
      class_stride = scores.stride(program.rows->class_dim);
    }
    positions = shaped == kNone ? 1 : inputs[program.sources[shaped].input]->tensor().numel();
    if (positions > 1) {
      join_dimensions(program, inputs, shaped);
    } else {
      sizes.push_back(1);
      for (Operand& operand : operands) operand.strides.push_back(1);
    }
  }

  /// The distance in elements from the operand's first position to this one.
  int64_t offset(const Operand& operand, int64_t position) const {
    int64_t total = 0;
    for (size_t d = 0; d + 1 < sizes.size(); ++d) {
      total += position % sizes[d] * operand.strides[d];
      position /= sizes[d];
    }
    return total + position * operand.strides.back();
  }

 private:
  void join_dimensions(const Program& program, Inputs inputs, int shaped) {
    const auto stride = [&](size_t s, int64_t dim) -> int64_t {
      const Source& source = program.sources[s];
      if (source.is_uniform()) return 0;
      const bool after_classes = source.form == Source::Form::scores && dim >= program.rows->class_dim;
      return inputs[source.input]->tensor().strides()[dim + (after_classes ? 1 : 0)];
    };
    const at::IntArrayRef shape = inputs[program.sources[shaped].input]->sizes();
    c10::SmallVector<int64_t, 6> order;
    for (auto dim = static_cast<int64_t>(shape.size()) - 1; dim >= 0; --dim) {
      if (shape[dim] > 1) order.push_back(dim);
    }
    const size_t leader = program.rows ? program.rows->scores : shaped;
    // As unsigned, the stride 0 of an expanded dimension comes last.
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
