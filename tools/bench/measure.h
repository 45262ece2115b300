// Declares the benchmarks, and the function that times them. Each benchmark prints a table, and
// returns whether it could be run.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace plugsched {

struct Cost {
  double seconds = 0;  // of CPU time
  double megabytes = 0;
};

// Returns the best time and the peak memory of several runs, each in a fresh process. Returns
// nullopt if any run fails.
std::optional<Cost> CostOf(const std::function<bool()>& work, int repeats);

bool BenchSimulator(const std::vector<std::string>& schedulers);
bool BenchTraceReader();

}  // namespace plugsched
