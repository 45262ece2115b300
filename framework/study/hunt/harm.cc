#include "framework/study/hunt/harm.h"

#include <algorithm>

namespace plugsched {
namespace {

// Shares are in per cent of a CPU. The floor is added to a share before dividing by it, so that a
// share near 0 cannot give an unlimited score.
constexpr double kShareFloor = 0.1;
constexpr double kMinReferenceShare = 2;

// How one group of tasks fared in one run.
struct GroupFigures {
  Measurement least_share;
  Measurement most_share;
  Measurement latency;  // the 99th percentile
  Measurement longest_wait;
  const TaskResult* first = nullptr;
  bool counts = false;  // whether the group may be scored
  bool waits = false;   // whether a task waits for a CPU, and not just for another task
  Selection selection;
  bool was_throttled = false;
  bool was_often_throttled = false;  // for enough of its waiting to affect its share
};

double ValueOf(const Measurement& measurement) { return measurement.value.value_or(0); }

bool WasThrottled(const TaskResult& task) { return task.throttled > Duration(0); }

// Whether the workload asks for the task to get only what others leave.
bool IsIdleByRequest(const RunResult& run, const TaskResult& task, CgroupWeights weights) {
  return task.policy.kind == PS_POLICY_IDLE ||
         (weights == CgroupWeights::kHonouredByBoth && IsInIdleCgroup(run, task));
}

// A group does not count if it has a task that is idle, real-time, deadline or short-lived.
std::vector<GroupFigures> FiguresOf(const RunResult& run, CgroupWeights weights) {
  std::vector<GroupFigures> figures(run.groups.size());
  for (const Selection& group : EachGroup(run)) {
    if (group.tasks.empty()) continue;  // the run ended before the group started
    GroupFigures& figure = figures[group.tasks.front()->group];
    figure = {.least_share = MeasurementOf(run, Metric::kLeastShare, group),
              .most_share = MeasurementOf(run, Metric::kMostShare, group),
              .latency = MeasurementOf(run, Metric::kLatencyP99, group),
              .longest_wait = MeasurementOf(run, Metric::kLongestWait, group),
              .first = group.tasks.front(),
              .counts = true,
              .selection = group};
    for (const TaskResult* task : group.tasks) {
      figure.counts &= !IsIdleByRequest(run, *task, weights) && !task->policy.ahead_of_plugin() &&
                       !IsShortLived(run, *task);
      figure.waits |= task->wait >= task->sleep / 2;
      figure.was_throttled |= WasThrottled(*task);
      figure.was_often_throttled |= task->throttled > task->wait / 10;
    }
  }
  return figures;
}

// How many times longer the tested scheduler's time is than the reference's.
double TimeScore(const Harm& harm, const RunResult& tested) {
  return ValueOf(harm.tested) / (ValueOf(harm.reference) + kLatencyFloorNs +
                                 static_cast<double>(ReservedRuntime(tested).count()));
}

Measurement Utilisation(const RunResult& run) {
  return MeasurementOf(run, Metric::kUtilisation, AllTasks(run));
}

// A workload that the reference cannot complete either says nothing about the tested scheduler.
Harm CutShortHarm(const RunResult& tested, const RunResult& reference) {
  return {.score = reference.cut_short ? 0 : kMinScore,
          .metric = Metric::kUtilisation,
          .tested = Utilisation(tested),
          .reference = Utilisation(reference)};
}

// A throttle leaves CPUs idle too, and the utilisation does not show which cause was the greater.
Harm IdleHarm(const RunResult& tested, const RunResult& reference) {
  if (std::ranges::count(tested.findings, "idle_cpu", &Finding::kind) == 0 ||
      std::ranges::any_of(tested.tasks, WasThrottled))
    return {};
  const Measurement found = Utilisation(tested);
  const Measurement expected = Utilisation(reference);
  return {.score = ValueOf(expected) / (ValueOf(found) + kShareFloor),
          .metric = Metric::kUtilisation,
          .tested = found,
          .reference = expected};
}

// A task that starves stops waking up, so its percentile is missing or flatters the scheduler. Its
// longest wait is scored instead.
Harm LatencyHarm(int group, const GroupFigures& got, const GroupFigures& fair,
                 const RunResult& tested) {
  if (!fair.latency.value || fair.latency.flaw != Flaw::kNone) return {};
  Harm harm{0, group, 0, Metric::kLatencyP99, got.latency, fair.latency};
  if (!got.latency.value || got.latency.flaw == Flaw::kStarved)
    harm = {0, group, 0, Metric::kLongestWait, got.longest_wait, fair.longest_wait};
  harm.score = TimeScore(harm, tested);
  return harm;
}

// Nice values rank only the tasks of one cgroup.
Harm InversionHarm(int victim, int favoured, const std::vector<GroupFigures>& found,
                   const std::vector<GroupFigures>& expected) {
  const GroupFigures& loser = found[victim];
  const GroupFigures& winner = found[favoured];
  const Measurement& fair_least = expected[victim].least_share;
  const Measurement& fair_most = expected[favoured].most_share;
  if (!winner.counts || winner.first->cgroup != loser.first->cgroup ||
      winner.first->nice <= loser.first->nice || ValueOf(winner.most_share) <= 0 ||
      ValueOf(fair_most) > ValueOf(fair_least))
    return {};
  return {.score = ValueOf(winner.most_share) / (ValueOf(loser.least_share) + kShareFloor),
          .victim = victim,
          .favoured = favoured,
          .metric = Metric::kLeastShare,
          .tested = RatioOf(loser.least_share, winner.most_share),
          .reference = RatioOf(fair_least, fair_most)};
}

// Completes `harm`, which says what to score. `got` and `fair` select its victim in the two runs. A
// task that never gets its work done adds only one response time, which a percentile or a mean can
// hide. Its longest response time is scored instead.
Harm ResponseHarm(Harm harm, const Selection& got, const RunResult& tested, const Selection& fair,
                  const RunResult& reference) {
  const auto measure = [&] {
    harm.tested = MeasurementOf(tested, harm.quantity(), got);
    harm.reference = MeasurementOf(reference, harm.quantity(), fair);
  };
  measure();
  if (got.requests.empty() && harm.tested.flaw != Flaw::kNone) {
    harm.metric = Metric::kResponseMax;
    harm.percentile.reset();
    measure();
  }
  if (!harm.reference.value || harm.reference.flaw != Flaw::kNone) return {};
  harm.score = TimeScore(harm, tested);
  return harm;
}

bool IsAmongSleepers(const RunResult& reference, const Selection& victims) {
  return std::ranges::all_of(reference.tasks, [&](const TaskResult& task) {
    return task.sleep > task.run || std::ranges::count(victims.tasks, &task) > 0;
  });
}

// Scores the name that the goal gives, or else each kind of request.
Harm WorstNamedResponse(const Quantity& quantity, const RunResult& tested,
                        const RunResult& reference, bool reference_is_ideal,
                        CgroupWeights weights) {
  std::vector<std::string> names = quantity.tasks;
  for (const RequestResult& request : tested.requests) {
    if (quantity.tasks.empty()) names.push_back(request.name);
  }
  const auto asks_to_wait = [&](const TaskResult* task) {
    return WasThrottled(*task) ||
           (weights == CgroupWeights::kHonouredByBoth && IsInIdleCgroup(tested, *task)) ||
           (reference_is_ideal && ShareByWeight(tested, *task, weights) < kMinReferenceShare);
  };
  // A result does not say which tasks served a request, so any task's throttle may have delayed it.
  const bool any_throttled = std::ranges::any_of(tested.tasks, WasThrottled);
  Harm worst;
  for (const std::string& name : names) {
    const Selection got = TasksNamed(tested, {name});
    const Selection fair = TasksNamed(reference, {name});
    if (std::ranges::any_of(got.tasks, asks_to_wait) || (any_throttled && !got.requests.empty()))
      continue;
    const Harm harm = ResponseHarm({.metric = quantity.metric,
                                    .among_sleepers = IsAmongSleepers(reference, fair),
                                    .percentile = quantity.percentile,
                                    .subject = name},
                                   got, tested, fair, reference);
    if (harm.score > worst.score) worst = harm;
  }
  return worst;
}

}  // namespace

Harm HarmIn(HuntGoal goal, const RunResult& tested, const RunResult& reference,
            bool reference_is_ideal, const ResponseGoal& response, CgroupWeights weights) {
  // Neither scheduler is wrong if one shares by cgroup and the other by task.
  if (weights == CgroupWeights::kHonouredByOne && SpansCgroups(tested)) return {};
  if (tested.cut_short || reference.cut_short) return CutShortHarm(tested, reference);
  if (goal == HuntGoal::kIdleCpus) return IdleHarm(tested, reference);
  const Quantity& quantity = response.quantity;
  if (goal == HuntGoal::kResponse && (!response.of_tasks || !quantity.tasks.empty()))
    return WorstNamedResponse(quantity, tested, reference, reference_is_ideal, weights);
  const std::vector<GroupFigures> found = FiguresOf(tested, weights);
  const std::vector<GroupFigures> expected = FiguresOf(reference, weights);
  Harm worst;
  const auto consider = [&](const Harm& harm) {
    if (harm.score > worst.score) worst = harm;
  };
  for (int group = 0; group < std::ssize(found); ++group) {
    const GroupFigures& got = found[group];
    const GroupFigures& fair = expected[group];
    if (!got.counts || !fair.counts ||
        (reference_is_ideal && ShareByWeight(tested, *got.first, weights) < kMinReferenceShare))
      continue;
    if (goal == HuntGoal::kLatency && !got.was_throttled)
      consider(LatencyHarm(group, got, fair, tested));
    if (goal == HuntGoal::kResponse && !got.was_throttled) {
      consider(ResponseHarm(
          {.victim = group, .metric = quantity.metric, .percentile = quantity.percentile},
          got.selection, tested, fair.selection, reference));
    }
    const double fair_share = ValueOf(fair.least_share);
    if (fair_share < kMinReferenceShare || !got.waits || got.was_often_throttled) continue;
    if (goal == HuntGoal::kStarvation) {
      consider({fair_share / (ValueOf(got.least_share) + kShareFloor), group, 0,
                Metric::kLeastShare, got.least_share, fair.least_share});
    }
    for (int other = 0; goal == HuntGoal::kNiceInversion && other < std::ssize(found); ++other)
      consider(InversionHarm(group, other, found, expected));
  }
  worst.among_sleepers = std::ranges::all_of(reference.tasks, [&](const TaskResult& task) {
    return task.group == worst.victim || task.sleep > task.run;
  });
  return worst;
}

Measurement ConfirmingFigure(HuntGoal goal, const Harm& harm, const RunResult& run) {
  if (harm.IsCutShort()) return {run.cut_short ? 100 : 0};
  if (goal == HuntGoal::kIdleCpus) return Utilisation(run);
  if (!harm.subject.empty())
    return MeasurementOf(run, harm.quantity(), TasksNamed(run, {harm.subject}));
  const std::vector<Selection> groups = EachGroup(run);
  Measurement figure = MeasurementOf(run, harm.quantity(), groups[harm.victim]);
  if (goal == HuntGoal::kNiceInversion && figure.value)
    *figure.value -= ValueOf(MeasurementOf(run, Metric::kMostShare, groups[harm.favoured]));
  return figure;
}

}  // namespace plugsched
