// plugsched sweep
#include <iostream>

#include "framework/model/status.h"
#include "framework/report/fidelity_report.h"
#include "framework/report/sweep_report.h"
#include "tools/plugsched/division.h"
#include "tools/plugsched/logbook.h"
#include "tools/plugsched/setup.h"
#include "tools/plugsched/slurm.h"
#include "tools/plugsched/sweep_plan.h"
#include "tools/plugsched/views.h"

namespace plugsched {
namespace {

absl::StatusOr<Exit> ReportSweep(const SweepPlan& plan, const Shard& shard, const Output& output,
                                 const CommandLine& command_line) {
  ProgressLine progress;
  PS_ASSIGN_OR_RETURN(const StudyOptions options, StudyOptionsFor(command_line, progress));
  PS_ASSIGN_OR_RETURN(const Sweep sweep, ConcludeSweep(plan, shard, options));
  progress.Wipe();
  std::cerr << FidelityText(plan.workloads.begin()->second.fidelity, kUsualWidth);
  for (const SweepRun& run : sweep.runs) std::ranges::for_each(run.warnings, Warn);
  PS_RETURN_IF_ERROR(WriteHtml(command_line, [&](const std::string& /*typed*/) {
    return SweepHtml(sweep, "plugsched " + ShellWords(shard.command));
  }));
  switch (output.format()) {
    case Format::kJson: PS_RETURN_IF_ERROR(output.Write(SweepJson(sweep))); break;
    case Format::kCsv: PS_RETURN_IF_ERROR(output.Write(SweepCsv(sweep))); break;
    default: PS_RETURN_IF_ERROR(output.Write(SweepText(sweep, output.width())));
  }
  if (sweep.goal && (output.format() == Format::kCsv || command_line.Has("output")))
    std::cerr << SweepSummary(sweep, kUsualWidth);
  return Exit::kDone;
}

}  // namespace

absl::StatusOr<Exit> PerformSweep(const CommandLine& command_line, const Shard* joined) {
  PS_ASSIGN_OR_RETURN(const SweepPlan plan, SweepPlanFor(command_line));
  std::vector<std::string> inputs = InputsOf(plan.workloads.begin()->second, command_line);
  for (const auto& entry : plan.plugins) inputs.push_back(entry.second.selector());
  PS_ASSIGN_OR_RETURN(const Output output, Output::Open(command_line, PlainFormats(), inputs));
  ProgressLine progress;
  Workshop workshop;
  PS_ASSIGN_OR_RETURN(workshop.options,
                      IsolationFor(command_line, progress, std::chrono::seconds(10)));
  PS_ASSIGN_OR_RETURN(workshop.shard, ShardFor(command_line, inputs, plan.runs(), joined));
  if (joined != nullptr) return ReportSweep(plan, workshop.shard, output, command_line);
  if (command_line.Has("slurm")) return SubmitToSlurm(workshop.shard, command_line);

  Logbook logbook(workshop.shard, command_line);
  workshop.on_done = [&](size_t index, const Piece& piece) { logbook.Add(index, piece); };
  absl::StatusOr<Exit> outcome = Exit::kDone;
  if (const absl::Status ran = RunSweep(plan, workshop); !ran.ok()) outcome = ran;
  progress.Wipe();
  if (outcome.ok())
    outcome = command_line.Has("shard") ? WriteShard(workshop.shard, command_line)
                                        : ReportSweep(plan, workshop.shard, output, command_line);
  // After a failure to write, the runs are still worth having.
  if (outcome.ok() || absl::IsAborted(outcome.status()) || workshop.shard.pieces.empty())
    logbook.Discard();
  return outcome;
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
          Joined({{{"cpusched", "NAMES", "the same as cpusched=NAMES"}},
                  SimulationOptions(),
                  {{"goal", "METRIC[:TASK]", "rank on this, such as finish or latency_p99:editor"},
                   {"seeds", "N", "run N seeds, counting up from --seed (1)"},
                   {"variant", "NAME", "run this variant of the workload"},
                   {"timeout", "TIME", "give a run up after this long without progress (10s)"},
                   HtmlOption()},
                  DivisionOptions(),
                  Output::Options(PlainFormats())}),
      .run = [](const CommandLine& command_line) { return PerformSweep(command_line, nullptr); }};
}

}  // namespace plugsched
