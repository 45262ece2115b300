#include "framework/study/job_runner.h"

#include <map>
#include <utility>

#include "absl/strings/str_cat.h"

namespace plugsched {

BatchResult JobRunner::RunAll(const std::vector<Job>& jobs) const {
  PS_ASSIGN_OR_RETURN(std::vector<BatchResult> results, RunBatches({jobs}));
  return std::move(results.front());
}

absl::StatusOr<std::vector<BatchResult>> JobRunner::RunBatches(
    const std::vector<std::vector<Job>>& batches) const {
  struct Place {
    size_t batch;
    size_t index;
  };
  std::vector<Place> places;
  std::vector<BatchResult> results;
  for (const std::vector<Job>& batch : batches) {
    for (size_t index = 0; index < batch.size(); ++index) places.push_back({results.size(), index});
    results.emplace_back(std::vector<RunResult>(batch.size()));
  }
  const auto job_at = [&](size_t job) -> const Job& {
    return batches[places[job].batch][places[job].index];
  };

  // Jobs start in order and none is abandoned, so the first failure of a batch is the same however
  // many processes there are.
  std::map<size_t, absl::Status> failures;
  std::vector<bool> has_failed(batches.size());
  const auto run = [&](size_t job) {
    return ReplyOf(RunJob(job_at(job), ProgressReporter(*job_at(job).workload)));
  };
  const auto receive = [&](size_t job, const Reply& reply) {
    absl::StatusOr<RunResult> result = reply.ok() ? ResultOf<RunResult>(*reply) : reply.status();
    if (result.ok()) {
      (*results[places[job].batch])[places[job].index] = *std::move(result);
      return absl::OkStatus();
    }
    failures[job] = result.status();
    has_failed[places[job].batch] = true;
    return absl::IsAborted(result.status()) ? absl::OkStatus() : result.status();
  };
  const absl::Status streamed =
      StreamIsolated(places.size(), run, isolation, receive,
                     [&](size_t job) { return !has_failed[places[job].batch]; });

  for (const auto& [job, failure] : failures) {
    if (!absl::IsAborted(failure)) return failure;
    BatchResult& result = results[places[job].batch];
    if (result.ok()) result = WithCommand(failure, &job_at(job));
  }
  PS_RETURN_IF_ERROR(streamed);
  return results;
}

absl::StatusOr<PluginSettings> JobRunner::SettingsOf(const Plugin& plugin,
                                                     const std::vector<Setting>& tunables,
                                                     const Workload& workload) const {
  return InChild<PluginSettings>(
      [&] { return plugsched::SettingsOf(plugin, tunables, workload.machine, workload.hz); });
}

absl::Status JobRunner::WithCommand(const absl::Status& failure, const Job* job) const {
  // No command shakes a single run, so only the whole study can repeat a shaken job.
  const bool alone = job != nullptr && job->shake == 0 && command_for;
  const std::string repeat = alone ? command_for(*job) : command;
  if (!absl::IsAborted(failure) || repeat.empty()) return failure;
  return absl::AbortedError(absl::StrCat(failure.message(), "\nTo repeat it: ", repeat));
}

std::function<void(Time)> ProgressReporter(const Workload& workload) {
  // A run with no duration counts as not begun until it is over.
  const auto whole = static_cast<double>(workload.duration.value_or(kNever).count());
  return [whole](Time time) { ReportProgress(static_cast<double>(time.count()) / whole); };
}

absl::Status Observe(const Job& job, const std::vector<Observer*>& observers) {
  SimOptions options = OptionsFor(job);
  options.observers = observers;
  options.progress = ProgressReporter(*job.workload);
  return Simulate(*job.workload, job.contender->plugin, options).status();
}

}  // namespace plugsched
