// plugsched explain
#include "framework/input/formula.h"
#include "framework/model/status.h"
#include "framework/observe/request_explainer.h"
#include "framework/report/explanation_report.h"
#include "framework/report/slow_request_report.h"
#include "framework/study/recorded_run.h"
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

// Returns nullopt if the user asks about a task. A name that only a kind of request has may also be
// given to --task.
absl::StatusOr<std::optional<RequestQuestion>> RequestQuestionFor(const CommandLine& command_line,
                                                                  const Workload& workload,
                                                                  size_t count) {
  const std::optional<std::string> task = command_line.Last("task");
  const bool wants_requests = command_line.Has("request") || command_line.Has("percentile");
  if (command_line.Has("request") && task) return BadInput("give --task or --request, not both");
  if (!wants_requests && (workload.requests.empty() || (task && workload.CheckHasTask(*task).ok())))
    return std::nullopt;
  if (workload.requests.empty()) return At({workload.file}, BadInput("it has no requests"));

  RequestQuestion question{.count = count};
  if (const std::optional<std::string> name = task ? task : command_line.Last("request")) {
    question.names = {*name};
    PS_RETURN_IF_ERROR(At({workload.file}, workload.CheckHasSubject(Metric::kResponseMax, *name)));
    if (workload.NeedsTaskResponses({Metric::kResponseMax, question.names}))
      return BadInput(Quoted(*name), " is a task, not a kind of request; give only --task");
  }
  if (const std::optional<std::string> text = command_line.Last("percentile")) {
    question.percentile =
        ParseValue(*text, text->ends_with('%') ? Unit::kPercent : Unit::kRatio).value_or(0);
    if (question.percentile <= 0 || question.percentile > 100)
      return BadInput("--percentile must be above 0 and at most 100, not ", Quoted(*text));
  }
  return question;
}

// The child process that repeats the run also writes the text, which saves encoding the requests.
absl::StatusOr<std::string> ExplainSlowRequests(const Job& job, const RunResult& result,
                                                const RequestQuestion& question,
                                                const Output& output,
                                                const CommandLine& command_line) {
  ProgressLine progress;
  PS_ASSIGN_OR_RETURN(const JobRunner runner, RunnerFor(command_line, &progress));
  const size_t width = output.width();
  return runner.InChild<std::string>([&]() -> absl::StatusOr<std::string> {
    PS_ASSIGN_OR_RETURN(
        const std::vector<SlowRequest> requests,
        ExplainRequests(job.workload->machine.Layout(), result, question,
                        [&](const auto& observers) { return Observe(job, observers); }));
    switch (output.format()) {
      case Format::kJson: return SlowRequestsJson(requests, result);
      case Format::kCsv: return SlowRequestsCsv(requests);
      default: return SlowRequestsText(requests, result, width);
    }
  });
}

// This also sets `question.task`, because the page must be about the same task as the text.
absl::StatusOr<std::string> ExplainTask(const Job& job, const RunResult& result, size_t waits,
                                        const Output& output, const CommandLine& command_line,
                                        Question& question) {
  std::vector<std::string> names;
  if (question.task) names = {*question.task};
  PS_ASSIGN_OR_RETURN(const Explanation explanation,
                      ExplainWaits(job, result, names, waits, command_line));
  if (!question.task) question.task = explanation.task;
  switch (output.format()) {
    case Format::kJson: return ExplanationJson(explanation, result);
    case Format::kCsv: return ExplanationCsv(explanation);
    default: return ExplanationText(explanation, result, output.width());
  }
}

// The job has no contender under --recorded.
absl::StatusOr<Exit> ExplainJob(const Job& job, const std::vector<std::string>& inputs,
                                const CommandLine& command_line) {
  const Workload& workload = *job.workload;
  PS_ASSIGN_OR_RETURN(const int64_t waits,
                      command_line.Integer("waits", 1, kMaxWaits, kDefaultWaits));
  PS_ASSIGN_OR_RETURN(const std::optional<RequestQuestion> of_requests,
                      RequestQuestionFor(command_line, workload, waits));
  Question question{.task = of_requests ? std::nullopt : command_line.Last("task")};
  if (question.task) PS_RETURN_IF_ERROR(At({workload.file}, workload.CheckHasTask(*question.task)));
  if (command_line.Has("waits")) question.waits = waits;
  PS_ASSIGN_OR_RETURN(const Output output, Output::Open(command_line, PlainFormats(), inputs));

  PS_ASSIGN_OR_RETURN(const RunResult result, job.contender != nullptr ? RunAlone(job, command_line)
                                                                       : RecordedResult(workload));
  PS_ASSIGN_OR_RETURN(const std::string text,
                      of_requests
                          ? ExplainSlowRequests(job, result, *of_requests, output, command_line)
                          : ExplainTask(job, result, waits, output, command_line, question));
  PS_ASSIGN_OR_RETURN(const WatchedRun run, Watch(job, result, 1, command_line, question));
  WarnOf({&result, 1}, output.format());
  PS_RETURN_IF_ERROR(
      WriteHtml(command_line, [&](const std::string& command) { return RunHtml(run, command); }));
  PS_RETURN_IF_ERROR(output.Write(text));
  return result.Ejection() != nullptr ? Exit::kPluginFault : Exit::kDone;
}

absl::StatusOr<Exit> Explain(const CommandLine& command_line) {
  if (command_line.Has("recorded")) {
    PS_ASSIGN_OR_RETURN(const Workload recording, LoadRecording(command_line));
    return ExplainJob({&recording}, {recording.file}, command_line);
  }
  PS_ASSIGN_OR_RETURN(Workload workload, LoadWorkload(command_line));
  // Only the model of the traced kernel can explain the waits that the user saw.
  if (workload.fidelity && FindPlugin(workload.fidelity->scheduler).ok())
    workload.scheduler = Setting{.value = workload.fidelity->scheduler};
  PS_ASSIGN_OR_RETURN(const Contender contender, ChooseOne(workload, command_line));
  return ExplainJob({&workload, &contender}, InputsOf(workload, {contender}), command_line);
}

}  // namespace

Verb ExplainVerb() {
  return {
      .name = "explain",
      .summary = "say why a task waited, or why a request was slow",
      .arguments = "FILE [cpusched=NAME] [NAME.tunable=VALUE...] [--task|--request NAME] [options]",
      .description =
          "Shows a task's longest waits. For each wait it says which tasks ran instead and at what "
          "priority, whether a CPU that the task may use was idle, whether it was throttled, which "
          "task held the lock, and "
          "what reasons the scheduler gave. If the workload has requests, it shows the slowest "
          "instead: how long each was queued, waited for a CPU and behind whom, ran, and was "
          "blocked. A trace is replayed under the model of its own kernel, unless you choose a "
          "scheduler. With --recorded, it explains the waits that really happened.",
      .examples =
          {"configs/cases/transcode-against-dd.toml cpusched=ingosched --task dd",
           "configs/traces/build.trace --recorded --task make",
           "configs/workloads/open-loop-server.toml cpusched=eevdf --request web --percentile 99"},
      .options = Joined(
          {{SchedulerOption(),
            {"task", "NAME",
             "the task, group, cgroup or pattern to explain (the task that waited most for a CPU)"},
            {"request", "NAME", "the kind of request to explain (all)"},
            {"percentile", "N", "explain requests at this percentile, not the slowest"},
            {"waits", "N", "how many waits or requests to show (3)"}},
           SimulationOptions(),
           {VariantOption(), RecordedOption(), HtmlOption(), TraceOption()},
           Output::Options(PlainFormats())}),
      .run = Explain};
}

}  // namespace plugsched
