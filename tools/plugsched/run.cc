// plugsched run
#include "framework/model/status.h"
#include "framework/report/run_data.h"
#include "framework/report/run_text.h"
#include "tools/plugsched/output.h"
#include "tools/plugsched/setup.h"

namespace plugsched {
namespace {

std::vector<Format> Formats() { return {Format::kTable, Format::kJson, Format::kCsv}; }

absl::StatusOr<std::vector<Contender>> ChooseOne(const Workload& workload,
                                                 const CommandLine& command_line) {
  if (const auto selector = command_line.Last("cpusched")) {
    if (selector->find(',') != std::string::npos && !FindPlugin(*selector).ok()) {
      return BadInput("run takes one scheduler; for ", Printable(*selector), " use compare");
    }
    return ChooseContenders({*selector}, command_line);
  }
  if (!workload.scheduler) return ChooseContenders({DefaultPluginName()}, command_line);
  auto contenders = ChooseContenders({workload.scheduler->value}, command_line);
  PS_RETURN_IF_ERROR(At(workload.scheduler->origin, contenders.status()));
  return contenders;
}

absl::StatusOr<Exit> Run(const CommandLine& command_line) {
  PS_ASSIGN_OR_RETURN(const Workload workload, LoadWorkload(command_line));
  PS_ASSIGN_OR_RETURN(const std::vector<Contender> contenders, ChooseOne(workload, command_line));
  PS_RETURN_IF_ERROR(CheckTunables(workload, contenders, command_line));
  PS_ASSIGN_OR_RETURN(const Output output,
                      Output::Open(command_line, Formats(), InputsOf(workload, command_line)));

  ProgressLine progress;
  PS_ASSIGN_OR_RETURN(const StudyOptions options, StudyOptionsFor(command_line, progress));
  PS_ASSIGN_OR_RETURN(const std::vector<RunResult> results,
                      RunJobs({{&workload, &contenders.front(), workload.seed}}, options));
  progress.Wipe();

  WarnOf(results, output.format());
  std::string text;
  switch (output.format()) {
    case Format::kJson: text = RunJson(results.front()); break;
    case Format::kCsv: text = RunsCsv(results); break;
    default: text = RunText(results.front(), command_line.Has("all-tasks"), output.width());
  }
  PS_RETURN_IF_ERROR(output.Write(text));
  return Exit::kDone;
}

}  // namespace

Verb RunVerb() {
  return {.name = "run",
          .summary = "simulate a workload under one scheduler",
          .arguments = "FILE [cpusched=NAME] [NAME.tunable=VALUE...] [options]",
          .description =
              "Simulates a TOML workload, an rt-app file or a kernel trace under one scheduler, "
              "and shows what each "
              "task got. NAME is a built-in scheduler or, with a slash, a plugin file. The default "
              "is the workload's own, or else " +
              DefaultPluginName() + ".",
          .examples = {"configs/cases/nine-on-eight.toml cpusched=ule ule.balance_interval=16",
                       "configs/workloads/desktop.toml cpusched=4bsd --cpus 2 --format json"},
          .options = Joined({{{"cpusched", "NAME", "the same as cpusched=NAME"}},
                             SimulationOptions(),
                             {{"variant", "NAME", "run this variant of the workload"},
                              {"all-tasks", "", "list every task, even of a large group"}},
                             Output::Options(Formats())}),
          .run = Run};
}

}  // namespace plugsched
