// Finds the sample that a metric's error or warning is about. Metrics know only in which update it came.
#pragma once

#include "command/metrics.hpp"

namespace syncless::command {

/// Collects libtorch's warnings on this thread while it exists.
class Warnings : c10::WarningHandler {
 public:
  std::vector<std::string> messages;

 private:
  void process(const c10::Warning& warning) override { messages.push_back(warning.msg()); }

  c10::WarningUtils::WarningHandlerGuard guard_{this};
};

/// The batch of one update, which has been read again.
struct Replay {
  Batch batch;
  /// Names the file, line and column of one argument of one sample.
  std::function<std::string(size_t argument, int64_t sample)> where;
};

/// Returns a metric's message with the place and the value of the first bad sample. Any other message is unchanged.
/// `replay` gets the number of an update, from 1.
std::string with_place(const std::string& message, const Metrics& metrics, c10::function_ref<Replay(int64_t)> replay);

}  // namespace syncless::command
