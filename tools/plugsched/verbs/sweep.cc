// plugsched sweep
#include <iostream>

#include "framework/model/status.h"
#include "framework/report/fidelity_report.h"
#include "framework/report/table.h"
#include "framework/study/sweep/sweep_report.h"
#include "tools/plugsched/checkpoint.h"
#include "tools/plugsched/contenders.h"
#include "tools/plugsched/options.h"
#include "tools/plugsched/sharding.h"
#include "tools/plugsched/slurm.h"
#include "tools/plugsched/verbs/sweep_plan.h"
#include "tools/plugsched/views.h"
#include "tools/plugsched/workers.h"

namespace plugsched {
namespace {

absl::StatusOr<Exit> ReportSweep(const SweepPlan& plan, const Shard& shard, const Output& output,
                                 const CommandLine& command_line) {
  ProgressLine progress;
  PS_ASSIGN_OR_RETURN(const StudyOptions options, StudyOptionsFor(command_line, progress));
  PS_ASSIGN_OR_RETURN(const Sweep sweep, ConcludeSweep(plan, shard, options));
  progress.Wipe();
  std::cerr << FidelityText(plan.workloads.begin()->second.fidelity, kDefaultWidth);
  for (const SweepRun& run : sweep.runs) std::ranges::for_each(run.warnings, Warn);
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
      std::ranges::any_of(sweep.runs, [](const SweepRun& run) { return run.goal.has_value(); }))
    return Exit::kDone;
  std::cerr << "error: " << At({sweep.workload}, sweep.goal->NoValue()).message() << "\n";
  return Exit::kBadInput;
}

}  // namespace

absl::StatusOr<Exit> PerformSweep(const CommandLine& command_line, const Shard* joined) {
  PS_ASSIGN_OR_RETURN(const SweepPlan plan, SweepPlanFor(command_line));
  std::vector<Contender> contenders;
  contenders.reserve(plan.plugins.size());
  for (const auto& entry : plan.plugins) contenders.push_back({entry.second});
  const std::vector<std::string> inputs = InputsOf(plan.workloads.begin()->second, contenders);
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
      .arguments = "FILE [cpusched=NAME,...] [NAME.tunable=VALUES...] [options]",
      .description =
          "Runs every combination of schedulers, tunables, numbers of CPUs and seeds. Tunables, "
          "--cpus and --seed take lists and ranges: 4,12,25 or 1..8 or 10..100:10 or 1..64:x2. "
          "With "
          "--goal it ranks the settings, and confirms the winner on fresh seeds. If it is killed, "
          "the same command goes on where it was.",
      .examples = {"configs/cases/nine-on-eight.toml ule.balance_interval=4..256:x4 --seeds 3 "
                   "--goal finish",
                   "configs/workloads/desktop.toml cpusched=cfs,ule --cpus 1..3 --format csv"},
      .options =
          Joined({{SchedulersOption()},
                  SimulationOptions(),
                  {GoalOption(), SeedsOption(), VariantOption(), TimeoutOption(), HtmlOption()},
                  ShardingOptions(),
                  Output::Options(TableFormats())}),
      .run = [](const CommandLine& command_line) { return PerformSweep(command_line, nullptr); }};
}

}  // namespace plugsched
