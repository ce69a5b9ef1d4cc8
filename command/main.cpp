// Runs a subcommand, and turns its outcome into an exit code.
#include <cstdlib>
#include <iostream>

#include "command/errors.hpp"
#include "command/report.hpp"
#include "command/subcommands.hpp"

namespace syncless::command {
namespace {

constexpr int kMissedThreshold = 1;
constexpr int kError = 2;

int run_subcommand(int argc, char** argv) {
  CLI::App app("Scores saved predictions, and evaluates exported models.", "syncless");
  app.set_version_flag("--version", SYNCLESS_VERSION);
  app.footer("The exit code is 0 for success, 1 for a missed threshold, and 2 for an error.");
  app.require_subcommand(0, 1);
  for (const auto add : {add_score, add_coco, add_text, add_evaluate, add_list, add_describe}) add(app);
  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) fail("name a subcommand\n", app.help());
    if (!std::cout.flush()) fail("the results cannot be written");
    return 0;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kError;
  } catch (const MissedThresholds& missed) {
    for (const std::string& line : missed.lines) print_message("missed", line);
    return kMissedThreshold;
  } catch (const c10::Error& error) {
    print_message("error", error.msg());
  } catch (const std::exception& error) {
    print_message("error", error.what());
  }
  return kError;
}

}  // namespace
}  // namespace syncless::command

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only setting up the parser may throw
  // This makes a package refuse inputs of the wrong shape or dtype. It is set here, before any thread can race with it.
  setenv("AOTI_RUNTIME_CHECK_INPUTS", "1", /*overwrite=*/0);
  const int code = syncless::command::run_subcommand(argc, argv);
  std::cout.flush();
  std::_Exit(code);  // Unloading libtorch would take a quarter of the time of a small job.
}
