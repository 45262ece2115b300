// Decides how many seeds a ranking gets. Seeds are added in rounds, until the ranking is settled or
// the budget is spent. The budget is estimated from the work in a run, not from a clock, so that
// the same command always gives the same result.
#pragma once

#include <optional>
#include <vector>

#include "framework/model/result.h"
#include "framework/model/workload.h"

namespace plugsched {

// A rare event, such as a long stall on one seed in five, will very probably show in this many.
inline constexpr int kFirstRoundSeeds = 20;
inline constexpr int kDefaultMaxSeeds = 200;

// Roughly the CPU time that simulating this run takes, on a typical machine.
Duration CostOf(const RunResult& result);

// The default budget, given the cost of running one seed under every scheduler. A ranking that the
// user has asked for gets enough seeds to be tested, however slow they are.
int AffordableSeeds(Duration cost_of_seed, bool is_asked_for);

// The number of seeds after each round. It starts at `first` and doubles, up to `budget`.
std::vector<int> Rounds(int first, int budget);

// Whether the seed changes the work of the tasks. If not, runs must be shaken to show what is an
// accident of timing.
bool HasRandomWork(const Workload& workload);

}  // namespace plugsched
