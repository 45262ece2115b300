// What a hunt looks for: one figure that is much worse under a scheduler than under a yardstick.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "framework/model/metric.h"

namespace plugsched {

enum class HuntGoal : uint8_t { kStarvation, kLatency, kIdleCpus, kNiceInversion };

inline constexpr std::array<std::string_view, 4> kHuntGoalNames{"starvation", "latency", "idle",
                                                                "inversion"};

// What a step of nice is worth, in Linux and to the ideal scheduler.
inline constexpr double kNiceStep = 1.25;

// Added to the latency that was due, so that nothing is infinitely worse than a trifle.
inline constexpr double kLatencyFloorNs = 1e6;

struct Harm {
  double factor = 0;  // how many times worse; 0 if the workload does not count
  int victim = 0;     // these two are groups
  int favourite = 0;  // for an inversion, the one of weaker nice

  // The victim's least share, its p99 latency, the utilisation, or its share over the favourite's.
  double found = 0;
  double expected = 0;

  bool among_sleepers = false;  // every other task sleeps more than it runs, given the chance
};

// The greatest of its kind. Overload and real-time tasks harm both runs alike, and so do not count.
// Nor, if the yardstick is the ideal, does a task whose nice asks for next to nothing.
Harm HarmIn(HuntGoal goal, const RunResult& run, const RunResult& yardstick, bool is_ideal = true);

}  // namespace plugsched
