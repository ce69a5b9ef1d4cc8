#pragma once

#include <map>

#include "support/support.hpp"

/// A device's clock that tests drive. Marks stand for `now`, and have passed once the device has `reached` their time.
struct FakeClock : sl::Clock {
  Mark mark() override {
    times[++marks] = now;
    most_in_use = std::max(most_in_use, times.size());
    return marks;
  }

  bool has_passed(Mark mark) override { return times.at(mark) <= reached; }

  void wait_for(Mark mark) override {
    if (!has_passed(mark)) waited_until.push_back(reached = times.at(mark));
  }

  double milliseconds(Mark from, Mark to) override {
    CHECK((has_passed(from) && has_passed(to)));
    return times.at(to) - times.at(from);
  }

  void release(Mark mark) override { CHECK(times.erase(mark) == 1); }

  double now = 0;
  double reached = 0;
  Mark marks = 0;
  std::map<Mark, double> times;
  size_t most_in_use = 0;
  std::vector<double> waited_until;
};
