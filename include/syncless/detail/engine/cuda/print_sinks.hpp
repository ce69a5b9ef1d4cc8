// Prints the sinks of a program: its lists of totals, its tables, and the `Sinks` that a thread holds.
#pragma once

#include "syncless/detail/engine/cuda/cells_source.hpp"
#include "syncless/detail/engine/cuda/launch.hpp"
#include "syncless/detail/engine/cuda/print_steps.hpp"
#include "syncless/detail/engine/cuda/tables_source.hpp"
#include "syncless/detail/engine/cuda/totals_source.hpp"

namespace syncless::detail::cuda {

inline std::string_view merge_name(Merge merge) {
  return std::array{"Sum", "Min", "Max", "Moments"}[static_cast<size_t>(merge)];
}

/// Returns the type in a kernel that accumulates a total.
inline std::string_view accumulator_of(const Total& total) {
  switch (total.kind) {
    case Total::Kind::count: return "Count";
    case Total::Kind::sum: return "Sum";
    case Total::Kind::min: return "Min";
    case Total::Kind::max: return "Max";
    case Total::Kind::moments: return "Moments";
  }
  TORCH_INTERNAL_ASSERT(false);
}

/// Prints `merge_moments` by tracing the host's function, so that both use the same formula.
inline std::string merge_moments_source() {
  const auto side = [](int first) {
    const auto slot = [&](int i) { return Number(leaf(Op::input, first + i)); };
    return std::array{slot(kWeight), slot(kMeanX), slot(kMeanY), slot(kComoment)};
  };
  StepList steps;
  std::string stores;
  int slot = 0;
  for (const Number& merged : merge_moments(side(0), side(kMomentSlots))) {
    stores += join("  a[", slot++, "] = ", name_of(steps.add(merged.node)), ";\n");
  }
  std::string statements;
  for (int i = 0; i < std::ssize(steps.steps()); ++i)
    statements += statement(i, expression(steps.steps()[i], "double"));
  return join("__device__ void merge_moments(double* a, const double* b) {\n  constexpr int j = 0;\n",
              "  const double* const in[] = {a, a + 1, a + 2, a + 3, b, b + 1, b + 2, b + 3};\n", statements, stores,
              "}\n");
}

/// Prints the lists `totals` and `commits`. Each ends with a blank entry, since an array cannot be empty.
inline std::string total_lists(const Program& program, Shape shape) {
  std::string totals;
  bool has_moments = false;
  for (const Total& total : program.totals) {
    totals += join("{k", merge_name(total.merge()), ", ", total.partial, "}, ");
    has_moments |= total.merge() == Merge::moments;
  }
  std::string commits;
  std::map<int64_t, int> turns_by_slot;
  int turns = 0;
  for (const Commit& commit : program.commits) {
    const int turn = turns_by_slot[commit.slot]++;
    turns = std::max(turns, turn + 1);
    commits += join("{k", merge_name(commit.merge), ", ", commit.partial, ", ", turn, ", ", commit.stamps_update, ", ",
                    commit.slot, "}, ");
  }
  return join("__device__ const Total totals[] = {", totals, "{}};\n__device__ const Commit commits[] = {", commits,
              "{}};\nconstexpr int kTotals = ", program.totals.size(), ", kCommits = ", program.commits.size(),
              ", kTurns = ", turns, ", kPartials = ", std::max(1, program.partials), ", kColumns = ", program.columns,
              ", kTile = ", tile_of(program, shape), ";\nconstexpr bool kHasMoments = ", has_moments,
              ", kCountsUpdate = ", program.counts_update, ", kScansRows = ", program.rows.has_value(), ";\n");
}

/// A block's copy of a table in shared memory. All bins that count in one field share a copy, and all bins that add
/// weights to that field share another.
struct BlockTable {
  BlockTable(const Program& program, const Bins& bins)
      : cells(bins.size()),
        output(bins.output),
        slot(bins.slot),
        merge(bins.merge),
        counts(program.only_counts(bins)) {}

  auto operator<=>(const BlockTable&) const = default;

  /// Returns the table's type in the kernel, and how much shared memory it takes, which is at most `bytes`.
  std::pair<std::string, int64_t> type_within(size_t id, int64_t bytes) const {
    constexpr int64_t kMostExtraBytes = 24 * 1024;  // More copies or entries would leave room for too few blocks.
    const int64_t cell_bytes = counts ? 4 : 8 * slot_count(merge);
    const std::string home = output == kNone ? join("InState<", slot, ">") : join("InOutput<", output, ", ", slot, ">");
    const std::string common = join("<", id, ", ", home, ", ", counts ? "Count" : merge_name(merge), "Cell, ");
    const auto how_many = [&](int64_t each) -> int64_t {
      return std::bit_floor<uint64_t>(std::max<int64_t>(1, std::min(bytes, kMostExtraBytes) / each));
    };
    if (output == kNone && cells * cell_bytes <= bytes) {
      const int64_t copies = counts ? 1 : std::min<int64_t>(kWarp, how_many(cells * cell_bytes));
      return {join("WholeTable", common, cells, ", ", copies, ">"), cells * cell_bytes * copies};
    }
    const int64_t entries = how_many(cell_bytes + 4);
    return {join("CachedTable", common, entries, ">"), entries * (cell_bytes + 4)};
  }

  int64_t cells;  // It comes first, so that sorting puts small tables before large ones.
  int output;
  int64_t slot;
  Merge merge;
  bool counts;
};

/// Prints the struct `Sinks`, with the members `totalI` and `binsI`, and its functions `open` and `close`.
inline std::string sinks_source(const Program& program, Shape shape) {
  std::vector<BlockTable> tables;
  tables.reserve(program.bins.size());
  for (const Bins& bins : program.bins) tables.emplace_back(program, bins);
  std::sort(tables.begin(), tables.end());
  tables.erase(std::unique(tables.begin(), tables.end()), tables.end());

  // Every GPU gives a block 48 KiB of shared memory, of which the row readers take up to 9. What a small table leaves
  // unused goes to the larger ones.
  int64_t spare_bytes = 39 * 1024 - shared_bytes_of_totals(program, tile_of(program, shape));
  std::string types;
  std::string opening;
  std::string closing;
  for (size_t id = 0; id < tables.size(); ++id) {
    const auto [type, bytes] = tables[id].type_within(id, spare_bytes / static_cast<int64_t>(tables.size() - id));
    spare_bytes -= bytes;
    types += join("using Table", id, " = ", type, ";\n");
    opening += join("  Table", id, "::open();\n");
    closing += join("  Table", id, "::close(a);\n");
  }

  std::string members;
  std::string finishing;
  for (size_t i = 0; i < program.bins.size(); ++i) {
    const Bins& bins = program.bins[i];
    const auto id = std::find(tables.begin(), tables.end(), BlockTable(program, bins)) - tables.begin();
    members += join("  Adder<Table", id, ", ", bins.rows, ", ", bins.columns, "> bins", i, ";\n");
    finishing += join("  sinks.bins", i, ".finish(a);\n");
  }
  for (const Total& total : program.totals) {
    members += join("  ", accumulator_of(total), " total", total.partial, ";\n");
    finishing += join("  share_in_block(sinks.total", total.partial, ", ", total.partial, ");\n");
  }
  const char* const barrier = tables.empty() ? "" : "  __syncthreads();\n";
  return join(merge_moments_source(), kThreadTotalsSource, total_lists(program, shape), kGridTotalsSource,
              tables.empty() ? "" : join("constexpr u64 kLocked = ", kLockedWeight, ";", kCellsSource, kTablesSource),
              types, "struct Sinks {\n", members, "};\n", "__device__ void open() {\n", opening, barrier, "}\n",
              "__device__ void close(const Arguments& a, Sinks& sinks) {\n", finishing, barrier, closing,
              "  close_totals(a);\n}\n");
}

}  // namespace syncless::detail::cuda
