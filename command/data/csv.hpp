// Reads the columns of a CSV file, on several threads.
#pragma once

#include "command/data/table.hpp"

namespace syncless::command {

/// Opens a CSV file. Its header is the first row that has the columns of all fields.
std::unique_ptr<Table> open_csv(const std::filesystem::path& path, const std::vector<Field>& fields,
                                const ReadOptions& options);

}  // namespace syncless::command
