#include "framework/study/hunt/harm.h"

#include <algorithm>
#include <cmath>

namespace plugsched {
namespace {

// Each figure gets a floor, so that nothing is infinitely worse than a trifle.
constexpr double kShareFloor = 0.1;
constexpr double kLeastShareDue = 2;
constexpr int64_t kFewestWakeUps = 5;

struct GroupStanding {
  double least_share = 0;
  double most_share = 0;
  double latency = 0;
  int nice = 0;
  bool counts = false;
  bool waits = false;  // for a CPU, and not just for another task
};

// A task that lives only briefly has a share that means little.
std::vector<GroupStanding> StandingsIn(const RunResult& run) {
  std::vector<GroupStanding> standings(run.groups.size());
  for (const Selection& group : EachGroup(run)) {
    if (group.tasks.empty()) continue;  // none had started by the end
    const TaskResult& first = *group.tasks.front();
    const LatencySummary& latency = run.groups[first.group].wake_latency;
    standings[first.group] = {
        Measure(run, Metric::kLeastShare, group).value_or(0),
        Measure(run, Metric::kMaxShare, group).value_or(0),
        latency.count >= kFewestWakeUps ? static_cast<double>(latency.p99.count()) : -1,
        first.nice,
        std::ranges::all_of(group.tasks,
                            [&](const TaskResult* task) {
                              return task->policy.kind != PS_POLICY_IDLE &&
                                     !task->policy.realtime() &&
                                     task->run + task->wait + task->sleep >= run.elapsed / 100;
                            }),
        std::ranges::any_of(group.tasks,
                            [](const TaskResult* task) { return task->wait >= task->sleep / 2; })};
  }
  return standings;
}

// Its share by weight, if every task were always runnable.
double ShareByNice(const RunResult& run, int nice) {
  double others = 0;
  for (const TaskResult& task : run.tasks) {
    if (!task.end || *task.end - task.start >= run.elapsed / 100)
      others += std::pow(kNiceStep, nice - task.nice);
  }
  return 100 * run.cpus / others;
}

Harm IdleHarm(const RunResult& run, const RunResult& yardstick) {
  if (std::ranges::count(run.findings, "idle_cpu", &Finding::kind) == 0) return {};
  const double found = Measure(run, Metric::kUtilisation, AllTasks(run)).value_or(0);
  const double expected = Measure(yardstick, Metric::kUtilisation, AllTasks(yardstick)).value_or(0);
  return {.factor = expected / (found + kShareFloor), .found = found, .expected = expected};
}

}  // namespace

Harm HarmIn(HuntGoal goal, const RunResult& run, const RunResult& yardstick, bool is_ideal) {
  if (run.cut_short || yardstick.cut_short) return {};
  if (goal == HuntGoal::kIdleCpus) return IdleHarm(run, yardstick);
  const std::vector<GroupStanding> found = StandingsIn(run);
  const std::vector<GroupStanding> due = StandingsIn(yardstick);
  Harm worst;
  const auto consider = [&](const Harm& harm) {
    worst = harm.factor > worst.factor ? harm : worst;
  };
  for (int group = 0; group < std::ssize(found); ++group) {
    const GroupStanding& got = found[group];
    const GroupStanding& fair = due[group];
    if (!got.counts || !fair.counts || (is_ideal && ShareByNice(run, got.nice) < kLeastShareDue))
      continue;
    if (goal == HuntGoal::kLatency && got.latency >= 0 && fair.latency >= 0) {
      consider(
          {got.latency / (fair.latency + kLatencyFloorNs), group, 0, got.latency, fair.latency});
    }
    if (fair.least_share < kLeastShareDue || !got.waits) continue;
    if (goal == HuntGoal::kStarvation) {
      consider({fair.least_share / (got.least_share + kShareFloor), group, 0, got.least_share,
                fair.least_share});
    }
    for (int other = 0; goal == HuntGoal::kNiceInversion && other < std::ssize(found); ++other) {
      const double favoured = found[other].most_share;
      if (!found[other].counts || found[other].nice <= got.nice || favoured <= 0 ||
          due[other].most_share > fair.least_share)
        continue;
      consider({favoured / (got.least_share + kShareFloor), group, other,
                got.least_share / favoured, 1});
    }
  }
  worst.among_sleepers = std::ranges::all_of(yardstick.tasks, [&](const TaskResult& task) {
    return task.group == worst.victim || task.sleep > task.run;
  });
  return worst;
}

}  // namespace plugsched
