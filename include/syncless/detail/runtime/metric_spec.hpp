// Describes what a metric, collection or wrapper is made of. Wrappers only turn specs into other specs, so updating,
// computing, checkpoints and the reduction over ranks are written once for them all.
#pragma once

#include <c10/util/FunctionRef.h>

#include "syncless/detail/runtime/definition.hpp"
#include "syncless/detail/text/characters.hpp"

namespace syncless::detail {

/// Holds the inputs of an update, followed by its weight.
using Arguments = std::vector<Input>;

/// Derives new input sets from an existing one. An input set is one list of arguments, and set 0 is the user's call.
struct InputTransform {
  std::string class_name;
  /// Receives the new input sets one at a time, so that they need not all exist at once.
  using Emit = c10::function_ref<void(Arguments)>;

  /// Emits the input sets from `first_input_set` on, without waiting. Its tensor argument is the result of the member
  /// `counter`, if there is one.
  std::function<void(const Call&, const at::Tensor&, Emit)> split;
  std::optional<size_t> counter = std::nullopt;
  size_t input_set = 0;  ///< The transform reads this input set.
  size_t first_input_set = 1;
};

/// Marks adjacent groups of members that differ only in their random draws, so that their order means nothing.
struct Resamples {
  size_t first_member;
  size_t members_each;
  size_t count;
};

/// Places one metric in a spec, with its name, the input set that it reads, and its window or decay.
struct Member {
  enum class Role : uint8_t {
    measure,
    resample,  ///< It reports no bad values, because another member does.
    counter,   ///< It counts for an input transform, and never gets a window or a decay.
  };

  std::string name;
  MetricDefinition definition;
  size_t input_set = 0;
  Recency recency = {};
  Role role = Role::measure;
  /// For a member with charts, these surround the name of a part of its result, inside the spec's own affixes.
  std::string before_part = {};
  std::string after_part = {};

  std::string label() const {
    return name.empty() ? definition.class_name : definition.class_name + ' ' + in_quotes(printable(name));
  }
};

/// Joins two names with a dot, unless one of them is empty.
inline std::string joined(const std::string& outer, const std::string& inner) {
  return outer.empty() || inner.empty() ? outer + inner : outer + '.' + inner;
}

/// Turns the results of members into those that users see, without waiting.
using Presenter = std::function<NamedTensors(std::span<NamedTensors>)>;

/// Lists the members of a metric, the inputs that each reads, and how their results are named and combined.
struct MetricSpec {
  /// Makes a spec without members. `arguments` names the arguments of `update`, including the weight.
  MetricSpec(std::string_view name, std::vector<std::string> arguments)
      : class_name(name), input_sets{std::move(arguments)} {
    describe("");
  }

  /// Makes a spec with one member, which takes `inputs` and a weight.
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

  /// Appends the description of `inner`, with `context` in front of each line.
  void describe(const std::string& context, const MetricSpec& inner) {
    for (const std::string& line : inner.description) description.push_back(context + line);
  }

  void expect_same_arguments(const MetricSpec& inner) const {
    TORCH_CHECK_VALUE(inner.arguments() == arguments(), class_name, ": metric must take (",
                      c10::Join(", ", arguments()), ") like the other members, got a ", inner.class_name,
                      " that takes (", c10::Join(", ", inner.arguments()), ")");
  }

  /// Throws unless every member takes inputs that stand for parts of this type. `given` is what users call those.
  void expect_parts(std::type_index type, const char* given) const {
    for (const Member& member : members) {
      TORCH_CHECK_TYPE(member.definition.statistic->type_of_parts() == type || member.role == Member::Role::counter,
                       member.label(), ": preds must be a tensor or a number, got ", given);
    }
  }

  /// Adds input sets for the first input transform to emit, and returns the index of the first one. They must come
  /// before any sets that `include` adds.
  size_t add_input_sets(const std::vector<std::string>& names, size_t count = 1) {
    input_sets.insert(input_sets.end(), count, names);
    return input_sets.size() - count;
  }

  /// Adds everything that `inner` is made of, and feeds it from `input_set`. Its results appear under `name`.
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
      if (member.definition.charts) {
        member.before_part.insert(0, (name.empty() ? "" : name + '.') + inner.prefix);
        member.after_part += inner.postfix;
      }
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
    for (const std::string& line : inner.description) outputs.back().checksum = checksum(line, outputs.back().checksum);
    if (!device) device = inner.device;
    combines |= inner.combines;
  }

  /// Replaces the results with a function of them. The function gets the results of each included spec, without the
  /// name that it was included under.
  void combine(std::function<NamedTensors(std::vector<NamedTensors>)> function) {
    const auto present = [inner = std::move(outputs), function = std::move(function)](std::span<NamedTensors> found) {
      std::vector<NamedTensors> each;
      each.reserve(inner.size());
      for (const Output& output : inner) each.push_back(output.of(found));
      return function(std::move(each));
    };
    outputs = {{"", 0, members.size(), present}};
    class_names.clear();
    for (Member& member : members) member.definition.charts = nullptr;
    combines = true;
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

  /// Turns the results of a range of members into the results that appear under one name.
  struct Output {
    std::string name;
    size_t first_member;
    size_t members;
    Presenter present;      ///< It is empty if the result of a single member is used unchanged.
    uint64_t checksum = 0;  ///< It is that of the description of what was included.

    NamedTensors of(std::span<NamedTensors> found) const {
      return present ? present(found.subspan(first_member, members)) : std::move(found[first_member]);
    }
  };

  std::string class_name;
  std::vector<std::vector<std::string>> input_sets;  ///< Each input set is a list of argument names.
  std::vector<InputTransform> transforms;
  std::vector<Member> members;
  std::vector<Resamples> resamples;
  std::vector<Output> outputs;
  bool combines = false;           ///< If it is not set, the outputs only name the members' results.
  ClassNamesByResult class_names;  ///< Its keys lack the prefix and the postfix.
  std::string prefix;              ///< This and `postfix` surround the name of every result.
  std::string postfix;
  /// Lists the classes, and the options that shape the state. Specs with equal descriptions have equal state layouts.
  std::vector<std::string> description;
  std::optional<at::Device> device;  ///< The state starts on this device.

 private:
  bool affixes_are_empty() const { return prefix.empty() && postfix.empty(); }
};

}  // namespace syncless::detail
