#include "framework/study/hunt/hunt_start.h"

#include <algorithm>

#include "framework/input/workload_checks.h"
#include "framework/model/status.h"
#include "framework/sim/preflight.h"
#include "framework/study/generate/edit.h"

namespace plugsched {
namespace {

constexpr int kMaxStartingTasks = 200;
constexpr Duration kDefaultHuntDuration = std::chrono::seconds(10);

bool LosesTimers(const Workload& original, const Workload& saved) {
  return !saved.timers.empty() &&
         std::ranges::any_of(original.timers, [&](const PeriodicTimer& timer) {
           return std::ranges::count(saved.timers, timer.name, &PeriodicTimer::name) == 0;
         });
}

}  // namespace

absl::StatusOr<Workload> StartingWorkload(const Workload& given) {
  Workload start = given;
  start.duration = given.duration.value_or(kDefaultHuntDuration);
  start.seed = Workload().seed;
  start.scheduler.reset();
  start.tunables.clear();
  start.switches.clear();
  start.warnings.clear();
  start.fidelity.reset();
  start.claims = {};
  start.variants.clear();
  start.params.clear();  // their values are already in place
  for (TaskSpec& task : start.tasks) task.ends_run = false;
  if (start.warmup >= start.duration)
    return BadInput("the warm-up of ", FormatDuration(start.warmup), " leaves nothing of each run");
  if (start.tasks.empty()) return start;

  if (TaskCount(start) > kMaxStartingTasks) {
    return At({start.file}, BadInput("a hunt starts from at most ", kMaxStartingTasks,
                                     " tasks, and this workload has ", TaskCount(start)));
  }
  PS_RETURN_IF_ERROR(Preflight(start));
  // ReadBack makes this check too, but cannot name a line of the user's file.
  PS_RETURN_IF_ERROR(CheckForMistakes(start));
  const absl::StatusOr<Workload> saved = ReadBack(start);
  if (!saved.ok()) {
    return At({start.file}, BadInput("a hunt saves its result as TOML, which cannot express this "
                                     "workload: ",
                                     saved.status().message()));
  }
  if (LosesTimers(start, *saved)) {
    start.warnings.push_back(
        Origin{start.file}.Prefix() +
        "the hunt turns rt-app's timers into period steps, which tasks do not share, and which "
        "count from the start of their phase");
  }
  return start;
}

bool IsPlainMachine(const Machine& machine) {
  return machine == Machine{.file = machine.file, .cpus = machine.cpus};
}

}  // namespace plugsched
