// Reads samples from padded tensors of token ids, on the host or on a GPU.
#pragma once

#include <string>

#include "syncless/metrics/text/detail/sample.hpp"

namespace syncless::detail::text {

/// A contiguous tensor of ids, whose last dimension has `length`.
SYNCLESS_SHARED_STRUCT(IdRows, {
  enum Fault : unsigned char { kNone, kNan, kNotWhole };

  const void* data;  // They are int64, unless they are float64.
  int length;
  bool is_real;

  // An id that has a fault is padding.
  SYNCLESS_SHARED long long read(long long row, int place, Fault& fault) const {
    if (!is_real) return static_cast<const long long*>(data)[row * length + place];
    const double id = static_cast<const double*>(data)[row * length + place];
    if (is_finite(id) && id > -1e18 && id < 1e18 && id == static_cast<double>(static_cast<long long>(id)))
      return static_cast<long long>(id);
    if (fault != kNotWhole) fault = is_nan(id) ? kNan : kNotWhole;
    return -1;
  }
});

/// The ids that have a meaning. Each is negative if there is none.
SYNCLESS_SHARED_STRUCT(SpecialIds, {
  long long ignored;
  long long end;
  long long blank;
  long long delimiter;
});

/// Scores a batch. Each of some workers has its own memory, and takes every so many samples.
SYNCLESS_SHARED_STRUCT(IdBatch, {
  // What becomes of ids that are characters, with a delimiter between words.
  enum Unit : unsigned char { kWords, kCharacters, kTrimmedCharacters, kLetters };
  static constexpr int kMostForms = 2;

  IdRows preds;
  IdRows target;
  int references;
  long long samples;
  SpecialIds special;
  Unit units[kMostForms];
  int forms;
  long long workers;
  char* memory;
  long long bytes_of_worker;
  double* rows;
  int entries;
  double* faults;

  SYNCLESS_SHARED long long total() const { return preds.length + 1LL * references * target.length; }

  // Returns the bytes that a worker needs beside those of its scorer.
  SYNCLESS_SHARED long long own_bytes() const {
    return (1 + forms) * (4 * (total() + references + 2) + 16) + Numbering::bytes(total() + 1);
  }

  SYNCLESS_SHARED Sample read(long long index, Arena& arena) const {
    Sample sample{arena.take<int>(total()), arena.take<int>(references + 2), 0, 0, -1, nullptr};
    Arena rest = arena;
    Numbering numbers(rest, total() + 1);
    if (special.delimiter >= 0) sample.space = numbers.add(special.delimiter);
    int size = sample.starts[0] = 0;
    IdRows::Fault fault = IdRows::kNone;
    for (int text = 0; text <= references; ++text) {
      const IdRows ids = text == 0 ? preds : target;
      const long long row = text == 0 ? index : index * references + text - 1;
      const bool collapses = text == 0 && special.blank >= 0;
      long long id = -1;
      for (int place = 0; place < ids.length; ++place) {
        const long long before = id;
        id = ids.read(row, place, fault);
        if (id >= 0 && id == special.end) break;
        if (id < 0 || id == special.ignored || (collapses && (id == special.blank || id == before))) continue;
        sample.symbols[size++] = numbers.add(id);
      }
      // A later reference that is all padding is absent.
      if (text <= 1 || size > sample.starts[sample.texts]) sample.starts[++sample.texts] = size;
    }
    sample.alphabet = numbers.count + 1;
    faults[index] = static_cast<int>(fault);
    return sample;
  }

  // A word is named by the pair of its last character and the name of all before that.
  SYNCLESS_SHARED static Sample in_unit(const Sample& given, Unit unit, Arena& arena) {
    if (given.space < 0 || unit == kCharacters) return given;
    Sample sample = given;
    sample.symbols = arena.take<int>(given.total());
    sample.starts = arena.filled(given.texts + 1, 0);
    Arena rest = arena;
    Numbering words(rest, unit == kWords ? given.total() : 0);
    int size = 0;
    for (int text = 0; text < given.texts; ++text) {
      const Tokens characters = given.text(text);
      int end = size;
      for (int i = 0; i < characters.size; ++i) {
        if (characters[i] == given.space) {
          if (unit == kTrimmedCharacters && size > sample.starts[text]) sample.symbols[size++] = given.space;
          continue;
        }
        const bool goes_on = unit == kWords && i > 0 && characters[i - 1] != given.space;
        const int before = goes_on ? sample.symbols[--size] : 0;
        sample.symbols[size] = unit == kWords ? words.add(Numbering::pair(before, characters[i])) : characters[i];
        end = ++size;
      }
      sample.starts[text + 1] = size = end;
    }
    if (unit == kWords) sample.alphabet = words.count + 1;
    return sample;
  }

  template <class Scorer>
  SYNCLESS_SHARED void score(const Scorer& scorer, long long worker) const {
    for (long long index = worker; index < samples; index += workers) {
      Arena arena{memory + worker * bytes_of_worker};
      const Sample given = read(index, arena);
      const Sample first = in_unit(given, units[0], arena);
      const Sample both[kMostForms] = {first, forms > 1 ? in_unit(given, units[1], arena) : first};
      scorer.score(both, arena, Arena{reinterpret_cast<char*>(rows + index * entries)}.filled(entries, 0.0));
    }
  }
});

/// The `SerialLoop` of a scorer, which has a row for each worker.
template <class Scorer>
struct ScoreIds {
  IdBatch batch;
  Scorer scorer;

  void run(int64_t worker, int64_t /*column*/) const { batch.score(scorer, worker); }
};

template <class Scorer>
std::string_view source_of(const ScoreIds<Scorer>* /*tag*/) {
  static const std::string source = [] {
    const std::string_view scorer = source_of(static_cast<const Scorer*>(nullptr));
    return "struct ScoreIds { IdBatch batch; " + std::string(scorer.substr(0, scorer.find('{'))) +
           " scorer; __device__ void run(long long worker, long long) const { batch.score(scorer, worker); } };\n";
  }();
  return source;
}

}  // namespace syncless::detail::text
