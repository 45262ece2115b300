// How far the replay of a kernel trace can be trusted.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "framework/model/time.h"

namespace plugsched {

struct Timing {
  Duration elapsed{};  // from the first start to the last end
  Duration wait{};     // runnable but not running, summed over the tasks
};

// Something that was repaired, guessed or left out.
struct Caveat {
  std::string kind;
  int64_t count = 0;
  std::string message;
  bool damage = false;  // the trace is at fault
};

struct Fidelity {
  std::string scheduler;  // the plugin that models the recording kernel's own
  int hz = 0;
  std::vector<std::string> tasks;  // those that the timings cover; none means all
  Timing recorded;
  std::optional<Timing> replayed;  // under that scheduler, on the recording's machine
  std::vector<Caveat> caveats;
};

}  // namespace plugsched
