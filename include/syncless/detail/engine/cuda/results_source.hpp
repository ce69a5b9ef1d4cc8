// Prints the kernel that ends a `forward`. It runs after the update has added to the batch row.
#pragma once

#include <set>

#include "syncless/detail/engine/cuda/launch.hpp"
#include "syncless/detail/engine/cuda/print_steps.hpp"
#include "syncless/detail/engine/cuda/reductions_source.hpp"
#include "syncless/detail/engine/kernel.hpp"

namespace syncless::detail::cuda {

/// The argument of the kernel.
struct ResultsArguments {
  double* state;
  double* batch;
  double* results;
  void* counters;  // Two of 32 bits, which are 0 between launches.
  int64_t end_of_sums;
  int64_t end_of_minima;
  int64_t end_of_maxima;
};

inline constexpr std::string_view kBatchRowSource = R"cuda(
struct Arguments {
  double *state, *batch, *results;
  unsigned* counters;
  i64 end_of_sums, end_of_minima, end_of_maxima;
};

__device__ double sum_apart(const double* field, double first, double count, double stride) {
  double sum = 0;
  for (int i = 0; i < int(count); ++i) sum += field[int(first) + i * int(stride)];
  return sum;
}

// The update has counted itself in the state, so that slot of the batch row stays 0.
__device__ void move_batch_to_state(const Arguments& a, int first, int step) {
  for (i64 i = first; i < a.end_of_maxima; i += step) {
    const double x = a.state[i], y = a.batch[i];
    a.state[i] = i < a.end_of_sums ? x + y : i < a.end_of_minima ? fmin(x, y) : fmax(x, y);
    a.batch[i] = i < a.end_of_sums ? 0 : i < a.end_of_minima ? infinity() : -infinity();
  }
}
)cuda";

/// This source expects `find_results`.
inline constexpr std::string_view kResultsGridSource = R"cuda(
// One block does both jobs in turn. Several blocks take tickets as they start: the first half finds the results, and
// the second half waits for that before it empties the row. So a block waits only for blocks that are already running.
// Each block adds 1 to both counters, which then wrap to 0.
extern "C" __global__ void __launch_bounds__(kThreads) update(const Arguments a) {
  __shared__ unsigned ticket;
  const bool is_alone = gridDim.x == 1;
  if (threadIdx.x == 0) ticket = is_alone ? 0 : atomicInc(&a.counters[0], gridDim.x - 1);
  __syncthreads();
  const unsigned half = (gridDim.x + 1) / 2;
  const int first = ticket % half * kThreads + threadIdx.x, step = half * kThreads;
  if (ticket < half) find_results(a, first, step);
  __syncthreads();
  if (!is_alone && threadIdx.x == 0) {
    while (ticket >= half && atomicAdd(&a.counters[1], 0u) < half) continue;
    __threadfence();
    atomicInc(&a.counters[1], gridDim.x - 1);
  }
  __syncthreads();
  if (is_alone || ticket >= half) move_batch_to_state(a, first, step);
}
)cuda";

/// Returns the size of the grid for a row of this many values. It is 1 or even.
inline int64_t blocks_for_results(int64_t values, int64_t resident_blocks) {
  constexpr int64_t kValuesPerBlock = 16 * kThreads;
  const int64_t half = std::min(values / kValuesPerBlock, resident_blocks / 2);
  return half < 2 ? 1 : 2 * half;
}

class ResultsPrinter {
 public:
  explicit ResultsPrinter(const ResultsProgram& program) : steps_(program.steps) {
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
    for (const auto& [step, count, first, stride] : program.outputs) {
      print_loop(join("int c = first; c < ", count, "; c += step"), step,
                 join("a.results[", first, " + c * ", stride, "] = ", name_of(step)));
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

  /// Every block finds the whole sum.
  void print_sum_over_classes(int i) {
    const auto [op, classes, operands] = steps_[i];
    text_ += join("  Sum r", i, ";\n");
    print_loop(join("int c = threadIdx.x; c < ", classes, "; c += kThreads"), operands[0],
               join("r", i, ".add(", name_of(operands[0]), ")"));
    text_ += statement(i, join("merge_threads<kThreads>(r", i, ".finished()).get()"));
  }

  /// Prints a loop that computes a term for each class, and then runs `use`.
  void print_loop(const std::string& range, int term, const std::string& use) {
    text_ += join("  for (", range, ") {\n");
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

inline std::string results_source(const ResultsProgram& program) {
  return join("using real = double;\nconstexpr int kThreads = ", kThreads, ";\nconstexpr bool kHasFewSums = false;\n",
              kReductionsSource, kBatchRowSource,
              "__device__ void find_results(const Arguments& a, int first, int step) {\n",
              ResultsPrinter(program).text(), "}\n", kResultsGridSource);
}

}  // namespace syncless::detail::cuda
