// Scores a workload for a hunt: how many times worse the tested scheduler does on it than the
// reference scheduler. docs/hunt.md defines the score of each goal.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "framework/model/metric.h"

namespace plugsched {

// The kind of weakness that a hunt looks for.
enum class HuntGoal : uint8_t { kStarvation, kLatency, kIdleCpus, kNiceInversion };

inline constexpr std::array<std::string_view, 4> kHuntGoalNames{"starvation", "latency", "idle",
                                                                "inversion"};

// The ratio between the weights of neighbouring nice values, in Linux and in the ideal scheduler.
inline constexpr double kNiceStep = 1.25;

// Added to the reference's latency, so that a latency near 0 cannot give a huge score.
inline constexpr double kLatencyFloorNs = 1e6;

// The worst thing that the tested scheduler did on one workload.
struct Harm {
  double score = 0;  // how many times worse than the reference; 0 if the workload does not count
  int victim = 0;    // the number of the group that suffers
  int favoured = 0;  // for an inversion, the group that gets more in spite of a higher nice value

  // The goal's figure under each scheduler: the victim's least share, its p99 wake latency, the
  // utilisation, or the victim's share divided by the favoured group's.
  double tested = 0;
  double reference = 0;

  bool among_sleepers = false;  // under the reference, every other task sleeps more than it runs
};

// Compares two runs of one workload, and returns the harm with the highest score. Overload and
// real-time tasks hurt both runs equally, so they do not raise the score. If `reference_is_ideal`,
// a task whose nice value entitles it to almost no CPU time is ignored.
Harm HarmIn(HuntGoal goal, const RunResult& tested, const RunResult& reference,
            bool reference_is_ideal = true);

}  // namespace plugsched
