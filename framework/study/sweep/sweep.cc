#include "framework/study/sweep/sweep.h"

#include <algorithm>
#include <utility>

#include "framework/input/value_list.h"
#include "framework/model/status.h"
#include "framework/sim/preflight.h"
#include "framework/study/codec.h"

namespace plugsched {
namespace {

constexpr int kFewestFreshSeeds = 10;
constexpr size_t kMaxFinalists = 5;

absl::StatusOr<PluginSettings> SettingsUnder(const SweepPlan& plan, const SweepSetting& setting) {
  Contender contender{plan.plugins.at(setting.scheduler)};
  const Job job = plan.JobFor(setting, contender, 0);
  return SettingsOf(contender.plugin, OptionsFor(job).tunables, job.workload->machine,
                    job.workload->hz);
}

// The best of many settings may only have been lucky with its seeds, or with the phase of the tick.
// The finalists therefore run again on fresh seeds, and those runs are shaken.
absl::Status Confirm(const SweepPlan& plan, std::vector<SweepSetting> finalists,
                     SweepVerdict& verdict, const JobRunner& runner) {
  const SweepSetting defaults{verdict.winner.scheduler, {}, verdict.cpus};
  if (!verdict.winner.tunables.empty()) finalists.push_back(defaults);
  const int seeds = std::max(kFewestFreshSeeds, static_cast<int>(plan.sweep.seeds.size()));
  const uint64_t first_seed = std::ranges::max(plan.sweep.seeds) + 1;
  std::vector<Placing> placings;
  for (const SweepSetting& finalist : finalists) {
    Contender contender{plan.plugins.at(finalist.scheduler)};
    std::vector<Job> jobs;
    for (int offset = 0; offset < seeds; ++offset)
      jobs.emplace_back(plan.JobFor(finalist, contender, first_seed + offset)).shake =
          kDefaultShake;
    PS_ASSIGN_OR_RETURN(const std::vector<RunResult> results, runner.RunAll(jobs));
    std::vector<std::optional<double>> values(seeds);
    std::ranges::transform(results, values.begin(), [&](const RunResult& result) {
      return verdict.ranking.goal.In(result);
    });
    placings.push_back(
        {finalist.Name() +
             (finalist.tunables.empty() && !verdict.winner.tunables.empty() ? " (defaults)" : ""),
         Spread::Of(values)});
  }
  verdict.confirmation = Ranking::Of(verdict.ranking.goal, seeds, placings);
  const Placing& winner =
      *std::ranges::find(verdict.confirmation.placings, verdict.winner.Name(), &Placing::name);
  verdict.confirmed = winner.rank == 1 && winner.value;
  return absl::OkStatus();
}

absl::StatusOr<SweepVerdict> VerdictOn(const SweepPlan& plan, const Sweep& sweep, const Goal& goal,
                                       int cpus, const JobRunner& runner) {
  std::vector<Placing> placings;
  std::map<std::string, const SweepSetting*> by_name;
  for (size_t index = 0; index < sweep.settings.size(); ++index) {
    const SweepSetting& setting = sweep.settings[index];
    if (setting.cpus != cpus) continue;
    std::vector<std::optional<double>> values(sweep.seeds.size());
    for (size_t seed = 0; seed < values.size(); ++seed)
      values[seed] = sweep.RunOf(index, seed).goal;
    by_name[placings.emplace_back(Placing{setting.Name(), Spread::Of(values)}).name] = &setting;
  }
  SweepVerdict verdict{cpus, Ranking::Of(goal, static_cast<int>(sweep.seeds.size()), placings)};
  const std::vector<Placing>& order = verdict.ranking.placings;
  verdict.winner = *by_name[order.front().name];
  if (!order.front().value) return verdict;

  PS_ASSIGN_OR_RETURN(const PluginSettings known, runner.InChild<PluginSettings>([&] {
    return SettingsUnder(plan, verdict.winner);
  }));
  for (const Setting& setting : verdict.winner.tunables) {
    const Tunable& tunable = *std::ranges::find(known.tunables, setting.name, &Tunable::name);
    if (!tunable.original.empty())
      verdict.kernel_tunables.push_back(tunable.original + "=" + setting.value);
  }
  std::vector<SweepSetting> finalists(std::min(order.size(), kMaxFinalists));
  for (size_t place = 0; place < finalists.size(); ++place)
    finalists[place] = *by_name[order[place].name];
  PS_RETURN_IF_ERROR(Confirm(plan, finalists, verdict, runner));
  return verdict;
}

// Starts the plugin with each setting, and warns if two settings come to the same.
absl::StatusOr<std::vector<std::string>> TrySettings(const SweepPlan& plan) {
  std::vector<std::string> warnings;
  std::map<std::string, const SweepSetting*> by_effect;
  for (const SweepSetting& setting : plan.sweep.settings) {
    PS_ASSIGN_OR_RETURN(const PluginSettings in_force, SettingsUnder(plan, setting));
    std::string effect = absl::StrCat(setting.scheduler, " ", setting.cpus);
    for (const Tunable& tunable : in_force.tunables) absl::StrAppend(&effect, " ", tunable.value);
    const auto [first, differs] = by_effect.try_emplace(effect, &setting);
    if (differs || !warnings.empty()) continue;
    warnings.push_back(
        absl::StrCat(setting.Name(), " puts the same values in force as ", first->second->Name(),
                     "; the scheduler rounds them, or one tunable overrides another"));
  }
  return warnings;
}

}  // namespace

Job SweepPlan::JobFor(const SweepSetting& setting, Contender& contender, uint64_t seed) const {
  contender.tunables = setting.tunables;
  return {&workloads.at(setting.cpus), &contender, seed};
}

absl::Status CheckSweepSize(size_t runs) {
  if (runs <= kMaxSweepRuns) return absl::OkStatus();
  return BadInput("the sweep would have more than the limit of ", kMaxSweepRuns, " runs");
}

absl::StatusOr<std::vector<SweepSetting>> Combinations(const Contender& contender,
                                                       const Workload& workload,
                                                       const JobRunner& runner, Sweep& sweep) {
  const std::string& scheduler = contender.plugin.name();
  PS_ASSIGN_OR_RETURN(const PluginSettings known,
                      runner.SettingsOf(contender.plugin, {}, workload));
  std::vector<SweepSetting> settings{{scheduler}};
  for (const Setting& listed : contender.tunables) {
    const std::string name = scheduler + "." + listed.name;
    const auto kind = std::ranges::find(known.tunables, listed.name, &Tunable::name);
    if (kind == known.tunables.end())
      return runner.SettingsOf(contender.plugin, {listed}, workload).status();
    if (std::ranges::count(sweep.tunables, name) > 0)
      return BadInput(name, " is given twice; list its values with commas");
    sweep.tunables.push_back(name);
    const absl::StatusOr<std::vector<int64_t>> values = ParseValueList(listed.value, *kind);
    if (!values.ok()) return BadInput(name, ": ", values.status().message());
    PS_RETURN_IF_ERROR(CheckSweepSize(settings.size() * values->size()));
    for (const SweepSetting& shorter : std::exchange(settings, {})) {
      for (const int64_t value : *values)
        settings.emplace_back(shorter).tunables.push_back({listed.name, kind->Format(value)});
    }
  }
  return settings;
}

absl::StatusOr<std::vector<std::string>> CheckPlan(const SweepPlan& plan, const JobRunner& runner) {
  for (const auto& entry : plan.workloads) PS_RETURN_IF_ERROR(Preflight(entry.second));
  return runner.InChild<std::vector<std::string>>([&] { return TrySettings(plan); });
}

absl::Status RunSweep(const SweepPlan& plan, ShardRun& shard_run) {
  const Sweep& sweep = plan.sweep;
  const auto work = [&](size_t index) -> Reply {
    const SweepSetting& setting = sweep.settings[index / sweep.seeds.size()];
    Contender contender{plan.plugins.at(setting.scheduler)};
    const Job job = plan.JobFor(setting, contender, sweep.seeds[index % sweep.seeds.size()]);
    PS_ASSIGN_OR_RETURN(const RunResult result, RunJob(job, ProgressReporter(*job.workload)));
    SweepRun run{result.cut_short, sweep.goal ? sweep.goal->In(result) : std::nullopt};
    const Selection all = AllTasks(result);
    for (const Metric metric : kSweptMetrics) run.values.push_back(Measure(result, metric, all));
    for (const Finding& finding : result.findings) run.findings.push_back(finding.kind);
    run.warnings = result.warnings;
    return Encode(run);
  };
  return RunShard(plan.runs(), work, shard_run);
}

absl::StatusOr<Sweep> ConcludeSweep(const SweepPlan& plan, const Shard& shard,
                                    const JobRunner& runner) {
  Sweep sweep = plan.sweep;
  for (const auto& [index, record] : shard.records) {
    const absl::Status decoded = DecodeRecord(record, sweep.runs.emplace_back());
    if (absl::IsAborted(decoded)) {
      const SweepSetting& setting = sweep.settings[index / sweep.seeds.size()];
      Contender contender{plan.plugins.at(setting.scheduler)};
      const Job job = plan.JobFor(setting, contender, sweep.seeds[index % sweep.seeds.size()]);
      const std::string where = absl::StrCat(setting.Name(), " on ", Counted(setting.cpus, "CPU"),
                                             ", seed ", job.seed, ": ");
      return runner.WithCommand(absl::AbortedError(absl::StrCat(where, decoded.message())), &job);
    }
    PS_RETURN_IF_ERROR(decoded);
    sweep.runs.back().values.resize(kSweptMetrics.size());
  }
  for (const auto& entry : plan.workloads) {
    if (!plan.sweep.goal) break;
    PS_ASSIGN_OR_RETURN(sweep.verdicts.emplace_back(),
                        VerdictOn(plan, sweep, *plan.sweep.goal, entry.first, runner));
  }
  return sweep;
}

}  // namespace plugsched
