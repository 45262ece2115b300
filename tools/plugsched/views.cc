#include "tools/plugsched/views.h"

#include <algorithm>
#include <filesystem>

#include "framework/model/status.h"
#include "framework/report/run_data.h"
#include "framework/report/run_text.h"
#include "framework/report/top_report.h"
#include "tools/plugsched/runner.h"

namespace plugsched {
namespace {

constexpr size_t kTopTasks = 20;

// With several runs, "out.trace" becomes "out.ule.trace".
std::string TracePath(const std::string& given, const std::string& scheduler, size_t runs) {
  std::filesystem::path path = given;
  return runs == 1 ? path : path.replace_extension(scheduler + path.extension().string());
}

// If the run ends with one particular task, the workload is taken to be about that task.
std::string SubjectOf(const Workload& workload) {
  const bool one = std::ranges::count(workload.tasks, true, &TaskSpec::ends_run) == 1;
  return one ? std::ranges::find(workload.tasks, true, &TaskSpec::ends_run)->name : "";
}

}  // namespace

absl::Status WriteRun(const WatchedRun& run, const Output& output,
                      const CommandLine& command_line) {
  const RunResult& result = run.result;
  WarnOf({&result, 1}, output.format());
  PS_RETURN_IF_ERROR(
      WriteHtml(command_line, [&](const std::string& command) { return RunHtml(run, command); }));
  switch (output.format()) {
    case Format::kJson: return output.Write(RunJson(result));
    case Format::kCsv:
      return output.Write(command_line.Has("top") ? SnapshotsCsv(result) : RunsCsv({&result, 1}));
    default: return output.Write(RunText(result, command_line.Has("all-tasks"), output.width()));
  }
}

absl::Status WriteHtml(const CommandLine& command_line,
                       const std::function<std::string(const std::string&)>& page) {
  const std::optional<std::string> path = command_line.Last("html");
  return path ? WriteFile(*path, page(command_line.typed())) : absl::OkStatus();
}

absl::Status CheckTracePaths(const CommandLine& command_line,
                             const std::vector<Contender>& contenders, size_t runs,
                             std::vector<std::string> inputs) {
  const std::optional<std::string> given = command_line.Last("trace");
  if (!given) return absl::OkStatus();
  for (const char* other : {"output", "html"})
    inputs.push_back(command_line.Last(other).value_or(""));
  for (const Contender& contender : contenders) {
    PS_RETURN_IF_ERROR(CheckWritable(TracePath(*given, contender.plugin.name(), runs), inputs));
  }
  return absl::OkStatus();
}

absl::StatusOr<Views::Wanted> Views::SnapshotsFor(const CommandLine& command_line) {
  Wanted wanted{.top_tasks = command_line.Has("all-tasks") ? kMaxTasks : kTopTasks};
  PS_ASSIGN_OR_RETURN(wanted.top_interval, command_line.Length("top"));
  return wanted;
}

absl::StatusOr<Views> Views::Open(const Wanted& wanted, const Topology& topology, int hz) {
  Views views;
  if (wanted.trace_path) {
    PS_ASSIGN_OR_RETURN(OutputFile file, OutputFile::Create(*wanted.trace_path));
    views.trace_ = std::make_unique<TraceFile>(std::move(file), topology, hz, wanted.live);
    views.observers_.push_back(&views.trace_->observer());
  }
  if (wanted.timeline) {
    views.timeline_ = std::make_unique<TimelineRecorder>(topology, *wanted.timeline);
    views.observers_.push_back(views.timeline_.get());
  }
  if (wanted.top_interval) {
    views.top_ =
        std::make_unique<SnapshotRecorder>(topology, *wanted.top_interval, wanted.top_tasks);
    views.observers_.push_back(views.top_.get());
  }
  return views;
}

absl::StatusOr<WatchedRun> Views::Finish(RunResult result) {
  PS_ASSIGN_OR_RETURN(WatchedRun run, Collect(std::move(result)));
  if (trace_) PS_RETURN_IF_ERROR(trace_->file().Commit());
  return run;
}

absl::StatusOr<WatchedRun> Views::WatchInChild(const Job& job, const RunResult& result,
                                               JobRunner runner) {
  if (observers_.empty()) return WatchedRun{result};
  if (trace_) PS_RETURN_IF_ERROR(trace_->file().Flush());
  // A write to a pipe may wait for its reader for any length of time.
  if (trace_ && trace_->file().is_stream())
    runner.isolation.timeout_outside_hooks =
        std::chrono::ceil<std::chrono::milliseconds>(kLongestRun);
  const auto watch = [&]() -> absl::StatusOr<WatchedRun> {
    PS_RETURN_IF_ERROR(Observe(job, observers_));
    return Collect(result);
  };
  PS_ASSIGN_OR_RETURN(WatchedRun run, runner.InChild<WatchedRun>(watch));
  if (trace_) PS_RETURN_IF_ERROR(trace_->file().Commit());
  return run;
}

absl::StatusOr<WatchedRun> Views::Collect(RunResult result) {
  WatchedRun run{std::move(result)};
  if (trace_) PS_RETURN_IF_ERROR(trace_->Finish(run.result.elapsed));
  if (timeline_) run.timeline = timeline_->Finish(run.result.elapsed);
  if (top_) run.result.snapshots = top_->snapshots();
  return run;
}

absl::StatusOr<WatchedRun> Watch(const Job& job, const RunResult& result, size_t runs,
                                 const CommandLine& command_line, const Question& question) {
  const Topology topology = job.workload->machine.Layout();
  PS_ASSIGN_OR_RETURN(Views::Wanted wanted, Views::SnapshotsFor(command_line));
  if (wanted.top_interval &&
      result.elapsed / *wanted.top_interval > static_cast<int64_t>(kMaxSnapshots)) {
    return BadInput("--top would take more than the limit of ", kMaxSnapshots,
                    " snapshots; give a longer time");
  }
  if (wanted.top_interval > result.elapsed) Warn("the run ends before the first snapshot of --top");
  if (const auto path = command_line.Last("trace"))
    wanted.trace_path = TracePath(*path, result.scheduler, runs);

  ProgressLine progress;
  PS_ASSIGN_OR_RETURN(const JobRunner runner, RunnerFor(command_line, &progress));
  // The explanation comes first, since it shows where the timeline should be exact.
  std::optional<Explanation> explanation;
  if (question.task || command_line.Has("html")) {
    const auto explain = [&]() -> absl::StatusOr<Explanation> {
      Explainer explainer(topology, result, question.task.value_or(SubjectOf(*job.workload)),
                          question.waits);
      PS_RETURN_IF_ERROR(Observe(job, {&explainer}));
      return explainer.Finish(result.elapsed);
    };
    PS_ASSIGN_OR_RETURN(explanation, runner.InChild<Explanation>(explain));
  }
  if (explanation && command_line.Has("html")) {
    wanted.timeline = TimelineOptionsFor(
        result, runs, explanation->worst.empty() ? Time(0) : explanation->worst.front().start);
    wanted.timeline->followed.insert(explanation->task);
  }
  PS_ASSIGN_OR_RETURN(Views views, Views::Open(wanted, topology, result.hz));
  PS_ASSIGN_OR_RETURN(WatchedRun run, views.WatchInChild(job, result, runner));
  run.explanation = explanation;
  return run;
}

}  // namespace plugsched
