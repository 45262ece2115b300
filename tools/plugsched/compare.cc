// plugsched compare
#include "framework/study/compare.h"

#include "framework/model/status.h"
#include "framework/report/comparison_report.h"
#include "framework/report/run_data.h"
#include "tools/plugsched/output.h"
#include "tools/plugsched/setup.h"

namespace plugsched {
namespace {

std::vector<Format> Formats() { return {Format::kTable, Format::kJson, Format::kCsv}; }

absl::StatusOr<Exit> CompareSchedulers(const CommandLine& command_line) {
  PS_ASSIGN_OR_RETURN(const Workload workload, LoadWorkload(command_line));
  PS_ASSIGN_OR_RETURN(const std::vector<Contender> contenders,
                      ChooseContenders(command_line.List("cpusched"), command_line));
  PS_RETURN_IF_ERROR(CheckTunables(workload, contenders, command_line));
  PS_ASSIGN_OR_RETURN(const int64_t seeds, command_line.Integer("seeds", 1, kMostSeeds, 1));
  PS_ASSIGN_OR_RETURN(const Output output,
                      Output::Open(command_line, Formats(), InputsOf(workload, command_line)));

  ProgressLine progress;
  PS_ASSIGN_OR_RETURN(const StudyOptions options, StudyOptionsFor(command_line, progress));
  PS_ASSIGN_OR_RETURN(const Comparison comparison,
                      Compare(workload, contenders, static_cast<int>(seeds), options));
  progress.Wipe();

  WarnOf(comparison.runs, output.format());
  std::string text;
  switch (output.format()) {
    case Format::kJson: text = ComparisonJson(comparison); break;
    case Format::kCsv: text = RunsCsv(comparison.runs); break;
    default: text = ComparisonText(comparison, output.width());
  }
  PS_RETURN_IF_ERROR(output.Write(text));
  return Exit::kDone;
}

}  // namespace

Verb CompareVerb() {
  return {
      .name = "compare",
      .summary = "put schedulers side by side on one workload",
      .arguments = "FILE [cpusched=NAME,...] [NAME.tunable=VALUE...] [options]",
      .description =
          "Simulates a workload under the named schedulers, or under all, and puts the results "
          "side by side. With several seeds it shows the spread of each figure, and says when a "
          "difference is within it.",
      .examples = {"configs/cases/nine-on-eight.toml cpusched=4bsd,ule --seeds 20",
                   "configs/workloads/desktop.toml --machine configs/machines/one-cpu.toml"},
      .options = Joined({{{"cpusched", "NAMES", "the same as cpusched=NAMES"}},
                         SimulationOptions(),
                         {{"seeds", "N", "run N seeds, counting up from --seed (1)"}},
                         Output::Options(Formats())}),
      .run = CompareSchedulers};
}

}  // namespace plugsched
