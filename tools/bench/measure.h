// What the benchmarks share. Each prints a table, and returns whether it could be run.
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

// The best time and the peak memory over some runs, each in a fresh process; nothing if one fails.
std::optional<Cost> CostOf(const std::function<bool()>& work, int repeats);

bool BenchSimulator(const std::vector<std::string>& schedulers);
bool BenchTraceReader();

}  // namespace plugsched
