// Loops over each call on a collection.
#include <deque>
#include <syncless/distributed/reduce.hpp>
#include <syncless/io/checkpoint.hpp>

#include "held.hpp"
#include "module.hpp"

namespace sl = syncless;

namespace {

using Collection = sl::MetricCollection;

/// Copies a collection that the Python package made.
Collection copy_of(sl::python::Held& made) {
  Collection copy;
  static_cast<sl::AnyMetric&>(copy) = made.base();
  return copy;
}

/// A snapshot every 100 updates, with up to 8 of them pending.
Run logging(Collection& metrics, const Tensor& value) {
  return [&metrics, value](int64_t updates) {
    std::deque<sl::Pending<sl::Results>> pending;
    for (int64_t update = 1; update <= updates; ++update) {
      metrics.update(value);
      if (update % 100 == 0) pending.push_back(metrics.compute_async());
      if (pending.size() <= 8) continue;
      pending.front().get();
      pending.pop_front();
    }
  };
}

std::map<std::string, Run> calls_of(Collection& metrics, Tensors in, const std::string& path) {
  const Run update = updating(metrics, in);
  in.resize(3);
  return {{"update", update},
          {"forward", repeating([&metrics, in] { metrics.forward(in[0], in[1], in[2]); })},
          {"compute", repeating([&metrics] { metrics.compute(); })},
          {"compute_on_device", repeating([&metrics] { metrics.compute_on_device(); })},
          {"compute_async", repeating([&metrics] { metrics.compute_async(); })},
          {"compute_async + get", repeating([&metrics] { metrics.compute_async().get(); })},
          {"merge", repeating([all = metrics, other = metrics]() mutable {
             all.reset();
             all.merge(other);
           })},
          {"save", repeating([&metrics, path] { sl::save(metrics, path); })},
          {"load", repeating([&metrics, path] { sl::load(metrics, path); })},
          {"reset", repeating([&metrics] { metrics.reset(); })}};
}

/// A reset, and then each update so many times.
Run epochs(Collection& metrics, const std::vector<Tensors>& batches, int64_t times) {
  std::vector<Run> updates;
  updates.reserve(batches.size());
  for (const Tensors& batch : batches) updates.push_back(updating(metrics, batch));
  return repeating([&metrics, updates, times] {
    metrics.reset();
    for (const Run& update : updates) update(times);
  });
}

}  // namespace

// A `Run` refers to its collection, which Python must keep.
void bind_metrics(pybind11::module_& module) {
  pybind11::class_<Collection>(module, "Collection")
      .def(pybind11::init(&copy_of))
      .def("backend", [](const Collection& metrics) { return metrics.backend(); })
      .def("computes_on_device", [](const Collection& metrics) { return metrics.computes_on_device(); })
      .def("results", [](const Collection& metrics) { return values_of(metrics.compute()); })
      .def("computing", [](Collection& metrics) { return repeating([&metrics] { metrics.compute(); }); })
      .def("reducing",
           [](Collection& metrics, const c10::intrusive_ptr<c10d::ProcessGroup>& group) {
             return repeating([&metrics, group] {
               const pybind11::gil_scoped_release gloo_needs_this;
               sl::reduce(metrics, group).compute();
             });
           })
      .def("updating", updating)
      .def("logging", logging)
      .def("epochs", epochs)
      .def("calls", calls_of);
}
