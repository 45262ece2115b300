#include "framework/study/hunt/harm.h"

#include <algorithm>
#include <cmath>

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
  int nice = 0;
  bool counts = false;  // whether the group may be scored
  bool waits = false;   // whether a task waits for a CPU, and not just for another task
  Selection selection;
};

double ValueOf(const Measurement& measurement) { return measurement.value.value_or(0); }

// A group does not count if it has a task of the idle or a real-time policy, or a task whose life
// is too short for its share to mean anything.
std::vector<GroupFigures> FiguresOf(const RunResult& run) {
  std::vector<GroupFigures> figures(run.groups.size());
  for (const Selection& group : EachGroup(run)) {
    if (group.tasks.empty()) continue;  // the run ended before the group started
    const TaskResult& first = *group.tasks.front();
    figures[first.group] = {
        MeasurementOf(run, Metric::kLeastShare, group),
        MeasurementOf(run, Metric::kMostShare, group),
        MeasurementOf(run, Metric::kLatencyP99, group),
        MeasurementOf(run, Metric::kLongestWait, group),
        first.nice,
        std::ranges::all_of(group.tasks,
                            [&](const TaskResult* task) {
                              return task->policy.kind != PS_POLICY_IDLE &&
                                     !task->policy.realtime() &&
                                     task->run + task->wait + task->sleep >= run.elapsed / 100;
                            }),
        std::ranges::any_of(group.tasks,
                            [](const TaskResult* task) { return task->wait >= task->sleep / 2; }),
        group};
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

Harm IdleHarm(const RunResult& tested, const RunResult& reference) {
  if (std::ranges::count(tested.findings, "idle_cpu", &Finding::kind) == 0) return {};
  const Measurement found = Utilisation(tested);
  const Measurement expected = Utilisation(reference);
  return {.score = ValueOf(expected) / (ValueOf(found) + kShareFloor),
          .metric = Metric::kUtilisation,
          .tested = found,
          .reference = expected};
}

// A task that starves stops waking up, so its percentile is missing or flatters the scheduler. Its
// longest wait is scored instead.
Harm LatencyHarm(int group, const GroupFigures& got, const GroupFigures& fair) {
  if (!fair.latency.value || fair.latency.flaw != Flaw::kNone) return {};
  Harm harm{0, group, 0, Metric::kLatencyP99, got.latency, fair.latency};
  if (!got.latency.value || got.latency.flaw == Flaw::kStarved)
    harm = {0, group, 0, Metric::kLongestWait, got.longest_wait, fair.longest_wait};
  harm.score = ValueOf(harm.tested) / (ValueOf(harm.reference) + kLatencyFloorNs);
  return harm;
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
  harm.score = ValueOf(harm.tested) / (ValueOf(harm.reference) + kLatencyFloorNs);
  return harm;
}

bool IsAmongSleepers(const RunResult& reference, const Selection& victims) {
  return std::ranges::all_of(reference.tasks, [&](const TaskResult& task) {
    return task.sleep > task.run || std::ranges::count(victims.tasks, &task) > 0;
  });
}

// Scores the name that the goal gives, or else each kind of request.
Harm WorstNamedResponse(const Quantity& quantity, const RunResult& tested,
                        const RunResult& reference, bool reference_is_ideal) {
  std::vector<std::string> names = quantity.tasks;
  for (const RequestResult& request : tested.requests) {
    if (quantity.tasks.empty()) names.push_back(request.name);
  }
  const auto is_too_nice = [&](const TaskResult* task) {
    return reference_is_ideal && ShareByNice(tested, task->nice) < kMinReferenceShare;
  };
  Harm worst;
  for (const std::string& name : names) {
    const Selection got = TasksNamed(tested, {name});
    const Selection fair = TasksNamed(reference, {name});
    if (std::ranges::any_of(got.tasks, is_too_nice)) continue;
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
            bool reference_is_ideal, const ResponseGoal& response) {
  if (tested.cut_short || reference.cut_short) return CutShortHarm(tested, reference);
  if (goal == HuntGoal::kIdleCpus) return IdleHarm(tested, reference);
  const Quantity& quantity = response.quantity;
  if (goal == HuntGoal::kResponse && (!response.of_tasks || !quantity.tasks.empty()))
    return WorstNamedResponse(quantity, tested, reference, reference_is_ideal);
  const std::vector<GroupFigures> found = FiguresOf(tested);
  const std::vector<GroupFigures> expected = FiguresOf(reference);
  Harm worst;
  const auto consider = [&](const Harm& harm) {
    if (harm.score > worst.score) worst = harm;
  };
  for (int group = 0; group < std::ssize(found); ++group) {
    const GroupFigures& got = found[group];
    const GroupFigures& fair = expected[group];
    if (!got.counts || !fair.counts ||
        (reference_is_ideal && ShareByNice(tested, got.nice) < kMinReferenceShare))
      continue;
    if (goal == HuntGoal::kLatency) consider(LatencyHarm(group, got, fair));
    if (goal == HuntGoal::kResponse) {
      consider(ResponseHarm(
          {.victim = group, .metric = quantity.metric, .percentile = quantity.percentile},
          got.selection, tested, fair.selection, reference));
    }
    const double fair_share = ValueOf(fair.least_share);
    const double floored_share = ValueOf(got.least_share) + kShareFloor;
    if (fair_share < kMinReferenceShare || !got.waits) continue;
    if (goal == HuntGoal::kStarvation) {
      consider({fair_share / floored_share, group, 0, Metric::kLeastShare, got.least_share,
                fair.least_share});
    }
    for (int other = 0; goal == HuntGoal::kNiceInversion && other < std::ssize(found); ++other) {
      const double favoured = ValueOf(found[other].most_share);
      if (!found[other].counts || found[other].nice <= got.nice || favoured <= 0 ||
          ValueOf(expected[other].most_share) > fair_share)
        continue;
      consider({favoured / floored_share, group, other, Metric::kLeastShare,
                RatioOf(got.least_share, found[other].most_share),
                RatioOf(fair.least_share, expected[other].most_share)});
    }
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
