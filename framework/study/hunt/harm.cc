#include "framework/study/hunt/harm.h"

#include <algorithm>
#include <cmath>

namespace plugsched {
namespace {

// Shares are in per cent of a CPU. The floor is added to a share before dividing by it, so that a
// share near 0 cannot give an unlimited score.
constexpr double kShareFloor = 0.1;
constexpr double kMinReferenceShare = 2;
constexpr int64_t kMinWakeUps = 5;

// How one group of tasks fared in one run.
struct GroupFigures {
  double least_share = 0;
  double most_share = 0;
  double latency = 0;  // the 99th percentile, or -1 if there were too few wake-ups
  int nice = 0;
  bool counts = false;  // whether the group may be scored
  bool waits = false;   // whether a task waits for a CPU, and not just for another task
};

// A group does not count if it has a task of the idle or a real-time policy, or a task whose life
// is too short for its share to mean anything.
std::vector<GroupFigures> FiguresOf(const RunResult& run) {
  std::vector<GroupFigures> figures(run.groups.size());
  for (const Selection& group : EachGroup(run)) {
    if (group.tasks.empty()) continue;  // the run ended before the group started
    const TaskResult& first = *group.tasks.front();
    const LatencySummary& latency = run.groups[first.group].wake_latency;
    figures[first.group] = {
        Measure(run, Metric::kLeastShare, group).value_or(0),
        Measure(run, Metric::kMostShare, group).value_or(0),
        latency.count >= kMinWakeUps ? static_cast<double>(latency.p99.count()) : -1,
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
  return figures;
}

// The share that a task with this nice value would get by weight, if every task were always
// runnable.
double ShareByNice(const RunResult& run, int nice) {
  double others = 0;
  for (const TaskResult& task : run.tasks) {
    if (!task.end || *task.end - task.start >= run.elapsed / 100)
      others += std::pow(kNiceStep, nice - task.nice);
  }
  return 100 * run.cpus / others;
}

Harm IdleHarm(const RunResult& tested, const RunResult& reference) {
  if (std::ranges::count(tested.findings, "idle_cpu", &Finding::kind) == 0) return {};
  const double found = Measure(tested, Metric::kUtilisation, AllTasks(tested)).value_or(0);
  const double expected = Measure(reference, Metric::kUtilisation, AllTasks(reference)).value_or(0);
  return {.score = expected / (found + kShareFloor), .tested = found, .reference = expected};
}

}  // namespace

Harm HarmIn(HuntGoal goal, const RunResult& tested, const RunResult& reference,
            bool reference_is_ideal) {
  if (tested.cut_short || reference.cut_short) return {};
  if (goal == HuntGoal::kIdleCpus) return IdleHarm(tested, reference);
  const std::vector<GroupFigures> found = FiguresOf(tested);
  const std::vector<GroupFigures> expected = FiguresOf(reference);
  Harm worst;
  const auto consider = [&](const Harm& harm) { worst = harm.score > worst.score ? harm : worst; };
  for (int group = 0; group < std::ssize(found); ++group) {
    const GroupFigures& got = found[group];
    const GroupFigures& fair = expected[group];
    if (!got.counts || !fair.counts ||
        (reference_is_ideal && ShareByNice(tested, got.nice) < kMinReferenceShare))
      continue;
    if (goal == HuntGoal::kLatency && got.latency >= 0 && fair.latency >= 0) {
      consider(
          {got.latency / (fair.latency + kLatencyFloorNs), group, 0, got.latency, fair.latency});
    }
    if (fair.least_share < kMinReferenceShare || !got.waits) continue;
    if (goal == HuntGoal::kStarvation) {
      consider({fair.least_share / (got.least_share + kShareFloor), group, 0, got.least_share,
                fair.least_share});
    }
    for (int other = 0; goal == HuntGoal::kNiceInversion && other < std::ssize(found); ++other) {
      const double favoured = found[other].most_share;
      if (!found[other].counts || found[other].nice <= got.nice || favoured <= 0 ||
          expected[other].most_share > fair.least_share)
        continue;
      consider({favoured / (got.least_share + kShareFloor), group, other,
                got.least_share / favoured, 1});
    }
  }
  worst.among_sleepers = std::ranges::all_of(reference.tasks, [&](const TaskResult& task) {
    return task.group == worst.victim || task.sleep > task.run;
  });
  return worst;
}

}  // namespace plugsched
