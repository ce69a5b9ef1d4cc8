#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include "checks/child.hpp"

#include <doctest/doctest.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace {

int run_action(const std::function<void()>& action) {
  const auto failed_checks = [] { return int{doctest::detail::g_cs->numAssertsFailedCurrentTest_atomic}; };
  const int failed_before = failed_checks();
  try {
    action();
  } catch (const std::exception& error) {
    std::printf("the check threw: %s\n", error.what());
    return EXIT_FAILURE;
  }
  return failed_checks() == failed_before ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace

Outcome run_in_child(const std::function<void()>& action) {
  FILE* const log = std::tmpfile();
  REQUIRE(log != nullptr);
  std::fflush(nullptr);
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    const rlimit no_core_file{};
    setrlimit(RLIMIT_CORE, &no_core_file);
    dup2(fileno(log), STDOUT_FILENO);
    dup2(fileno(log), STDERR_FILENO);
    std::exit(run_action(action));
  }
  int status = -1;
  waitpid(child, &status, 0);
  Outcome outcome{status == 0, ""};
  REQUIRE(std::fseek(log, 0, SEEK_SET) == 0);
  for (int letter = std::fgetc(log); letter != EOF; letter = std::fgetc(log))
    outcome.output += static_cast<char>(letter);
  std::fclose(log);
  return outcome;
}

void check_passes(const std::function<void()>& action) {
  const Outcome outcome = run_in_child(action);
  INFO(outcome.output);
  CHECK(outcome.succeeded);
  CHECK(outcome.output.find("simulated device:") == std::string::npos);
}

void check_fault(const std::string& message, const std::function<void(bool is_planted)>& action) {
  INFO(message);
  check_passes([&] { action(false); });
  const Outcome outcome = run_in_child([&] { action(true); });
  INFO(outcome.output);
  CHECK(!outcome.succeeded);
  CHECK(outcome.output.find("simulated device: fault: " + message) != std::string::npos);
}
