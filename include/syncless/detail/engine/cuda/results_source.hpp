// Prints the kernel that ends a `forward`. It runs in one block, after the update has added to the batch row.
#pragma once

#include <set>

#include "syncless/detail/engine/cuda/launch.hpp"
#include "syncless/detail/engine/cuda/print_steps.hpp"
#include "syncless/detail/engine/cuda/reductions_source.hpp"

namespace syncless::detail::cuda {

/// The argument of the kernel.
struct ResultsArguments {
  double* state;
  double* batch;
  double* results;
  int64_t end_of_sums;
  int64_t end_of_minima;
  int64_t end_of_maxima;
};

inline constexpr std::string_view kBatchRowSource = R"cuda(
struct Arguments {
  double *state, *batch, *results;
  i64 end_of_sums, end_of_minima, end_of_maxima;
};

__device__ double sum_apart(const double* field, double first, double count, double stride) {
  double sum = 0;
  for (int i = 0; i < int(count); ++i) sum += field[int(first) + i * int(stride)];
  return sum;
}

// The update has counted itself in the state, so that slot of the batch row stays 0.
__device__ void move_batch_to_state(const Arguments& a) {
  __syncthreads();
  for (i64 i = threadIdx.x; i < a.end_of_maxima; i += kThreads) {
    const double x = a.state[i], y = a.batch[i];
    a.state[i] = i < a.end_of_sums ? x + y : i < a.end_of_minima ? fmin(x, y) : fmax(x, y);
    a.batch[i] = i < a.end_of_sums ? 0 : i < a.end_of_minima ? infinity() : -infinity();
  }
}
)cuda";

class ResultsPrinter {
 public:
  explicit ResultsPrinter(const Program& program) : steps_(program.steps) {
    for (int i = 0; i < std::ssize(steps_); ++i) {
      const auto [op, value, operands] = steps_[i];
      const auto varies = [&](int operand) { return is_by_class_.contains(operand); };
      if (op == Op::row_sum) {
        print_sum_over_classes(i);
      } else if (op == Op::class_index || std::ranges::any_of(operands, varies)) {
        is_by_class_.insert(i);
      } else {
        print(i);
      }
    }
    for (const Bins& result : program.bins) {
      print_loop(result.rows, result.weight,
                 join("a.results[", result.slot, " + c * ", result.columns, "] = ", name_of(result.weight)));
    }
  }

  const std::string& text() const { return text_; }

 private:
  void print(int i) {
    const auto [op, value, operands] = steps_[i];
    text_ += statement(i, op != Op::input ? expression(steps_[i], "double")
                                          : join("sum_apart(a.batch + ", value, ", ", name_of(operands[0]), ", ",
                                                 name_of(operands[1]), ", ", name_of(operands[2]), ")"));
  }

  void print_sum_over_classes(int i) {
    const auto [op, classes, operands] = steps_[i];
    text_ += join("  Sum r", i, ";\n");
    print_loop(static_cast<int64_t>(classes), operands[0], join("r", i, ".add(", name_of(operands[0]), ")"));
    text_ += statement(i, join("merge_threads<kThreads>(r", i, ".finished()).get()"));
  }

  /// Prints a loop that computes a term for each class, and then runs `use`.
  void print_loop(int64_t classes, int term, const std::string& use) {
    text_ += join("  for (int c = threadIdx.x; c < ", classes, "; c += kThreads) {\n");
    std::set<int> printed;
    print_for_class(term, printed);
    text_ += join("  ", use, ";\n  }\n");
  }

  /// Prints a step that varies with the class, after those of its operands that also do.
  void print_for_class(int i, std::set<int>& printed) {
    if (!is_by_class_.contains(i) || !printed.insert(i).second) return;
    for (const int operand : steps_[i].operands) print_for_class(operand, printed);
    print(i);
  }

  const std::vector<Step>& steps_;
  std::set<int> is_by_class_;
  std::string text_;
};

inline std::string results_source(const Program& program) {
  return join("using real = double;\nconstexpr int kThreads = ", kThreads, ";\nconstexpr bool kHasFewSums = false;\n",
              kReductionsSource, kBatchRowSource,
              "extern \"C\" __global__ void __launch_bounds__(kThreads) update(const Arguments a) {\n",
              ResultsPrinter(program).text(), "  move_batch_to_state(a);\n}\n");
}

}  // namespace syncless::detail::cuda
