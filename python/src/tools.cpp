// Binds the timer, the logger and the counter of waits.
#include <iostream>
#include <syncless/logging/logger.hpp>

#include "held.hpp"

namespace syncless::python {
namespace {

struct HeldLogger {
  Logger& open() {
    TORCH_CHECK(logger, "Logger: a call needs an open logger, got one after close()");
    return *logger;
  }

  std::optional<Logger> logger;
  OwnMutex mutex = {};
};

/// Lets the logger take a snapshot that was made while the GIL was held.
struct Snapshot {
  Pending<Results> compute_async() const { return pending; }
  void reset() const {}

  Pending<Results> pending;
};

/// Makes a method of a function that takes the open logger, and then arguments of the types `Arguments`.
template <class... Arguments, class Function>
auto on_logger(Function function) {
  return translated([function](HeldLogger& held, const Arguments&... arguments) {
    exclusively([&] { function(held.open(), arguments...); }, held);
  });
}

void bind_logger(py::module_& module) {
  using Path = std::filesystem::path;
  const auto log = [](Logger& logger, const auto&... arguments) { logger.log(arguments...); };
  py::class_<LogOptions>(module, "LogOptions").def(py::init<std::string, std::string, bool>());
  py::class_<HeldLogger>(module, "Logger")
      .def_static("open", translated([](bool terminal, const Path& json_lines, const Path& csv, const Path& tensorboard,
                                        std::optional<int64_t> rank, int64_t max_pending) {
                    const LoggerOptions options{
                        terminal ? &std::cout : nullptr, json_lines, csv, tensorboard, rank, max_pending};
                    return exclusively([&] { return HeldLogger{Logger(options)}; });
                  }))
      .def("log_metric", translated([](HeldLogger& held, int64_t step, Held& source, const LogOptions& options) {
             exclusively([&] { std::visit([&](auto& m) { held.open().log(step, m, options); }, source.metric); }, held,
                         source);
           }))
      .def("log_pending", on_logger<int64_t, Pending<Results>, LogOptions>(
                              [](Logger& logger, int64_t step, const Pending<Results>& pending,
                                 const LogOptions& options) { logger.log(step, Snapshot{pending}, options); }))
      .def("log_results", on_logger<int64_t, Results, LogOptions>(log))
      .def("log_tensor", on_logger<int64_t, std::string, at::Tensor>(log))
      .def("log_text", on_logger<int64_t, std::string, std::string_view>(log))
      .def("flush", on_logger([](Logger& logger) { logger.flush(); }))
      .def("close", translated([](HeldLogger& held) { exclusively([&] { held.logger.reset(); }, held); }));
}

}  // namespace

void bind_tools(py::module_& module) {
  bind_logger(module);
  // No call of a timer waits, so each keeps the GIL, which lets only one thread use the timer at a time.
  py::class_<TimedScope>(module, "TimedScope")
      .def("__enter__", [](const py::object& scope) { return scope; })
      .def("__exit__", translated([](TimedScope& scope, py::handle error, py::handle, py::handle) {
             error.is_none() ? void(scope.stop()) : scope.cancel();
           }));
  py::class_<Timer>(module, "Timer")
      .def_static("make", translated([](int64_t warmup, std::optional<at::Device> on) { return Timer({warmup, on}); }))
      .def("scope", translated([](Timer& timer) { return timer.scope(); }), py::keep_alive<0, 1>())
      .def("compute_async", translated([](Timer& timer) { return timer.compute_async(); }))
      .def("reset_results", translated([](Timer& timer) { timer.reset_results(); }))
      .def("reset", translated([](Timer& timer) { timer.reset(); }));
  py::class_<SyncCounter>(module, "SyncCounter")
      .def(py::init([](std::optional<bool> host_tensors) { return new SyncCounter({host_tensors}); }))
      .def("operations", &SyncCounter::operations)
      .def("summary", &SyncCounter::summary);
}

}  // namespace syncless::python
