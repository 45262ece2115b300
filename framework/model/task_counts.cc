#include "framework/model/task_counts.h"

#include <cmath>

namespace plugsched {
namespace {

double Passes(int64_t repeat) {
  return repeat == kForever ? INFINITY : static_cast<double>(repeat);
}

// Something that never happens does not happen in an endless loop either.
double Product(double one, double other) { return one == 0 || other == 0 ? 0 : one * other; }

}  // namespace

std::vector<double> TimesTaken(const TaskSpec& spec) {
  std::vector<double> passes{Passes(spec.repeat)};
  std::vector<double> times;
  times.reserve(spec.steps.size());
  for (const Step& step : spec.steps) {
    if (step.action == Action::kEndLoop) passes.pop_back();
    times.push_back(passes.back());
    if (step.action == Action::kLoop) passes.push_back(Product(passes.back(), Passes(step.number)));
  }
  return times;
}

// A kind is counted after all the kinds that fork it. That never happens in or below a cycle.
std::vector<double> TaskCounts(const Workload& workload) {
  std::vector<int> uncounted_forks(workload.tasks.size());
  std::vector<double> counts;
  counts.reserve(workload.tasks.size());
  for (const TaskSpec& spec : workload.tasks) {
    counts.push_back(spec.count);
    for (const Step& step : spec.steps) {
      if (step.action == Action::kFork) ++uncounted_forks[step.object];
    }
  }
  std::vector<int> ready;
  for (int kind = 0; kind < std::ssize(counts); ++kind) {
    if (uncounted_forks[kind] == 0) ready.push_back(kind);
  }
  while (!ready.empty()) {
    const int parent = ready.back();
    ready.pop_back();
    const std::vector<double> times = TimesTaken(workload.tasks[parent]);
    for (size_t i = 0; i < times.size(); ++i) {
      const Step& step = workload.tasks[parent].steps[i];
      if (step.action != Action::kFork) continue;
      counts[step.object] += Product(counts[parent], times[i]);
      if (--uncounted_forks[step.object] == 0) ready.push_back(step.object);
    }
  }
  for (size_t kind = 0; kind < counts.size(); ++kind) {
    if (uncounted_forks[kind] > 0) counts[kind] = INFINITY;
  }
  return counts;
}

}  // namespace plugsched
