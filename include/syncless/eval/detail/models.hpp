// Calls each kind of model, and puts it in eval mode. A kind is recognised by its members, so that a program need
// include the headers of only those kinds that it uses.
#pragma once

#include <ATen/Context.h>
#include <ATen/core/function_schema.h>

#include <iomanip>
#include <sstream>

#include "syncless/eval/detail/values.hpp"

namespace syncless::detail {

template <class T>
concept ScriptModule = requires(T& model) { model.get_method("forward").function().getSchema(); };

template <class T>
concept AotiPackage = requires(T& model) { model.get_call_spec(); };

template <class T>
concept NnModule = requires(T& model) { model.modules(false); };

template <class T>
concept ModelPointer = requires(T& model) { *model.operator->(); };

/// Undoes changes at the end of its scope, in the order in which they were made.
class Undo {
 public:
  Undo() = default;
  Undo(const Undo&) = delete;
  Undo& operator=(const Undo&) = delete;
  ~Undo() {
    for (const auto& step : steps_) step();
  }

  void add(std::function<void()> step) { steps_.push_back(std::move(step)); }

 private:
  std::vector<std::function<void()>> steps_;
};

template <class Module>
std::optional<at::Device> device_of_weights(const Module& module) {
  for (const at::Tensor& parameter : module.parameters()) return parameter.device();
  for (const at::Tensor& buffer : module.buffers()) return buffer.device();
  return std::nullopt;
}

/// Passes a tuple whole if the function takes one, and otherwise as several arguments.
template <class Function, class Inputs>
auto call_with(Function&& function, Inputs& inputs) {
  if constexpr (std::invocable<Function, Inputs&>) {
    return function(inputs);
  } else {
    static_assert(TupleLike<Inputs>, "evaluate: the model cannot be called with the inputs of a batch");
    return std::apply(function, inputs);
  }
}

/// Calls a model, and keeps it in eval mode meanwhile. This one is for callables, and other kinds specialise it.
template <class Model>
class Runner {
 public:
  explicit Runner(Model& model) : model_(model) {}

  std::optional<at::Device> device() const { return std::nullopt; }

  template <class Inputs>
  TensorGroup run(Inputs& inputs) {
    return group_of(call_with(model_, inputs));
  }

 private:
  Model& model_;
};

template <NnModule Model>
class Runner<Model> {
 public:
  explicit Runner(Model& model) : model_(model) {
    // `train` also sets the children, so parents are restored first.
    undo_.add([&model, was_training = model.is_training()] { model.train(was_training); });
    for (const auto& child : model.modules(/*include_self=*/false))
      undo_.add([child, was_training = child->is_training()] { child->train(was_training); });
    model.eval();
  }

  std::optional<at::Device> device() const { return device_of_weights(model_); }

  template <class Inputs>
  TensorGroup run(Inputs& inputs) {
    // A Sequential accepts any arguments, and needs them as values.
    const auto forward =
        [this]<class... Items>(Items&... items) -> decltype(std::declval<Model&>().forward(Items(items)...)) {
      return model_.forward(Items(items)...);
    };
    if constexpr (TupleLike<Inputs> && requires { model_.template ptr<Model>(0); }) {
      return group_of(std::apply(forward, inputs));
    } else {
      return group_of(call_with(forward, inputs));
    }
  }

 private:
  Model& model_;
  Undo undo_;
};

template <ScriptModule Model>
class Runner<Model> {
 public:
  explicit Runner(Model& model) : model_(model) {
    TORCH_CHECK_VALUE(model.find_method("forward"), "evaluate: the model must have a forward method, got none");
    for (auto module : model.modules()) {
      if (!module.hasattr("training")) continue;  // A frozen module has no mode.
      undo_.add(
          [module, was_training = module.attr("training")]() mutable { module.setattr("training", was_training); });
      module.setattr("training", false);
    }
  }

  std::optional<at::Device> device() const { return device_of_weights(model_); }

  /// Passes a tuple, list or dict whole if the first parameter is one, and otherwise by position or by keyword.
  template <class Inputs>
  TensorGroup run(Inputs& inputs) {
    const TensorGroup group = group_of(inputs);
    const std::vector<c10::Argument>& parameters = model_.get_method("forward").function().getSchema().arguments();
    const c10::TypeKind first = parameters.size() > 1 ? parameters[1].type()->kind() : c10::TypeKind::NoneType;
    std::vector<c10::IValue> positional;
    std::unordered_map<std::string, c10::IValue> keywords;
    if (group.form == TensorGroup::Form::dict) {
      c10::Dict<std::string, at::Tensor> dict;
      for (size_t i = 0; i < group.names.size(); ++i) dict.insert(group.names[i], group.tensors[i]);
      if (first == c10::TypeKind::DictType) {
        positional.emplace_back(dict);
      } else {
        for (const auto& entry : dict) keywords.emplace(entry.key(), entry.value());
      }
    } else {
      positional.assign(group.tensors.begin(), group.tensors.end());
      if (first == c10::TypeKind::TupleType) positional = {c10::ivalue::Tuple::create(std::move(positional))};
      if (first == c10::TypeKind::ListType) positional = {c10::IValue(group.tensors)};
    }
    return group_of(model_.forward(std::move(positional), keywords));
  }

 private:
  Model& model_;
  Undo undo_;
};

/// Reads the JSON of a PyTorch tree spec. It returns an empty tensor for each leaf, with its key if all have one.
inline TensorGroup leaves_of(const std::string& spec) {
  TensorGroup group;
  std::istringstream text(spec);
  size_t leaves = 0;
  bool has_branches = false;
  for (std::string word; text.ignore(std::numeric_limits<std::streamsize>::max(), '"') && !text.eof();) {
    text.unget() >> std::quoted(word);
    const bool is_null = (text.ignore(1) >> std::ws).peek() == 'n';
    if (word == "type") is_null ? void(++leaves) : void(has_branches = true);
    if (word != "context" || is_null) continue;
    text >> std::quoted(word);
    // The context of a dict is a JSON list of its keys.
    std::istringstream keys(word);
    for (char separator = 0; word.starts_with("[\"") && keys >> separator && separator != ']';)
      keys >> std::quoted(group.names.emplace_back());
  }
  group.tensors.resize(leaves);
  if (group.names.size() == leaves) {
    group.form = TensorGroup::Form::dict;
    return group;
  }
  group.form = has_branches ? TensorGroup::Form::tuple : TensorGroup::Form::tensor;
  group.names.resize(leaves);
  for (size_t i = 0; i < leaves; ++i) group.names[i] = std::to_string(i);
  return group;
}

template <AotiPackage Model>
class Runner<Model> {
 public:
  explicit Runner(Model& model)
      : model_(model), inputs_(leaves_of(model.get_call_spec()[0])), outputs_(leaves_of(model.get_call_spec()[1])) {}

  /// The metadata names only the kind of device. With several GPUs, the weights tell which one the package is on.
  std::optional<at::Device> device() const {
    const at::Device kind(model_.get_metadata().at("AOTI_DEVICE_KEY"));
    if constexpr (requires { model_.get_runner()->extract_constants_map(false); }) {
      if (!kind.is_cuda() || at::getNumGPUs() < 2) return kind;
      for (const auto& [name, weight] : model_.get_runner()->extract_constants_map(/*use_inactive=*/false)) {
        if (weight.is_cuda()) return weight.device();
      }
    }
    return kind;
  }

  template <class Inputs>
  TensorGroup run(Inputs& inputs) {
    const TensorGroup given = group_of(inputs);
    const bool has_keys = given.form == TensorGroup::Form::dict;
    TORCH_CHECK_VALUE(given.tensors.size() == inputs_.tensors.size(), "evaluate: the package takes ",
                      inputs_.tensors.size(), " tensors, got ", given.tensors.size());
    std::vector<at::Tensor> flat;
    for (size_t i = 0; i < given.tensors.size(); ++i) {
      const at::Tensor* const tensor = has_keys ? given.find(inputs_.names[i]) : &given.tensors[i];
      TORCH_CHECK_VALUE(tensor, "evaluate: the package takes the inputs ", c10::Join(", ", inputs_.names), ", got ",
                        c10::Join(", ", given.names));
      flat.push_back(tensor->contiguous(tensor->suggest_memory_format()));
    }
    try {
      return {outputs_.form, outputs_.names, model_.run(flat)};
    } catch (const std::runtime_error& error) {
      // The package prints its reason, but leaves it out of the exception.
      std::string shapes;
      for (const at::Tensor& tensor : flat)
        shapes += c10::str(shapes.empty() ? "" : ", ", tensor.toString(), tensor.sizes());
      TORCH_CHECK_VALUE(false, "evaluate: the package refused inputs of ", shapes,
                        ". Export it for such dtypes and shapes, with a dynamic batch size. ", error.what());
    }
  }

 private:
  Model& model_;
  TensorGroup inputs_;
  TensorGroup outputs_;
};

}  // namespace syncless::detail
