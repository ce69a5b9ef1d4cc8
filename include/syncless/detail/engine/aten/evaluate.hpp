// Computes a program's steps as whole tensors, with ATen operations that never wait.
#pragma once

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/where.h>

#include <cstdint>
#include <vector>

#include "syncless/core/input.hpp"
#include "syncless/detail/engine/program.hpp"

namespace syncless::detail::aten {

inline at::Tensor is_index(const at::Tensor& x, const at::Tensor& count) {
  return x.ge(0).logical_and(x.lt(count)).logical_and(x.floor().eq(x));
}

class Evaluation {
 public:
  /// `tables` are the program's, on the device.
  Evaluation(const Program& program, Inputs inputs, at::Device device, const std::vector<at::Tensor>& tables)
      : program_(program),
        inputs_(inputs),
        tables_(tables),
        real_(at::TensorOptions(device).dtype(program.wide ? at::kDouble : at::kFloat)) {
    const Source::Form leading = program.reads_elements_of_rows() ? Source::Form::rows : Source::Form::positions;
    for (const Source& source : program.sources) {
      const Input& input = *inputs[source.input];
      at::Tensor& tensor =
          sources_.emplace_back(input.is_tensor() ? input.tensor().detach() : constant(input.number()));
      if (source.form == Source::Form::any_scalar) tensor = tensor.squeeze();
      if (!source.is_output) tensor = tensor.to(real_);
      if (source.form == leading && input.dim() > static_cast<int64_t>(shape_.size())) shape_ = input.sizes();
      if (source.form == Source::Form::rows) classes_ = tensor.size(*program.class_dim);
      // Beside rows of elements, a position's value is a row of one.
      if (source.form == Source::Form::positions && source.form != leading)
        tensor = tensor.unsqueeze(*program.class_dim);
    }
    if (program.rows && program.rows->nan_replacement) {
      at::Tensor& scores = sources_[program.rows->scores];
      scores = at::where(scores.isnan(), constant(*program.rows->nan_replacement), scores);
    }
    if (is_empty()) return;
    const std::vector<int> last_readers = program.last_readers();
    for (const Step& step : program.steps) {
      const int index = static_cast<int>(values_.size());
      values_.push_back(is_row_fact(step.op) ? row_fact(step.op) : compute(step));
      for (const int operand : step.operands) {
        if (operand != kNone && last_readers[operand] == index) values_[operand].reset();
      }
    }
  }

  bool is_empty() const { return c10::multiply_integers(shape_) == 0; }

  /// The value of a step that a sink reads, in float64: a row for each position or element, a column for each group.
  at::Tensor term(int step, bool for_each_element) const {
    std::vector<int64_t> shape = shape_.vec();
    if (program_.reads_elements_of_rows() && !for_each_element) shape[*program_.class_dim] = 1;
    const at::Tensor all = values_[step].to(at::kDouble).expand(shape);
    return (program_.groups > 1 ? all.movedim(*program_.class_dim, -1) : all).reshape({-1, program_.groups});
  }

  void store(const Keep& keep) const { sources_[keep.output].copy_(values_[keep.term]); }

 private:
  at::Tensor constant(double value) const {
    return at::scalar_tensor(program_.wide ? value : static_cast<float>(value), real_);
  }

  at::Tensor class_indices(int64_t rank) const {
    std::vector<int64_t> along_classes(rank, 1);
    along_classes[*program_.class_dim] = classes_;
    return at::arange(classes_, real_).view(along_classes);
  }

  at::Tensor reduce_rows(Op op, const at::Tensor& x) const {
    const int64_t dim = *program_.class_dim;
    if (op == Op::row_sum) return x.expand(shape_).sum(dim, true, at::kDouble).to(real_);
    if (op == Op::row_any) return x.expand(shape_).any(dim, true);
    return at::where(x.isnan(), -kInfinity, x).expand(shape_).amax(dim, true);
  }

  at::Tensor look_up(const at::Tensor& table, const at::Tensor& index) const {
    const at::Tensor inside = index.nan_to_num(0).clamp(0, table.numel() - 1).to(at::kLong);
    return table.index_select(0, inside.reshape(-1)).view(index.sizes());
  }

  at::Tensor row_fact(Op op) const {
    const int64_t dim = *program_.class_dim;
    const at::Tensor& scores = sources_[program_.rows->scores];
    if (op == Op::top_score) return scores.amax(dim);
    if (op == Op::top_class) return scores.argmax(dim).to(real_);
    if (op == Op::row_has_nan) return scores.isnan().any(dim);
    if (op == Op::exp_sum) return (scores - scores.amax(dim, true)).exp_().sum(dim, false, at::kDouble).to(real_);

    const at::Tensor& labels = sources_[program_.rows->labels];
    const at::Tensor valid = is_index(labels, constant(static_cast<double>(classes_)));
    const at::Tensor label = at::where(valid, labels, 0).to(at::kLong).unsqueeze(dim);
    const at::Tensor score = scores.gather(dim, label);
    if (op == Op::label_score) return score.squeeze(dim);
    const at::Tensor earlier = class_indices(scores.dim()).lt(label);
    return at::where(earlier, scores.ge(score), scores.gt(score)).sum(dim).to(real_);
  }

  at::Tensor compute(const Step& step) const {
    const auto operand = [&](int i) { return step.operands[i] == kNone ? at::Tensor() : values_[step.operands[i]]; };
    const at::Tensor a = operand(0);
    const at::Tensor b = operand(1);
    switch (step.op) {
      case Op::constant: return constant(step.value);
      case Op::always:
      case Op::never: return at::scalar_tensor(step.op == Op::always, real_.dtype(at::kBool));
      case Op::input: return sources_[static_cast<size_t>(step.value)];
      case Op::is_given:
        return at::scalar_tensor(!inputs_[program_.sources[static_cast<size_t>(step.value)].input]->is_absent(),
                                 real_.dtype(at::kBool));
      case Op::class_index: return class_indices(static_cast<int64_t>(shape_.size()));
      case Op::class_count: return constant(static_cast<double>(classes_));
      case Op::row_sum:
      case Op::row_max:
      case Op::row_any: return reduce_rows(step.op, b.defined() ? a * b : a);
      case Op::lookup: return look_up(tables_[static_cast<size_t>(step.value)], a);
      case Op::bucket: return a.abs().to(at::kFloat).view(at::kInt).bitwise_right_shift(kBucketShift).to(real_);
      case Op::negate: return a.neg();
      case Op::abs: return a.abs();
      case Op::sqrt: return a.sqrt();
      case Op::exp: return a.exp();
      case Op::log: return a.log();
      case Op::log1p:  // ATen's is off for subnormals, and in libtorch 2.5 it overflows
        return at::where(a.abs().lt(1e-30), a, at::where(a.gt(1e30), a.log(), a.log1p()));
      case Op::floor: return a.floor();
      case Op::add: return a.add(b);
      case Op::subtract: return a.sub(b);
      case Op::multiply: return a.mul(b);
      case Op::divide: return a.div(b);
      case Op::pow: return a.pow(b);
      case Op::minimum: return a.minimum(b);
      case Op::maximum: return a.maximum(b);
      case Op::select: return at::where(a, b, operand(2));
      case Op::less: return a.lt(b);
      case Op::less_equal: return a.le(b);
      case Op::equal: return a.eq(b);
      case Op::either_nan: return a.isnan().logical_or(b.isnan());
      case Op::not_index: return is_index(a, b).logical_not();
      case Op::outside: return a.lt(b).logical_or(a.gt(operand(2)));
      case Op::unless: return a.logical_and(b.logical_not());
      case Op::both: return a.logical_and(b);
      case Op::either: return a.logical_or(b);
      default: return a.logical_not();
    }
  }

  const Program& program_;
  Inputs inputs_;
  const std::vector<at::Tensor>& tables_;
  at::TensorOptions real_;
  at::IntArrayRef shape_;  // of the positions, or of the elements if formulas read them
  int64_t classes_ = 1;
  std::vector<at::Tensor> sources_;
  std::vector<at::Tensor> values_;
};

}  // namespace syncless::detail::aten
