// Turns the signals that the simulator's checks raise into messages.
#pragma once

namespace simulator {

/// Puts the simulator's signal handlers in front of the program's, which still get the signals that are not ours.
/// It is called before all work, because test frameworks install their own handlers for each test.
void explain_crashes();

}  // namespace simulator
