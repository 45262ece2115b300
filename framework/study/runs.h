// Runs simulations, with their findings, in the calling process. This is the library's entry point;
// the program itself runs each job in a child process, through JobRunner.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/core/plugin.h"
#include "framework/model/result.h"
#include "framework/model/workload.h"
#include "framework/sim/simulator.h"

namespace plugsched {

// A scheduler to run: a plugin, and the tunables that the user gave for that plugin.
struct Contender {
  Plugin plugin;
  std::vector<Setting> tunables;  // without the plugin's name; these override the workload's
  std::string label;  // tells it from other contenders with the same plugin; may be empty

  std::string Name() const { return label.empty() ? plugin.name() : label; }

  // Gives the settings that begin with the plugin's name or with the label, without that prefix.
  // The label's settings come last, and replace the plugin's settings of the same tunables.
  std::vector<Setting> TunablesAmong(const std::vector<Setting>& settings) const;
};

// One simulation to run. The workload and the contender must outlive it.
struct Job {
  const Workload* workload = nullptr;
  const Contender* contender = nullptr;
  // The default is the seed of the workload that the Job is constructed with. Assigning `workload`
  // afterwards does not change the seed, so assign both.
  uint64_t seed = workload != nullptr ? workload->seed : 1;
  double shake = 0;   // each burst's length changes at random by up to this fraction
  int variation = 0;  // see SimOptions
};

// The `shake` of the extra runs with which `compare` and `sweep` test a ranking.
inline constexpr double kDefaultShake = 0.01;
inline constexpr double kUsualShake = kDefaultShake;  // an older name, for programs that use it

// The options of RunJobs. The studies themselves use JobRunner instead.
struct StudyOptions {
  int threads = 1;

  // Called now and then, from any thread but one at a time, with the fraction that is done.
  std::function<void(double)> progress;

  // Gives the command that repeats a job, for the report of a plugin's failure.
  std::function<std::string(const Job&)> command_for;
};

// The job's seed, shake and variation, and all its tunables: first the workload's, then the
// contender's.
SimOptions OptionsFor(const Job& job);

// Simulates the job. Unless it is a variation, it also adds the findings to its result.
absl::StatusOr<RunResult> RunJob(const Job& job, const std::function<void(Time)>& progress = {});

// Runs the jobs on several threads; the results do not depend on how many. Gives the results in the
// order of the jobs, or the error of the first job that failed.
absl::StatusOr<std::vector<RunResult>> RunJobs(const std::vector<Job>& jobs,
                                               const StudyOptions& options);

}  // namespace plugsched
