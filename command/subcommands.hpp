// Lists the subcommands. Each function adds one to the parser, with a callback that runs it.
#pragma once

#include <CLI/CLI.hpp>

namespace syncless::command {

void add_score(CLI::App& app);
void add_coco(CLI::App& app);
void add_text(CLI::App& app);
void add_evaluate(CLI::App& app);
void add_list(CLI::App& app);
void add_describe(CLI::App& app);

}  // namespace syncless::command
