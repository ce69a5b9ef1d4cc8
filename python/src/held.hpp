// The C++ object behind a Python metric, and the rule for calling into it.
#pragma once

#include <pybind11/functional.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>
#include <torch/csrc/Exceptions.h>
#include <torch/csrc/utils/pybind.h>

#include <mutex>
#include <syncless/registry.hpp>
#include <variant>

namespace syncless::python {

namespace py = pybind11;

/// Holds any metric, collection or wrapper, and gives all its results by name.
using Any = TypedMetric<Results, AnyMetric>;

/// Gives access to the metric inside a wrapper that has a history.
template <class Wrapper>
struct Opened : Wrapper {
  using Wrapper::Wrapper;
  Any& base() { return *this; }
};

/// A mutex that a copy of its owner does not share.
struct OwnMutex : std::recursive_mutex {
  OwnMutex() = default;
  OwnMutex(const OwnMutex& /*other*/) {}
};

/// Runs `call` without the GIL, and while no other thread uses the owners. Python code may take the GIL inside it, so
/// no thread may wait for an owner while it has the GIL.
template <class Call, class... Owners>
auto exclusively(Call call, Owners&... owners) {
  const py::gil_scoped_release others_may_run;
  [[maybe_unused]] const std::scoped_lock lock(owners.mutex...);
  return call();
}

/// A metric of any class.
struct Held {
  /// A metric that takes its inputs by name, and is only used to put them in order.
  using Names = std::variant<std::monostate, NamedMeans, MultitaskWrapper>;

  explicit Held(const AnyMetric& made, Names by_name = {})
      : class_name(made.class_name()),
        metric(Any(std::in_place, made)),
        names(std::move(by_name)),
        arguments(made.argument_names()) {
    if (names.index() == 1) arguments = {"values", "weight"};
    if (names.index() == 2) arguments = {"task_preds", "task_targets", "third", "fourth"};
  }

  /// Returns the metric that updates go to.
  Any& base() {
    if (Any* const plain = std::get_if<0>(&metric)) return *plain;
    return metric.index() == 1 ? std::get<1>(metric).base() : std::get<2>(metric).base();
  }

  /// Returns the metric for a call that would lose a history.
  Any& plain(std::string_view caller) {
    TORCH_CHECK_TYPE(metric.index() == 0, caller, ": metric must not be a MinMaxMetric or MetricTracker, got one of ",
                     class_name, ". Those keep a history, so they cannot be wrapped, merged or reduced");
    return base();
  }

  std::string class_name;
  std::variant<Any, Opened<MinMaxMetric<Any>>, Opened<MetricTracker<Any>>> metric;
  Names names;
  std::vector<std::string> arguments;  ///< These are the keywords of `update`.
  std::optional<Any> spare = {};       ///< It scores single batches, if the metric has no `forward` for them.
  /// The number of elements of an update that was quick, or -1.
  int64_t quick_size = -1;
  OwnMutex mutex;
};

/// Turns libtorch's errors and warnings in a function into Python's.
inline constexpr auto translated = [](auto function) { return torch::wrap_pybind_function(std::move(function)); };

void bind_metrics(py::module_& module);
void bind_updates(py::class_<Held>& metric);
void bind_tools(py::module_& module);

}  // namespace syncless::python

/// Converts between `Results` and a dict.
template <>
struct pybind11::detail::type_caster<syncless::Results> {
  PYBIND11_TYPE_CASTER(syncless::Results, const_name("dict[str, Tensor]"));

  bool load(handle source, bool /*convert*/) {
    if (!isinstance<dict>(source)) return false;
    value = syncless::Results(list(source.attr("items")()).cast<std::vector<syncless::Results::Entry>>());
    return true;
  }

  static handle cast(const syncless::Results& results, return_value_policy /*policy*/, handle /*parent*/) {
    dict all;
    for (const auto& [name, tensor] : results) all[str(name)] = tensor;
    return all.release();
  }
};
