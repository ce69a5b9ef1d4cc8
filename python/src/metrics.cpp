// Makes metrics, collections and wrappers, and binds every call on them but the updates.
#include <syncless/distributed/reduce.hpp>
#include <syncless/io/checkpoint.hpp>

#include "held.hpp"
#include "syncless/registry/detail/read_options.hpp"

namespace syncless::python {
namespace {

using Operands = const std::vector<Held*>&;
using Strings = const std::vector<std::string>&;

Metric copy_of(Held* operand, std::string_view wrapper) {
  return exclusively([&] { return Metric(std::in_place, operand->plain(wrapper)); }, *operand);
}

/// Holds a wrapper, which takes its inputs by name if what it wraps does.
Held around(Held* base, const AnyMetric& wrapper) {
  const auto hold = [&] {
    return Held(wrapper, wrapper.argument_names() == base->base().argument_names() ? base->names : Held::Names());
  };
  return exclusively(hold, *base);
}

template <class Wrapper, class... Options>
Held with_history(Held* base, std::string_view name, const Options&... options) {
  Held held = around(base, copy_of(base, name));
  held.metric.emplace<Opened<Wrapper>>(Any(held.base()), options...);
  return held;
}

/// Each of these functions takes the metrics that it builds on, and then its options.
void bind_makers(py::module_& module) {
  const auto def = [&](const char* name, auto make) { module.def(name, translated(make)); };
  def("metric",
      [](Operands, const std::string& name, const OptionMap& given) { return Held(make_metric(name, given)); });
  def("wrapper", [](Operands base, const std::string& name, const OptionMap& given) {
    return around(base[0], make_wrapper(name, copy_of(base[0], name), given));
  });
  def("named_means", [](Operands, const std::string& name, const OptionMap& given) {
    const NamedMeans means(detail::read_options<NamedMeans::Options>(name, given, {}));
    return Held(means, means);
  });
  def("collection", [](Operands members, Strings names, const std::string& prefix, const std::string& postfix) {
    MetricCollection all({prefix, postfix});
    for (size_t i = 0; i < members.size(); ++i) all.add(names.at(i), copy_of(members[i], "MetricCollection"));
    return members.empty() ? Held(all) : around(members[0], all);
  });
  def("multitask", [](Operands members, Strings names, const std::string& prefix, const std::string& postfix) {
    std::vector<MultitaskWrapper::Task> tasks;
    tasks.reserve(members.size());
    for (Held* const member : members) tasks.emplace_back(names.at(tasks.size()), copy_of(member, "MultitaskWrapper"));
    const MultitaskWrapper all(tasks, {prefix, postfix});
    return Held(all, all);
  });
  def("composition", [](Operands given, const CompositionalMetric::Function& function) {
    std::vector<Metric> operands;
    operands.reserve(given.size());
    for (Held* const operand : given) operands.push_back(copy_of(operand, CompositionalMetric::kName));
    return around(given.at(0), CompositionalMetric(function, operands));
  });
  def("transformer", [](Operands base, const TensorFunction& preds, const TensorFunction& target) {
    return around(base[0], LambdaInputTransformer(copy_of(base[0], "LambdaInputTransformer"), {preds, target}));
  });
  def("min_max", [](Operands base) { return with_history<MinMaxMetric<Any>>(base[0], "MinMaxMetric"); });
  def("tracker", [](Operands base, const std::vector<bool>& maximize) {
    return with_history<MetricTracker<Any>>(base[0], "MetricTracker", MetricTrackerOptions{maximize});
  });
}

/// Makes a method of a function that takes the metric as its own class, and then arguments of the types `Arguments`.
template <class... Arguments, class Function>
auto on_metric(Function function) {
  return translated([function](Held& held, const Arguments&... arguments) {
    return exclusively([&] { return std::visit([&](auto& m) { return function(m, arguments...); }, held.metric); },
                       held);
  });
}

/// Makes a method of a function that takes the `Held` itself.
template <class... Arguments, class Function>
auto on_held(Function function) {
  return translated([function](Held& held, const Arguments&... arguments) {
    return exclusively([&] { return function(held, arguments...); }, held);
  });
}

}  // namespace

void bind_metrics(py::module_& module) {
  using Path = std::filesystem::path;
  py::class_<Held> metric(module, "Metric");
  bind_makers(module);
  bind_updates(metric);
  metric.def_property_readonly("class_name", [](const Held& held) { return held.class_name; })
      .def("compute", on_metric([](auto& m) { return m.compute(); }))
      .def("compute_async", on_metric([](auto& m) { return m.compute_async(); }))
      .def("compute_on_device", on_metric([](auto& m) { return m.compute_on_device(); }))
      .def("reset", on_metric([](auto& m) { m.reset(); }))
      .def("reserve", on_metric<int64_t>([](auto& m, int64_t samples) { m.reserve(samples); }))
      .def("device", on_metric([](auto& m) { return m.device(); }))
      .def("backend", on_metric([](auto& m) { return m.backend(); }))
      .def("save", on_metric<Path>([](auto& m, const Path& path) { save(m, path); }))
      .def("load", on_metric<Path>([](auto& m, const Path& path) { load(m, path); }))
      .def("to_bytes", on_metric([](auto& m) { return detail::checkpoint_bytes(detail::Saved(m)); }))
      .def("from_bytes", on_metric<at::Tensor>([](auto& m, const at::Tensor& bytes) {
             const detail::ArchiveEntry entry("_extra_state", bytes);
             m.load_stored_tensors(detail::read_tensors(m.class_name(), m.description(), entry));
           }))
      .def("to", on_held<at::Device>([](Held& held, at::Device device) {
             std::visit([&](auto& m) { m.to(device); }, held.metric);
             held.spare.reset();
             held.quick_size = -1;
           }))
      .def("copy", on_held([](Held& held) { return held; }))
      .def("holds_data", on_held([](Held& held) { return held.base().holds_data(); }))
      .def("signature", on_held([](Held& held) { return detail::text::signature_of(held.base(), 0); }))
      .def("merge", translated([](Held& held, Held& other) {
             exclusively([&] { held.base().merge(other.plain("merge")); }, held, other);
           }))
      .def("reduce", on_held<c10::intrusive_ptr<c10d::ProcessGroup>>([](Held& held, const auto& group) {
             held.plain("reduce") = reduce(held.plain("reduce"), group);
           }))
      .def("reset_all", on_held([](Held& held) {
             held.metric.index() == 1 ? std::get<1>(held.metric).reset_all() : std::get<2>(held.metric).reset_all();
           }))
      .def("increment", on_held([](Held& held) { std::get<2>(held.metric).increment(); }))
      .def("n_steps", on_held([](Held& held) { return std::get<2>(held.metric).n_steps(); }))
      .def("compute_all", on_held([](Held& held) { return std::get<2>(held.metric).compute_all(); }))
      .def("best_metric", on_held<std::string>([](Held& held, const std::string& name) {
             const auto [value, step] = std::get<2>(held.metric).best_metric(name);
             return std::pair(value, step);
           }));
  py::class_<Pending<Results>>(module, "Pending")
      .def("ready", translated([](const Pending<Results>& pending) { return pending.ready(); }))
      .def("get",
           translated([](const Pending<Results>& pending) { return exclusively([&] { return pending.get(); }); }));
}

}  // namespace syncless::python
