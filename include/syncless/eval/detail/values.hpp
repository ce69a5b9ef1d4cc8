// Handles the tensors, tuples and dicts that go into a model and come out of it.
#pragma once

#include <ATen/core/ivalue.h>
#include <ATen/ops/stack.h>

#include "syncless/core/detail/settings.hpp"

namespace syncless {
namespace detail {

template <class T>
concept TupleLike = requires { std::tuple_size<T>::value; };

/// Lists tensors with their keys, or with their indices as text. Nested ones have names like "1.logits".
struct TensorGroup {
  enum class Form : uint8_t { tensor, tuple, dict };

  Form form = Form::tensor;
  std::vector<std::string> names = {};
  std::vector<at::Tensor> tensors = {};

  const at::Tensor* find(const std::string& name) const {
    const auto found = std::find(names.begin(), names.end(), name);
    return found == names.end() ? nullptr : &tensors[found - names.begin()];
  }
};

inline void add_to_group(TensorGroup& group, const std::string& name, const c10::IValue& value);

template <class T>
  requires(!std::same_as<T, c10::IValue>)
void add_to_group(TensorGroup& group, const std::string& name, const T& value) {
  const auto add = [&](TensorGroup::Form form, const std::string& key, const auto& item) {
    if (name.empty()) group.form = form;
    add_to_group(group, name.empty() ? key : name + '.' + key, item);
  };
  [[maybe_unused]] int index = 0;
  const auto add_next = [&](const auto& item) { add(TensorGroup::Form::tuple, std::to_string(index++), item); };
  if constexpr (std::same_as<T, at::Tensor>) {
    group.names.push_back(name);
    group.tensors.push_back(value);
  } else if constexpr (TupleLike<T>) {
    std::apply([&](const auto&... items) { (add_next(items), ...); }, value);
  } else if constexpr (requires { value.begin()->second; }) {
    for (const auto& [key, item] : value) add(TensorGroup::Form::dict, key, item);
  } else if constexpr (std::same_as<T, c10::impl::GenericDict>) {
    for (const auto& entry : value)
      add(TensorGroup::Form::dict, entry.key().isString() ? entry.key().toStringRef() : c10::str(entry.key()),
          entry.value());
  } else if constexpr (requires { value.begin()->key(); }) {
    add_to_group(group, name, c10::IValue(value));
  } else {
    static_assert(std::ranges::range<T>,
                  "evaluate: a model takes and gives tensors, or tuples, vectors or maps of them");
    for (const auto& item : value) add_next(item);
  }
}

/// Leaves out any value that holds no tensor, such as None.
inline void add_to_group(TensorGroup& group, const std::string& name, const c10::IValue& value) {
  if (value.isTensor()) add_to_group(group, name, value.toTensor());
  if (value.isTuple()) add_to_group(group, name, value.toTupleRef().elements().asArrayRef());
  if (value.isList()) add_to_group(group, name, value.toListRef());
  if (value.isGenericDict()) add_to_group(group, name, value.toGenericDict());
}

template <class T>
TensorGroup group_of(const T& value) {
  TensorGroup group;
  add_to_group(group, "", value);
  return group;
}

/// The result is undefined if the value holds no tensor.
template <class T>
at::Tensor first_tensor_of(const T& value) {
  if constexpr (std::same_as<T, at::Tensor>) {
    return value;
  } else {
    const TensorGroup group = group_of(value);
    return group.tensors.empty() ? at::Tensor() : group.tensors[0];
  }
}

/// Returns the output to score. Among several it needs a name, because a guess could score the wrong one.
inline at::Tensor chosen_output(const TensorGroup& outputs, const std::optional<std::string>& name) {
  TORCH_CHECK_VALUE(!outputs.tensors.empty(), "evaluate: the model must give a tensor, got none");
  const bool is_bare = outputs.form == TensorGroup::Form::tensor;
  if (outputs.tensors.size() == 1 && (!name || (is_bare && name == "0"))) return outputs.tensors[0];
  const at::Tensor* const found = name ? outputs.find(*name) : nullptr;
  TORCH_CHECK_VALUE(found, "evaluate: output must be ",
                    is_bare ? "unset for a model that gives one tensor" : "one of " + c10::Join(", ", outputs.names),
                    ", got ", name ? in_quotes(*name) : "none");
  return *found;
}

}  // namespace detail

template <class T, class Change>
T with_each_tensor(const T& value, const Change& change) {
  if constexpr (std::same_as<T, at::Tensor>) {
    return value.defined() ? change(value) : value;
  } else if constexpr (std::same_as<T, c10::IValue>) {
    if (value.isTensor()) return with_each_tensor(value.toTensor(), change);
    if (value.isTuple())
      return c10::ivalue::Tuple::create(with_each_tensor(value.toTupleRef().elements().vec(), change));
    if (value.isGenericDict()) return with_each_tensor(value.toGenericDict(), change);
    if (!value.isList()) return value;
    c10::impl::GenericList list(value.toList().elementType());
    for (const c10::IValue& item : value.toListRef()) list.push_back(with_each_tensor(item, change));
    return list;
  } else if constexpr (detail::TupleLike<T>) {
    return std::apply([&](const auto&... items) { return T{with_each_tensor(items, change)...}; }, value);
  } else if constexpr (requires { value.begin()->second; }) {
    T copy = value;
    for (auto& entry : copy) entry.second = with_each_tensor(entry.second, change);
    return copy;
  } else if constexpr (requires { value.begin()->key(); }) {
    T copy = value.copy();
    for (const auto& entry : copy)
      entry.setValue(with_each_tensor(std::remove_cvref_t<decltype(entry.value())>(entry.value()), change));
    return copy;
  } else {
    T copy = value;
    for (auto& item : copy) item = with_each_tensor(item, change);
    return copy;
  }
}

namespace detail {

/// Holds the model's inputs, and the arguments of the metrics' `update` after the model's output.
template <class Inputs>
struct SplitBatch {
  // NOLINTNEXTLINE(performance-unnecessary-value-param): The argument is moved.
  SplitBatch(Inputs first, at::Tensor second = {}, at::Tensor third = {}, at::Tensor fourth = {})
      : inputs(std::move(first)), rest{std::move(second), std::move(third), std::move(fourth)} {}

  Inputs inputs;
  std::array<at::Tensor, 3> rest;
};

template <class Batch>
auto split_batch(const Batch& batch) {
  if constexpr (std::same_as<Batch, at::Tensor>) {
    return SplitBatch<at::Tensor>(batch);
  } else if constexpr (requires { batch.target; }) {
    return SplitBatch<decltype(batch.data)>(batch.data, batch.target);
  } else if constexpr (requires { batch.begin()->target; }) {
    TORCH_CHECK_VALUE(!batch.empty(), "evaluate: a batch must have an example, got none");
    std::array<std::vector<at::Tensor>, 2> columns;
    for (const auto& example : batch) {
      columns[0].push_back(example.data);
      columns[1].push_back(example.target);
    }
    return SplitBatch<at::Tensor>(at::stack(columns[0]), at::stack(columns[1]));
  } else {
    static_assert(TupleLike<Batch>,
                  "evaluate: a batch is an Example, a vector of them, or a tuple (inputs, target, ...)");
    return std::make_from_tuple<SplitBatch<std::remove_cvref_t<std::tuple_element_t<0, Batch>>>>(batch);
  }
}

}  // namespace detail
}  // namespace syncless
