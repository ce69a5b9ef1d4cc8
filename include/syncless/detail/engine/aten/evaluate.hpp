// Computes a program's steps as whole tensors, with ATen operations that never wait.
#pragma once

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/pad.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/where.h>

#include "syncless/core/input.hpp"
#include "syncless/detail/engine/program.hpp"

namespace syncless::detail::aten {

inline at::Tensor is_index(const at::Tensor& x, const at::Tensor& count) {
  return x.ge(0).logical_and(x.lt(count)).logical_and(x.floor().eq(x));
}

class Evaluation {
 public:
  /// Computes all steps. `tables` holds the program's tables of constants, already on the device.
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
      if (source.form == leading && input.dim() > static_cast<int64_t>(shape_.size())) shape_ = input.sizes().vec();
      if (source.form == Source::Form::images) tensor = padded(tensor);
      if (source.form == Source::Form::rows) classes_ = tensor.size(*program.class_dim);
    }
    for (size_t s = 0; s < sources_.size(); ++s) {
      const Source::Form form = program.sources[s].form;
      if (program.sources[s].is_uniform()) continue;
      // To broadcast against rows of elements, a position's value becomes a row of length 1.
      const bool lacks_row = form == Source::Form::positions && form != leading;
      while (sources_[s].dim() + (lacks_row ? 1 : 0) < std::ssize(shape_)) sources_[s] = sources_[s].unsqueeze(-1);
      if (lacks_row) sources_[s] = sources_[s].unsqueeze(*program.class_dim);
    }
    if (program.rows && program.rows->nan_replacement) {
      at::Tensor& scores = sources_[program.rows->scores];
      scores = at::where(scores.isnan(), constant(*program.rows->nan_replacement), scores);
    }
    if (is_empty()) return;
    const std::vector<int> last_readers = program.last_readers();
    for (const Step& step : program.steps) {
      const int index = static_cast<int>(values_.size());
      values_.push_back(compute(step));
      for (const int operand : step.operands) {
        if (operand != kNone && last_readers[operand] == index) values_[operand].reset();
      }
    }
  }

  bool is_empty() const { return c10::multiply_integers(shape_) == 0; }

  /// Returns a step that a sink reads, as a float64 matrix with a row for each position or element, and with
  /// `Program::columns` columns.
  at::Tensor term(int step, bool for_each_element) const {
    std::vector<int64_t> shape = shape_;
    if (program_.reads_elements_of_rows() && !for_each_element) shape[*program_.class_dim] = 1;
    const at::Tensor all = values_[step].to(at::kDouble).expand(shape);
    return (program_.columns > 1 ? all.movedim(*program_.class_dim, -1) : all).reshape({-1, program_.columns});
  }

  void store(const Keep& keep) const { sources_[keep.output].copy_(values_[keep.term]); }

 private:
  at::Tensor constant(double value) const {
    return at::scalar_tensor(program_.wide ? value : static_cast<float>(value), real_);
  }

  /// Returns the planes of the images with their margins, and notes the shape of the positions.
  at::Tensor padded(const at::Tensor& images) {
    const WindowReader& window = *program_.window;
    const at::Tensor planes = images.flatten(0, -3).unsqueeze(1);
    line_length_ = window.line_length(images.size(-1));
    shape_ = {planes.size(0) * window.lines(images.size(-2)) * line_length_};
    return at::pad(planes, {window.left_margin(), window.left_margin(), window.top_margin(), window.top_margin()},
                   window.edge == WindowReader::Edge::reflect ? "reflect" : "constant");
  }

  at::Tensor pixels(const Step& step) const {
    const at::Tensor& planes = sources_[static_cast<size_t>(step.value)];
    const auto line = static_cast<int64_t>(program_.steps[step.operands[0]].value);
    return planes.narrow(2, line, planes.size(2) - 2 * program_.window->half_height).flatten();
  }

  at::Tensor class_indices(int64_t rank) const {
    std::vector<int64_t> along_classes(rank, 1);
    along_classes[*program_.class_dim] = classes_;
    return at::arange(classes_, real_).view(along_classes);
  }

  at::Tensor look_up(const at::Tensor& table, const at::Tensor& index) const {
    const at::Tensor inside = index.nan_to_num(0).clamp(0, table.numel() - 1).to(at::kLong);
    return table.index_select(0, inside.reshape(-1)).view(index.sizes());
  }

  int64_t dim() const { return *program_.class_dim; }
  const at::Tensor& scores() const { return sources_[program_.rows->scores]; }

  /// Returns each row's label as an index into `scores()`. A bad label reads as class 0.
  at::Tensor label() const {
    const at::Tensor& labels = sources_[program_.rows->labels];
    return at::where(is_index(labels, constant(static_cast<double>(classes_))), labels, 0)
        .to(at::kLong)
        .unsqueeze(dim());
  }

  at::Tensor rank_of(const at::Tensor& label) const {
    const at::Tensor score = scores().gather(dim(), label);
    const at::Tensor earlier = class_indices(scores().dim()).lt(label);
    return at::where(earlier, scores().ge(score), scores().gt(score)).sum(dim()).to(real_);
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
      case Op::pixel: return pixels(step);
      case Op::has_window:
        return (at::arange(shape_[0], real_.dtype(at::kLong)) % line_length_)
            .lt(line_length_ - 2 * program_.window->half_width);
      case Op::top_score: return scores().amax(dim());
      case Op::top_class: return scores().argmax(dim()).to(real_);
      case Op::exp_sum: return (scores() - scores().amax(dim(), true)).exp_().sum(dim(), false, at::kDouble).to(real_);
      case Op::label_score: return scores().gather(dim(), label()).squeeze(dim());
      case Op::label_rank: return rank_of(label());
      case Op::row_has_nan: return scores().isnan().any(dim());
      case Op::row_sum: return (b.defined() ? a * b : a).expand(shape_).sum(dim(), true, at::kDouble).to(real_);
      case Op::row_max: return at::where(a.isnan(), -kInfinity, a).expand(shape_).amax(dim(), true);
      case Op::row_any: return a.expand(shape_).any(dim(), true);
      case Op::lookup: return look_up(tables_[static_cast<size_t>(step.value)], a);
      case Op::ahead: return a.roll(-static_cast<int64_t>(step.value));
      case Op::bucket: return a.abs().to(at::kFloat).view(at::kInt).bitwise_right_shift(kBucketShift).to(real_);
      case Op::negate: return a.neg();
      case Op::abs: return a.abs();
      case Op::sqrt: return a.sqrt();
      case Op::exp: return a.exp();
      case Op::log: return a.log();
      case Op::log1p:  // ATen's log1p is wrong for subnormals, and in libtorch 2.5 it overflows.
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
      case Op::invert: return a.logical_not();
      case Op::multiply_add:
      case Op::lookup_add:
      case Op::polynomial:
      case Op::row_find:
      case Op::row_at:
      case Op::row_exp_sum:
      case Op::select_add: break;  // Only the CPU back end makes these.
    }
    TORCH_INTERNAL_ASSERT(false);
  }

  const Program& program_;
  Inputs inputs_;
  const std::vector<at::Tensor>& tables_;
  at::TensorOptions real_;
  std::vector<int64_t> shape_;  // the shape of the positions, or of the elements if formulas read them
  int64_t classes_ = 1;
  int64_t line_length_ = 0;  // with a window
  std::vector<at::Tensor> sources_;
  std::vector<at::Tensor> values_;
};

}  // namespace syncless::detail::aten
