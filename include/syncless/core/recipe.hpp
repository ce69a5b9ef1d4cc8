// What a metric, collection or wrapper is made of. Wrappers only turn recipes into other recipes, so updating,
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

#include "syncless/core/definition.hpp"

namespace syncless::detail {

/// The inputs of an update, and last its weight.
using Arguments = std::vector<Input>;

/// Makes other arguments from those of an update. Each set of arguments is a feed; feed 0 is the user's call.
struct Junction {
  std::string class_name;
  /// Takes each of the new feeds in turn, so that they need not all exist at once.
  using Emit = c10::function_ref<void(Arguments)>;

  /// Emits the feeds from `first_feed` on, without waiting. It also gets the result of the member `counter`, if there
  /// is one.
  std::function<void(const Call&, const at::Tensor&, Emit)> split;
  std::optional<size_t> counter = std::nullopt;
  size_t feed = 0;  // that it splits
  size_t first_feed = 1;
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
    counter,   // of a junction: it has no window or decay
  };

  std::string name;
  Definition definition;
  size_t feed = 0;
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
using Presenter = std::function<Parts(std::span<Parts>)>;

struct Recipe {
  /// `arguments` names those of `update`, the weight included.
  Recipe(std::string_view name, std::vector<std::string> arguments) : class_name(name), feeds{std::move(arguments)} {
    describe("");
  }

  Recipe(const Definition& definition, std::vector<std::string> inputs)
      : Recipe(definition.class_name, std::move(inputs)) {
    feeds[0].emplace_back("weight");
    members.push_back({"", definition});
    class_names = std::exchange(members[0].definition.class_names, {});
    outputs.push_back({"", 0, 1, nullptr});
    for (const std::string& line : definition.statistic->settings()) describe(line);
  }

  const std::vector<std::string>& arguments() const { return feeds[0]; }

  void describe(const std::string& setting) {
    description.push_back(setting.empty() ? class_name : class_name + ' ' + setting);
  }

  /// Adds the lines of another recipe, each after `context`.
  void describe(const std::string& context, const Recipe& inner) {
    for (const std::string& line : inner.description) description.push_back(context + line);
  }

  void expect_same_arguments(const Recipe& inner) const {
    TORCH_CHECK_VALUE(inner.arguments() == arguments(), class_name, ": metric must take (",
                      c10::Join(", ", arguments()), ") like the other members, got a ", inner.class_name,
                      " that takes (", c10::Join(", ", inner.arguments()), ")");
  }

  /// Adds feeds of the first junction, and returns the first of them. They come before any that `include` adds.
  size_t add_feeds(const std::vector<std::string>& names, size_t count = 1) {
    feeds.insert(feeds.end(), count, names);
    return feeds.size() - count;
  }

  /// Adds all that `inner` is made of, on one of these feeds. Its results come under `name`.
  void include(const std::string& name, const Recipe& inner, size_t feed = 0) {
    constexpr size_t kMostMembers = 1 << 18;
    TORCH_CHECK_VALUE(members.size() + inner.members.size() <= kMostMembers, class_name,
                      ": metrics times their copies must be at most ", kMostMembers, ", got more");
    const size_t first_member = members.size();
    const auto renumbered = [&, offset = feeds.size() - 1](size_t theirs) {
      return theirs == 0 ? feed : theirs + offset;
    };
    feeds.insert(feeds.end(), inner.feeds.begin() + 1, inner.feeds.end());
    for (Junction junction : inner.junctions) {
      junction.feed = renumbered(junction.feed);
      junction.first_feed = renumbered(junction.first_feed);
      if (junction.counter) *junction.counter += first_member;
      junctions.push_back(std::move(junction));
    }
    for (Member member : inner.members) {
      member.name = joined(name, member.name);
      member.feed = renumbered(member.feed);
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

  /// Replaces the results with a function of them. It gets those of each included recipe, without its name.
  void combine(std::function<Parts(std::vector<Parts>)> function) {
    const auto present = [inner = std::move(outputs), function = std::move(function)](std::span<Parts> found) {
      std::vector<Parts> each;
      each.reserve(inner.size());
      for (const Output& output : inner) each.push_back(output.of(found));
      return function(std::move(each));
    };
    outputs = {{"", 0, members.size(), present}};
    class_names.clear();
  }

  std::string with_affixes(const std::string& name) const { return prefix + name + postfix; }

  Presenter presenter() const {
    return [all = outputs, before = prefix, after = postfix](std::span<Parts> found) {
      Parts parts;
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

    Parts of(std::span<Parts> found) const {
      return present ? present(found.subspan(first_member, members)) : std::move(found[first_member]);
    }
  };

  std::string class_name;
  std::vector<std::vector<std::string>> feeds;  // the names of the arguments of each
  std::vector<Junction> junctions;
  std::vector<Member> members;
  std::vector<Resamples> resamples;
  std::vector<Output> outputs;
  Results::ClassNames class_names;  // by names without the prefix and postfix
  std::string prefix;               // of every result's name
  std::string postfix;
  /// The classes, and the options that shape the state. Equal descriptions mean equal layouts of state.
  std::vector<std::string> description;
  std::optional<at::Device> device;  // that the state starts on

 private:
  bool affixes_are_empty() const { return prefix.empty() && postfix.empty(); }
};

}  // namespace syncless::detail
