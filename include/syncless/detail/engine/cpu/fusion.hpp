// Fuses common sequences of steps into one, because on the CPU each step costs a loop over a tile.
#pragma once

#include "syncless/detail/engine/loop_plan.hpp"

namespace syncless::detail::cpu {

/// Fuses into a sum or a count the last steps of its term: one of the forms of `TermForm`, and a choice between that
/// and 0.
inline void absorb_last_steps(const Program& program, Total& total) {
  auto& [term, second, mask] = total.terms;
  if (total.merge() != Merge::sum) return;
  mask = program.mask_of(term);
  if (mask != kNone) term = program.steps[term].operands[1];
  const auto take = [&](TermForm form, const Step& step) {
    total.form = form;
    term = step.operands[0];
    second = step.operands[1];
  };
  const Step& last = program.steps[term];
  const auto [a, b, c] = last.operands;
  if (last.op == Op::multiply || last.op == Op::both) take(TermForm::product, last);
  if (last.op == Op::unless) take(TermForm::unless, last);
  if (a == kNone || program.steps[a].op != Op::subtract) return;
  if (last.op == Op::abs) take(TermForm::absolute_difference, program.steps[a]);
  if (last.op == Op::multiply && a == b) take(TermForm::squared_difference, program.steps[a]);
}

/// Fuses into an addition an operand that is a product, or a choice between a term and 0.
inline void absorb_operand(const Program& program, Step& step) {
  for (int side = 0; side < 2 && step.op == Op::add; ++side) {
    const Step& inner = program.steps[step.operands[side]];
    const bool chooses = program.mask_of(step.operands[side]) != kNone;
    if (!chooses && inner.op != Op::multiply) continue;
    step = {chooses ? Op::select_add : Op::multiply_add,
            0,
            {inner.operands[0], inner.operands[1], step.operands[1 - side]}};
  }
}

/// Fuses the steps with which `ThresholdSearch` compares a value with its nearest threshold.
inline void absorb_lookup(const Program& program, Step& step) {
  const auto [mask, one, index] = step.operands;
  if (step.op != Op::select_add || !program.is_one(one)) return;
  const Step& test = program.steps[mask];
  if (test.op != Op::less_equal || program.steps[index].op != Op::floor) return;
  const Step& entry = program.steps[test.operands[0]];
  if (entry.op == Op::lookup && entry.operands[0] == index)
    step = {Op::lookup_add, entry.value, {program.steps[index].operands[0], test.operands[1], kNone}};
}

inline void absorb_subtraction(const Program& program, Step& step) {
  if (step.op == Op::exp && program.steps[step.operands[0]].op == Op::subtract)
    step.operands = program.steps[step.operands[0]].operands;
}

/// Fuses the steps of Horner's rule. The steps before this one must have been fused already.
inline void absorb_polynomial(Program& fused, Step& step) {
  const auto [earlier, x, coefficient] = step.operands;
  if (step.op != Op::multiply_add || fused.steps[coefficient].op != Op::constant) return;
  const Step& start = fused.steps[earlier];
  const bool continues = start.op == Op::polynomial && start.operands[0] == x;
  if (!continues && start.op != Op::constant) return;
  auto table = continues ? *fused.tables[static_cast<size_t>(start.value)] : std::vector{start.value};
  table.push_back(fused.steps[coefficient].value);
  step = {Op::polynomial, static_cast<double>(fused.tables.size()), {x, kNone, kNone}};
  fused.tables.push_back(std::make_shared<const std::vector<double>>(std::move(table)));
}

/// Fuses the search for the first index of a row that holds a value, and the reading of a row at an index.
inline void absorb_search(const Program& program, std::span<const Level> levels, Step& step) {
  if ((step.op != Op::row_max && step.op != Op::row_sum) || step.operands[1] != kNone) return;
  const Step& choice = program.steps[step.operands[0]];
  if (choice.op != Op::select || program.steps[choice.operands[0]].op != Op::equal) return;
  const auto [mask, chosen, otherwise] = choice.operands;
  const auto [searched, sought, none] = program.steps[mask].operands;
  if (levels[sought] == Level::element) return;
  const auto is_index = [&](int i) { return program.steps[i].op == Op::class_index; };
  if (step.op == Op::row_sum && is_index(searched) && levels[chosen] == Level::element &&
      program.mask_of(step.operands[0]) != kNone)
    step = {Op::row_at, 0, {chosen, sought, kNone}};
  if (step.op == Op::row_max && levels[searched] == Level::element && program.steps[chosen].op == Op::negate &&
      is_index(program.steps[chosen].operands[0]) && program.is_constant(otherwise, -kInfinity))
    step = {Op::row_find, 0, {searched, sought, kNone}};
}

/// Fuses the denominator of a softmax, unless something else needs its terms.
inline void absorb_exp_sum(const Program& program, std::span<const Level> levels, Step& step) {
  const auto [term, factor, none] = step.operands;
  if (step.op != Op::row_sum || factor != kNone || program.steps[term].op != Op::exp) return;
  const Step& difference = program.steps[program.steps[term].operands[0]];
  if (difference.op != Op::subtract || levels[term] != Level::element) return;
  const Step& top = program.steps[difference.operands[1]];
  const auto reads_term = [&](const Step& other) { return std::ranges::count(other.operands, term) > 0; };
  if (top.op == Op::row_max && top.operands[0] == difference.operands[0] &&
      std::ranges::count_if(program.steps, reads_term) == 1)
    step = {Op::row_exp_sum, 0, difference.operands};
}

/// Fuses into the sum of a row a difference that is its term, one factor of its term, or both.
inline void absorb_difference(const Program& program, std::span<const Level> levels, Step& step) {
  const auto is_difference = [&](int i) {
    return i != kNone && program.steps[i].op == Op::subtract && levels[program.steps[i].operands[0]] == Level::element;
  };
  auto [term, factor, none] = step.operands;
  if (step.op != Op::row_sum) return;
  if (!is_difference(term)) std::swap(term, factor);
  if (!is_difference(term)) return;
  const auto [a, b, c] = program.steps[term].operands;
  step = {Op::row_sum, term == factor ? 2.0 : 1.0, {a, term == factor ? kNone : factor, b}};
}

inline Program with_fused_steps(const Program& program) {
  const std::vector<Level> levels = LoopPlan(program).levels;
  Program fused = program;
  for (Step& step : fused.steps) {
    absorb_operand(program, step);
    absorb_lookup(program, step);
    absorb_subtraction(program, step);
    absorb_polynomial(fused, step);
    absorb_search(program, levels, step);
    absorb_exp_sum(program, levels, step);
    absorb_difference(program, levels, step);
  }
  for (Total& total : fused.totals) {
    if (program.columns == 1) absorb_last_steps(program, total);
  }
  return fused;
}

}  // namespace syncless::detail::cpu
