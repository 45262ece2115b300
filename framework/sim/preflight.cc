#include "framework/sim/preflight.h"

#include <algorithm>
#include <set>
#include <string>

#include "framework/model/status.h"

namespace plugsched {
namespace {

bool IsEndless(const TaskSpec& spec) {
  return spec.repeat == kForever || std::ranges::any_of(spec.steps, [](const Step& step) {
           return step.span.low == kNever ||
                  (step.action == Action::kLoop && step.number == kForever);
         });
}

// Roughly the least time that a program which ends can take.
double LeastNanoseconds(const TaskSpec& spec) {
  std::vector<double> passes{static_cast<double>(spec.repeat)};
  double busy = 0;
  double periods = 0;
  for (const Step& step : spec.steps) {
    if (step.action == Action::kLoop) {
      passes.push_back(passes.back() * static_cast<double>(step.number));
    } else if (step.action == Action::kEndLoop) {
      passes.pop_back();
    } else if (step.action != Action::kTake) {
      (step.action == Action::kPeriod ? periods : busy) +=
          passes.back() * static_cast<double>(step.span.low.count());
    }
  }
  return std::max(busy, periods);
}

// Peels off the kinds that nothing forks. Any that are left are in, or below, a ring of forks.
const TaskSpec* ForkedWithoutEnd(const Workload& workload) {
  std::vector<int> forkers(workload.tasks.size());
  const auto for_each_fork = [&](size_t spec, auto visit) {
    for (const Step& step : workload.tasks[spec].steps) {
      if (step.action == Action::kFork) visit(step.object);
    }
  };
  for (size_t spec = 0; spec < forkers.size(); ++spec) {
    for_each_fork(spec, [&](int child) { ++forkers[child]; });
  }
  std::vector<size_t> peeled;
  for (size_t spec = 0; spec < forkers.size(); ++spec) {
    if (forkers[spec] == 0) peeled.push_back(spec);
  }
  while (!peeled.empty()) {
    const size_t spec = peeled.back();
    peeled.pop_back();
    for_each_fork(spec, [&](int child) {
      if (--forkers[child] == 0) peeled.push_back(child);
    });
  }
  const auto left = std::ranges::find_if(forkers, [](int count) { return count > 0; });
  return left == forkers.end() ? nullptr : &workload.tasks[left - forkers.begin()];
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
  for (const TaskSpec& spec : workload.tasks) {
    if ((some_end_run && !spec.ends_run) || killed.contains(&spec)) continue;
    if (IsEndless(spec)) return refuse(spec, " never ends");
    if (LeastNanoseconds(spec) > static_cast<double>(kLongestRun.count())) {
      return refuse(spec, " takes longer than the limit of 500h");
    }
  }
  const TaskSpec* forked = ForkedWithoutEnd(workload);
  if (forked != nullptr && (!some_end_run || forked->ends_run)) {
    return refuse(*forked, " is forked without end");
  }
  return absl::OkStatus();
}

absl::Status CheckCpus(const Workload& workload, const Properties& properties) {
  if (!properties.cpus) return absl::OkStatus();
  for (const Cpu cpu : *properties.cpus) {
    if (cpu < workload.machine.cpus) continue;
    return At({workload.file, properties.cpus_line},
              BadInput("there is no CPU ", cpu, " on a machine of ",
                       Counted(workload.machine.cpus, "CPU"), "; they are numbered from 0"));
  }
  return absl::OkStatus();
}

absl::Status CheckDevices(const Workload& workload) {
  std::vector<std::string> names;
  names.reserve(workload.machine.devices.size());
  for (const Device& device : workload.machine.devices) names.push_back(device.name);
  for (const DeviceUse& use : workload.devices) {
    if (std::ranges::find(names, use.name) != names.end()) continue;
    return At({workload.file, use.line},
              BadInput(Unknown("device", use.name, names), " (declare one as [machine.device.",
                       Printable(use.name), "])"));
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
    if (tasks > kMostLiveTasks) {
      return At({workload.file, spec.line},
                BadInput("there are more tasks than the limit of ", kMostLiveTasks));
    }
  }
  if (tasks == 0)
    return At({workload.file}, BadInput("no task starts, so there is nothing to run"));
  for (const Properties& change : workload.changes) PS_RETURN_IF_ERROR(CheckCpus(workload, change));
  PS_RETURN_IF_ERROR(CheckDevices(workload));
  return CheckEnds(workload);
}

}  // namespace plugsched
