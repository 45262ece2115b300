#include "framework/study/sweep/sweep.h"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "framework/input/value_list.h"
#include "framework/model/status.h"
#include "framework/sim/preflight.h"
#include "framework/study/codec.h"
#include "framework/study/doubts.h"
#include "framework/study/seed_budget.h"

namespace plugsched {
namespace {

constexpr size_t kMaxFinalists = 5;

absl::StatusOr<PluginSettings> SettingsUnder(const SweepPlan& plan, const SweepSetting& setting) {
  Contender contender{plan.plugins.at(setting.scheduler)};
  const Job job = plan.JobFor(setting, contender, 0);
  return SettingsOf(contender.plugin, OptionsFor(job).tunables, job.workload->machine,
                    job.workload->hz);
}

// A setting without tunables of its own still gets those of the workload.
std::string NameOfUntuned(const SweepPlan& plan, const SweepSetting& setting) {
  const Workload& workload = plan.workloads[setting.condition];
  const bool is_tuned = !TunablesOf(setting.plugin, workload.tunables).empty();
  return setting.Name() + (is_tuned ? " (the workload's tunables)" : " (defaults)");
}

// The finalists of a sweep, with their runs on seeds that the sweep did not use.
class FreshRuns {
 public:
  FreshRuns(const SweepPlan& plan, const Goal& goal, const JobRunner& runner)
      : plan_(plan), goal_(goal), runner_(runner) {}

  void Add(const SweepSetting& finalist, std::string name) {
    finalists_.push_back(finalist);
    placings_.push_back({std::move(name)});
  }

  absl::Status RunUpTo(int count) {
    const size_t done = seeds_.size();
    const uint64_t first_seed = std::ranges::max(plan_.sweep.seeds) + 1;
    while (std::ssize(seeds_) < count) seeds_.push_back(first_seed + seeds_.size());
    for (size_t i = 0; i < finalists_.size(); ++i) {
      Contender contender{plan_.plugins.at(finalists_[i].scheduler)};
      std::vector<Job> jobs;
      for (const uint64_t seed : std::span(seeds_).subspan(done))
        jobs.emplace_back(plan_.JobFor(finalists_[i], contender, seed)).shake = kDefaultShake;
      PS_ASSIGN_OR_RETURN(const std::vector<RunResult> results, runner_.RunAll(jobs));
      for (const RunResult& result : results) {
        placings_[i].runs.push_back(goal_.In(result));
        cost_ += CostOf(result);
        has_backlog_ |= std::ranges::count(result.findings, "backlog", &Finding::kind) > 0;
      }
    }
    return absl::OkStatus();
  }

  Duration CostOfSeed() const { return cost_ / std::ssize(seeds_); }
  bool has_backlog() const { return has_backlog_; }
  Ranking Rank(const RankingRules& rules) const {
    return Ranking::Of(goal_, seeds_, placings_, rules);
  }

 private:
  const SweepPlan& plan_;
  const Goal& goal_;
  const JobRunner& runner_;
  std::vector<SweepSetting> finalists_;
  std::vector<Placing> placings_;  // in step with finalists_
  std::vector<uint64_t> seeds_;
  Duration cost_{};
  bool has_backlog_ = false;
};

// The best of many settings may only have been lucky with its seeds, or with the phase of the tick.
// The finalists therefore run again on fresh seeds, and those runs are shaken.
absl::Status Confirm(const SweepPlan& plan, const std::vector<SweepSetting>& finalists,
                     SweepVerdict& verdict, const JobRunner& runner) {
  FreshRuns runs(plan, verdict.ranking.goal, runner);
  for (const SweepSetting& finalist : finalists) runs.Add(finalist, finalist.Name());
  if (!verdict.winner.tunables.empty()) {
    SweepSetting untuned = verdict.winner;
    untuned.tunables.clear();
    runs.Add(untuned, NameOfUntuned(plan, untuned));
  }
  PS_RETURN_IF_ERROR(runs.RunUpTo(1));
  const auto swept = static_cast<int>(plan.sweep.seeds.size());
  const int budget =
      plan.max_seeds.value_or(std::max(swept, AffordableSeeds(runs.CostOfSeed(), true)));
  const std::vector<int> rounds = Rounds(std::max(swept, kFirstRoundSeeds), budget);
  for (const int seeds : rounds) {
    PS_RETURN_IF_ERROR(runs.RunUpTo(seeds));
    verdict.confirmation = runs.Rank({plan.margin, static_cast<double>(rounds.size())});
    if (verdict.confirmation.IsSettled()) break;
  }
  const Placing& winner = verdict.confirmation.PlacingOf(verdict.winner.Name());
  verdict.confirmed = winner.rank == 1 && winner.is_sound() && verdict.confirmation.HasEnoughRuns();
  // Near a machine's capacity, chance decides in which runs a backlog is found. A setting does not
  // win just because a rival had such a run.
  const auto& placings = verdict.confirmation.placings;
  if (runs.has_backlog() &&
      std::ranges::count(placings, Standing::kUnranked, &Placing::standing) > 0)
    verdict.confirmed = false;
  return absl::OkStatus();
}

absl::StatusOr<SweepVerdict> VerdictOn(const SweepPlan& plan, const Sweep& sweep, const Goal& goal,
                                       size_t condition, const JobRunner& runner) {
  std::vector<Placing> placings;
  std::map<std::string, const SweepSetting*> by_name;
  std::set<std::string> overloaded;
  for (size_t index = condition; index < sweep.settings.size(); index += sweep.conditions.size()) {
    const SweepSetting& setting = sweep.settings[index];
    Placing& placing = placings.emplace_back(Placing{setting.Name()});
    for (size_t seed = 0; seed < sweep.seeds.size(); ++seed)
      placing.runs.push_back(sweep.RunOf(index, seed).figures.goal);
    by_name[placing.name] = &setting;
    if (IsOverloaded(sweep.RunsOf(index))) overloaded.insert(placing.name);
  }
  SweepVerdict verdict{condition, Ranking::Of(goal, {sweep.seeds.begin(), sweep.seeds.end()},
                                              std::move(placings), {plan.margin})};
  // The finalists are those with the best means, however noisy the others are.
  std::vector<const Placing*> order;
  for (const Placing& placing : verdict.ranking.placings) {
    if (placing.is_sound()) order.push_back(&placing);
  }
  if (order.empty()) return verdict;
  std::ranges::stable_sort(order, {}, [&](const Placing* placing) {
    return placing->mean().value_or(0) * (goal.better == Better::kLower ? 1 : -1);
  });
  verdict.winner = *by_name[order.front()->name];

  PS_ASSIGN_OR_RETURN(const PluginSettings known, runner.InChild<PluginSettings>([&] {
    return SettingsUnder(plan, verdict.winner);
  }));
  for (const Setting& setting : verdict.winner.tunables) {
    const Tunable& tunable = *std::ranges::find(known.tunables, setting.name, &Tunable::name);
    if (!tunable.original.empty())
      verdict.kernel_tunables.push_back(tunable.original + "=" + setting.value);
  }
  // A setting whose overload could be chance gets a further try.
  for (const Placing& placing : verdict.ranking.placings) {
    if (placing.standing == Standing::kUnranked && overloaded.contains(placing.name))
      order.push_back(&placing);
  }
  std::vector<SweepSetting> finalists(std::min(order.size(), kMaxFinalists));
  for (size_t place = 0; place < finalists.size(); ++place)
    finalists[place] = *by_name[order[place]->name];
  PS_RETURN_IF_ERROR(Confirm(plan, finalists, verdict, runner));
  return verdict;
}

// Starts the plugin with each setting, and warns if two settings come to the same.
absl::StatusOr<std::vector<std::string>> TrySettings(const SweepPlan& plan) {
  std::vector<std::string> warnings;
  std::map<std::string, const SweepSetting*> by_effect;
  for (const SweepSetting& setting : plan.sweep.settings) {
    PS_ASSIGN_OR_RETURN(const PluginSettings in_force, SettingsUnder(plan, setting));
    std::string effect = absl::StrCat(setting.scheduler, " ", setting.condition);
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
  if (setting.scheduler != setting.plugin) contender.label = setting.scheduler;
  return {&workloads[setting.condition], &contender, seed};
}

absl::Status CheckSweepSize(size_t runs) {
  if (runs <= kMaxSweepRuns) return absl::OkStatus();
  return BadInput("the sweep would have more than the limit of ", kMaxSweepRuns, " runs");
}

absl::StatusOr<std::vector<SweepSetting>> Combinations(const Contender& contender,
                                                       const Workload& workload,
                                                       const JobRunner& runner, Sweep& sweep) {
  const std::string scheduler = contender.Name();
  PS_ASSIGN_OR_RETURN(const PluginSettings known,
                      runner.SettingsOf(contender.plugin, {}, workload));
  std::vector<SweepSetting> settings{{.scheduler = scheduler, .plugin = contender.plugin.name()}};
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
  for (size_t index = 0; index < plan.workloads.size(); ++index) {
    const absl::Status fit = Preflight(plan.workloads[index]);
    if (fit.ok()) continue;
    if (plan.sweep.conditions[index].swept.empty()) return fit;
    return BadInput(fit.message(), " (with ", plan.sweep.NameOf(index), ")");
  }
  return runner.InChild<std::vector<std::string>>([&] { return TrySettings(plan); });
}

absl::Status RunSweep(const SweepPlan& plan, ShardRun& shard_run) {
  const Sweep& sweep = plan.sweep;
  const auto work = [&](size_t index) -> Reply {
    const SweepSetting& setting = sweep.settings[index / sweep.seeds.size()];
    Contender contender{plan.plugins.at(setting.scheduler)};
    const Job job = plan.JobFor(setting, contender, sweep.seeds[index % sweep.seeds.size()]);
    PS_ASSIGN_OR_RETURN(const RunResult result, RunJob(job, ProgressReporter(*job.workload)));
    return Encode(SweepRun::Of(result, sweep.goal, sweep.per_group));
  };
  return RunShard(plan.runs(), work, shard_run);
}

absl::StatusOr<Sweep> ConcludeSweep(const SweepPlan& plan, const Shard& shard,
                                    const JobRunner& runner) {
  Sweep sweep = plan.sweep;
  for (const Workload& workload : plan.workloads) GatherDoubts(workload.fidelity, sweep.doubts);
  for (const auto& [index, record] : shard.records) {
    const absl::Status decoded = DecodeRecord(record, sweep.runs.emplace_back());
    if (absl::IsAborted(decoded)) {
      const SweepSetting& setting = sweep.settings[index / sweep.seeds.size()];
      Contender contender{plan.plugins.at(setting.scheduler)};
      const Job job = plan.JobFor(setting, contender, sweep.seeds[index % sweep.seeds.size()]);
      const std::string where =
          absl::StrCat(setting.Name(), " ", sweep.conditions[setting.condition].Where(), ", seed ",
                       job.seed, ": ");
      return runner.WithCommand(absl::AbortedError(absl::StrCat(where, decoded.message())), &job);
    }
    PS_RETURN_IF_ERROR(decoded);
  }
  if (!plan.sweep.goal) return sweep;
  for (size_t condition = 0; condition < sweep.conditions.size(); ++condition) {
    PS_ASSIGN_OR_RETURN(sweep.verdicts.emplace_back(),
                        VerdictOn(plan, sweep, *plan.sweep.goal, condition, runner));
  }
  if (sweep.varies_cpus) {
    std::ranges::stable_sort(sweep.verdicts, {}, [&](const SweepVerdict& verdict) {
      return sweep.conditions[verdict.condition].cpus;
    });
  }
  return sweep;
}

}  // namespace plugsched
