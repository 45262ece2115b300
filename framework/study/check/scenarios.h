// The fixed scenarios of `check`. Each aims at one thing that plugins get wrong.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "framework/model/result.h"
#include "framework/model/workload.h"

namespace plugsched {

// Describes the weakness that a run shows, or returns "" if it shows none.
using WeaknessFinder = std::function<std::string(const RunResult&)>;

// Workloads that `check` reports together, under one name.
struct Scenario {
  std::string name;
  std::vector<Workload> workloads;  // these have no duration
  WeaknessFinder find_weakness;     // judges each run that breaks no rule; may be empty
};

std::vector<Scenario> FixedScenarios();

}  // namespace plugsched
