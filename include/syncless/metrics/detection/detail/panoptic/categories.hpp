// Numbers the categories of a panoptic segmentation from 0, in a form that fits the arguments of a kernel.
#pragma once

#include "syncless/detail/engine/shared_source.hpp"
#include "syncless/detail/runtime/call.hpp"

namespace syncless::detail::panoptic {

/// Lists the things and then the stuffs, as stretches of consecutive ids. A category's place in this order is its
/// class.
SYNCLESS_SHARED_STRUCT(Categories, {
  static constexpr int kMostStretches = 600;
  static constexpr int kMostClasses = 65535;

  int first_ids[kMostStretches];
  unsigned short first_classes[kMostStretches + 1];  // The entry after the last stretch is the number of classes.
  int stretches_of_things;
  int stretches;

  SYNCLESS_SHARED int things() const { return first_classes[stretches_of_things]; }
  SYNCLESS_SHARED int classes() const { return first_classes[stretches]; }

  // Returns the class of a whole number, or -1 if it is not a category.
  SYNCLESS_SHARED int class_of(double id) const {
    const int thing = search(id, 0, stretches_of_things);
    return thing >= 0 ? thing : search(id, stretches_of_things, stretches);
  }

  SYNCLESS_SHARED int search(double id, int begin, int end) const {
    while (begin < end) {
      const int middle = (begin + end) / 2;
      const double found = first_classes[middle] + (id - first_ids[middle]);
      if (found < first_classes[middle]) {
        end = middle;
      } else if (found >= first_classes[middle + 1]) {
        begin = middle + 1;
      } else {
        return static_cast<int>(found);
      }
    }
    return -1;
  }
});

/// Checks the ids, which must be sorted and distinct within each list.
inline Categories number_categories(std::string_view metric, const std::vector<int64_t>& things,
                                    const std::vector<int64_t>& stuffs) {
  expect_count(metric, "the number of things and stuffs", std::ssize(things) + std::ssize(stuffs), 1,
               Categories::kMostClasses);
  for (const int64_t id : stuffs) {
    TORCH_CHECK_VALUE(!std::ranges::binary_search(things, id), metric,
                      ": things and stuffs must have no id in common, got ", id, " in both");
  }
  Categories all{};
  unsigned short classes = 0;
  for (const std::vector<int64_t>* const ids : {&things, &stuffs}) {
    all.stretches_of_things = all.stretches;
    for (size_t i = 0; i < ids->size(); ++i) {
      const int64_t id = (*ids)[i];
      expect_count(metric, ids == &things ? "an id in things" : "an id in stuffs", id, INT32_MIN, INT32_MAX);
      if (i == 0 || id != (*ids)[i - 1] + 1) {
        TORCH_CHECK_VALUE(all.stretches < Categories::kMostStretches, metric, ": things and stuffs must be at most ",
                          Categories::kMostStretches, " stretches of consecutive ids, got more. Renumber them");
        all.first_ids[all.stretches++] = static_cast<int>(id);
      }
      all.first_classes[all.stretches] = ++classes;
    }
  }
  return all;
}

}  // namespace syncless::detail::panoptic
