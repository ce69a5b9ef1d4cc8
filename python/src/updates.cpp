// Turns Python's arguments into those of `update`, `prepare` and `forward`.
#include <torch/csrc/autograd/python_variable.h>

#include <chrono>
#include <syncless/detail/runtime/metric_impl.hpp>
#include <syncless/metrics/text/detail/string_inputs.hpp>

#include "held.hpp"

namespace syncless::python {
namespace {

enum class Action : uint8_t { update, prepare, forward };

py::object helper(const char* name) { return py::module_::import("syncless._inputs").attr(name); }

/// Python's own Unicode tables, so that the package needs no other library. Tokenizers call them without the GIL.
constexpr detail::text::Unicode kUnicode{
    [](int32_t code) { return static_cast<int32_t>(Py_UNICODE_TOLOWER(code)); },
    [](int32_t code) { return static_cast<int32_t>(Py_UNICODE_TOUPPER(code)); },
    [](int32_t code) {
      static const std::string all = (py::gil_scoped_acquire(), helper("categories")().cast<std::string>());
      return all.data() + 2 * code;
    },
    [](std::string_view text) { return py::gil_scoped_acquire(), helper("to_nfkc")(text).cast<std::string>(); }};

/// One call with its arguments.
class Call {
 public:
  Call(Held& held, Action action, std::span<PyObject* const> values, PyObject* keywords)
      : held_(held), action_(action) {
    const std::vector<std::string>& names = held.arguments;
    const size_t by_position = values.size();
    TORCH_CHECK(!names.empty(), name(), ": update needs a member, got none");
    TORCH_CHECK_VALUE(names.size() <= given_.size(), name(), ": update can take ", given_.size(),
                      " arguments, got a metric that needs (", c10::Join(", ", names), ")");
    TORCH_CHECK_TYPE(by_position <= names.size(), name(), ": update takes (", c10::Join(", ", names), "), got ",
                     by_position, " arguments");
    std::ranges::copy(values, given_.begin());
    const Py_ssize_t count = keywords == nullptr ? 0 : PyTuple_GET_SIZE(keywords);
    const bool takes_names = by_position == 0 && std::holds_alternative<NamedMeans>(held.names);
    for (Py_ssize_t i = 0; i < count; ++i) {
      const std::string_view keyword = view_of(PyTuple_GET_ITEM(keywords, i), 0);
      PyObject* const value = values.data()[by_position + i];
      if (takes_names && keyword != "weight") {
        means_.push_back({keyword, input_of(value, 0)});
        continue;
      }
      const size_t index = std::ranges::find(names, keyword) - names.begin();
      TORCH_CHECK_TYPE(index < names.size() && index >= by_position, name(), ": update takes (", c10::Join(", ", names),
                       "), got ", index < by_position ? "two values for " : "the keyword ", keyword);
      given_.at(index) = value;
    }
  }

  Results run() {
    if (held_.names.index() != 0) return with_names();
    if (!is_plain(given_[0])) {
      const py::object preds = converted(0);
      if (!THPVariable_Check(preds.ptr())) return with_structures(preds, converted(1));
      given_[0] = kept_.emplace_back(preds).ptr();
    }
    return with_inputs({input(0), input(1), input(2), input(3), input(4)});
  }

 private:
  static constexpr int64_t kLarge = 1 << 20;

  static bool is_plain(PyObject* value) {
    return value == nullptr || THPVariable_CheckExact(value) || PyFloat_Check(value) || PyLong_Check(value) ||
           value == Py_None || THPVariable_Check(value);
  }

  const std::string& name() const { return held_.class_name; }
  std::string place(size_t index) const { return name() + ": " + held_.arguments.at(index); }

  /// Returns an argument as a tensor, a string, a dict or a tuple.
  py::object converted(size_t index) const {
    const auto value = py::reinterpret_borrow<py::object>(given_[index] != nullptr ? given_[index] : Py_None);
    // The helper would take longer than scoring a sentence does.
    if (py::isinstance<py::str>(value)) return value;
    if (py::isinstance<py::list>(value) && py::len(value) > 0 && py::isinstance<py::str>(py::list(value)[0]))
      return py::tuple(value);
    return helper("converted")(value, place(index));
  }

  Input input(size_t index) { return given_[index] == nullptr ? Input() : input_of(given_[index], index); }

  [[gnu::always_inline]] Input input_of(py::handle value, size_t index) {
    if (value.is_none()) return {};
    if (THPVariable_CheckExact(value.ptr()) || !(PyFloat_Check(value.ptr()) || PyLong_Check(value.ptr())))
      return tensor_of(value, index);
    const double number = PyFloat_AsDouble(value.ptr());
    if (number == -1 && PyErr_Occurred() != nullptr) throw py::error_already_set();
    return number;
  }

  const at::Tensor& tensor_of(py::handle value, size_t index) {
    if (!THPVariable_CheckExact(value.ptr()) && !THPVariable_Check(value.ptr()))
      value = kept_.emplace_back(helper("as_tensor")(value, place(index)));
    const at::Tensor& tensor = THPVariable_Unpack(value.ptr());
    // The memory of such a subclass does not hold its values.
    TORCH_CHECK_TYPE(!tensor.key_set().has(c10::DispatchKey::Python), place(index), " must be a plain tensor, got a ",
                     Py_TYPE(value.ptr())->tp_name);
    size_ += tensor.is_cpu() ? tensor.numel() : kLarge;
    return tensor;
  }

  /// Runs an update on the metric. Releasing the GIL takes as long as a small one, so this keeps the GIL if an update
  /// of at least this size was quick.
  template <class Update>
  void without_gil_unless_quick(Update update) {
    if (action_ == Action::update && size_ < kLarge) {
      const std::unique_lock<std::recursive_mutex> lock(held_.mutex, std::try_to_lock);
      if (lock && size_ <= held_.quick_size) return update();
    }
    const auto timed = [&] {
      const auto start = std::chrono::steady_clock::now();
      update();
      const bool was_quick = std::chrono::steady_clock::now() - start < std::chrono::microseconds(50);
      if (!held_.base().device().is_cpu()) {
        held_.quick_size = -1;
      } else if (was_quick && action_ == Action::update && size_ < kLarge) {
        held_.quick_size = size_;
      }
    };
    exclusively(timed, held_);
  }

  /// `feed(metric, counts)` updates or prepares, and `forward(metric)` does so where a device can score the batch.
  template <class Feed, class Forward = std::nullptr_t>
  Results apply(Feed feed, Forward forward = nullptr) {
    Results results;
    without_gil_unless_quick([&] {
      Any& metric = held_.base();
      if (action_ != Action::forward) return feed(metric, action_ == Action::update);
      if constexpr (!std::is_null_pointer_v<Forward>) {
        if (metric.computes_on_device()) return void(results = forward(metric));
      }
      if (!held_.spare) held_.spare.emplace(metric.impl().spec());
      Any batch = *std::exchange(held_.spare, std::nullopt);
      feed(batch, true);
      TORCH_CHECK(metric.computes_on_device() || batch.device().is_cpu(), name(), ": forward would wait for ",
                  batch.device(), ", because this result needs the host; call update");
      results = metric.computes_on_device() ? batch.results_on_device() : batch.results();
      feed(metric, true);
      batch.reset();
      held_.spare = std::move(batch);
    });
    return results;
  }

  template <class Arrange>
  Results with_arranged(Arrange arrange) {
    return apply([&](Any& metric, bool counts) { metric.update_all(arrange(), counts); },
                 [&](Any& metric) { return metric.forward_all(arrange()); });
  }

  Results with_inputs(const std::array<Input, 5>& inputs) {
    const std::array all{&inputs[0], &inputs[1], &inputs[2], &inputs[3], &inputs[4]};
    return with_arranged([&] { return detail::Inputs(all).first(held_.arguments.size()); });
  }

  py::dict dict_of(py::handle value, size_t index) {
    TORCH_CHECK_TYPE(PyDict_Check(value.ptr()) || py::hasattr(value, "keys"), place(index), " must have a dict, got ",
                     Py_TYPE(value.ptr())->tp_name);
    return py::reinterpret_borrow<py::object>(value);
  }

  /// Appends the entries of an argument that is a dict, if it was given.
  void add_named(size_t index, auto& all) {
    if (given_[index] == nullptr || given_[index] == Py_None) return;
    for (const auto [key, value] : dict_of(given_[index], index))
      all.push_back({text_of(key, index), input_of(value, index)});
  }

  Results with_names() {
    if (auto* const means = std::get_if<NamedMeans>(&held_.names)) {
      add_named(0, means_);
      const Weight weight = input(1);
      return with_arranged([&] { return means->arrange(means_, weight); });
    }
    std::array<TaskInputs, 4> given;
    for (size_t i = 0; i < given.size(); ++i) add_named(i, given[i].values);
    const auto& tasks = std::get<MultitaskWrapper>(held_.names);
    return with_arranged([&] { return tasks.arrange({&given[0], &given[1], &given[2], &given[3]}); });
  }

  std::string_view view_of(PyObject* string, size_t index) const {
    Py_ssize_t size = 0;
    const char* const text = PyUnicode_AsUTF8AndSize(string, &size);
    TORCH_CHECK_VALUE(text != nullptr, place(index), " must be valid Unicode, got ", py::error_already_set().what());
    return {text, static_cast<size_t>(size)};
  }

  /// The view lasts as long as the call, even if another thread empties the container that the string came in.
  std::string_view text_of(py::handle value, size_t index) {
    TORCH_CHECK_TYPE(PyUnicode_Check(value.ptr()), place(index), " must have strings, got ",
                     Py_TYPE(value.ptr())->tp_name);
    return view_of(kept_.emplace_back(py::reinterpret_borrow<py::object>(value)).ptr(), index);
  }

  detail::text::StringLists strings_of(const py::tuple& samples, size_t index) {
    detail::text::StringLists all(std::span<const std::string_view>(), false);
    for (const py::handle sample : samples) {
      if (index == 0 || PyUnicode_Check(sample.ptr()) || !py::isinstance<py::sequence>(sample)) {
        all.strings.push_back(text_of(sample, index));
      } else {
        for (const py::handle reference : sample) all.strings.push_back(text_of(reference, index));
      }
      all.starts.push_back(all.strings.size());
    }
    return all;
  }

  /// Makes a tensor, or a struct of tensors from the keys of a dict that it knows.
  template <class T>
  T one_of(py::handle value, size_t index) {
    T made;
    if constexpr (std::is_same_v<T, at::Tensor>) {
      made = tensor_of(value, index);
    } else {
      const py::dict given = dict_of(value, index);
      made.for_each_option([&](std::string_view key, at::Tensor& member) {
        const py::handle found = PyDict_GetItem(given.ptr(), py::str(key).ptr());
        if (found && !found.is_none()) member = tensor_of(found, index);
      });
    }
    return made;
  }

  template <class T>
  std::vector<T> list_of(const py::tuple& values, size_t index) {
    std::vector<T> all;
    for (const py::handle value : values) all.push_back(one_of<T>(value, index));
    return all;
  }

  Results with_structures(const py::object& preds, const py::object& target) {
    size_ = kLarge;
    const Weight weight = input(2);
    const auto with = [&](const auto& first, const auto& second) {
      TORCH_CHECK_TYPE(input(3).is_absent(), place(3), " needs preds as a tensor or strings, got dicts or layers");
      return apply([&](Any& metric, bool counts) { feed_structs(metric, first, second, weight, counts); });
    };
    if (py::isinstance<py::dict>(preds)) {
      return preds.contains("embeddings") ? with(one_of<TokenEmbeddings>(preds, 0), one_of<TokenEmbeddings>(target, 1))
                                          : with(one_of<Detections>(preds, 0), one_of<GroundTruth>(target, 1));
    }
    const bool is_alone = py::isinstance<py::str>(preds);
    const py::tuple first = is_alone ? py::make_tuple(preds) : py::tuple(preds);
    const py::tuple second =
        is_alone || !py::isinstance<py::tuple>(target) ? py::make_tuple(target) : py::tuple(target);
    if (first.empty() && target.is_none()) return with_inputs({at::empty({0}), input(1), input(2), input(3), input(4)});
    if (!first.empty() && THPVariable_Check(first[0].ptr()))
      return with(list_of<at::Tensor>(first, 0), list_of<at::Tensor>(second, 1));
    if (first.empty() || !py::isinstance<py::str>(first[0]))
      return with(list_of<Detections>(first, 0), list_of<GroundTruth>(second, 1));
    detail::text::StringLists found = strings_of(first, 0);
    detail::text::StringLists real = strings_of(second, 1);
    const auto read = [&] { return input_for(held_.base(), std::move(found), std::move(real), weight, kUnicode); };
    const auto [strings, both] = exclusively(read, held_);
    return with_inputs({both, both, weight, input(3), input(4)});
  }

  Held& held_;
  Action action_;
  std::array<PyObject*, 5> given_{};
  c10::SmallVector<py::object, 8> kept_;
  c10::SmallVector<NamedValue, 8> means_;
  int64_t size_ = 0;  ///< The number of elements in the tensors, or at least `kLarge`.
};

/// pybind11's own dispatch would take longer than a small update does, so this is a plain method of Python's C API.
template <Action kAction>
PyObject* method(PyObject* self, PyObject* const* values, Py_ssize_t count, PyObject* keywords) {
  HANDLE_TH_ERRORS
  // Python has checked the type of `self`, so `py::cast` would only add a slow search for it.
  Held* const held = reinterpret_cast<py::detail::instance*>(self)->get_value_and_holder().value_ptr<Held>();
  const Results results = Call(*held, kAction, {values, static_cast<size_t>(count)}, keywords).run();
  return (kAction == Action::forward ? py::cast(results) : py::none()).release().ptr();
  END_HANDLE_TH_ERRORS
}

template <Action kAction>
void add_method(py::class_<Held>& metric, const char* name) {
  static PyMethodDef definition{name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(method<kAction>)),
                                METH_FASTCALL | METH_KEYWORDS, nullptr};
  metric.attr(name) =
      py::reinterpret_steal<py::object>(PyDescr_NewMethod(reinterpret_cast<PyTypeObject*>(metric.ptr()), &definition));
}

}  // namespace

void bind_updates(py::class_<Held>& metric) {
  add_method<Action::update>(metric, "update");
  add_method<Action::prepare>(metric, "prepare");
  add_method<Action::forward>(metric, "forward");
}

}  // namespace syncless::python
