// Runs each job in a child process, so that a plugin that crashes, hangs or calls exit fails only
// that job. What a job prints goes to standard error.
//
//   const auto work = [&](size_t job) -> absl::StatusOr<std::string> { return Simulated(job); };
//   PS_ASSIGN_OR_RETURN(const auto replies, RunIsolated(jobs.size(), work, {.processes = 4}));
//
// The calling process must have no other threads.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace plugsched {

struct IsolationOptions {
  int processes = 1;

  // A job has hung once a single call of a hook has lasted this long.
  std::chrono::milliseconds timeout{10'000};

  // Outside hooks only our own code runs, which hangs only if a plugin has damaged its memory. That
  // code may go this long without a heartbeat, or `timeout` if that is longer.
  std::chrono::milliseconds timeout_outside_hooks{100'000};

  std::function<void(double)> progress;  // gets the fraction of all the work that is done
  bool in_process = false;  // runs the jobs in turn in this process, unprotected, for a debugger
};

// What a job returned; or Aborted, if its process crashed, hung or exited.
using Reply = absl::StatusOr<std::string>;
using IsolatedWork = std::function<Reply(size_t job)>;

// Gives the replies in the order of the jobs.
absl::StatusOr<std::vector<Reply>> RunIsolated(size_t jobs, const IsolatedWork& work,
                                               const IsolationOptions& options);

// Starts the jobs in order, and passes each reply to `receive` as it arrives. A job is skipped if
// `is_wanted` says no when its turn comes. After an error from `receive`, no further job starts.
absl::Status StreamIsolated(size_t jobs, const IsolatedWork& work, const IsolationOptions& options,
                            const std::function<absl::Status(size_t job, Reply)>& receive,
                            const std::function<bool(size_t job)>& is_wanted = {});

// A long job calls this now and then, with the fraction of itself that is done. It also counts as a
// heartbeat.
void ReportProgress(double fraction);

// How a job's process failed.
struct ChildFailure {
  bool hung = false;  // otherwise it crashed or exited
  std::string hook;   // empty if no hook was running
};

// Gives nothing for an error that the job itself returned.
std::optional<ChildFailure> ChildFailureOf(const absl::Status& status);

}  // namespace plugsched
