#include "framework/sim/preflight.h"

#include <algorithm>
#include <set>
#include <string>

#include "framework/model/cgroup_rules.h"
#include "framework/model/status.h"
#include "framework/model/task_counts.h"
#include "framework/sim/fork_rings.h"

namespace plugsched {
namespace {

bool IsEndless(const TaskSpec& spec) {
  return spec.repeat == kForever || std::ranges::any_of(spec.steps, [](const Step& step) {
           return step.span.low == kNever ||
                  (step.action == Action::kLoop && step.number == kForever);
         });
}

// Estimates the least time that a finite program spends in the steps that `counts` accepts.
template <class Predicate>
double LeastNanoseconds(const TaskSpec& spec, Predicate counts) {
  const std::vector<double> times = TimesTaken(spec);
  double total = 0;
  for (size_t i = 0; i < times.size(); ++i) {
    const Step& step = spec.steps[i];
    if (counts(step.action) && step.span.low > Duration(0))
      total += times[i] * static_cast<double>(step.span.low.count());
  }
  return total;
}

bool IsPeriod(Action action) { return action == Action::kPeriod; }
bool IsWork(Action action) { return action == Action::kRun; }
bool TakesItsLength(Action action) {
  return !IsPeriod(action) && !IsWork(action) && action != Action::kTake;
}

double TotalSpeed(const Machine& machine) {
  int64_t total = 0;
  for (Cpu cpu = 0; cpu < machine.cpus; ++cpu) total += machine.SpeedOf(cpu);
  return static_cast<double>(total) / kUnitSpeed;
}

absl::Status CheckEnds(const Workload& workload) {
  if (workload.duration) return absl::OkStatus();
  const auto refuse = [&](const TaskSpec& spec, const char* why) {
    return At({workload.file, spec.line},
              BadInput("task ", Quoted(spec.name), why,
                       " and the run has no duration; set one in the file or with --duration 10s"));
  };
  std::set<const TaskSpec*> killed;
  for (const TaskSpec& killer : workload.tasks) {
    for (const Step& step : killer.steps) {
      if (step.action == Action::kKill && &workload.tasks[step.object] != &killer)
        killed.insert(&workload.tasks[step.object]);
    }
  }
  const bool some_end_run = std::ranges::any_of(workload.tasks, &TaskSpec::ends_run);
  const double speed = TotalSpeed(workload.machine);
  const double top_speed =
      static_cast<double>(std::ranges::max(workload.machine.speeds)) / kUnitSpeed;
  double all_work = 0;
  for (const TaskSpec& spec : workload.tasks) {
    if ((some_end_run && !spec.ends_run) || killed.contains(&spec)) continue;
    if (IsEndless(spec)) return refuse(spec, " never ends");
    const double work = LeastNanoseconds(spec, IsWork);
    all_work += spec.count * work;
    if (std::max({LeastNanoseconds(spec, TakesItsLength) + work / top_speed,
                  LeastNanoseconds(spec, IsPeriod), all_work / speed}) >
        static_cast<double>(kLongestRun.count())) {
      return refuse(spec, " takes longer than the limit of 500h");
    }
  }
  const std::vector<bool> forked = EndlesslyForkedTasks(workload);
  for (size_t kind = 0; kind < forked.size(); ++kind) {
    const TaskSpec& spec = workload.tasks[kind];
    if (forked[kind] && (!some_end_run || spec.ends_run))
      return refuse(spec, " is forked without end");
  }
  return absl::OkStatus();
}

absl::Status CheckCpus(const Workload& workload, const std::vector<Cpu>& cpus, int line) {
  for (const Cpu cpu : cpus) {
    if (cpu >= 0 && cpu < workload.machine.cpus) continue;
    return At({workload.file, line},
              BadInput("there is no CPU ", cpu, " on a machine of ",
                       Counted(workload.machine.cpus, "CPU"), "; they are numbered from 0"));
  }
  return absl::OkStatus();
}

absl::Status CheckCpus(const Workload& workload, const Properties& properties) {
  if (!properties.cpus) return absl::OkStatus();
  return CheckCpus(workload, *properties.cpus, properties.cpus_line);
}

absl::Status CheckDevices(const Workload& workload) {
  std::set<std::string> names;
  for (const Device& device : workload.machine.devices) names.insert(device.name);
  for (const DeviceUse& use : workload.devices) {
    if (names.contains(use.name)) continue;
    return At({workload.file, use.line},
              BadInput(Unknown("device", use.name, {names.begin(), names.end()}),
                       " (declare one as [machine.device.", Printable(use.name), "])"));
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<bool> EndlessTasks(const Workload& workload) {
  std::vector<bool> endless;
  endless.reserve(workload.tasks.size());
  for (const TaskSpec& spec : workload.tasks) endless.push_back(IsEndless(spec));
  return endless;
}

absl::Status Preflight(const Workload& workload) {
  int64_t tasks = 0;
  for (const TaskSpec& spec : workload.tasks) {
    PS_RETURN_IF_ERROR(CheckCpus(workload, spec.properties));
    tasks += spec.count;
    if (tasks > kMaxLiveTasks) {
      return At({workload.file, spec.line},
                BadInput("there are more tasks than the limit of ", kMaxLiveTasks));
    }
  }
  if (tasks == 0)
    return At({workload.file}, BadInput("no task starts, so there is nothing to run"));
  for (const Properties& change : workload.changes) PS_RETURN_IF_ERROR(CheckCpus(workload, change));
  for (const WhatIf& what_if : workload.what_ifs) {
    if (const absl::Status fits = CheckCpus(workload, what_if.forced); !fits.ok())
      return BadInput(fits.message(), " (in the what-if ", Quoted(what_if.text), ")");
  }
  PS_RETURN_IF_ERROR(CheckCgroupsAndLimits(workload));
  for (const CgroupSpec& cgroup : workload.cgroups) {
    if (const absl::Status fits = CheckCpus(workload, cgroup.cpus, cgroup.cpus_line); !fits.ok())
      return BadInput(fits.message(), " (in the cgroup ", Quoted(cgroup.path), ")");
  }
  PS_RETURN_IF_ERROR(CheckDevices(workload));
  if (workload.warmup > Time(0) && workload.warmup >= workload.duration.value_or(kNever)) {
    return At({workload.file},
              BadInput("the warm-up of ", FormatDuration(workload.warmup),
                       " leaves nothing of the duration, ", FormatDuration(*workload.duration)));
  }
  return CheckEnds(workload);
}

}  // namespace plugsched
