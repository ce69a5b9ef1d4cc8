// Runs each check in a process of its own, since a fault makes its process fail. The parent never uses CUDA.
#pragma once

#include <functional>
#include <string>

/// How a process ended.
struct Outcome {
  bool succeeded;
  std::string output;  ///< All that it printed.
};

/// Runs `action` in a forked child. The child fails if `action` throws, or a `CHECK` in it does not hold.
Outcome run_in_child(const std::function<void()>& action);

/// Checks that `action` succeeds without a word from the simulator.
void check_passes(const std::function<void()>& action);

/// Checks that `action` fails with the fault `message` when its mistake is planted, and passes when it is not.
void check_fault(const std::string& message, const std::function<void(bool is_planted)>& action);
