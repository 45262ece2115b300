#include "framework/study/compare/sections.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "framework/report/run_text.h"

namespace plugsched {
namespace {

constexpr size_t kMaxGroupsShown = 40;
constexpr size_t kMaxTracedGroupsShown = 6;

// Whether the tasks, and not only the duration, can end the run.
bool EndsByItself(const Workload& workload, const RunResult& run) {
  return !workload.duration || run.unfinished || run.elapsed < *workload.duration ||
         std::ranges::all_of(
             run.tasks, [](const TaskResult& task) { return task.end.has_value(); });
}

SectionPlan PlanWholeRun(std::span<const Workload> workloads, const Comparison& comparison) {
  SectionPlan plan{.metrics = {Metric::kUtilisation, Metric::kCpuTime, Metric::kFairness,
                               Metric::kLongestWait, Metric::kLatencyP99, Metric::kSwitches}};
  bool ends_by_itself = false;
  bool has_several_cpus = false;
  for (size_t i = 0; i < comparison.columns.size(); ++i) {
    const Workload& workload = workloads[comparison.columns[i].workload];
    ends_by_itself |= EndsByItself(workload, comparison.runs[i].front());
    has_several_cpus |= workload.machine.cpus > 1;
    for (const RunResult& run : comparison.runs[i]) {
      plan.selections.push_back(AllTasks(run));
      plan.section.count = std::max(plan.section.count, run.tasks.size());
    }
  }
  if (ends_by_itself) plan.metrics.insert(plan.metrics.begin(), Metric::kReal);
  if (has_several_cpus) plan.metrics.push_back(Metric::kMigrations);
  return plan;
}

std::vector<SectionPlan> PlanRequests(const Comparison& comparison) {
  std::vector<SectionPlan> plans;
  for (const std::vector<RunResult>& column : comparison.runs) {
    for (const RequestResult& request : column.front().requests) {
      const auto name_of = [](const SectionPlan& plan) { return plan.section.group; };
      if (std::ranges::count(plans, request.name, name_of) > 0) continue;
      plans.push_back({{.group = request.name, .is_request = true},
                       {Metric::kResponseMean, Metric::kResponseP50, Metric::kResponseP99,
                        Metric::kResponseMax}});
    }
  }
  for (SectionPlan& plan : plans) {
    for (const std::vector<RunResult>& column : comparison.runs) {
      for (const RunResult& run : column)
        plan.selections.push_back(TasksNamed(run, {plan.section.group.value_or("")}));
    }
  }
  return plans;
}

std::vector<SectionPlan> PlanCgroups(const Comparison& comparison) {
  const size_t all_runs = comparison.columns.size() * comparison.seeds();
  std::map<std::string, SectionPlan, decltype(&PrecedesInTree)> by_path(PrecedesInTree);
  size_t index = 0;
  for (const std::vector<RunResult>& column : comparison.runs) {
    for (const RunResult& run : column) {
      for (const CgroupResult& cgroup : run.cgroups) {
        SectionPlan& plan = by_path[cgroup.settings.path];
        plan.section = {.group = cgroup.settings.path, .is_cgroup = true};
        if (plan.metrics.empty()) plan.metrics = {Metric::kShare};
        if (cgroup.settings.max)
          plan.metrics = {Metric::kShare, Metric::kNrPeriods, Metric::kNrThrottled,
                          Metric::kThrottled};
        plan.selections.resize(all_runs);
        plan.selections[index] = OneCgroup(run, cgroup);
      }
      ++index;
    }
  }
  std::vector<SectionPlan> plans;
  std::vector<double> cpu_times;
  for (auto& [path, plan] : by_path) {
    double& cpu_time = cpu_times.emplace_back();
    for (const Selection& selection : plan.selections) {
      for (const CgroupResult* cgroup : selection.cgroups)
        cpu_time += static_cast<double>(cgroup->run.count());
    }
    plans.push_back(std::move(plan));
  }
  const double threshold = BusiestThreshold(cpu_times, kMaxGroupsShown);
  for (size_t i = 0; i < plans.size(); ++i) plans[i].section.is_shown = cpu_times[i] >= threshold;
  return plans;
}

bool HasThrottledTask(const Selection& selection) {
  return std::ranges::any_of(selection.tasks,
                             [](const TaskResult* task) { return task->throttled > Duration(0); });
}

// `spec` is the first task of the group.
std::vector<Metric> MetricsForGroup(const TaskSpec& spec, const Workload& workload) {
  std::vector<Metric> metrics;
  if (workload.fidelity) {
    // A trace's tasks get their recorded CPU time under every scheduler, so their shares say
    // little.
    metrics = {Metric::kFinish, Metric::kWait};
  } else {
    if (spec.count > 1) metrics.push_back(Metric::kFirstFinish);
    if (spec.count > 0) metrics.push_back(Metric::kFinish);
    metrics.push_back(Metric::kShare);
    if (spec.count > 1) metrics.insert(metrics.end(), {Metric::kLeastShare, Metric::kMostShare});
  }
  if (spec.count == 0) metrics.push_back(Metric::kStartLatencyP99);
  metrics.insert(metrics.end(), {Metric::kLatencyP99, Metric::kMissed});
  const bool periodic = std::ranges::count(spec.steps, Action::kPeriod, &Step::action) > 0;
  if (spec.repeat == kForever && !periodic) metrics.push_back(Metric::kLoops);
  return metrics;
}

// A group is as busy as in the first run that has some of its tasks.
void HideLeastBusy(const Comparison& comparison, std::vector<SectionPlan>& plans) {
  const RunResult& first = comparison.first_run();
  std::vector<double> cpu_times;
  cpu_times.reserve(plans.size());
  for (const SectionPlan& plan : plans) {
    const auto has_tasks = [](const Selection& selection) { return !selection.tasks.empty(); };
    Duration total{};
    for (const TaskResult* task : std::ranges::find_if(plan.selections, has_tasks)->tasks)
      total += task->run;
    cpu_times.push_back(static_cast<double>(total.count()));
  }
  const double threshold =
      BusiestThreshold(cpu_times, first.fidelity ? kMaxTracedGroupsShown : kMaxGroupsShown);
  for (size_t i = 0; i < plans.size(); ++i) plans[i].section.is_shown = cpu_times[i] >= threshold;
}

// A group has the rows that suit it in the first workload that has it.
std::vector<SectionPlan> PlanGroups(std::span<const Workload> workloads,
                                    const Comparison& comparison) {
  const size_t all_runs = comparison.columns.size() * comparison.seeds();
  std::vector<SectionPlan> plans;
  std::map<std::string, size_t> places;
  for (const Workload& workload : workloads) {
    for (const TaskSpec& spec : workload.tasks) {
      if (!places.try_emplace(spec.GroupName(), plans.size()).second) continue;
      plans.push_back(
          {{spec.GroupName()}, MetricsForGroup(spec, workload), std::vector<Selection>(all_runs)});
    }
  }
  size_t index = 0;
  for (const std::vector<RunResult>& column : comparison.runs) {
    for (const RunResult& run : column) {
      std::vector<Selection> groups = EachGroup(run);
      for (size_t group = 0; group < groups.size(); ++group) {
        SectionPlan& plan = plans[places.at(run.groups[group].name)];
        plan.section.count = std::max(plan.section.count, groups[group].tasks.size());
        plan.selections[index] = std::move(groups[group]);
      }
      ++index;
    }
  }
  std::erase_if(plans, [](const SectionPlan& plan) { return plan.section.count == 0; });
  for (SectionPlan& plan : plans) {
    if (std::ranges::any_of(plan.selections, HasThrottledTask))
      plan.metrics.push_back(Metric::kThrottled);
  }
  HideLeastBusy(comparison, plans);
  return plans;
}

}  // namespace

std::vector<SectionPlan> PlanSections(std::span<const Workload> workloads,
                                      const Comparison& comparison) {
  std::vector<SectionPlan> plans;
  plans.push_back(PlanWholeRun(workloads, comparison));
  std::ranges::move(PlanRequests(comparison), std::back_inserter(plans));
  std::ranges::move(PlanCgroups(comparison), std::back_inserter(plans));
  std::ranges::move(PlanGroups(workloads, comparison), std::back_inserter(plans));
  return plans;
}

}  // namespace plugsched
