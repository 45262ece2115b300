// Describes when a task ran, in the form in which worked examples give it.
#pragma once

#include <string>

#include "absl/strings/str_cat.h"
#include "tests/support/driver.h"

namespace plugsched {

// Runs on until `end`, and returns the stretches in which the task ran, in ms, as "0-4 10-12".
// Every stretch must begin and end on a whole millisecond.
inline std::string StretchesUntil(Driver& driver, TaskId task, Time end) {
  std::string text;
  bool was_running = false;
  for (; driver.now() <= end; driver.RunFor(1ms)) {
    const bool running = driver.now() < end && driver.CpuOf(task) != kNoCpu;
    if (running != was_running)
      absl::StrAppend(&text, !running ? "-" : text.empty() ? "" : " ", driver.now() / 1ms);
    was_running = running;
    if (driver.now() == end) break;
  }
  return text;
}

}  // namespace plugsched
