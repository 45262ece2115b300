#include "framework/study/seed_budget.h"

#include <algorithm>
#include <chrono>

namespace plugsched {

Duration CostOf(const RunResult& result) {
  constexpr Duration kProcess = std::chrono::milliseconds(3);
  constexpr Duration kTask = std::chrono::microseconds(15);
  constexpr Duration kSwitch = std::chrono::nanoseconds(500);
  constexpr Duration kRequest = std::chrono::nanoseconds(400);
  constexpr Duration kTick = std::chrono::nanoseconds(30);
  const int64_t ticks =
      result.elapsed / (Duration(std::chrono::seconds(1)) / result.hz) * result.cpus;
  int64_t requests = 0;
  for (const RequestResult& kind : result.requests)
    requests += kind.response.finished.count() + kind.response.unfinished.count();
  return kProcess + kRequest * requests + kTask * std::ssize(result.tasks) +
         kSwitch * result.switches + kTick * ticks;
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
  const auto has_random_lengths = [](const TaskSpec& task) {
    return task.start.IsRandom() || std::ranges::any_of(task.steps, &Span::IsRandom, &Step::span);
  };
  const auto is_random = [](const Timeout& timeout) {
    return timeout.length.IsRandom() || timeout.retry.value_or(Span()).IsRandom();
  };
  return std::ranges::any_of(workload.tasks, has_random_lengths) ||
         std::ranges::any_of(workload.timeouts, is_random) ||
         std::ranges::any_of(workload.arrivals, &Span::IsRandom, &Arrivals::every) ||
         std::ranges::any_of(workload.indexes, &ObjectIndex::IsRandom);
}

}  // namespace plugsched
