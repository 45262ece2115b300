// Runs the jobs of a study, each in a child process and under a timeout, unless the isolation
// options ask for this process (--in-process).
//
//   const JobRunner runner{{.processes = 4}};
//   PS_ASSIGN_OR_RETURN(const std::vector<RunResult> results, runner.RunAll(jobs));
//
// If a plugin breaks a rule, crashes, hangs or calls exit, the error is Aborted, and it ends with a
// command that repeats the failure.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/model/status.h"
#include "framework/os/isolation.h"
#include "framework/study/result_codec.h"
#include "framework/study/runs.h"

namespace plugsched {

// A batch is a list of jobs that succeed or fail together, such as one scheduler's seeds. This
// holds the batch's results in order, or the error of its first job that failed.
using BatchResult = absl::StatusOr<std::vector<RunResult>>;

// Runs jobs in child processes, and adds to each plugin failure the command that repeats it.
struct JobRunner {
  BatchResult RunAll(const std::vector<Job>& jobs) const;

  // A plugin's failure ends only its own batch. Any other error ends all the batches.
  absl::StatusOr<std::vector<BatchResult>> RunBatches(
      const std::vector<std::vector<Job>>& batches) const;

  // Runs any other work that calls a plugin. `Result` needs a Walk; see codec.h.
  template <class Result>
  absl::StatusOr<Result> InChild(const std::function<absl::StatusOr<Result>()>& work) const {
    const auto encoded = [&](size_t /*job*/) { return ReplyOf(work()); };
    PS_ASSIGN_OR_RETURN(const std::vector<Reply> replies, RunIsolated(1, encoded, isolation));
    PS_RETURN_IF_ERROR(WithCommand(replies.front().status()));
    return ResultOf<Result>(*replies.front());
  }

  // Starts the plugin with these tunables, and gives the settings that are then in force.
  absl::StatusOr<PluginSettings> SettingsOf(const Plugin& plugin,
                                            const std::vector<Setting>& tunables,
                                            const Workload& workload) const;

  // Adds to a plugin's failure the command that repeats `job`, or else the whole study.
  absl::Status WithCommand(const absl::Status& failure, const Job* job = nullptr) const;

  template <class Result>
  static Reply ReplyOf(absl::StatusOr<Result> result) {
    PS_RETURN_IF_ERROR(result.status());
    return Encode(*std::move(result));
  }

  template <class Result>
  static absl::StatusOr<Result> ResultOf(const std::string& reply) {
    Result result{};
    if (Decode(reply, result)) return result;
    return absl::AbortedError("a run's result is damaged; the plugin may have overwritten memory");
  }

  IsolationOptions isolation;
  std::string command;                                 // repeats the whole study; may be empty
  std::function<std::string(const Job&)> command_for;  // repeats one job; may be empty
};

// Gives the function to pass as a simulation's `progress` inside a child process.
std::function<void(Time)> ProgressReporter(const Workload& workload);

// Simulates the job only for the sake of the observers. Call this inside a child process.
absl::Status Observe(const Job& job, const std::vector<Observer*>& observers);

}  // namespace plugsched
