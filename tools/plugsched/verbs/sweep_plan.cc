#include "tools/plugsched/verbs/sweep_plan.h"

#include <numeric>

#include "absl/strings/str_join.h"
#include "framework/input/value_list.h"
#include "framework/model/status.h"
#include "tools/plugsched/contenders.h"
#include "tools/plugsched/loading.h"
#include "tools/plugsched/output.h"

namespace plugsched {
namespace {

absl::Status CheckSize(size_t runs) {
  if (runs <= kMaxSweepRuns) return absl::OkStatus();
  return BadInput("the sweep would have more than the limit of ", kMaxSweepRuns, " runs");
}

// Those named; or else those whose tunables are given; or else the workload's, or the default.
std::vector<std::string> SweptSchedulers(const CommandLine& command_line,
                                         const Workload& workload) {
  std::vector<std::string> names = command_line.List("cpusched");
  if (names.empty()) names = command_line.TunedSchedulers();
  if (names.empty()) names = {workload.scheduler ? workload.scheduler->value : DefaultPluginName()};
  return names;
}

// Every combination of the values of its tunables; the last varies fastest.
absl::StatusOr<std::vector<SweepSetting>> Combinations(const Contender& contender,
                                                       const Workload& workload, Sweep& sweep) {
  const std::string& scheduler = contender.plugin.name();
  PS_ASSIGN_OR_RETURN(const PluginSettings known,
                      SettingsOf(contender.plugin, {}, workload.machine, workload.hz));
  std::vector<SweepSetting> settings{{scheduler}};
  for (const Setting& listed : contender.tunables) {
    const std::string name = scheduler + "." + listed.name;
    const auto kind = std::ranges::find(known.tunables, listed.name, &Tunable::name);
    if (kind == known.tunables.end())
      return SettingsOf(contender.plugin, {listed}, workload.machine, workload.hz).status();
    if (std::ranges::count(sweep.tunables, name) > 0)
      return BadInput(name, " is given twice; list its values with commas");
    sweep.tunables.push_back(name);
    const absl::StatusOr<std::vector<int64_t>> values = ParseValueList(listed.value, *kind);
    if (!values.ok()) return BadInput(name, ": ", values.status().message());
    PS_RETURN_IF_ERROR(CheckSize(settings.size() * values->size()));
    for (const SweepSetting& shorter : std::exchange(settings, {})) {
      for (const int64_t value : *values)
        settings.emplace_back(shorter).tunables.push_back({listed.name, kind->Format(value)});
    }
  }
  return settings;
}

}  // namespace

absl::StatusOr<SweepPlan> SweepPlanFor(const CommandLine& command_line) {
  PS_ASSIGN_OR_RETURN(std::vector<int64_t> sizes, command_line.Integers("cpus", 1, kMaxCpus));
  PS_ASSIGN_OR_RETURN(std::vector<int64_t> seeds, command_line.Integers("seed", 0, kLargestSeed));
  CommandLine plain = command_line.WithoutTunables();
  if (!seeds.empty()) plain = plain.With("seed", absl::StrCat(seeds.front()));
  if (!sizes.empty()) plain = plain.With("cpus", absl::StrCat(std::ranges::max(sizes)));
  PS_ASSIGN_OR_RETURN(const Workload workload, LoadWorkload(plain));
  if (!workload.switches.empty() && !command_line.tunables().empty())
    return At({workload.file}, BadInput("tunables cannot be swept across a [[switch]]"));
  if (sizes.empty()) sizes = {workload.machine.cpus};
  if (seeds.size() > 1 && command_line.Has("seeds"))
    return BadInput("give --seeds, or a list for --seed, not both");
  if (seeds.size() <= 1) {
    PS_ASSIGN_OR_RETURN(const int64_t count, command_line.Integer("seeds", 1, kMaxSeeds, 1));
    seeds.resize(count);
    std::iota(seeds.begin(), seeds.end(), workload.seed);
  }

  SweepPlan plan{{.workload = workload.variant.empty()
                                  ? workload.file
                                  : workload.file + " with " + workload.variant,
                  .seeds = seeds}};
  PS_ASSIGN_OR_RETURN(plan.sweep.goal, GoalFor(command_line, workload));
  PS_ASSIGN_OR_RETURN(const std::vector<Contender> contenders,
                      ChooseContenders(SweptSchedulers(command_line, workload), command_line));
  PS_RETURN_IF_ERROR(CheckTunables(workload, contenders, plain));
  for (const Contender& contender : contenders) {
    plan.plugins.emplace(contender.plugin.name(), contender.plugin);
    PS_ASSIGN_OR_RETURN(const std::vector<SweepSetting> settings,
                        Combinations(contender, workload, plan.sweep));
    PS_RETURN_IF_ERROR(CheckSize(plan.runs() + settings.size() * sizes.size() * seeds.size()));
    for (const SweepSetting& setting : settings) {
      for (const int64_t cpus : sizes)
        plan.sweep.settings.emplace_back(setting).cpus = static_cast<int>(cpus);
    }
  }
  for (const Setting& tunable : command_line.tunables()) {
    if (std::ranges::count(plan.sweep.tunables, tunable.name) == 0)
      return BadInput(Printable(tunable.name), " is of a scheduler that cpusched= does not name");
  }
  for (const int64_t cpus : sizes)
    (plan.workloads[static_cast<int>(cpus)] = workload).machine.cpus = static_cast<int>(cpus);
  PS_ASSIGN_OR_RETURN(const std::vector<std::string> warnings, CheckPlan(plan));
  std::ranges::for_each(warnings, Warn);
  return plan;
}

}  // namespace plugsched
