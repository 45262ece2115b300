// plugsched sweep
#include <iostream>
#include <numeric>
#include <set>

#include "framework/model/status.h"
#include "framework/report/fidelity_report.h"
#include "framework/report/table.h"
#include "framework/study/sweep/sweep.h"
#include "framework/study/sweep/sweep_data.h"
#include "framework/study/sweep/sweep_page.h"
#include "framework/study/sweep/sweep_report.h"
#include "framework/study/sweep/sweep_target.h"
#include "tools/plugsched/checkpoint.h"
#include "tools/plugsched/contenders.h"
#include "tools/plugsched/options.h"
#include "tools/plugsched/ranking_options.h"
#include "tools/plugsched/runner.h"
#include "tools/plugsched/sharding.h"
#include "tools/plugsched/slurm.h"
#include "tools/plugsched/sweep_conditions.h"
#include "tools/plugsched/views.h"

namespace plugsched {
namespace {

// A sweep takes the schedulers that cpusched= names; or else those whose tunables are given; or
// else the one that `run` would take.
absl::StatusOr<std::vector<Setting>> SweptSchedulers(const CommandLine& command_line,
                                                     const std::vector<Workload>& workloads) {
  std::vector<std::string> names = command_line.List("cpusched");
  if (names.empty()) names = command_line.TunedSchedulers();
  if (!names.empty()) return NamedByUser(names);
  const Setting fallback{.value = DefaultPluginName()};
  const Setting first = workloads.front().scheduler.value_or(fallback);
  for (const Workload& workload : workloads) {
    if (workload.scheduler.value_or(fallback).value == first.value) continue;
    return At({workload.file}, BadInput("the swept variants or parameters choose different "
                                        "schedulers; name those to run with cpusched="));
  }
  return std::vector{first};
}

absl::StatusOr<std::optional<SweepTarget>> TargetFor(const CommandLine& command_line,
                                                     const std::optional<Goal>& goal) {
  const std::optional<std::string> text = command_line.Last("target");
  if (!text) return std::nullopt;
  if (!goal) return BadInput("--target needs a goal, as in --goal response_p99 --target 20ms");
  const absl::StatusOr<SweepTarget> target = ParseTarget(*text, *goal);
  if (!target.ok()) return BadInput("--target: ", target.status().message());
  return *target;
}

// Gives a plan that has its conditions, its seeds and its goal, but no settings yet.
absl::StatusOr<SweepPlan> PlanWithoutSettings(const CommandLine& command_line) {
  PS_ASSIGN_OR_RETURN(std::vector<int64_t> seeds, command_line.Integers("seed", 0, kLargestSeed));
  if (seeds.size() > 1 && command_line.Has("seeds"))
    return BadInput("give --seeds, or a list for --seed, not both");
  PS_ASSIGN_OR_RETURN(const int64_t count, command_line.Integer("seeds", 1, kMaxSeeds, 1));
  CommandLine plain = command_line.WithoutTunables();
  if (!seeds.empty()) plain = plain.With("seed", absl::StrCat(seeds.front()));
  SweepPlan plan;
  PS_RETURN_IF_ERROR(LoadConditions(plain, std::max<size_t>(seeds.size(), count), plan));
  if (seeds.size() <= 1) {
    seeds.resize(count);
    std::iota(seeds.begin(), seeds.end(), plan.workloads.front().seed);
  }
  plan.sweep.seeds = seeds;
  plan.sweep.per_group = command_line.Has("per-group");
  for (Workload& workload : plan.workloads) {
    workload.measure_task_responses |= plan.sweep.per_group;
    if (!workload.switches.empty() && !command_line.tunables().empty())
      return At({workload.file}, BadInput("tunables cannot be swept across a [[switch]]"));
    PS_ASSIGN_OR_RETURN(plan.sweep.goal, GoalFor(command_line, workload));
  }
  PS_ASSIGN_OR_RETURN(plan.sweep.target, TargetFor(command_line, plan.sweep.goal));
  PS_ASSIGN_OR_RETURN(plan.max_seeds, SeedCount(command_line, "max-seeds"));
  PS_ASSIGN_OR_RETURN(plan.margin, MarginOf(command_line));
  return plan;
}

absl::StatusOr<SweepPlan> SweepPlanFor(const CommandLine& command_line) {
  PS_ASSIGN_OR_RETURN(SweepPlan plan, PlanWithoutSettings(command_line));
  PS_ASSIGN_OR_RETURN(const std::vector<Setting> schedulers,
                      SweptSchedulers(command_line, plan.workloads));
  PS_ASSIGN_OR_RETURN(const std::vector<Contender> contenders,
                      LoadContenders(schedulers, command_line));
  // The range of a tunable may grow with the machine. CheckPlan tries the other workloads.
  const Workload& largest = *std::ranges::max_element(
      plan.workloads, {}, [](const Workload& workload) { return workload.machine.cpus; });
  PS_RETURN_IF_ERROR(CheckTunables(largest, contenders, command_line.WithoutTunables()));
  PS_ASSIGN_OR_RETURN(const JobRunner runner, RunnerFor(command_line));
  const size_t conditions = plan.workloads.size();
  for (const Contender& contender : contenders) {
    plan.plugins.emplace(contender.Name(), contender.plugin);
    PS_ASSIGN_OR_RETURN(const std::vector<SweepSetting> settings,
                        Combinations(contender, largest, runner, plan.sweep));
    PS_RETURN_IF_ERROR(
        CheckSweepSize(plan.runs() + settings.size() * conditions * plan.sweep.seeds.size()));
    for (const SweepSetting& setting : settings) {
      for (size_t condition = 0; condition < conditions; ++condition)
        plan.sweep.settings.emplace_back(setting).condition = condition;
    }
  }
  for (const Setting& tunable : command_line.tunables()) {
    const auto owns = [&](const Contender& contender) {
      return SchedulerOf(tunable) == contender.Name() ||
             SchedulerOf(tunable) == contender.plugin.name();
    };
    if (std::ranges::none_of(contenders, owns))
      return BadInput(Printable(tunable.name),
                      " belongs to a scheduler that cpusched= does not name");
  }
  PS_ASSIGN_OR_RETURN(const std::vector<std::string> warnings, CheckPlan(plan, runner));
  std::ranges::for_each(warnings, Warn);
  return plan;
}

// The digest of a shard depends on the order of these files.
std::vector<std::string> InputsOfSweep(const SweepPlan& plan) {
  std::vector<Contender> contenders;
  contenders.reserve(plan.plugins.size());
  for (const auto& entry : plan.plugins) contenders.push_back({entry.second});
  std::vector<std::string> inputs;
  std::set<std::string> seen;
  for (const Workload& workload : plan.workloads) {
    for (const std::string& input : InputsOf(workload, contenders)) {
      if (seen.insert(input).second) inputs.push_back(input);
    }
  }
  return inputs;
}

absl::StatusOr<Exit> ReportSweep(const SweepPlan& plan, const Shard& shard, const Output& output,
                                 const CommandLine& command_line) {
  ProgressLine progress;
  PS_ASSIGN_OR_RETURN(const JobRunner runner, RunnerFor(command_line, &progress));
  PS_ASSIGN_OR_RETURN(const Sweep sweep, ConcludeSweep(plan, shard, runner));
  progress.Wipe();
  std::cerr << FidelityText(plan.workloads.front().fidelity, kDefaultWidth);
  for (const SweepRun& run : sweep.runs) std::ranges::for_each(run.warnings, Warn);
  if (sweep.per_group && output.format() != Format::kCsv && output.format() != Format::kJson)
    Warn("--per-group changes only --format csv and --format json");
  PS_RETURN_IF_ERROR(WriteHtml(command_line, [&](const std::string& /*typed*/) {
    return SweepHtml(sweep, "plugsched " + ShellWords(shard.command));
  }));
  switch (output.format()) {
    case Format::kJson: PS_RETURN_IF_ERROR(output.Write(SweepJson(sweep))); break;
    case Format::kCsv: PS_RETURN_IF_ERROR(output.Write(SweepCsv(sweep))); break;
    case Format::kMarkdown: PS_RETURN_IF_ERROR(output.Write(SweepMarkdown(sweep))); break;
    default: PS_RETURN_IF_ERROR(output.Write(SweepText(sweep, output.width())));
  }
  if (sweep.goal && (output.format() == Format::kCsv || command_line.Has("output")))
    std::cerr << SweepSummary(sweep, kDefaultWidth);
  if (!sweep.goal ||
      std::ranges::any_of(sweep.verdicts, &Ranking::HasMeasurements, &SweepVerdict::ranking))
    return Exit::kDone;
  std::cerr << "error: " << At({sweep.workload}, sweep.goal->NoValue()).message() << "\n";
  return Exit::kBadInput;
}

}  // namespace

absl::StatusOr<Exit> PerformSweep(const CommandLine& command_line, const Shard* joined) {
  PS_ASSIGN_OR_RETURN(const SweepPlan plan, SweepPlanFor(command_line));
  const std::vector<std::string> inputs = InputsOfSweep(plan);
  PS_ASSIGN_OR_RETURN(const Output output, Output::Open(command_line, TableFormats(), inputs));
  ProgressLine progress;
  ShardRun shard_run;
  PS_ASSIGN_OR_RETURN(shard_run.options, IsolationFor(command_line, progress));
  PS_ASSIGN_OR_RETURN(shard_run.shard, ShardFor(command_line, inputs, plan.runs(), joined));
  if (joined != nullptr) return ReportSweep(plan, shard_run.shard, output, command_line);
  if (command_line.Has("slurm")) return SubmitToSlurm(shard_run.shard, command_line);

  Checkpoint checkpoint(shard_run.shard, command_line);
  shard_run.on_done = [&](size_t index, const ShardRecord& record) {
    checkpoint.Add(index, record);
  };
  absl::StatusOr<Exit> outcome = Exit::kDone;
  if (const absl::Status ran = RunSweep(plan, shard_run); !ran.ok()) outcome = ran;
  progress.Wipe();
  if (outcome.ok())
    outcome = command_line.Has("shard") ? WriteShard(shard_run.shard, command_line)
                                        : ReportSweep(plan, shard_run.shard, output, command_line);
  if (outcome.ok()) {
    checkpoint.Discard();
    return outcome;
  }
  return checkpoint.KeepAfter(outcome.status());
}

Verb SweepVerb() {
  return {
      .name = "sweep",
      .summary = "try many settings on one workload, and find the best",
      .arguments =
          "FILE [cpusched=NAME,...] [NAME.tunable=VALUES...] [/CGROUP.setting=VALUES...] [options]",
      .description =
          "Runs every combination of schedulers, tunables, conditions and seeds. The conditions "
          "are a cgroup's max, burst, weight, idle and cpus, as in /web.max=50ms,80ms, and --param "
          "NAME=VALUES, --variant, --machine, --hz and --cpus. All take lists, and "
          "numbers and times take ranges too: 4,12,25 or 1..8 or 1ms..4ms:500us or 1..64:x2. With "
          "--goal it ranks the settings within each condition, and confirms the winner on fresh "
          "seeds. --target says in which conditions the goal is good enough. --html draws a curve "
          "for each scheduler. If a sweep is killed, run the same "
          "command again to resume.",
      .examples = {"configs/cases/nine-on-eight.toml ule.balance_interval=4..256:x4 --seeds 3 "
                   "--goal finish",
                   "configs/workloads/desktop.toml cpusched=cfs,ule --cpus 1..3 --format csv",
                   "configs/workloads/open-loop-server.toml cpusched=ule,cfs --param "
                   "gap=400us..600us:100us --duration 1s --html curve.html"},
      .options =
          Joined({{SchedulersOption()},
                  SimulationOptions(),
                  RankingOptions(),
                  {{"target", "VALUE", "say where the goal is this good, such as 20ms or '< 20ms'"},
                   SeedsOption(),
                   {"variant", "NAMES", "sweep these variants; base is the workload itself",
                    Affects::kRun},
                   {"per-group", "",
                    "give the CSV a row for each group of tasks and each kind of request"},
                   HtmlOption()},
                  ShardingOptions(),
                  Output::Options(TableFormats())}),
      .run = [](const CommandLine& command_line) { return PerformSweep(command_line, nullptr); }};
}

}  // namespace plugsched
