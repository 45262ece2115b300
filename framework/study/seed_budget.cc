#include "framework/study/seed_budget.h"

#include <algorithm>
#include <chrono>

namespace plugsched {

Duration CostOf(const RunResult& result) {
  constexpr Duration kProcess = std::chrono::milliseconds(3);
  constexpr Duration kTask = std::chrono::microseconds(15);
  constexpr Duration kSwitch = std::chrono::nanoseconds(500);
  constexpr Duration kTick = std::chrono::nanoseconds(30);
  const int64_t ticks =
      result.elapsed / (Duration(std::chrono::seconds(1)) / result.hz) * result.cpus;
  return kProcess + kTask * std::ssize(result.tasks) + kSwitch * result.switches + kTick * ticks;
}

int AffordableSeeds(Duration cost_of_seed, bool is_asked_for) {
  constexpr Duration kBudget = std::chrono::seconds(10);
  constexpr int kFewestUseful = 10;
  constexpr Duration kLimitUnlessAskedFor = std::chrono::seconds(60);
  if (!is_asked_for && cost_of_seed > kLimitUnlessAskedFor / kFewestUseful) return 1;
  return static_cast<int>(
      std::clamp<int64_t>(kBudget / cost_of_seed, kFewestUseful, kDefaultMaxSeeds));
}

// Every round spends some of the error rate, so a round that is close to the budget is left out.
std::vector<int> Rounds(int first, int budget) {
  std::vector<int> rounds;
  for (int seeds = first; seeds * 3 <= budget * 2; seeds *= 2) rounds.push_back(seeds);
  rounds.push_back(budget);
  return rounds;
}

bool HasRandomWork(const Workload& workload) {
  const auto is_random = [](const Span& span) { return span.exponential || span.low != span.high; };
  return std::ranges::any_of(workload.tasks, [&](const TaskSpec& task) {
    return is_random(task.start) || std::ranges::any_of(task.steps, is_random, &Step::span);
  });
}

}  // namespace plugsched
