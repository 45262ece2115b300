// plugsched explain
#include "framework/model/status.h"
#include "framework/report/explanation_report.h"
#include "tools/plugsched/contenders.h"
#include "tools/plugsched/loading.h"
#include "tools/plugsched/options.h"
#include "tools/plugsched/output.h"
#include "tools/plugsched/runner.h"
#include "tools/plugsched/views.h"

namespace plugsched {
namespace {

constexpr int kDefaultWaits = 3;
constexpr int kMaxWaits = 1000;

absl::StatusOr<Exit> Explain(const CommandLine& command_line) {
  PS_ASSIGN_OR_RETURN(const Workload workload, LoadWorkload(command_line));
  PS_ASSIGN_OR_RETURN(const Contender contender, ChooseOne(workload, command_line));
  Question question{.task = command_line.Last("task")};
  std::vector<std::string> names;
  if (question.task) {
    PS_RETURN_IF_ERROR(At({workload.file}, workload.CheckHasTask(*question.task)));
    names = {*question.task};
  }
  PS_ASSIGN_OR_RETURN(const int64_t waits,
                      command_line.Integer("waits", 1, kMaxWaits, kDefaultWaits));
  if (command_line.Has("waits")) question.waits = waits;
  PS_ASSIGN_OR_RETURN(const Output output,
                      Output::Open(command_line, PlainFormats(), InputsOf(workload, {contender})));

  const Job job{&workload, &contender, workload.seed};
  PS_ASSIGN_OR_RETURN(const RunResult result, RunAlone(job, command_line));
  PS_ASSIGN_OR_RETURN(const Explanation explanation,
                      ExplainWaits(job, result, names, waits, command_line));
  // The page must be about the same task as the text.
  if (!question.task) question.task = explanation.task;
  PS_ASSIGN_OR_RETURN(const WatchedRun run, Watch(job, result, 1, command_line, question));
  WarnOf({&result, 1}, output.format());
  PS_RETURN_IF_ERROR(
      WriteHtml(command_line, [&](const std::string& command) { return RunHtml(run, command); }));
  std::string text;
  switch (output.format()) {
    case Format::kJson: text = ExplanationJson(explanation, result); break;
    case Format::kCsv: text = ExplanationCsv(explanation); break;
    default: text = ExplanationText(explanation, result, output.width());
  }
  PS_RETURN_IF_ERROR(output.Write(text));
  return Exit::kDone;
}

}  // namespace

Verb ExplainVerb() {
  return {
      .name = "explain",
      .summary = "say why a task waited",
      .arguments = "FILE [cpusched=NAME] [NAME.tunable=VALUE...] [--task NAME] [options]",
      .description =
          "Shows a task's longest waits. For each wait it says which tasks ran instead and at what "
          "priority, whether a CPU that the task may use was idle, which task held the lock, and "
          "what reasons the scheduler gave.",
      .examples = {"configs/cases/transcode-against-dd.toml cpusched=ingosched --task dd"},
      .options = Joined(
          {{SchedulerOption(),
            {"task", "NAME", "the task or group to explain (the task that waited most for a CPU)"},
            {"waits", "N", "how many waits to show (3)"}},
           SimulationOptions(),
           {VariantOption(), HtmlOption(), TraceOption()},
           Output::Options(PlainFormats())}),
      .run = Explain};
}

}  // namespace plugsched
