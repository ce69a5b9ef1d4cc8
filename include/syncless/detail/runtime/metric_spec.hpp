// What a metric, collection or wrapper is made of. Wrappers only turn specs into other specs, so updating,
// computing, checkpoints and reduction over ranks are written once for them all.
#pragma once

#include <c10/util/FunctionRef.h>

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "syncless/detail/runtime/definition.hpp"
#include "syncless/detail/text/characters.hpp"

namespace syncless::detail {

/// The inputs of an update, and last its weight.
using Arguments = std::vector<Input>;

/// Makes other arguments from those of an update. Each set of arguments is a input set; input set 0 is the user's call.
struct InputTransform {
  std::string class_name;
  /// Takes each of the new input sets in turn, so that they need not all exist at once.
  using Emit = c10::function_ref<void(Arguments)>;

  /// Emits the input sets from `first_input_set` on, without waiting. It also gets the result of the member `counter`,
  /// if there is one.
  std::function<void(const Call&, const at::Tensor&, Emit)> split;
  std::optional<size_t> counter = std::nullopt;
  size_t input_set = 0;  // that it splits
  size_t first_input_set = 1;
};

/// Adjacent groups of members that differ only in their random draws, so that their order means nothing.
struct Resamples {
  size_t first_member;
  size_t members_each;
  size_t count;
};

struct Member {
  enum class Role : uint8_t {
    measure,
    resample,  // another member reports its bad values
    counter,   // of a input transform: it has no window or decay
  };

  std::string name;
  MetricDefinition definition;
  size_t input_set = 0;
  Recency recency = {};
  Role role = Role::measure;

  std::string label() const {
    return name.empty() ? definition.class_name : definition.class_name + ' ' + in_quotes(printable(name));
  }
};

inline std::string joined(const std::string& outer, const std::string& inner) {
  return outer.empty() || inner.empty() ? outer + inner : outer + '.' + inner;
}

/// Turns the results of members into those that users see, without waiting.
using Presenter = std::function<NamedTensors(std::span<NamedTensors>)>;

struct MetricSpec {
  /// `arguments` names those of `update`, the weight included.
  MetricSpec(std::string_view name, std::vector<std::string> arguments)
      : class_name(name), input_sets{std::move(arguments)} {
    describe("");
  }

  MetricSpec(const MetricDefinition& definition, std::vector<std::string> inputs)
      : MetricSpec(definition.class_name, std::move(inputs)) {
    input_sets[0].emplace_back("weight");
    members.push_back({"", definition});
    class_names = std::exchange(members[0].definition.class_names, {});
    outputs.push_back({"", 0, 1, nullptr});
    for (const std::string& line : definition.statistic->settings()) describe(line);
  }

  const std::vector<std::string>& arguments() const { return input_sets[0]; }

  void describe(const std::string& setting) {
    description.push_back(setting.empty() ? class_name : class_name + ' ' + setting);
  }

  /// Adds the lines of another spec, each after `context`.
  void describe(const std::string& context, const MetricSpec& inner) {
    for (const std::string& line : inner.description) description.push_back(context + line);
  }

  void expect_same_arguments(const MetricSpec& inner) const {
    TORCH_CHECK_VALUE(inner.arguments() == arguments(), class_name, ": metric must take (",
                      c10::Join(", ", arguments()), ") like the other members, got a ", inner.class_name,
                      " that takes (", c10::Join(", ", inner.arguments()), ")");
  }

  /// Adds input sets of the first input transform, and returns the first of them. They come before any that `include`
  /// adds.
  size_t add_input_sets(const std::vector<std::string>& names, size_t count = 1) {
    input_sets.insert(input_sets.end(), count, names);
    return input_sets.size() - count;
  }

  /// Adds all that `inner` is made of, on one of these input sets. Its results come under `name`.
  void include(const std::string& name, const MetricSpec& inner, size_t input_set = 0) {
    constexpr size_t kMostMembers = 1 << 18;
    TORCH_CHECK_VALUE(members.size() + inner.members.size() <= kMostMembers, class_name,
                      ": metrics times their copies must be at most ", kMostMembers, ", got more");
    const size_t first_member = members.size();
    const auto renumbered = [&, offset = input_sets.size() - 1](size_t theirs) {
      return theirs == 0 ? input_set : theirs + offset;
    };
    input_sets.insert(input_sets.end(), inner.input_sets.begin() + 1, inner.input_sets.end());
    for (InputTransform transform : inner.transforms) {
      transform.input_set = renumbered(transform.input_set);
      transform.first_input_set = renumbered(transform.first_input_set);
      if (transform.counter) *transform.counter += first_member;
      transforms.push_back(std::move(transform));
    }
    for (Member member : inner.members) {
      member.name = joined(name, member.name);
      member.input_set = renumbered(member.input_set);
      members.push_back(std::move(member));
    }
    for (Resamples group : inner.resamples) {
      group.first_member += first_member;
      resamples.push_back(group);
    }
    for (const auto& [result, classes] : inner.class_names)
      class_names[joined(name, inner.with_affixes(result))] = classes;
    const bool is_plain = inner.outputs.size() == 1 && inner.outputs[0].name.empty() && inner.affixes_are_empty();
    outputs.push_back(
        {name, first_member, inner.members.size(), is_plain ? inner.outputs[0].present : inner.presenter()});
    if (!device) device = inner.device;
  }

  /// Replaces the results with a function of them. It gets those of each included spec, without its name.
  void combine(std::function<NamedTensors(std::vector<NamedTensors>)> function) {
    const auto present = [inner = std::move(outputs), function = std::move(function)](std::span<NamedTensors> found) {
      std::vector<NamedTensors> each;
      each.reserve(inner.size());
      for (const Output& output : inner) each.push_back(output.of(found));
      return function(std::move(each));
    };
    outputs = {{"", 0, members.size(), present}};
    class_names.clear();
  }

  /// Returns this spec with another prefix and postfix for the names of its results.
  MetricSpec with_names(const std::string& before, const std::string& after) && {
    prefix = before;
    postfix = after;
    return std::move(*this);
  }

  std::string with_affixes(const std::string& name) const { return prefix + name + postfix; }

  Presenter presenter() const {
    return [all = outputs, before = prefix, after = postfix](std::span<NamedTensors> found) {
      NamedTensors parts;
      for (const Output& output : all) {
        for (auto& [name, tensor] : output.of(found))
          parts.emplace_back(std::string(before).append(joined(output.name, name)).append(after), std::move(tensor));
      }
      return parts;
    };
  }

  struct Output {
    std::string name;
    size_t first_member;
    size_t members;
    Presenter present;  // none for the result of one member as it is

    NamedTensors of(std::span<NamedTensors> found) const {
      return present ? present(found.subspan(first_member, members)) : std::move(found[first_member]);
    }
  };

  std::string class_name;
  std::vector<std::vector<std::string>> input_sets;  // the names of the arguments of each
  std::vector<InputTransform> transforms;
  std::vector<Member> members;
  std::vector<Resamples> resamples;
  std::vector<Output> outputs;
  ClassNamesByResult class_names;  // by names without the prefix and postfix
  std::string prefix;              // of every result's name
  std::string postfix;
  /// The classes, and the options that shape the state. Equal descriptions mean equal layouts of state.
  std::vector<std::string> description;
  std::optional<at::Device> device;  // that the state starts on

 private:
  bool affixes_are_empty() const { return prefix.empty() && postfix.empty(); }
};

}  // namespace syncless::detail
