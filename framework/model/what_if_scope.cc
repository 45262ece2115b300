#include "framework/model/what_if_scope.h"

#include <algorithm>
#include <utility>

#include "framework/model/task_counts.h"

namespace plugsched {
namespace {

constexpr int kForksToTry = 1024;

// Calls `enter` for each kind that the kinds in `pending` fork, and goes on into the descendants of
// those for which it returns true.
template <class Visitor>
void FollowForks(const Workload& workload, std::vector<int> pending, Visitor enter) {
  while (!pending.empty()) {
    const TaskSpec& parent = workload.tasks[pending.back()];
    pending.pop_back();
    for (const Step& step : parent.steps) {
      if (step.action == Action::kFork && enter(step.object)) pending.push_back(step.object);
    }
  }
}

}  // namespace

bool Selects(const std::string& wanted, const TaskSpec& spec, int ordinal) {
  if (const auto cgroup = spec.in_cgroup.find(wanted); cgroup != spec.in_cgroup.end())
    return cgroup->second[std::min<size_t>(ordinal, cgroup->second.size() - 1)];
  return Matches(wanted, spec.name) || Matches(wanted, spec.GroupName()) ||
         Matches(wanted, spec.NameOf(ordinal));
}

std::vector<int> OrdinalsToTry(const Workload& workload) {
  const std::vector<double> counts = TaskCounts(workload);
  std::vector<int> ordinals(counts.size());
  for (size_t kind = 0; kind < counts.size(); ++kind) {
    const double most = workload.tasks[kind].count + kForksToTry;
    ordinals[kind] = static_cast<int>(std::clamp(counts[kind], 1.0, most));
  }
  return ordinals;
}

std::vector<Survivors> SurvivorsOf(const Workload& workload) {
  const std::vector<int> ordinals = OrdinalsToTry(workload);
  std::vector<Survivors> kinds(workload.tasks.size());
  std::vector<bool> may_be_forked(kinds.size());
  std::vector<int> starting;
  std::vector<int> named;
  for (int kind = 0; kind < std::ssize(kinds); ++kind) {
    const TaskSpec& spec = workload.tasks[kind];
    for (int ordinal = 0; ordinal < ordinals[kind]; ++ordinal) {
      if (IsRemoved(workload, spec, ordinal)) {
        kinds[kind].named = true;
      } else if (ordinal < spec.count) {
        ++kinds[kind].initial;
      } else {
        may_be_forked[kind] = true;
      }
    }
    kinds[kind].any = kinds[kind].initial > 0;
    if (kinds[kind].any) starting.push_back(kind);
    if (kinds[kind].named) named.push_back(kind);
  }
  FollowForks(workload, starting, [&](int child) {
    return may_be_forked[child] && !std::exchange(kinds[child].any, true);
  });
  FollowForks(workload, named,
              [&](int child) { return !std::exchange(kinds[child].lost_parent, true); });
  return kinds;
}

}  // namespace plugsched
