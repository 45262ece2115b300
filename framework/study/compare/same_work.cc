#include "framework/study/compare/same_work.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>
#include <span>

#include "framework/input/recorded_waits.h"
#include "framework/model/draw.h"
#include "framework/model/request_routes.h"
#include "framework/model/task_counts.h"

namespace plugsched {
namespace {

double NanosecondsIn(Duration length) { return static_cast<double>(length.count()); }

// The estimates need not be exact, but equal distributions must give equal estimates.
std::vector<double> MeansOfDistributions(const Workload& workload) {
  constexpr int kDraws = 4096;
  std::vector<double> means;
  for (const Distribution& distribution : workload.distributions) {
    Random random(1);
    double& mean = means.emplace_back();
    for (int draw = 0; draw < kDraws; ++draw)
      mean += NanosecondsIn(DrawFrom(distribution, workload, random)) / kDraws;
  }
  return means;
}

double MeanOf(const Span& span, const std::vector<double>& distribution_means) {
  if (span.distribution != kNoObject) return distribution_means[span.distribution];
  return span.exponential ? NanosecondsIn(span.low)
                          : (NanosecondsIn(span.low) + NanosecondsIn(span.high)) / 2;
}

Work WorkOfOneTask(const TaskSpec& spec, const std::vector<double>& distribution_means) {
  // A burst that never ends has no passes. Any length will do, if it is small enough not to hide
  // the other bursts.
  constexpr double kPassOfEndlessBurstNs = 1e9;
  Work work;
  const std::vector<double> times = TimesTaken(spec);
  for (size_t i = 0; i < times.size(); ++i) {
    const Step& step = spec.steps[i];
    if (step.action != Action::kRun) continue;
    if (step.span.low == kNever) {
      work.endless_ns += kPassOfEndlessBurstNs;
    } else if (std::isinf(times[i])) {
      work.endless_ns += MeanOf(step.span, distribution_means);
    } else {
      work.finite_ns += times[i] * MeanOf(step.span, distribution_means);
    }
  }
  return work;
}

// Whether the figure can include the time that a task spends waiting for other tasks.
bool IncludesWaits(Metric metric) {
  return metric == Metric::kFinish || metric == Metric::kFirstFinish || metric == Metric::kReal ||
         metric == Metric::kLoops || metric == Metric::kMissed || metric == Metric::kMissedShare;
}

bool GrowsWithRun(Metric metric) {
  return metric == Metric::kReal || metric == Metric::kCpuTime || metric == Metric::kWait ||
         metric == Metric::kMissed || metric == Metric::kLoops || metric == Metric::kSwitches ||
         metric == Metric::kMigrations || metric == Metric::kThrottled ||
         metric == Metric::kNrPeriods || metric == Metric::kNrThrottled;
}

// Returns the cgroup in which the what-ifs keep a task, or null.
const std::string* ForcedCgroup(const Workload& workload, const TaskSpec& spec, int ordinal) {
  for (const WhatIf& what_if : std::views::reverse(workload.what_ifs)) {
    if (what_if.forced.cgroup && Selects(what_if.tasks, spec, ordinal))
      return &*what_if.forced.cgroup;
  }
  return nullptr;
}

// For each kind of task, gives the cgroups that its tasks can start in, inherit or be moved to.
std::vector<std::set<std::string>> CgroupsOfKinds(const Workload& workload) {
  std::vector<std::set<std::string>> cgroups(workload.tasks.size());
  std::vector<std::pair<int, std::string>> pending;
  for (int kind = 0; kind < std::ssize(cgroups); ++kind) {
    const TaskSpec& spec = workload.tasks[kind];
    if (spec.properties.cgroup) pending.emplace_back(kind, *spec.properties.cgroup);
    if (const std::string* forced = ForcedCgroup(workload, spec, 0);
        forced != nullptr && spec.count <= 1)
      pending.emplace_back(kind, *forced);
    for (const Step& step : spec.steps) {
      if (step.action != Action::kChange) continue;
      if (const std::optional<std::string>& path = workload.changes[step.object].cgroup)
        pending.emplace_back(step.second_object == kNoObject ? kind : step.second_object, *path);
    }
  }
  while (!pending.empty()) {
    const auto [kind, path] = pending.back();
    pending.pop_back();
    if (!cgroups[kind].insert(path).second) continue;
    for (const Step& step : workload.tasks[kind].steps) {
      if (step.action == Action::kFork && !workload.tasks[step.object].properties.cgroup)
        pending.emplace_back(step.object, path);
    }
  }
  return cgroups;
}

// Whether the pattern names the cgroup, or one of its ancestors other than the root.
bool Covers(const std::string& pattern, std::string_view path) {
  for (; path != kRootCgroup; path = ParentOfCgroup(path)) {
    if (Matches(pattern, std::string(path))) return true;
  }
  return false;
}

}  // namespace

bool Work::IsSameAs(const Work& other) const {
  const auto is_same = [&](double Work::* amount) {
    constexpr double kRounding = 1e-9;
    return std::abs(this->*amount - other.*amount) <= kRounding * this->*amount;
  };
  return !has_loss && !other.has_loss && is_same(&Work::finite_ns) && is_same(&Work::endless_ns) &&
         is_same(&Work::run_ns) && is_same(&Work::gaps_ns);
}

WorkMeter::WorkMeter(const Workload& workload)
    : workload_(workload),
      survivors_(SurvivorsOf(workload)),
      counts_(TaskCounts(workload)),
      ordinals_(OrdinalsToTry(workload)),
      distribution_means_(MeansOfDistributions(workload)),
      forks_of_(workload.tasks.size()),
      cgroups_(CgroupsOfKinds(workload)) {
  std::vector<Part> awaited;
  for (int kind = 0; kind < std::ssize(workload.tasks); ++kind) {
    const TaskSpec& spec = workload.tasks[kind];
    of_one_task_.push_back(WorkOfOneTask(spec, distribution_means_));
    kinds_.emplace(spec.GroupName(), kind);
    if (spec.name != spec.GroupName()) kinds_.emplace(spec.name, kind);
    for (size_t step = 0; step < spec.steps.size(); ++step) {
      if (spec.steps[step].action == Action::kFork)
        forks_of_[spec.steps[step].object].emplace_back(kind, step);
    }
    if (spec.ends_run) awaited.push_back(Whole(kind));
  }
  run_ns_ = awaited.empty() ? NanosecondsIn(workload.duration.value_or(Duration(0)))
                            : Sum(awaited).finite_ns;
}

std::optional<Work> WorkMeter::WorkBehind(Metric metric,
                                          const std::vector<std::string>& names) const {
  if (IsResponseTime(metric)) {
    if (const std::optional<Work> work = WorkOfRequests(names)) return work;
  }
  std::vector<Part> parts = PartsNamed(names);
  if (std::ranges::none_of(parts, [](const Part& part) { return part.count > 0; }))
    return std::nullopt;
  if (metric == Metric::kFinish || metric == Metric::kFirstFinish)
    AddTasksAwaitedByAncestors(parts);
  if (IncludesWaits(metric)) AddAwaitedTasks(parts);
  Work work = Sum(parts);
  if (GrowsWithRun(metric)) work.run_ns = run_ns_;
  if (!names.empty()) return work;
  for (const Arrivals& arrivals : workload_.arrivals)
    work.gaps_ns += MeanOf(arrivals.every, distribution_means_);
  return work;
}

// The number of servers does not count, since to change it is not to change what a request needs.
std::optional<Work> WorkMeter::WorkOfRequests(const std::vector<std::string>& names) const {
  const auto is_wanted = [&](int request) {
    return names.empty() || std::ranges::any_of(names, [&](const std::string& name) {
             return Matches(name, workload_.requests[request].name);
           });
  };
  if (std::ranges::none_of(std::views::iota(0, static_cast<int>(workload_.requests.size())),
                           is_wanted))
    return std::nullopt;
  const RequestRoutes routes(workload_);
  std::vector<Part> parts;
  for (int request = 0; request < std::ssize(workload_.requests); ++request) {
    if (!is_wanted(request)) continue;
    const std::vector<bool> serving = routes.TasksServing(request);
    for (int kind = 0; kind < std::ssize(counts_); ++kind) {
      if (!serving[kind]) continue;
      const bool is_client =
          std::ranges::any_of(workload_.tasks[kind].steps, [&](const Step& step) {
            return step.action == Action::kBeginRequest && step.object == request;
          });
      parts.push_back(is_client ? Whole(kind) : Part{kind, 1, !survivors_[kind].any});
    }
  }
  AddAwaitedTasks(parts);
  Work work = Sum(parts);
  for (const Arrivals& arrivals : workload_.arrivals) {
    if (is_wanted(arrivals.request)) work.gaps_ns += MeanOf(arrivals.every, distribution_means_);
  }
  return work;
}

WorkMeter::Part WorkMeter::Whole(int kind) const {
  const Survivors& left = survivors_[kind];
  return {kind, left.any ? counts_[kind] : 0, left.lost_some() || !left.any};
}

std::vector<WorkMeter::Part> WorkMeter::PartsNamed(const std::vector<std::string>& names) const {
  std::vector<Part> parts;
  for (int kind = 0; names.empty() && kind < std::ssize(counts_); ++kind)
    parts.push_back(Whole(kind));
  for (const std::string& name : names) {
    const auto [first, end] = kinds_.equal_range(name);
    for (auto entry = first; entry != end; ++entry) parts.push_back(Whole(entry->second));
    if (first == end) AddPartsSelected(name, parts);
  }
  return parts;
}

void WorkMeter::AddPartsSelected(const std::string& name, std::vector<Part>& parts) const {
  for (int kind = 0; kind < std::ssize(counts_); ++kind) {
    const TaskSpec& spec = workload_.tasks[kind];
    Part part{kind, 0, survivors_[kind].lost_parent};
    int selected = 0;
    for (int ordinal = 0; ordinal < ordinals_[kind]; ++ordinal) {
      if (!Selects(name, spec, ordinal) && !MayBeInCgroup(name, kind, ordinal)) continue;
      ++selected;
      if (survivors_[kind].any && !IsRemoved(workload_, spec, ordinal)) {
        ++part.count;
      } else {
        part.has_loss = true;
      }
    }
    if (selected == 0 && spec.count == 0 && spec.AnswersTo(name)) selected = ordinals_[kind];
    if (selected > 0) parts.push_back(selected == ordinals_[kind] ? Whole(kind) : part);
  }
}

bool WorkMeter::MayBeInCgroup(const std::string& pattern, int kind, int ordinal) const {
  if (!pattern.starts_with('/')) return false;
  if (pattern == kRootCgroup) return true;
  if (const std::string* forced = ForcedCgroup(workload_, workload_.tasks[kind], ordinal))
    return Covers(pattern, *forced);
  return std::ranges::any_of(cgroups_[kind],
                             [&](const std::string& path) { return Covers(pattern, path); });
}

// A forked task starts only after what its ancestors waited for before they forked it.
void WorkMeter::AddTasksAwaitedByAncestors(std::vector<Part>& parts) const {
  std::map<int, size_t> last_forks;  // by the kind of the ancestor
  std::vector<int> pending(parts.size());
  std::ranges::transform(parts, pending.begin(), &Part::kind);
  while (!pending.empty()) {
    const int kind = pending.back();
    pending.pop_back();
    for (const auto& [parent, step] : forks_of_[kind]) {
      const auto [entry, is_new] = last_forks.try_emplace(parent, step);
      entry->second = std::max(entry->second, step);
      if (is_new) pending.push_back(parent);
    }
  }
  for (const auto& [parent, step] : last_forks)
    std::ranges::move(AwaitedBy(parent, step + 1), std::back_inserter(parts));
}

void WorkMeter::AddAwaitedTasks(std::vector<Part>& parts) const {
  std::set<int> followed;
  for (size_t i = 0; i < parts.size(); ++i) {
    const int kind = parts[i].kind;
    if (parts[i].count > 0 && followed.insert(kind).second)
      std::ranges::move(AwaitedBy(kind, workload_.tasks[kind].steps.size()),
                        std::back_inserter(parts));
  }
}

std::vector<WorkMeter::Part> WorkMeter::AwaitedBy(int kind, size_t step_count) const {
  const TaskSpec& spec = workload_.tasks[kind];
  const bool repeats =
      spec.repeat != 1 || std::ranges::count(spec.steps, Action::kLoop, &Step::action) > 0;
  const auto steps = std::span(spec.steps).first(repeats ? spec.steps.size() : step_count);
  bool waits_later = repeats && std::ranges::any_of(steps, WaitsForChildren);
  std::vector<Part> awaited;
  for (const Step& step : std::views::reverse(steps)) {
    // An uninterruptible wait is contention inside the kernel, and not a wait for work.
    if (IsDroppedWait(step) && step.number == 0) awaited.push_back({kind, 0, true});
    if (step.action == Action::kFork && waits_later && step.second_object < std::ssize(steps))
      awaited.push_back(Whole(step.object));
    waits_later |= WaitsForChildren(step);
  }
  return awaited;
}

// A kind that several parts have counts once.
Work WorkMeter::Sum(const std::vector<Part>& parts) const {
  Work sum;
  std::map<int, double> counts;
  for (const auto& [kind, count, has_loss] : parts) {
    sum.has_loss |= has_loss;
    counts[kind] = std::max(counts[kind], count);
  }
  for (const auto& [kind, count] : counts) {
    const Work& one = of_one_task_[kind];
    if (std::isinf(count)) {
      sum.endless_ns += one.finite_ns + one.endless_ns;
    } else {
      sum.finite_ns += count * one.finite_ns;
      sum.endless_ns += count * one.endless_ns;
    }
  }
  return sum;
}

}  // namespace plugsched
